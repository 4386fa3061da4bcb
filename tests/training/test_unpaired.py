"""The losses for photos with no truth, each against a result that is wrong in its way."""

from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest
import torch
from samples import clean, dark, save

from hazecli.imaging.noise import noise_levels
from hazecli.imaging.pixels import to_planes
from hazecli.tasks import CHOICES
from hazecli.training.checkpoint import State
from hazecli.training.photo.camera import camera_noise
from hazecli.training.photo.graphics import with_overlay
from hazecli.training.photo.thumbnails import restored
from hazecli.training.photo.unpaired import AIMS, burning, crushing, unpaired_losses
from hazecli.training.recipe import Source
from hazecli.training.recipe_files import load_recipe
from hazecli.training.step import Step
from hazecli.training.trainer import trainer_for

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
    by_gain = loss("exposure", "llie", DARK, 5.4 * DARK)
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


def tiny_trainer(folder, task):
    config = {"size": 32, "widths": [16, 16, 16], "node_width": 16, "encoder_layers": 1, "decoder_layers": 1}
    sources = (Source("unpaired", str(folder), task),)
    return trainer_for(replace(load_recipe("photo"), config=config | {"protected": True}, sources=sources, batch=4))


def test_dark_photos_alone_teach_a_new_model_to_brighten(tmp_path):
    save(tmp_path / "a.png", dark(clean()))
    torch.manual_seed(0)
    trainer = tiny_trainer(tmp_path, "llie")
    state, unseen = State(trainer.new_network(), trainer.recipe), trainer[1000]
    state.progress.done = 0.1
    for step in range(25):
        Step(state, trainer)(trainer[step])
    assert 2 < restored(state.network, unseen, trainer.tasks).after.mean() / unseen["before"].mean() < 8


def test_good_photos_are_their_own_targets_for_every_task(tmp_path):
    save(tmp_path / "a.png", clean())
    batch = tiny_trainer(tmp_path, "none")[0]
    assert batch["paired"].tolist() == [True] * 3 and torch.equal(batch["before"], batch["target"])
    assert set(batch["choice"].nonzero()[:, 1].tolist()) == {CHOICES.index("none")}
