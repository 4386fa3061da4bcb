from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import tifffile
from films import read_video, sound_of, write_video
from samples import clean, codes, malus, mosaic_of, with_shot_noise

import hazecli

TURNS = (20, 60, 100)  # the AoP of each frame, in degrees


def mosaics(colour=False):
    s0 = 0.2 + clean(160, 128) / 255 * (1 if colour else [0, 1, 0])
    return [codes(mosaic_of(malus(s0 if colour else s0[..., 1], 0.4, aop)), np.uint8) for aop in TURNS]


@pytest.mark.parametrize(("name", "codec", "pix_fmt"), [("a.mkv", "ffv1", "gray"), ("a.mp4", "libx264", "yuv420p")])
def test_enhance_finds_mosaics_in_a_video_and_measures_each_frame(cli, name, codec, pix_fmt):
    write_video(name, mosaics(), codec, pix_fmt, sound="aac", color_range=2 if codec == "ffv1" else 1)
    (row,) = cli("enhance", name, "--no-dehaze", "--json").rows
    assert (row["kind"], row["frames"], row["dehazed"]) == ("dofp-mono", 3, False)
    picture, _, dolp, aop, preview = row["outputs"]
    np.testing.assert_allclose(np.median(tifffile.imread(dolp), (1, 2)), 0.4, atol=0.02)
    np.testing.assert_allclose(np.degrees(np.median(cv2.imreadmulti(aop, flags=-1)[1], (1, 2))), TURNS, atol=1)
    assert [len(read_video(path)) for path in (picture, preview)] == [3, 3]
    assert sound_of(picture) == sound_of(name)
    assert cli("enhance", name, "--no-dehaze", "--json").rows[0]["status"] == "skipped"


def test_a_video_a_sequence_and_the_stream_object_give_the_same_maps(cli):
    frames = mosaics(colour=True)
    write_video("a.mkv", frames, "ffv1", "gray")
    Path("frames").mkdir()
    for n, frame in enumerate(frames):
        tifffile.imwrite(f"frames/{n}.tif", frame)
    (row,) = cli("polar", "a.mkv", "--outputs", "s0,angles", "--json").rows
    assert (row["kind"], row["outputs"]) == ("dofp-colour", ["enhanced/a_s0.tif", "enhanced/a_angles.tif"])
    assert tifffile.imread("enhanced/a_angles.tif").shape == (12, 128, 160, 3)
    cli("polar", "frames", "--sequence", "--outputs", "s0")
    sequence = [tifffile.imread(f"enhanced/{n}_s0.tif") for n in range(3)]
    np.testing.assert_allclose(tifffile.imread("enhanced/a_s0.tif"), sequence, rtol=1e-5)
    np.testing.assert_allclose([result.s0 for result in map(hazecli.PolarStream(), frames)], sequence, rtol=1e-5)
    assert "no map" in cli("polar", "a.mkv", "--outputs", "s0", "-o", "-", status=2).err


def record(name, lights, bits, gains, dark):
    """A lossless video of even light, from a sensor with these gains and dark levels."""
    mosaics = (with_shot_noise(mosaic_of(light), 4000, n) * gains + dark for n, light in enumerate(lights))
    frames = [np.rint(mosaic * (2**bits - 1)).astype(np.uint8 if bits == 8 else np.uint16) for mosaic in mosaics]
    pix_fmt = "gray" if bits == 8 else f"gray{bits}le"
    write_video(name, [av.VideoFrame.from_ndarray(x, pix_fmt) for x in frames], "ffv1", pix_fmt, color_range=2)


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("black", ["dark.mkv", "dark.tif", "level"])
def test_calibration_gives_a_video_s_true_dolp(cli, bits, black):
    even, gains, dark = np.full((128, 160), 0.5), np.tile([[1.03, 0.98], [1.02, 0.97]], (64, 80)), 16 / 255
    record("a.mkv", [malus(even, 0.3, aop) for aop in TURNS], bits, gains, dark)
    record("flat.mkv", [malus(even, 0, 0)] * 8, bits, gains, dark)
    record("dark.mkv", [malus(0 * even + 1e-9, 0, 0)] * 2, bits, gains, dark)
    tifffile.imwrite("dark.tif", codes(0 * even + dark))
    given = ("--black-level", dark * (2**bits - 1)) if black == "level" else ("--dark", black)
    cli("polar", "a.mkv", *given, "--flat", "flat.mkv", "--outputs", "s0,dolp")
    np.testing.assert_allclose(np.median(tifffile.imread("enhanced/a_dolp.tif"), (1, 2)), 0.3, atol=0.005)
    np.testing.assert_allclose(tifffile.imread("enhanced/a_s0.tif").mean((1, 2)), 0.5, rtol=0.02)


def test_a_black_first_frame_does_not_make_a_colour_sensor_mono(cli):
    frames = [np.zeros((128, 160), np.uint8), *mosaics(colour=True)]
    assert [result.s0.ndim for result in map(hazecli.PolarStream(), frames)] == [2, 3, 3, 3]
    write_video("a.mkv", frames, "ffv1", "gray")
    assert "give --sensor colour" in cli("polar", "a.mkv", status=1).err
    assert cli("polar", "a.mkv", "--sensor", "colour", "--json").rows[0]["frames"] == 4
    assert "give a folder" in cli("polar", "a.mkv", "--outputs", "dolp", "-o", "b.mp4", status=1).err
