from pathlib import Path

import numpy as np
import pytest
import tifffile
from samples import clean, codes, load, malus, mosaic_of, outputs, psnr, save, scene_s0, with_shot_noise

from hazecli.polar.stokes import degree
from hazecli.tasks import TASKS
from hazecli.training.photo.camera import with_white_noise
from hazecli.training.photo.degrade import training_pair
from hazecli.training.photo.lamps import night
from hazecli.training.photo.low_light import starved
from hazecli.training.photo.night_haze import smoky_room
from hazecli.training.photo.pair import observe, observe_linearly, transmission
from hazecli.training.photo.scenes import Scene, exposed
from hazecli.training.polar.fog import Fog, scattering
from hazecli.training.polar.invent import invent_polarization
from hazecli.training.polar.sensor import expose


def test_observe_is_equation_1():
    assert observe(np.array(0.5), 0.4, 0.25, 0.8) == pytest.approx(0.5 * 0.4 * 0.25 + 0.8 * 0.75)


def test_haze_in_linear_light_is_equation_1_on_the_powers():
    assert observe_linearly(np.array(0.3), 2, 0.25, np.array(0.8)) ** 2 == pytest.approx(0.0225 + 0.48, abs=1e-3)


def test_a_smoky_room_is_brighter_and_flatter_than_its_dark_target():
    scene = Scene(clean(128, 128).transpose(2, 0, 1) / np.float32(255), np.full((128, 128), 0.5, np.float32))
    for seed in range(20):
        pair = smoky_room(scene, np.random.default_rng(seed))
        assert 40 < pair.target.mean() < min(90, pair.degraded.mean())
        assert np.quantile(pair.degraded, 0.02) > np.quantile(pair.target, 0.02) + 10
        assert pair.target.max() == 255


def test_a_starved_photo_is_far_darker_than_its_target_and_stronger_in_colour():
    orange = np.array([0.7, 0.5, 0.4], np.float32)[:, None, None] * np.ones((32, 32), np.float32)
    pairs = [starved(orange, np.random.default_rng(seed)) for seed in range(30)]
    dark, target = (np.array([getattr(p, name).mean((0, 1)) for p in pairs]) for name in ("degraded", "target"))
    assert (dark.mean(1) < 0.45 * target.mean(1)).all()
    assert np.median((dark[:, 0] / dark[:, 2]) / (target[:, 0] / target[:, 2])) > 1.05


def test_transmission_falls_exponentially_with_beta_and_distance():
    distance = np.linspace(0, 1, 9)[None]
    thin, thick = (transmission(np.random.default_rng(1), distance, beta) for beta in (1, 2))
    np.testing.assert_allclose(thick, thin**2)
    assert (np.diff(thin) <= 0).all()


def test_the_calm_copy_has_the_mean_of_the_noisy_one():
    for seed in range(5):
        noisy, calm = with_white_noise(np.random.default_rng(seed), np.full((3, 200, 200), 0.01, np.float32))
        assert calm.mean() == pytest.approx(noisy.mean(), abs=0.003)


def test_fog_follows_beer_and_lambert_and_depolarizes():
    scene, distance = np.array([1.0, 0.5, 0.0])[:, None, None], np.array([[0.0, 1.0, 80.0]])
    passed, airlight = scattering(distance, Fog(np.array([0.6, 0, 0]), beta=0.7, depolarization=0.3))
    foggy, t = scene * passed + airlight, np.exp(-0.7 * distance)
    np.testing.assert_allclose(foggy[0], t + 0.6 * (1 - t))
    np.testing.assert_allclose(foggy[1], 0.5 * t**1.3)
    _, far = scattering(distance[:, 1:], Fog(np.array([0.6, 0, 0.12]), beta=0.7, depolarization=0))
    assert degree(far)[0, -1] == pytest.approx(0.2)


def test_an_exposure_curve_reaches_its_mean_and_keeps_black_white_and_the_order():
    ramp = np.broadcast_to(np.linspace(0, 1, 201, dtype=np.float32) ** 2, (3, 8, 201))
    for contrast in (1, 1.4):
        result = exposed(ramp, 0.5, contrast, way=1, most=20)
        assert result.mean() == pytest.approx(0.5, abs=0.02)
        assert result[0, 0, [0, -1]] == pytest.approx([0, 1], abs=0.01)
        assert (np.diff(result) >= 0).all()


