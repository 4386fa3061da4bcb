"""The conversions that take a short cut through OpenCV, against plain NumPy, on every layout of an array."""

import numpy as np
import pytest

from hazecli.files.picture import upright
from hazecli.imaging.pixels import contiguous, from_planes, reduced, resized, to_planes, white_level
from hazecli.imaging.splines import product_in_one_thread


def views(dtype):
    rng = np.random.default_rng(0)
    for shape in [(1, 1, 3), (1, 9, 3), (9, 1, 4), (3, 3, 3), *((7, 12, channels) for channels in (1, 2, 3, 4))]:
        image = (rng.random(shape) * white_level(dtype)).astype(dtype)
        image.flags.writeable = False
        for view in (image, image[..., ::-1], image[::2, ::3], image[..., :3], np.asfortranarray(image)):
            yield from (upright(view, orientation) for orientation in range(1, 9))
        yield np.broadcast_to(image[:1], shape)
        yield np.broadcast_to(image[:, :1], shape)
        yield np.broadcast_to(image[:1, :1], shape)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
def test_any_view_is_copied_and_converted_exactly(dtype):
    for view in views(dtype):
        copy = contiguous(view)
        assert copy.flags.c_contiguous
        np.testing.assert_array_equal(copy, view, strict=True)
        np.testing.assert_allclose(to_planes(view), view.transpose(2, 0, 1) / white_level(dtype), atol=1e-6)
        if dtype in (np.uint8, np.uint16):
            np.testing.assert_array_equal(from_planes(to_planes(view), dtype), view, strict=True)


def test_planes_are_clipped_and_rounded():
    planes = np.array([-np.inf, -0.3, 0.4 / 255, 0.6 / 255, 1.2, np.inf], np.float32).reshape(1, 1, -1)
    assert from_planes(planes, np.uint8).ravel().tolist() == [0, 0, 0, 1, 255, 255]


@pytest.mark.parametrize("shapes", [((70, 9), (3, 9, 1300)), ((11, 30, 32), (32, 900)), ((2, 40), (40, 9000))])
def test_a_product_in_parts_is_the_product(shapes):
    left, right = (np.random.default_rng(0).random(shape, np.float32) for shape in shapes)
    np.testing.assert_allclose(product_in_one_thread(left, right), left @ right, rtol=1e-5)


@pytest.mark.parametrize("shape", [(512, 612), (511, 612), (40, 30), (8, 8)])
def test_reducing_by_halves_is_nearly_resizing(shape):
    rows, columns = np.indices(shape, np.float32)
    image = np.sin(rows / 20) * np.cos(columns / 30)
    np.testing.assert_allclose(reduced(image, 20, 16), resized(image, 20, 16), atol=2e-3)
