"""The fast logarithm and exponential equal NumPy's, however OpenCV is set up."""

import os
import subprocess
import sys

import numpy as np
import pytest

from hazecli.imaging import elementary


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 4, 1), (1, 1, 3), (1, 7, 129), (3, 50, 1280)])
def test_they_equal_numpys_at_any_shape(shape):
    values = np.random.default_rng(0).uniform(-8, 8, shape).astype(np.float32)
    for array in (values, values[..., ::-1]):
        np.testing.assert_allclose(elementary.exp(array), np.exp(array), rtol=1e-6, strict=True)
        np.testing.assert_allclose(elementary.log(np.exp(array)), array, atol=2e-6, strict=True)


@pytest.mark.parametrize("setting", ["disabled", "sse42"])
def test_they_are_right_under_opencvs_variable(setting):
    code = "import numpy; from hazecli.imaging.elementary import *; print(*log(3 * exp(numpy.ones(99, 'f'))))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"OPENCV_IPP": setting})
    np.testing.assert_allclose(list(map(float, printed.split())), [1 + np.log(3)] * 99, rtol=1e-6)
