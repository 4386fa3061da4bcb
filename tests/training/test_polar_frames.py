"""The frames that stage 2 trains on."""

import numpy as np
import pytest
from samples import scene_s0

from hazecli.polar.stokes import degree
from hazecli.training.polar.frames import Scene, clear_frame, foggy_frame, layered_scene, pale_surface, with_rods
from hazecli.training.polar.leftover import after_stage_1
from hazecli.training.polar.sources import View

S0 = np.float32(scene_s0(64, 64))
STOKES = np.stack([S0, 0.1 * S0, 0 * S0])


def test_the_true_fog_gives_the_foggy_frame():
    for seed in range(40):
        view = View(STOKES, nearness=S0.clip(0, 1) if seed % 2 else None)
        frame = foggy_frame(lambda _, view=view: view, np.random.default_rng(seed))
        depth, airlight = frame.fog
        np.testing.assert_allclose(frame.clear[0] * np.exp(-depth) + airlight, frame.stokes[0], rtol=1e-4)
        assert depth.min() > 0
        assert degree(frame.stokes).max() < 0.7


def test_layers_have_sharp_edges_of_depth():
    distances = [layered_scene(lambda _: View(STOKES), np.random.default_rng(seed)).distance for seed in range(20)]
    assert all(0 < distance.min() < distance.max() <= 1.001 for distance in distances)
    assert np.median([np.abs(np.diff(distance, axis=0)).max() for distance in distances]) > 0.3


def test_a_pale_surface_s_polarization_grows_with_its_light():
    for seed in range(10):
        pale = pale_surface(STOKES, np.random.default_rng(seed))
        assert degree(pale).std() < 1e-3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", [0, 1])
def test_blank_views_give_finite_frames(level):
    view = View(np.stack([level + 0 * S0, 0 * S0, 0 * S0]))
    for rng in map(np.random.default_rng, range(12)):
        frames = foggy_frame(lambda _: view, rng).stokes, clear_frame(lambda _: view, rng)
        assert all(np.isfinite(x).all() for frame in frames for x in after_stage_1(frame, rng))


def test_rods_stand_in_the_sky_and_leave_it_open_between_them():
    sky = np.repeat(np.arange(64)[:, None] < 32, 64, 1).astype(np.float32)
    ground = Scene(np.random.default_rng(0).random((3, 64, 64), np.float32), np.full((64, 64), 0.1, np.float32), sky)
    scenes = [with_rods(ground, np.random.default_rng(seed)) for seed in range(20)]
    for scene in scenes:
        assert all(
            np.array_equal(ours[..., 32:, :], theirs[..., 32:, :]) for ours, theirs in zip(scene, ground, strict=True)
        )
        assert scene.sky.min() >= 0 and (scene.distance[scene.sky < sky] > 0.2).all()
    assert 0.7 < np.mean([scene.sky[:32] for scene in scenes]) < 0.99
