import numpy as np
import pytest
from samples import clean

from hazecli.training.photo.teacher import cleared


def landscape(t, sky):
    """A graded sky over ground that lies behind a haze of the horizon's colour; and the same with no haze."""
    scene = clean(240, 160).astype(np.float32)
    scene[:60] = np.linspace(0.92, 1, 60)[:, None, None] * sky
    hazy = scene.copy()
    hazy[60:] = scene[60:] * t + np.float32(sky) * (1 - t)
    return hazy.round().astype(np.uint8), scene.round().astype(np.uint8)


@pytest.mark.parametrize("sky", [(225, 225, 225), (190, 210, 240)])
def test_the_ground_is_cleared_and_the_sky_stays(sky):
    hazy, scene = landscape(0.45, sky)
    result = cleared(hazy)
    assert 1.4 * hazy[70:].std() < result[70:].std() < scene[70:].std()
    assert np.abs(result[:45].astype(int) - hazy[:45]).mean() < 8


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 50, 3), (200, 140, 3)])
def test_a_blank_photo_stays_blank(level, shape):
    assert np.abs(cleared(np.full(shape, level, np.uint8)).astype(int) - level).max() <= 1
