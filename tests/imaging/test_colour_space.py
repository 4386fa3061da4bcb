import numpy as np
import pytest

from hazecli.imaging.colour_space import SRGB, from_cicp
from hazecli.imaging.pixels import converted

SPACES = [(1, 8), (12, 13), (9, 1), (9, 16), (9, 18), (11, 17), (1, 4)]


def pixel(*signals):
    return np.rint(np.array([[signals]]) * 65535).astype(np.uint16)


@pytest.mark.parametrize(
    ("tags", "signals", "srgb"),
    [
        ((1, 8), [0.2159] * 3, [128] * 3),
        ((9, 16), [0.5807] * 3, [255] * 3),  # BT.2408, table 1: white and the grey card, of 26 nits
        ((9, 16), [0.38] * 3, [100.3] * 3),
        ((9, 18), [0.75] * 3, [255] * 3),
        ((9, 18), [0.38] * 3, [100.6] * 3),
        ((12, 13), [0.9175, 0.2003, 0.1386], [255, 0, 0]),  # CSS Color 4: sRGB's red in Display P3
        ((9, 8), [0.3293, 0.9195, 0.0880], [0, 255, 0]),  # BT.2087: the middle column of its matrix
        ((1, 13, False), [235 / 255, 16 / 255, 16 / 255], [255, 0, 0]),
    ],
)
def test_published_values(tags, signals, srgb):
    assert from_cicp(*tags).to_srgb(pixel(*signals))[0, 0] / 257 == pytest.approx(srgb, abs=0.6)


@pytest.mark.parametrize("tags", [(1, 13), (1, 1), (2, 2), (6, 6), (5, 6), (0, 200)])
def test_ordinary_tags_cost_nothing(tags):
    pixels = pixel(0.1, 0.2, 0.3)
    assert from_cicp(*tags) is SRGB
    assert SRGB.to_srgb(pixels) is SRGB.from_srgb(pixels, pixels.copy()) is pixels


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_what_the_model_leaves_comes_back_exactly(channels, dtype):
    source = converted(np.random.default_rng(0).random((20, 30, channels), np.float32), dtype)
    for space in (from_cicp(*tags) for tags in SPACES):
        result = space.from_srgb(converted(space.to_srgb(source), dtype), source)
        assert np.array_equal(result[..., : 1 if channels < 3 else 3], source[..., : 1 if channels < 3 else 3])
        assert np.allclose(result, source, rtol=0, atol=1e-5)


@pytest.mark.parametrize("tags", SPACES)
def test_a_gain_in_srgb_is_the_same_gain_in_headroom_and_beyond_the_gamut(tags):
    space = from_cicp(*tags)
    source = np.random.default_rng(1).integers(9000, 65535, (40, 40, 3), np.uint16)
    halved = SRGB.table.from_linear(SRGB.table.to_linear(space.to_srgb(source)) / 2, source.dtype)
    before, after = (space.table.to_linear(x) for x in (source, space.from_srgb(halved, source)))
    error = after - before * 0.5 ** (1 / space.system_gamma)
    assert np.abs(error / before.max(-1, keepdims=True)).max() < (0.02 if tags[1] == 18 else 0.002)


def test_linear_floats_keep_values_above_white():
    space, source = from_cicp(1, 8), np.array([[[8, 4, 2], [0.5, 0.25, 0.1]]], np.float32)
    halved = SRGB.table.from_linear(SRGB.table.to_linear(space.to_srgb(source)) / 2, source.dtype)
    assert space.from_srgb(halved, source) == pytest.approx(source / 2, rel=1e-3)