def test_a_night_photo_glows_around_its_own_lamp_and_keeps_its_sky_dark():
    radiance = np.full((3, 128, 128), 0.02, np.float32)
    radiance[:, 28:36, 92:100] = np.array([1, 0.6, 0.2])[:, None, None]
    for seed in range(10):
        lit = night(Scene(radiance, np.ones((128, 128), np.float32), at_night=True), np.random.default_rng(seed))
        assert np.unravel_index(lit.glow.sum(0).argmax(), (128, 128)) == pytest.approx((32, 96), abs=4)
        assert lit.glow[0, 32, 80] > lit.glow[2, 32, 80] > lit.glow[0, 120, 8]
        assert np.median(lit.scene.radiance) < 0.1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", TASKS)
def test_any_scene_gives_a_pair_without_invalid_arithmetic(task):
    rng = np.random.default_rng(0)
    for n in range(160):
        radiance = np.float32([rng.random((3, 24, 40)), np.zeros((3, 24, 40)), np.ones((3, 24, 40))][n % 3])
        pair = training_pair(Scene(radiance, rng.random((24, 40), np.float32), True, n % 4 == 0), task, rng)
        assert pair.degraded.shape == pair.target.shape == (24, 40, 3)


def test_the_sensor_has_shot_noise():
    for seed in range(5):
        mosaic, scale = expose(np.full((4, 128, 128), 0.3), 400, np.random.default_rng(seed))
        assert mosaic.mean() == pytest.approx(0.3 * scale, rel=0.01)
        assert mosaic.std() / mosaic.mean() == pytest.approx(400**-0.5, rel=0.1)


def test_invented_polarization_is_physical():
    photo = clean(64, 64).transpose(2, 0, 1) / np.float32(255)
    assert all(np.hypot(*invent_polarization(photo, np.random.default_rng(seed))).max() < 1 for seed in range(30))


@pytest.mark.parametrize("task", ["id", "llie", "nhie"])
def test_simulate_writes_the_same_pairs_from_a_seed(cli, task):
    save("clean/a.png", clean(120, 90))
    save("clean/dot.png", clean(1, 1))
    save("depth/a.png", np.tile(np.arange(0, 240, 20, np.uint8), (9, 1)))
    for folder, seed in (("one", 1), ("again", 1), ("other", 2)):
        cli("simulate", "clean", "--task", task, "--depth", "depth", "--seed", seed, "--count", 6, "-o", folder)
    assert outputs("one") == outputs("again") != outputs("other")
    assert np.median([psnr(load(f"one/input/a-{n}.png"), load(f"one/target/a-{n}.png")) for n in range(1, 7)]) < 22
    assert "--overwrite" in cli("simulate", "clean", "--task", task, "--count", 6, "-o", "one", status=1).err


def test_simulate_fogs_a_frame_and_keeps_its_truth(cli):
    save("a.tif", codes(mosaic_of(malus(scene_s0(), 0.3, 0))))
    cli("simulate", "a.tif", "--task", "polar-fog")
    mosaic, (i0, _, i90, _) = (tifffile.imread(Path("simulated", part, "a.tif")) for part in ("input", "target"))
    assert mosaic.shape == i0.shape
    assert np.median((i0 - i90) / (i0 + i90)) == pytest.approx(0.3, abs=0.01)


def test_a_burst_is_integrated_into_its_target(cli):
    truth = mosaic_of(malus(0.2 * scene_s0(), 0.3, 0)) + 0.05
    for n in range(16):
        save(f"bursts/desk/{n}.tif", codes(with_shot_noise(truth, 60, n)))
    cli("simulate", "bursts", "--task", "bursts", "--count", 2)
    assert set(outputs("simulated")) == {"target/desk.tif", "input/desk/1.tif", "input/desk/2.tif"}
    target, single = load("simulated/target/desk.tif"), load("simulated/input/desk/1.tif")
    assert psnr(target, truth, 1) - psnr(single, truth, 1) == pytest.approx(12, abs=0.5)
