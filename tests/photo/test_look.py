"""What the bundled weights do to the kinds of picture that users bring."""

import cv2
import numpy as np
import pytest
import skimage.data
from films import jitter, pan, read_video, write_video
from samples import clean, dark, hazy, psnr

import hazecli

TASKS = ("id", "llie", "nhie")


def with_lamp(photo):
    return cv2.circle(photo.copy(), (300, 60), 7, (255, 255, 255), cv2.FILLED)


def with_time_stamp(photo):
    return cv2.putText(photo.copy(), "2026-02-14 23:59 CAM 7", (8, 20), 0, 0.45, (255, 255, 255), 1)


@pytest.mark.parametrize("task", TASKS)
def test_highlights_do_not_burn(task):
    photo = dark(clean(400, 280), 0)
    photo[20:120, 250:380] = np.linspace(150, 240, 130)[:, None]
    assert hazecli.enhance(photo, task, exposure=1).max() < 252


@pytest.mark.parametrize("task", TASKS)
def test_a_mirrored_photo_gives_the_mirrored_result(task):
    photo = (hazy if task == "id" else dark)(clean(384, 256))
    plain, mirrored = (hazecli.enhance(x, task, denoise=0) for x in (photo, photo[:, ::-1]))
    np.testing.assert_allclose(mirrored[:, ::-1], plain.astype(int), atol=1)


@pytest.mark.parametrize("overlay", [with_lamp, with_time_stamp])
@pytest.mark.parametrize(("task", "degrade"), [("llie", dark), ("id", hazy)])
def test_a_lamp_or_a_time_stamp_leaves_the_rest_alone(overlay, task, degrade):
    photo = degrade(clean(400, 280))
    plain, overlaid = (hazecli.enhance(x, task, model="fast")[100:] for x in (photo, overlay(photo)))
    assert np.abs(plain - overlaid.astype(float)).mean() < 3
    frames = hazecli.enhance_frames([photo, photo, overlay(photo), overlay(photo)] * 3, task, model="fast")
    assert np.ptp([frame[100:].mean() for frame in frames]) < 3


@pytest.mark.parametrize("task", [*TASKS, "denoise"])
def test_grey_stays_grey(task):
    grey = dark(hazy(clean()), 4)[..., [1, 1, 1]]
    assert np.ptp(hazecli.enhance(grey, task), 2).max() == 0


def test_a_backlit_foreground_opens_and_the_sky_stays():
    photo = np.vstack([np.full((100, 300, 3), (190, 205, 230), np.uint8), dark(clean(), 0)])
    restored = hazecli.enhance(photo, "llie", model="fast")
    assert restored[120:].mean() > 2.5 * photo[120:].mean()
    assert np.abs(restored[:80].mean() - photo[:80].mean()) < 30


@pytest.mark.parametrize("task", ["auto", "llie", "nhie"])
def test_a_night_sky_stays_night_with_its_stars(task):
    sky = np.rint(np.linspace(1, 1.6, 300)[:, None, None] * np.full((300, 400, 3), (10, 13, 24))).astype(np.uint8)
    stars = tuple(np.random.default_rng(0).integers(0, 300, (2, 150)))
    sky[stars] = 170
    restored = hazecli.enhance(sky, task)
    assert restored.mean() < 50
    assert np.median(restored[stars]) > 140


def test_auto_leaves_screenshots_and_documents_alone():
    screen = np.full((300, 500, 3), (32, 33, 38), np.uint8)
    screen[:, :110] = 22
    for n in range(14):
        cv2.putText(screen, "for photo in folder: restore(photo)"[n:], (125, 25 + 19 * n), 0, 0.45, (210, 210, 200))
    for picture in (screen, 255 - screen, skimage.data.page()):
        assert np.array_equal(hazecli.enhance(picture), picture)


def test_thick_smog_loses_its_colour():
    def cast(photo):
        return np.log(photo.mean((0, 1))).std()

    smog = np.rint(0.25 * clean(name="camera")[..., None] + 0.75 * np.array([220, 200, 160])).astype(np.uint8)
    assert cast(hazecli.enhance(smog, "id")) < 0.9 * cast(smog)


def test_coarse_coloured_noise_is_removed_better_than_by_a_blur():
    photo = cv2.resize(clean(150, 100), (450, 300), interpolation=cv2.INTER_CUBIC) // 4 * 3 + 30
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 22, photo.shape), (0, 0), 1)
    noisy = np.rint(photo + noise).clip(0, 255).astype(np.uint8)
    best_blur = max(psnr(cv2.GaussianBlur(noisy, (0, 0), sigma), photo) for sigma in (0.7, 1, 1.4, 2))
    assert psnr(hazecli.enhance(noisy, "denoise"), photo) > best_blur + 1


def test_a_very_dark_pan_does_not_flicker_from_h264_to_h264(cli):
    write_video("pan.mp4", pan(0.1 * clean(560, 288), 24, 480, 288))
    cli("enhance", "pan.mp4", "--task", "llie", "--model", "fast")
    assert jitter([frame.to_ndarray(format="rgb24") for frame in read_video("enhanced/pan.mp4")]) < 0.3
