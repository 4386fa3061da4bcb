"""Files in other colour spaces than sRGB, made with the standards' own formulas and matrices."""

import io
import struct
from pathlib import Path

import av
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms
from samples import clean, dark, hazy, icc_profile, psnr, save

import hazecli
from hazecli.files.image import vips
from hazecli.files.image.decode import decode, read_photo
from hazecli.files.metadata import colour
from hazecli.files.metadata.containers import png_chunk
from hazecli.imaging.colour_space import SRGB
from hazecli.imaging.pixels import converted

HAZY, DARK = hazy(clean(96, 64)), dark(clean(96, 64), 0)
SRGB_COLORANTS = [(0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)]
PROPHOTO_COLORANTS = [(0.7977, 0.2880, 0), (0.1352, 0.7119, 0), (0.0313, 0.0001, 0.8249)]
TO_PROPHOTO = np.linalg.solve(np.transpose(PROPHOTO_COLORANTS), np.transpose(SRGB_COLORANTS))
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
LINEAR = icc_profile(1, SRGB_COLORANTS)


def light(photo, matrix=None):
    linear = np.where(photo <= 10.31, photo / 255 / 12.92, ((photo / 255 + 0.055) / 1.055) ** 2.4)
    return linear if matrix is None else linear @ matrix.T


