import gc
import weakref

import cv2
import numpy as np
import pytest
from samples import clean, dark, hazy, psnr

import hazecli
from hazecli.options import Hardware, PhotoOptions
from hazecli.photo import bundled
from hazecli.photo.baselines import clahe, dark_channel_prior
from hazecli.photo.models import open_restorer

TASKS = {
    "id": hazy,
    "llie": dark,
    "nhie": lambda photo: hazy((photo * (photo.mean(-1, keepdims=True) / 255)).astype(np.uint8)),
}


@pytest.mark.parametrize("model", ["default", "fast"])
@pytest.mark.parametrize("task", TASKS)
def test_each_task_helps(task, model):
    photo = clean(name="astronaut")
    assert psnr(hazecli.enhance(TASKS[task](photo), task, model=model), photo) > psnr(TASKS[task](photo), photo) + 4


def test_auto_picks_the_task_and_leaves_a_good_photo():
    photo = clean(name="astronaut")
    assert np.array_equal(hazecli.enhance(photo), photo)
    assert np.array_equal(hazecli.enhance(hazy(photo)), hazecli.enhance(hazy(photo), "dehaze"))
    assert np.array_equal(hazecli.enhance(dark(photo)), hazecli.enhance(dark(photo), "lowlight"))


def test_the_denoiser_removes_noise():
    photo = clean(600, 400)
    quiet = hazecli.enhance(dark(photo, 0), "llie", model="fast")
    default, fast = (psnr(hazecli.enhance(dark(photo, 5), "llie", model=model), quiet) for model in ("default", "fast"))
    assert default > fast + 3


def test_a_large_photo_is_denoised_in_tiles_that_take_less_memory():
    model = open_restorer("default", Hardware("cpu"))
    assert model.tiling_for((4000, 6000)).side < model.tiling_for((1440, 2560)).side


def test_tiled_equals_whole(monkeypatch):
    photo, results = dark(clean(333, 251), 6) / np.float32(255), []
    for side, strip in ((4096, 10**9), (72, 500)):
        monkeypatch.setattr(bundled, "CPU_TILE", side)
        monkeypatch.setattr(bundled, "STRIP_PIXELS", strip)
        model = open_restorer()
        analysis = model.analyse(photo, PhotoOptions("llie"))
        assert analysis.denoising == 1
        results.append(model.render(photo, analysis))
    np.testing.assert_allclose(*results, atol=1e-4)


def test_any_size_shape_and_type_is_kept():
    rng = np.random.default_rng(0)
    for height, width in [(1, 1), (1, 700), (700, 1), (2, 3), (31, 33), *rng.integers(1, 150, (20, 2))]:
        channels = [(), (1,), (2,), (3,), (4,)][rng.integers(5)]
        dtype = [np.uint8, np.uint16, np.float16, np.float32, np.float64][rng.integers(5)]
        white = np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1
        image = (rng.random((height, width, *channels)) * 0.3 * white).astype(dtype)[::-1]
        original = image.copy()
        result = hazecli.enhance(image, rng.choice(list(TASKS)))
        assert (result.shape, result.dtype) == (image.shape, image.dtype)
        assert 0 <= result.min() <= result.max() <= white
        assert np.array_equal(image, original)
        if channels in ((2,), (4,)):
            assert np.array_equal(result[..., -1], image[..., -1])


@pytest.mark.parametrize("task", TASKS)
def test_a_third_of_the_size_gets_the_same_look(task):
    def third(image):
        return cv2.resize(image, (200, 132), interpolation=cv2.INTER_AREA)

    photo = TASKS[task](clean(600, 396))
    large, small = third(hazecli.enhance(photo, task)), hazecli.enhance(third(photo), task)
    assert psnr(cv2.blur(large, (3, 3)), cv2.blur(small, (3, 3))) > 30


def test_depth_comes_from_the_type():
    photo = dark(clean())
    eight, sixteen = hazecli.enhance(photo, "llie"), hazecli.enhance(photo.astype(np.uint16) * 257, "llie")
    assert psnr(sixteen / 257, eight) > 40
    assert len(np.unique(sixteen)) > 5000
    assert hazecli.enhance(photo.astype(np.uint16), "llie").mean() / 257 < eight.mean() / 2


@pytest.mark.parametrize("task", ["auto", *TASKS])
def test_a_black_frame_stays_dark(task):
    assert hazecli.enhance(np.zeros((60, 80, 3), np.uint8), task).max() < 25


def test_what_is_transparent_sways_nothing():
    alpha = np.full((200, 300), 255, np.uint8)
    alpha[:, :150] = 0
    black, white = (
        np.dstack([np.where(alpha[..., None], hazy(clean()), fill), alpha]).astype(np.uint8) for fill in (0, 255)
    )
    assert psnr(*(hazecli.enhance(x, "id", model="fast")[:, 160:] for x in (black, white))) > 36


def test_strength_blends_with_the_input():
    photo = hazy(clean())
    none, half, full = (hazecli.enhance(photo, "id", strength=strength) for strength in (0, 0.5, 1))
    assert np.array_equal(none, photo)
    assert np.abs(half - (full / 2 + photo / 2)).max() <= 1


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.full((4, 4), np.nan), "NaN"),
        (np.full((4, 4), 255.0), "white at 1"),
        (np.linspace(-1, 1, 16).reshape(4, 4), "black at 0"),
        (np.zeros((4, 4), np.int64), "int64"),
        (np.zeros((3, 40, 40), np.uint8), "channels"),
        (np.zeros((0, 4), np.uint8), "no pixels"),
    ],
)
def test_bad_arrays_are_named(image, message):
    with pytest.raises(hazecli.HazeError, match=message):
        hazecli.enhance(image)


def test_baselines_help():
    photo = clean()
    assert psnr(dark_channel_prior(hazy(photo)), photo) > psnr(hazy(photo), photo) + 3
    assert psnr(clahe(dark(photo)), photo) > psnr(dark(photo), photo) + 1


def test_a_photo_is_freed_without_waiting_for_the_garbage_collector():
    photo = dark(clean())
    gc.disable()
    try:
        alive = weakref.ref(photo), weakref.ref(hazecli.enhance(photo, "llie").base)
        del photo
        assert [reference() for reference in alive] == [None, None]
    finally:
        gc.enable()


def test_the_other_byte_order_gives_the_same_picture():
    photo = dark(clean(64, 48)).astype(np.uint16) * 250
    assert np.array_equal(hazecli.enhance(photo.astype(photo.dtype.newbyteorder())), hazecli.enhance(photo))


def test_float_alpha_on_another_scale_is_refused():
    with pytest.raises(hazecli.HazeError, match="alpha is opaque at 1"):
        hazecli.enhance(np.dstack([clean(64, 48) / 255, np.full((48, 64), 255)]))
