import numpy as np
import pytest

from hazecli.polar import stokes


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_angle_is_half_the_arctangent_at_any_scale(dtype):
    rng = np.random.default_rng(0)
    planes = (rng.standard_normal((3, 300, 300)) * 10 ** rng.uniform(-12, 4, (3, 300, 300))).astype(dtype)
    angle, exact = stokes.angle(planes), np.arctan2(planes[2], planes[1], dtype=np.float64) / 2
    assert angle.dtype == dtype
    assert 0 <= angle.min() <= angle.max() < np.pi
    assert np.abs(np.sin(angle - exact)).max() < 1e-6


def test_the_angle_is_exact_on_the_axes_and_zero_without_polarization():
    planes = np.array([[1] * 7, [0, 0, 1, 1, 0, -1, 0], [0, -0.0, 0, -1e-12, 1, 0, -1]], np.float32)
    np.testing.assert_allclose(stokes.angle(planes), np.radians([0, 0, 0, 0, 45, 90, 135]), rtol=1e-7)
