"""Calibration, defects and the outputs, against Malus's law."""

import os

import cv2
import numpy as np
import pytest
import tifffile
from samples import ANGLES, codes, malus, mosaic_of, outputs, save, scene_s0, turn_degrees, with_shot_noise

import hazecli
from hazecli.polar.defects import mended

EVEN, S0 = np.full((128, 160), 0.5), scene_s0()
GAINS = np.tile([[1.03, 0.98], [1.02, 0.97]], (64, 80)) * np.linspace(0.9, 1.1, 160)
DARK = np.random.default_rng(0).uniform(0.03, 0.05, EVEN.shape)
TINT = np.array([0.6, 1, 0.45])


def recorded(light, seed):
    return codes(with_shot_noise(mosaic_of(light), 4000, seed) * GAINS + DARK)


@pytest.mark.parametrize(("dolp", "aop"), [(0, 0), (0.05, 100), (0.3, 30), (0.9, 160)])
def test_dark_and_flat_give_a_flat_target_s_dolp(dolp, aop):
    frame, flats = recorded(malus(EVEN, dolp, aop), 0), [recorded(malus(EVEN, 0, 0), seed) for seed in range(1, 9)]
    result = hazecli.restore_polar(frame, dark=codes(DARK), flat=flats)
    assert abs(np.median(result.dolp) - dolp) < 0.005 < abs(np.median(hazecli.restore_polar(frame).dolp) - dolp)
    assert not dolp or np.median(turn_degrees(result.aop, aop)) < 1
    np.testing.assert_allclose(result.s0.mean(0), 0.5, rtol=0.02)


def test_a_flat_frame_keeps_a_colour_sensor_s_colours():
    flat = recorded({angle: EVEN[..., None] / 2 * [1, 0.8, 0.3] for angle in ANGLES}, 1)
    frame = recorded({angle: plane[..., None] * TINT for angle, plane in malus(EVEN, 0.2, 50).items()}, 0)
    result = hazecli.restore_polar(frame, dark=codes(DARK), flat=flat)
    np.testing.assert_allclose(np.median(result.s0, (0, 1)), 0.5 * TINT, rtol=0.02)
    assert abs(np.median(result.dolp) - 0.2) < 0.005


def test_calibration_files_count_by_their_content(cli):
    save("a.png", recorded(malus(EVEN, 0.3, 30), 0))
    save("dark.tif", codes(DARK))
    for seed in (1, 2):
        save(f"flats/{seed}.png", recorded(malus(EVEN, 0, 0), seed))

    def status(dark):
        return cli("polar", "a.png", "--dark", dark, "--flat", "flats", "--overwrite", "--json").rows[0]["status"]

    assert status("dark.tif") == "ok"
    assert abs(np.median(tifffile.imread("enhanced/a_dolp.tif")) - 0.3) < 0.005
    os.rename("dark.tif", "moved.tif")
    row = cli("polar", "a.png", "--dark", "moved.tif", "--flat", "flats", "--json").rows[0]
    assert row["status"] == "skipped"
    os.remove("flats/2.png")
    assert (
        cli("polar", "a.png", "--dark", "moved.tif", "--flat", "flats", "--json", status=1).rows[0]["status"]
        == "exists"
    )


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--dark", "nothing.png"), 2, "no calibration frame"),
        (("--dark", "small.png"), 1, "is 64x64, and this is 160x128"),
        (("--dark", "a.png", "--black-level", 5), 2, "one or the other"),
        (("--flat", "white.png"), 2, "saturated"),
        (("--flat", "small.png"), 2, "too dark"),
        (("--outputs", "s0,stokes"), 2, "'stokes'"),
        (("--method", "cubic"), 2, "'cubic'"),
    ],
)
def test_a_wrong_call_names_its_cause(cli, options, status, cause):
    save("a.png", recorded(malus(EVEN, 0.3, 30), 0))
    save("small.png", codes(np.zeros((64, 64))))
    save("white.png", codes(2 * EVEN))
    assert cause in " ".join(cli("polar", "a.png", *options, status=status).err.split())


@pytest.mark.parametrize("coloured", [False, True])
def test_hot_and_dead_pixels_are_mended(coloured):
    light = malus(EVEN[..., None] * TINT if coloured else EVEN, 0.03, 20)
    mosaic = with_shot_noise(mosaic_of(light), 1500)
    mosaic[[0, 31, 64, 127], [0, 40, 81, 100]], mosaic[90, 20] = [1, 0.45, 1, 0.8], 0
    result = hazecli.restore_polar(codes(mosaic))
    assert result.dolp.max() < 0.1
    assert np.abs(result.grey_s0 / np.median(result.grey_s0) - 1).max() < 0.1


@pytest.mark.parametrize("electrons", [3, 100, 5000])
def test_mending_leaves_noise_detail_and_points_of_light(electrons):
    stars = np.zeros(S0.shape)
    stars[10::21, 10::23] = 3
    light = malus(S0 + cv2.GaussianBlur(stars, (0, 0), 0.6), 0.3, 70)
    mosaic = np.float32(with_shot_noise(mosaic_of(light), electrons))
    assert np.count_nonzero(mended(mosaic, 2) != mosaic) <= 2


