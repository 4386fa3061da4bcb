import cv2
import numpy as np
import pytest
from samples import (
    ANGLES,
    clean,
    codes,
    dark,
    hazy,
    malus,
    mosaic_of,
    psnr,
    save,
    scene_s0,
    turn_degrees,
    with_shot_noise,
)

import hazecli
from hazecli.options import PolarOptions
from hazecli.polar import stokes
from hazecli.polar.detect import is_colour, is_mosaic
from hazecli.polar.forms import read_frame
from hazecli.polar.mosaic import interpolate
from hazecli.polar.restorer import PolarRestorer
from hazecli.polar.tone import ToneCurve
from hazecli.runtime.tiles import Tiling

S0 = scene_s0(320, 256)
DOLP = np.where(np.indices(S0.shape)[1] < 100, 0.4, 0.02)
CLEAR = mosaic_of(malus(S0, DOLP, 120))
FOGGY = 0.4 * CLEAR + 0.6 * mosaic_of(malus(np.full(S0.shape, 0.7), 0.25, 40))


def test_stage_1_beats_interpolation_in_the_dark():
    noisy = with_shot_noise(CLEAR, 10)
    result, plain = (
        hazecli.restore_polar(noisy, dehaze=False),
        stokes.from_angles(interpolate(noisy.astype(np.float32))),
    )
    assert psnr(result.s0, S0, 1) > psnr(plain[0], S0, 1) + 3
    assert np.abs(result.dolp - DOLP).mean() < np.abs(stokes.degree(plain) - DOLP).mean() / 3


def test_stage_2_takes_out_the_fog_and_its_polarization():
    foggy, dehazed = (hazecli.restore_polar(with_shot_noise(FOGGY, 200), dehaze=dehaze) for dehaze in (False, True))
    assert dehazed.dehazed
    assert psnr(dehazed.s0, S0, 1) > psnr(foggy.s0, S0, 1) + 5
    assert (
        np.median(turn_degrees(dehazed.aop, 120)[DOLP > 0.1]) < 15 < np.median(turn_degrees(foggy.aop, 120)[DOLP > 0.1])
    )


def test_a_bright_clear_frame_keeps_its_polarization():
    full, first = (hazecli.restore_polar(with_shot_noise(CLEAR, 3000), dehaze=dehaze) for dehaze in (True, False))
    assert not full.dehazed
    assert np.array_equal(full.dolp, first.dolp)
    assert np.median(np.abs(full.dolp - DOLP)) < 0.012


def test_exposure_does_not_matter():
    bright, dim = (hazecli.restore_polar(with_shot_noise(FOGGY, 50) * scale) for scale in (1, 1e-3))
    np.testing.assert_allclose(dim.s0 * 1e3, bright.s0, atol=2e-3)
    np.testing.assert_allclose(dim.dolp, bright.dolp, atol=5e-3)


def test_tiled_equals_whole():
    frame = read_frame(with_shot_noise(np.tile(FOGGY, (1, 2)), 20), PolarOptions())
    restorer, shapes = PolarRestorer(), []
    whole, run = restorer(frame), restorer.engine.run
    restorer.tile_side, restorer.pixel_tiling = 256, Tiling(100)
    restorer.engine.run = lambda graph, *inputs: shapes.append((graph, inputs[0].shape)) or run(graph, *inputs)
    tiled = restorer(frame)
    assert [shape[2] for graph, shape in shapes if graph == "enhance"] == [416, 416]
    assert sum(graph == "defog" for graph, _ in shapes) == 21
    np.testing.assert_allclose(tiled.s0, whole.s0, atol=2e-5)
    np.testing.assert_allclose(tiled.s1, whole.s1, atol=2e-5)


def test_any_size_and_content_gives_values_in_range():
    rng = np.random.default_rng(0)
    for n, shape in enumerate([(4, 4), (5, 7), (4, 900), *rng.integers(4, 90, (15, 2))]):
        mosaic = [rng.random(shape), np.zeros(shape), np.ones(shape), rng.random(shape) > 0.98][n % 4]
        result = hazecli.restore_polar(codes(mosaic * 1.0), sensor=["mono", "colour", "auto"][n % 3])
        assert result.s0.shape[:2] == result.dolp.shape == result.aop.shape == tuple(shape)
        assert 0 <= result.s0.min() <= result.s0.max() < np.inf
        assert 0 <= result.dolp.min() <= result.dolp.max() <= 1
        assert 0 <= result.aop.min() <= float(result.aop.max()) < np.pi


