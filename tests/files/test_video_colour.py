"""Expected values come from the standards' equations in NumPy. FFmpeg only stores the samples."""

from itertools import product

import av
import numpy as np
import pytest
from films import read_video, write_video
from samples import clean, dark, psnr

import hazecli
from hazecli.files.video.conversion import Coding, from_rgb, to_rgb
from hazecli.files.video.encoders import coding_for

WEIGHTS = {1: (0.2126, 0.0722), 5: (0.299, 0.114), 6: (0.299, 0.114), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
LIMITED, FULL = 1, 2
CORNERS = np.array(list(product((0.0, 1.0), repeat=3)))
PATCHES = np.concatenate([CORNERS, np.random.default_rng(0).random((24, 3)) ** 2]).reshape(4, 8, 3)
CHART = PATCHES.repeat(16, 0).repeat(16, 1)


def codes_of(rgb, bits, color_range=LIMITED, colorspace=1):
    """Y, Cb and Cr (3, H, W) by ITU-T H.273."""
    (kr, kb), (r, g, b) = WEIGHTS[colorspace], rgb.transpose(2, 0, 1)
    y = kr * r + (1 - kr - kb) * g + kb * b
    cb, cr, top = (b - y) / (2 - 2 * kb), (r - y) / (2 - 2 * kr), 2**bits - 1
    if color_range == FULL:
        return np.rint([top * y, top * cb + 2 ** (bits - 1), top * cr + 2 ** (bits - 1)]).clip(0, top)
    return np.rint(np.array([219 * y + 16, 224 * cb + 128, 224 * cr + 128]) * 2 ** (bits - 8))


def samples(frame):
    dtype = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return [np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes]


def steps(frame, plane):
    return np.s_[:: -(-frame.height // len(plane)), :: -(-frame.width // plane.shape[1])]


def frame_of(codes, pix_fmt, **tags):
    frame = av.VideoFrame(codes.shape[2], codes.shape[1], pix_fmt)
    for plane, values in zip(samples(frame), codes, strict=False):
        plane[:] = values[steps(frame, plane)]
    for name, value in tags.items():
        setattr(frame, name, value)
    return frame


def error_of(frame, codes):
    return max(np.abs(p - values[steps(frame, p)]).max() for p, values in zip(samples(frame), codes, strict=False))


def planar_name(chroma, bits):
    return f"yuv{chroma}p" + f"{bits}le" * (bits > 8)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("chroma", [420, 422, 444])
def test_every_depth_subsampling_range_and_matrix_converts_by_the_standard(bits, chroma):
    for color_range, colorspace, size in product((LIMITED, FULL), WEIGHTS, (np.s_[:], np.s_[:49, :113])):
        codes = codes_of(CHART[size], bits, color_range, colorspace)
        frame = frame_of(codes, planar_name(chroma, bits), color_range=color_range, colorspace=colorspace)
        pixels = to_rgb(frame)
        white = np.iinfo(pixels.dtype).max
        errors = (pixels / white - CHART[size]) * 2**bits
        assert np.abs(errors).max() < 2.2  # half a code in each of Y and C, and the result's rounding
        assert abs(errors.mean()) < 0.25
        exact = np.rint(CHART[size] * white).astype(pixels.dtype)
        assert error_of(from_rgb(exact, Coding.of(frame)), codes) <= 1


@pytest.mark.parametrize(("size", "colorspace"), [((1280, 16), 1), ((720, 576), 5)])
def test_untagged_video_has_the_matrix_that_players_give_it(size, colorspace):
    colour = np.broadcast_to([0.8, 0.1, 0.3], (*size[::-1], 3))
    assert np.abs(to_rgb(frame_of(codes_of(colour, 8, LIMITED, colorspace), "yuv420p")) - 255 * colour).max() < 2


@pytest.mark.parametrize(
    ("name", "codec", "chroma", "bits"),
    [
        *(("a.mp4", "libx264", chroma, bits) for chroma, bits in product((420, 422, 444), (8, 10))),
        ("a.mov", "libx265", 420, 10),
        ("a.mov", "prores_ks", 422, 10),
        ("a.webm", "libvpx-vp9", 420, 8),
        ("a.mkv", "ffv1", 420, 12),
    ],
)
def test_a_restored_video_has_the_colours_of_the_restored_photo(cli, name, codec, chroma, bits):
    chart, pix_fmt = 0.25 * CHART, planar_name(chroma, bits)
    expected = hazecli.enhance(chart.astype(np.float32), "llie", model="fast").astype(float)
    for color_range, colorspace in [(LIMITED, 9), (FULL, 5)][: 1 if codec == "prores_ks" else 2]:
        tags = {"color_range": color_range, "colorspace": colorspace, "color_primaries": 1, "color_trc": 1}
        write_video(
            name, [frame_of(codes_of(chart, bits, color_range, colorspace), pix_fmt, **tags)], codec, pix_fmt, **tags
        )
        cli("enhance", name, "--task", "llie", "--model", "fast", "--quality", 100, "--overwrite")
        (after,) = read_video(f"enhanced/{name}")
        assert {tag: getattr(after, tag) for tag in tags} == tags
        assert after.format.name == read_video(name)[0].format.name
        for plane, values in zip(samples(after), codes_of(expected, bits, color_range, colorspace), strict=True):
            assert np.abs(plane - values[steps(after, plane)]).mean() < 1.5 * 2 ** (bits - 8)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.mkv", "libx264rgb", "rgb24"),
        ("a.mkv", "ffv1", "bgr0"),
        ("a.mov", "qtrle", "rgb24"),
        ("a.mov", "png", "rgb48be"),
        ("a.avi", "utvideo", "gbrp"),
        ("a.avi", "rawvideo", "bgr24"),
    ],
)
def test_rgb_codecs_stay_rgb(cli, name, codec, pix_fmt):
    chart = np.rint(64 * CHART).astype(np.uint8)
    write_video(name, [chart], codec, pix_fmt, options={"crf": "0"} if codec == "libx264rgb" else {})
    cli("enhance", name, "--task", "llie", "--model", "fast", "--quality", 100)
    (after,) = read_video(f"enhanced/{name}")
    assert after.format.is_rgb
    assert psnr(after.to_ndarray(format="rgb24"), hazecli.enhance(chart, "llie", model="fast")) > 44


@pytest.mark.parametrize("pix_fmt", ["nv12", "yuyv422", "p010le"])
def test_packed_samples_equal_planar_ones(pix_fmt):
    bits = av.VideoFormat(pix_fmt).components[0].bits
    frame = frame_of(codes_of(CHART, bits), planar_name(422 if "422" in pix_fmt else 420, bits), colorspace=1)
    np.testing.assert_array_equal(to_rgb(frame.reformat(format=pix_fmt)), to_rgb(frame))


def test_a_palette_becomes_true_colour():
    coding = Coding(8, 8, "pal8", 0, FULL, 2, 2)
    assert [coding_for(encoder, coding).pix_fmt for encoder in ("rawvideo", "png")] == ["bgr24", "rgb24"]


@pytest.mark.parametrize("bits", [8, 10])
def test_grey_in_yuv_has_equal_channels(bits):
    ramp = np.linspace(0, 1, 1024)[None, :, None].repeat(2, 0).repeat(3, 2)
    pixels = to_rgb(frame_of(codes_of(ramp, bits), planar_name(444, bits)))
    assert not np.ptp(pixels, axis=2).any()
    assert np.abs(pixels / np.iinfo(pixels.dtype).max - ramp).max() < 1.2 / 2**bits


def test_grey_is_full_range_unless_it_is_tagged():
    ramp = np.arange(256)[None, None].repeat(2, 1)
    np.testing.assert_array_equal(to_rgb(frame_of(ramp, "gray"))[0, :, 0], np.arange(256))
    assert to_rgb(frame_of(ramp, "gray", color_range=LIMITED))[0, [16, 235], 0].tolist() == [0, 255]
    assert to_rgb(frame_of(ramp * 1023 // 255, "gray10le"))[0, [0, 255], 0].tolist() == [0, 65535]


def hdr_signal(photo, transfer):
    """BT.2100's signal for an 8-bit sRGB photo with its white at 203 nits."""
    value = photo / 255
    light = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    nits = 203 * light @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]).T
    if transfer == 16:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    luminance = np.maximum(nits @ [0.2627, 0.6780, 0.0593] / 1000, 1e-9)[..., None]
    scene = nits / 1000 * luminance ** (-0.2 / 1.2)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_video_is_judged_and_restored_as_it_is_displayed(cli, transfer):
    good, tags = clean(name="astronaut"), {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    for name, photo in {"good.mkv": good, "dark.mkv": (dim := dark(good))}.items():
        frame = frame_of(codes_of(hdr_signal(photo, transfer), 10, LIMITED, 9), "yuv444p10le", **tags)
        write_video(name, [frame], "ffv1", "yuv444p10le", **tags)
    rows = cli("enhance", "good.mkv", "dark.mkv", "--json", "--model", "fast").rows
    assert [row["task"] for row in rows] == ["none", "llie"]
    (after,) = read_video("enhanced/dark.mkv")
    assert {tag: getattr(after, tag) for tag in tags} == tags
    expected = codes_of(hdr_signal(hazecli.enhance(dim, model="fast"), transfer), 10, LIMITED, 9)
    assert np.abs(np.array(samples(after)) - expected).mean() < 3
