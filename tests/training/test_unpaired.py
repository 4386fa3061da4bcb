"""The losses for photos with no truth, each against a result that is wrong in its way."""

from dataclasses import astuple

import cv2
import numpy as np
import pytest
import torch
from samples import clean, hazy, load, save

import hazecli
from hazecli.imaging.noise import noise_levels
from hazecli.imaging.pixels import to_planes
from hazecli.training.photo.camera import camera_noise
from hazecli.training.photo.graphics import with_overlay
from hazecli.training.photo.unpaired import AIMS, burning, crushing, unpaired_losses

CLEAR = torch.from_numpy(to_planes(clean(64, 64, "astronaut")))[None]
FOGGY, DARK = 0.35 * CLEAR + 0.45, 0.12 * CLEAR


def loss(name, task, before, after):
    return unpaired_losses(before, after, torch.tensor([astuple(AIMS[task])]))[name].item()


def test_fog_that_stays_costs_more_than_fog_that_is_cleared():
    cleared = 2.2 * (FOGGY - 0.44)
    assert loss("reveal", "id", FOGGY, cleared) < loss("reveal", "id", FOGGY, FOGGY) / 3


def test_a_halo_costs_more_than_an_even_gain():
    halo = torch.from_numpy(cv2.GaussianBlur(cv2.circle(np.zeros((64, 64), "f"), (32, 32), 14, 1, 5), (0, 0), 2))
    assert loss("halos", "id", FOGGY, 1.3 * FOGGY) < 0.01 < loss("halos", "id", FOGGY, 1.3 * FOGGY - 0.15 * halo) / 10


def test_shadows_are_lifted_by_gain_and_not_by_an_offset():
    by_gain = loss("exposure", "llie", DARK, 4 * DARK)
    assert by_gain < loss("exposure", "llie", DARK, DARK) / 5
    assert by_gain < loss("exposure", "llie", DARK, DARK + 0.22) / 3


def test_a_stronger_cast_costs_more_than_a_weaker_one():
    warm = torch.tensor([1.1, 1, 0.85])[:, None, None]
    assert (
        loss("colour", "id", FOGGY * warm, FOGGY * warm**0.6) < loss("colour", "id", FOGGY * warm, FOGGY * warm**2) / 2
    )


def test_only_new_black_and_new_white_cost():
    assert crushing(CLEAR, CLEAR) == burning(CLEAR, CLEAR) == 0
    assert crushing(CLEAR, CLEAR - 0.2) > 0.01 and burning(CLEAR, CLEAR + 0.4) > 0.01


def test_an_overlay_is_small_and_changes_only_what_it_covers():
    rng, thumbnail = np.random.default_rng(0), to_planes(clean(128, 128))
    for _ in range(40):
        overlaid, opacity = with_overlay(rng, thumbnail)
        assert 0 < opacity.mean() < 0.05
        assert np.array_equal(overlaid[:, opacity[0] == 0], thumbnail[:, opacity[0] == 0])


def test_the_noise_estimate_sees_coarse_colour_noise():
    rng = np.random.default_rng(0)
    blotches = cv2.GaussianBlur(rng.normal(0, 0.2, (256, 256, 3)).astype(np.float32), (0, 0), 2.5)
    levels = noise_levels(0.5 + blotches)
    assert levels[0] < blotches.std() / 10 and levels[-1] > blotches.std()
    assert noise_levels(0.5 + blotches[..., [0, 0, 0]])[3:].max() < 1e-6
    assert noise_levels(0.5 + rng.normal(0, 0.02, (256, 256, 3)))[:3] == pytest.approx(0.02, rel=0.2)


def test_a_camera_s_noise_is_coarser_than_white_noise():
    rng, alike = np.random.default_rng(0), []
    for _ in range(20):
        noise = camera_noise(rng, np.full((3, 64, 64), 0.4, np.float32))
        alike.append(np.corrcoef(noise[..., 1:].ravel(), noise[..., :-1].ravel())[0, 1])
        assert 0.003 < noise.std() < 0.051
    assert np.median(alike) > 0.4


def test_photos_with_no_truth_adapt_the_model(cli):
    photo = hazy(clean())
    save("good/a.png", photo)
    save("fog/a.png", hazy(clean(name="astronaut")))
    sources = ("--unpaired", "none=good", "--unpaired", "dehaze=fog")
    assert "reveal" in cli("train", *sources, "--from", "default", "--steps", 10, "--batch", 6).err
    cli("enhance", "good/a.png", "--task", "id", "--model", "trained/model")
    before, after = (
        np.abs(x - photo.astype(float)).mean() for x in (hazecli.enhance(photo, "id"), load("enhanced/a.png"))
    )
    assert after < 0.7 * before