def test_agrees_with_polanalyser():
    import polanalyser

    mosaic = codes(with_shot_noise(CLEAR, 5000))
    theirs = polanalyser.calcLinearStokes(
        polanalyser.demosaicing(mosaic, polanalyser.COLOR_PolarMono), np.radians(ANGLES)
    )
    ours, bright = hazecli.restore_polar(mosaic, dehaze=False), (S0 > 0.3) & (DOLP > 0.1)
    assert np.median(np.abs(ours.s0 * 65535 / theirs[..., 0] - 1)[bright]) < 0.01
    assert np.median(np.abs(ours.dolp - polanalyser.cvtStokesToDoLP(theirs))[bright]) < 0.015
    assert np.median(turn_degrees(ours.aop, np.degrees(polanalyser.cvtStokesToAoLP(theirs)))[bright]) < 1


def test_tone_curve_is_equation_5_and_keeps_dolp():
    curve = ToneCurve.fit(S0)
    assert curve.world == pytest.approx(np.exp(np.log(S0 + S0.mean() / 100).mean()))
    np.testing.assert_allclose(curve(S0), np.log(S0 / curve.world + 1) / np.log(curve.white / curve.world + 1))
    toned = stokes.from_angles(np.stack(list(malus(S0, DOLP, 10).values())) * curve.gain(S0))
    np.testing.assert_allclose(toned[0], curve(S0))
    np.testing.assert_allclose(stokes.degree(toned), DOLP, atol=1e-6)


@pytest.mark.parametrize(("electrons", "dolp"), [(3000, 0.3), (3000, 0.01), (10, 0.1), (30, 0.04)])
@pytest.mark.parametrize("coloured", [False, True])
def test_mosaics_are_detected_when_dark_or_weakly_polarized(electrons, dolp, coloured):
    s0 = scene_s0(640, 512)
    light = malus(s0[..., None] * [0.9, 1.1, 0.7] if coloured else s0, dolp, 10)
    mosaic = with_shot_noise(mosaic_of(light), electrons)
    assert (is_mosaic(mosaic), is_colour(mosaic)) == (True, coloured)


def test_grey_photos_are_not_mosaics():
    grey = clean(512, 384)[..., 1].copy()
    rows, columns = np.indices(grey.shape)
    planes = {
        "plain": grey,
        "noisy": dark(grey, 12),
        "blocky JPEG": cv2.imdecode(cv2.imencode(".jpg", grey, (cv2.IMWRITE_JPEG_QUALITY, 15))[1], 0),
        "enlarged": grey.repeat(2, 0).repeat(2, 1),
        "scan lines": grey * (0.8 + 0.2 * (rows % 2)),
        "Bayer": clean(512, 384)[rows, columns, rows % 2 + columns % 2]
        * np.array([0.5, 1, 0.6])[rows % 2 + columns % 2],
        "flat": np.zeros((64, 64)),
    }
    assert [name for name, plane in planes.items() if is_mosaic(plane)] == []


@pytest.mark.parametrize("blur", [0, 0.7])
def test_halftones_are_not_mosaics(blur):
    grey = clean(384, 256)[..., 1] / 255
    rows, columns = np.indices(grey.shape)
    ordered = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])
    screens = {
        "dots at 45 degrees": 0.5
        + 0.25 * (np.cos(np.pi / 2 * (rows + columns)) + np.cos(np.pi / 2 * (rows - columns))),
        "upright dots": 0.5 + 0.25 * (np.cos(np.pi / 2 * rows) + np.cos(np.pi / 2 * columns)),
        "ordered dither": (ordered[rows % 4, columns % 4] + 0.5) / 16,
    }
    for name, screen in screens.items():
        printed = np.float32(grey > screen)
        printed = cv2.GaussianBlur(printed, (0, 0), blur) if blur else printed
        assert not any(is_mosaic(printed[y:, x:]) for y, x in np.ndindex(2, 2)), name


def test_enhance_sorts_a_mixed_folder(cli):
    save("in/a.png", hazy(clean()))
    save("in/b.png", hazy(clean())[..., 1])
    save("in/c.tif", codes(CLEAR))
    save("in/d.png", codes(mosaic_of(malus(S0[..., None] * [0.9, 1.1, 0.7], 0.2, 10))))
    run = cli("enhance", "in", "--json")
    assert [row["kind"] for row in run.rows] == ["photo", "photo", "dofp-mono", "dofp-colour"]
    assert "mono mosaic, cell 90,45,135,0" in run.err
    assert {row["kind"] for row in cli("enhance", "in", "--kind", "photo", "--dry-run", "--json", "-o", "o").rows} == {
        "photo"
    }