def test_the_other_outputs_obey_malus_s_law(cli):
    light = malus(S0, 0.4, 25)
    save("a.png", codes(mosaic_of(light)))
    run = cli("polar", "a.png", "--outputs", "s2,valid,angles,s1", "--json", "--score")
    assert set(outputs()) == {"a_s1.tif", "a_s2.tif", "a_angles.tif", "a_valid.tif"}
    assert (run.rows[0]["dehazed"], run.rows[0].get("notes")) == (False, None)
    truths = {"s1": light[0] - light[90], "s2": light[45] - light[135], "angles": np.stack(list(light.values()))}
    for name, truth in truths.items():
        assert np.median(np.abs(tifffile.imread(f"enhanced/a_{name}.tif") / truth - 1)) < 0.04
    with tifffile.TiffFile("enhanced/a_s1.tif") as tiff:
        assert all(part in tiff.pages[0].description for part in ("full scale", "90,45,135,0", "Fog removed: no"))
    assert np.unique(cv2.imread("enhanced/a_valid.tif", cv2.IMREAD_UNCHANGED)).tolist() == [255]


@pytest.mark.parametrize(("dtype", "top", "step"), [(np.uint8, 255, 1), (np.uint16, 4095, 1), (np.uint16, 4094, 16)])
def test_saturated_and_black_pixels_are_not_valid(dtype, top, step):
    s0 = EVEN.copy()
    s0[:, :40], s0[:, 120:] = 1.8, 0  # only the brightest angle saturates
    light = with_shot_noise(mosaic_of(malus(s0, 0.4, 0)), 3000)
    valid = hazecli.restore_polar((np.rint(light * top).clip(0, top) * step).astype(dtype)).valid
    assert valid[:, 44:116].all()
    assert not valid[:, :38].any()
    assert not valid[:, 128:].any()


def test_bilinear_is_plain_interpolation():
    mosaic = with_shot_noise(mosaic_of(malus(S0, 0.2, 25)), 300)
    result = hazecli.restore_polar(mosaic, method="bilinear")
    i0, i90 = mosaic[51, 51], mosaic[50:53:2, 50:53:2].mean()
    i45, i135 = mosaic[50:53:2, 51].mean(), mosaic[51, 50:53:2].mean()
    expected = [(i0 + i45 + i90 + i135) / 2, i0 - i90, i45 - i135]
    assert [plane[51, 51] for plane in (result.s0, result.s1, result.s2)] == pytest.approx(expected, abs=1e-6)


def test_the_picture_is_white_balanced_and_s0_is_not():
    s0 = S0[..., None] * TINT
    s0[:30, :30] = 5
    result = hazecli.restore_polar(codes(mosaic_of(malus(s0, 0.1, 25)).clip(0, 1)))
    assert result.s0[40:].mean((0, 1)) / result.s0[40:, :, 1].mean() == pytest.approx(TINT, rel=0.03)
    assert result.picture[40:].mean((0, 1)) / result.picture[40:].mean() == pytest.approx([1, 1, 1], rel=0.03)
    assert np.ptp(result.picture[:28, :28], axis=-1).max() == 0
    np.testing.assert_allclose(result.angles.sum(0) / 2, result.s0, atol=1e-6)


COUNTS = np.rint(with_shot_noise(mosaic_of(malus(0.5 * S0, 0.3, 30)), 4000) * 4095 + 60).astype(np.uint16)
DARK_COUNTS = np.rint(np.random.default_rng(0).normal(60, 2, COUNTS.shape)).astype(np.uint16)


@pytest.mark.parametrize(
    ("frame", "dark"),
    [
        (COUNTS, DARK_COUNTS / 1),
        (COUNTS / 1, DARK_COUNTS),
        (COUNTS // 2, DARK_COUNTS << 4),
    ],
    ids=["dark in counts", "frame in counts", "dark aligned high"],
)
def test_a_dark_frame_on_another_scale_is_refused(frame, dark):
    with pytest.raises(hazecli.HazeError, match="give it in the same form"):
        hazecli.restore_polar(frame, dark=dark)


@pytest.mark.parametrize(
    ("frame", "dark"),
    [
        (COUNTS, DARK_COUNTS),
        (COUNTS << 4, DARK_COUNTS << 4),
        (COUNTS - 55 << 4, DARK_COUNTS + 20),  # the mean of many dark frames has its low bits set
        (COUNTS / 1, DARK_COUNTS / 1),
        (COUNTS, DARK_COUNTS / 65535),
    ],
)
def test_a_dark_frame_on_the_same_scale_is_subtracted(frame, dark):
    assert np.median(hazecli.restore_polar(frame, dark=dark).dolp) == pytest.approx(0.3, abs=0.005)


def test_a_raw_frame_takes_a_raw_dark_frame_and_none_that_is_aligned_low(cli):
    (COUNTS + 200).tofile("a.raw")
    (DARK_COUNTS + 200).tofile("dark.raw")
    save("dark.tif", DARK_COUNTS + 200)
    raw = ("polar", "a.raw", "--raw-size", "192x160", "--pixel-format", "Mono12", "--dark")
    assert "12 bits at the low end" in cli(*raw, "dark.tif", status=1).err
    cli(*raw, "dark.raw")
    assert np.median(tifffile.imread("enhanced/a_dolp.tif")) == pytest.approx(0.3, abs=0.005)