def pq(linear):
    power = (linear * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(linear):
    shown = linear * 203 / 1000
    scene = shown * (shown @ [0.2627, 0.6780, 0.0593])[..., None] ** (-0.2 / 1.2)
    return np.where(scene <= 1 / 12, (3 * scene) ** 0.5, 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


def deep(signal):
    return np.rint(signal.clip(0, 1) * 65535).astype(np.uint16)


def png(name, signal, **chunks):
    content = save(name, deep(signal)).read_bytes()
    added = b"".join(png_chunk(kind.encode(), bytes(value)) for kind, value in chunks.items())
    Path(name).write_bytes(content[:33] + added + content[33:])


def tiff(name, pixels, profile):
    tifffile.imwrite(name, pixels, photometric="rgb" if pixels.ndim == 3 else "minisblack", iccprofile=profile)


def heic(name, signal):
    tags = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9, "full_range_flag": 1}
    pillow_heif.encode("RGB;16", (96, 64), deep(signal).tobytes(), name, quality=100, chroma=444, **tags)


def shown(path):
    return converted(read_photo(Path(path)), np.float32) * 255


BT2020_POINTS = struct.pack(">8I", 31270, 32900, 70800, 29200, 17000, 79700, 13100, 4600)
TWINS = {
    "linear.tif": lambda name, x: tiff(name, deep(light(x)), LINEAR),
    "float.tif": lambda name, x: tiff(name, light(x).astype(np.float32), LINEAR),
    "prophoto.tif": lambda name, x: tiff(
        name, deep(light(x, TO_PROPHOTO) ** (1 / 1.8)), icc_profile(1.8, PROPHOTO_COLORANTS)
    ),
    "gamma.png": lambda name, x: png(name, light(x, TO_BT2020), gAMA=(100_000).to_bytes(4), cHRM=BT2020_POINTS),
    "pq.png": lambda name, x: png(name, pq(light(x, TO_BT2020)), cICP=[9, 16, 0, 1]),
    "hlg.png": lambda name, x: png(name, hlg(light(x, TO_BT2020)), cICP=[9, 18, 0, 1]),
    "pq.heic": lambda name, x: heic(name, pq(light(x, TO_BT2020))),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_file_is_restored_like_its_srgb_twin_and_keeps_its_tags_and_depth(cli, name):
    TWINS[name](name, HAZY)
    assert psnr(shown(name), HAZY) > (42 if name.endswith("heic") else 55)
    cli("enhance", name, "--task", "id")
    result, expected = shown(f"enhanced/{name}"), hazecli.enhance(read_photo(Path(name)), "id") / 257
    assert psnr(result, expected) > (26 if name.endswith("heic") else 44)  # HEIC halves the colour's resolution
    assert result.mean((0, 1)) == pytest.approx(expected.mean((0, 1)), abs=1.5)
    before, after = decode(Path(name)), decode(Path("enhanced", name))
    assert (after.metadata.colour, after.pixels.dtype, after.bits) == (
        before.metadata.colour,
        before.pixels.dtype,
        before.bits,
    )


def test_scores_see_the_picture_as_it_is_shown(cli):
    TWINS["pq.png"]("a.png", HAZY)
    (row,) = cli("score", "a.png", "--reference", save("b.png", HAZY), "--json").rows
    assert row["psnr"] > 55


def test_a_file_that_is_not_changed_is_copied(cli):
    tiff("a.tif", np.rint(light(HAZY) * 255).astype(np.uint8), LINEAR)
    cli("enhance", "a.tif", "--strength", 0)
    assert Path("enhanced/a.tif").read_bytes() == Path("a.tif").read_bytes()


def test_a_lamp_keeps_its_headroom_and_nothing_else_gains_any(cli):
    scene = light(DARK)
    scene[10:14, 10:14] = 5
    png("a.png", pq(scene), cICP=[1, 16, 0, 1])
    cli("enhance", "a.png", "--task", "llie")
    result = decode(Path("enhanced/a.png")).pixels / 65535
    assert pq(2.5) < result[11:13, 11:13].min() <= result.max() < pq(5.01)
    assert pq(scene[20:]).mean() < result[20:].mean() < result[20:].max() < pq(1.001)


def test_a_grey_profile(tmp_path):
    tiff(tmp_path / "a.tif", deep(light(HAZY[..., 1])), icc_profile(1, None))
    assert psnr(shown(tmp_path / "a.tif"), HAZY[..., 1:2]) > 55


def test_srgb_under_any_name_is_not_converted(tmp_path):
    profiles = [ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), vips.srgb_profile()]
    for profile in [*profiles, b"damaged", LINEAR[:200], icc_profile(1, None)]:
        tiff(tmp_path / "a.tif", HAZY, profile)
        assert decode(tmp_path / "a.tif").space is SRGB
    for chunks in ({"gAMA": (45_455).to_bytes(4)}, {"gAMA": bytes(4), "cHRM": bytes(32)}, {"cICP": [1, 13, 0, 1]}):
        png(tmp_path / "a.png", HAZY / 255, **chunks)
        assert decode(tmp_path / "a.png").space is SRGB


def test_a_profile_that_no_matrix_describes_is_converted_as_a_whole(cli, monkeypatch):
    monkeypatch.setattr(colour, "profile_space", lambda _: None)
    TWINS["prophoto.tif"]("a.tif", HAZY)
    assert "look-up table" in cli("enhance", "a.tif", "--task", "id").err
    assert psnr(shown("enhanced/a.tif"), hazecli.enhance(HAZY, "id")) > 40


def test_avif_carries_its_tags_for_other_readers(cli):
    TWINS["pq.heic"]("a.heic", HAZY)
    cli("enhance", "a.heic", "--task", "id", "--format", "avif")
    result = decode(Path("enhanced/a.avif"))
    assert (result.metadata.colour.cicp, result.bits) == ((9, 16, True), 10)
    assert psnr(shown("enhanced/a.avif"), hazecli.enhance(HAZY, "id")) > 30
    assert psnr(np.array(Image.open("enhanced/a.avif")), result.pixels / 257) > 45
    with av.open("enhanced/a.avif") as file:
        assert (file.streams[0].codec_context.color_primaries, file.streams[0].codec_context.color_trc) == (9, 16)


def test_grey_keeps_its_tags_in_avif(cli):
    png("a.png", pq(light(HAZY[..., 1])), cICP=[1, 16, 0, 1])
    cli("enhance", "a.png", "--strength", 0, "--format", "avif")
    assert psnr(shown("enhanced/a.avif"), HAZY[..., 1:2]) > 35


@pytest.mark.parametrize(("name", "suffix"), [("pq.png", "tif"), ("linear.tif", "jpg"), ("prophoto.tif", "bmp")])
def test_a_format_that_cannot_hold_the_space_gets_srgb(cli, name, suffix):
    TWINS[name](name, HAZY)
    assert "converted to sRGB" in cli("enhance", name, "--strength", 0, "--format", suffix).err
    assert psnr(converted(decode(Path("enhanced", name).with_suffix(f".{suffix}")).pixels, np.uint8), HAZY) > 35


def test_davis_is_no_animation(tmp_path):
    exif = Image.Exif()
    exif[0x13B] = "Davis"
    Image.fromarray(HAZY).save(tmp_path / "a.avif", exif=exif.tobytes())
    assert b"avis" in (tmp_path / "a.avif").read_bytes()[:1024]
    assert read_photo(tmp_path / "a.avif").shape == HAZY.shape


def rationals(values):
    return tuple(part for value in np.ravel(values) for part in (round(value * 10_000), 10_000))


def developed(path, mosaic, *tags):
    matrix = [[0.9, -0.3, -0.1], [-0.5, 1.3, 0.2], [-0.1, 0.2, 0.6]]
    basics = [(50706, "B", 4, (1, 4, 0, 0)), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    basics += [(50721, "2i", 9, rationals(matrix)), (50778, "H", 1, 21), (50717, "H", 1, 16_383)]
    tifffile.imwrite(path, mosaic, photometric="cfa", extratags=[*basics, *tags], metadata=None)
    return decode(path)


def test_raw_takes_its_white_from_either_tag_and_its_exposure_from_no_pixel(tmp_path):
    rows, columns = np.indices((64, 96))
    mosaic, path = HAZY[rows, columns, rows % 2 + columns % 2].astype(np.uint16) * 20, tmp_path / "a.dng"
    neutral = (50728, "2I", 3, rationals([0.65, 1.0, 0.5]))  # the matrix times the XYZ of the chromaticity below
    plain = developed(path, mosaic, neutral)
    by_chromaticity = developed(path, mosaic, (50729, "2I", 2, rationals([0.3971, 0.3800])))
    assert psnr(by_chromaticity.pixels, plain.pixels, 65535) > 50
    mosaic[0, 0] = 13_500
    assert np.array_equal(developed(path, mosaic, neutral).pixels[8:], plain.pixels[8:])
    assert "sRGB" in ImageCms.getProfileDescription(io.BytesIO(plain.metadata.colour.icc))


@pytest.mark.parametrize("options", [(), ("--strip",), ("--format", "tif")])
@pytest.mark.parametrize(("index", "space"), [("R03", 0xFFFF), ("R98", 1)])
def test_a_camera_s_mark_of_adobe_rgb_counts_as_its_profile(cli, options, index, space):
    to_adobe = np.array([[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]])
    signal = np.rint(255 * light(HAZY, to_adobe) ** (256 / 563)).astype(np.uint8) if index == "R03" else HAZY
    exif = Image.Exif()
    exif[0x8769] = {0xA001: space, 0xA005: {1: index}}
    Image.fromarray(signal).save("a.jpg", quality=100, subsampling=0, exif=exif)
    assert psnr(converted(read_photo(Path("a.jpg")), np.uint8), HAZY) > 46
    cli("enhance", "a.jpg", "--task", "id", *options)
    with Image.open(next(Path("enhanced").glob("a.*"))) as image:
        profile = image.info.get("icc_profile")
        assert (0xA005 in image.getexif().get_ifd(0x8769)) == (not options)  # in TIFF it would lead nowhere
    assert bool(profile) == (index == "R03")
    assert not profile or "Adobe RGB" in ImageCms.getProfileDescription(io.BytesIO(profile))


@pytest.mark.parametrize("brightest", [1, 6])
def test_headroom_that_an_integer_output_clips_is_named(cli, brightest):
    linear = light(DARK).astype(np.float32)
    linear[:4, :4] = brightest
    tiff("a.tif", linear, LINEAR)
    assert ("above white" in cli("enhance", "a.tif", "--task", "llie", "--depth", 16).err) == (brightest > 1)
