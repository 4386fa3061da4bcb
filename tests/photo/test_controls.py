"""The user's say: exposure, denoising, and the confidence of auto."""

import cv2
import numpy as np
import pytest
from samples import clean, dark, hazy, load, psnr, save

import hazecli
from hazecli.photo.choice import choice_probabilities
from hazecli.photo.noise import denoising


def noisy(photo, deviation=8):
    return np.rint(np.random.default_rng(0).normal(photo, deviation)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("stops", [-2, 1, 2])
def test_exposure_is_in_stops_in_the_shadows(stops):
    photo = dark(clean(), 0) / np.float32(255)
    plain, shifted = (hazecli.enhance(photo, "llie", model="fast", exposure=x) for x in (0, stops))
    shadows = (plain > 0.02) & (plain < 0.1)
    assert np.median(2.2 * np.log2(shifted[shadows] / plain[shadows])) == pytest.approx(stops, abs=0.1)


def test_exposure_keeps_the_order_of_tones_and_makes_no_new_white():
    ramp = np.tile(np.linspace(0, 1, 256, dtype=np.float32), (40, 1))
    brighter = hazecli.enhance(ramp, "denoise", denoise=0, exposure=4)[0]
    assert (np.diff(brighter) > 0).all()
    assert brighter[ramp[0] < 0.98].max() < 0.99
    assert (brighter[0], brighter[-1]) == pytest.approx((0, 1), abs=1e-5)


def test_options_apply_to_a_photo_that_auto_leaves_alone(cli):
    photo = clean(name="astronaut")
    save("good.png", photo)
    assert cli("enhance", "good.png", "--exposure", "-1", "--json").rows[0]["task"] == "none"
    assert load("enhanced/good.png").mean() == pytest.approx(photo.mean() * 0.5 ** (1 / 2.2), abs=0.5)


@pytest.mark.parametrize("model", ["default", "fast"])
def test_the_denoise_task_changes_no_tone(model):
    photo = hazy(clean())
    denoised = hazecli.enhance(noisy(photo), "denoise", model=model)
    assert psnr(denoised, photo) > psnr(noisy(photo), photo) + 4
    assert np.abs(cv2.blur(denoised.astype(float) - photo, (25, 25))).mean() < 2


@pytest.mark.parametrize(("level", "size"), [(20, (256, 800)), (230, (256, 800)), (20, (203, 397))])
def test_denoising_leaves_no_line_along_the_edges(level, size):
    photo = np.full((*size, 3), level)
    photo[40:-40, 40:-40] = 120
    result = hazecli.enhance(noisy(photo, 3), "denoise", denoise=1)
    for turns in range(4):
        np.testing.assert_allclose(np.rot90(result, turns)[:8].mean((1, 2)), level, atol=0.6)


@pytest.mark.parametrize("task", ["id", "llie", "nhie"])
def test_plain_noise_is_removed_though_the_maps_lift_nothing(task):
    white, texture = (np.array([0.4] * 3 + levels + [0] * 3) for levels in ([0.04] * 3, [0.01, 0.03, 0.06]))
    assert (denoising(task, white, 1.0), denoising(task, texture, 1.0)) == (1, 0)
    assert denoising("none", white, 1.0) == 0


def test_the_amount_of_denoising_blends():
    photo = noisy(dark(clean(), 0), 3)
    none, half, full = (hazecli.enhance(photo, "denoise", denoise=amount) for amount in (0, 0.5, 1))
    assert np.array_equal(none, photo)
    assert np.abs(half - (full / 2 + photo / 2)).mean() < 0.5 < np.abs(half - photo.astype(float)).mean()


def test_the_fast_model_is_the_default_without_the_denoiser_and_the_mirror_image():
    half = noisy(dark(clean(192, 256), 0), 3)
    photo = np.hstack([half, half[:, ::-1]])  # its own mirror image, so `fast` gives both of the predictions
    fast = hazecli.enhance(photo, "llie", model="fast").astype(float)
    assert psnr(hazecli.enhance(photo, "llie", denoise=0), ((fast + fast[:, ::-1]) / 2).round().astype(np.uint8)) > 45
    assert np.abs(fast - fast[:, ::-1]).max() > 1


def test_a_doubtful_haze_is_taken_for_day_haze():
    logits = np.log([0.3, 0.15, 0.3, 0.25]) + 7  # id, llie, nhie, none
    np.testing.assert_allclose(choice_probabilities(logits), [0.48, 0.15, 0.12, 0.25], rtol=1e-6)
    np.testing.assert_allclose(choice_probabilities(np.float32([-200, 0, -200, -200])), [0, 1, 0, 0])


def test_json_gives_the_confidence_of_auto(cli):
    save("hazy.png", hazy(clean(name="astronaut")))
    assert 0.5 < cli("enhance", "hazy.png", "--json", "--dry-run").rows[0]["confidence"] <= 1
    assert "confidence" not in cli("enhance", "hazy.png", "--json", "--dry-run", "--task", "id").rows[0]


@pytest.mark.parametrize("wrong", [{"denoise": 2}, {"exposure": float("nan")}, {"region": (0, 0, 1.5, 2)}])
def test_wrong_values_are_named(wrong):
    with pytest.raises(hazecli.HazeError, match=next(iter(wrong))):
        hazecli.enhance(clean(), **wrong)
