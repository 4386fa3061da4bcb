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


def test_a_mostly_saturated_frame_is_not_dehazed():
    foggy = mosaic_of(malus(0.4 * S0, 0.02, 0)) + mosaic_of(malus(0.4 + 0 * S0, 0.25, 40))
    assert hazecli.restore_polar(codes(foggy)).dehazed
    assert not hazecli.restore_polar(codes((3.6 * foggy).clip(0, 1))).dehazed
