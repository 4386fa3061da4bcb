"""Fog is removed where there is some, and nowhere else."""

import numpy as np
import pytest
from samples import codes, malus, mosaic_of, scene_s0, with_shot_noise

import hazecli
from hazecli.polar.fog_decision import faded, shows_a_scene

S0 = scene_s0(320, 256)
ROWS, COLUMNS = np.indices(S0.shape) / 320 - 0.45
BLANK = {"target": 0.5 + 0 * ROWS, "sky": 0.5 - 0.3 * ROWS, "vignetted": 0.5 - 0.4 * (ROWS**2 + COLUMNS**2)}


def test_a_frame_is_dehazed_only_when_fog_is_far_likelier_than_not():
    maps = np.full((5, 2, 2), 2, np.float32)
    assert faded(maps, np.log([10.0])) is None
    assert np.array_equal(faded(maps, np.log([1000.0])), maps)


@pytest.mark.parametrize("name", BLANK)
@pytest.mark.parametrize("electrons", [5, 50, 3000])
def test_a_frame_with_nothing_behind_the_airlight_keeps_its_values(name, electrons):
    result = hazecli.restore_polar(with_shot_noise(mosaic_of(malus(BLANK[name], 0.3, 30)), electrons))
    assert not result.dehazed
    assert np.median(result.dolp) == pytest.approx(0.3, abs=0.03 if electrons < 10 else 0.01)


def test_a_faint_scene_counts_until_noise_could_have_made_it():
    faint, pixels = np.float32(0.9 + 0.1 * S0), 512 * 512
    assert shows_a_scene(faint, np.array([0.5, 0.5 / 100]), pixels)
    assert not shows_a_scene(faint, np.array([0.5, 0.5 / 1]), pixels)


def test_far_fog_is_cleared_behind_a_near_object_that_keeps_its_values():
    near = 0.25 * COLUMNS + 0.05 < ROWS
    clear = np.where(near, S0[::-1], S0)
    transmission = np.where(near, 0.85, 0.25)
    foggy = mosaic_of(malus(clear * transmission, 0.02, 0)) + mosaic_of(malus(0.7 * (1 - transmission), 0.25, 40))
    before, after = (hazecli.restore_polar(with_shot_noise(foggy, 500), dehaze=dehaze) for dehaze in (False, True))
    assert np.abs(after.s0 - clear)[~near].mean() < 0.3 * np.abs(before.s0 - clear)[~near].mean()
    assert np.abs(after.s0 - clear)[near].mean() < np.abs(before.s0 - clear)[near].mean()
    assert np.median(after.dolp[~near]) < 0.06 < np.median(before.dolp[~near])


def test_a_pale_surface_s_own_polarization_is_not_taken_for_fog_s():
    for dolp in (0.1, 0.3, 0.6):
        result = hazecli.restore_polar(with_shot_noise(mosaic_of(malus(0.4 + 0.3 * S0, dolp, 70)), 2000))
        assert not result.dehazed


def test_a_mostly_saturated_frame_is_not_dehazed():
    foggy = mosaic_of(malus(0.4 * S0, 0.02, 0)) + mosaic_of(malus(0.4 + 0 * S0, 0.25, 40))
    assert hazecli.restore_polar(codes(foggy)).dehazed
    assert not hazecli.restore_polar(codes((3.6 * foggy).clip(0, 1))).dehazed
