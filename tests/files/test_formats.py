import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import Image
from samples import clean, dark, load, outputs, psnr, save, save_packed

import hazecli
from hazecli.files.formats import identify
from hazecli.files.image.decode import decode, read_photo

PHOTO = dark(clean(96, 64), 0)
EXPECTED = hazecli.enhance(PHOTO, "llie")
ALPHA = np.tile(np.linspace(0, 255, 96).astype(np.uint8), (64, 1))
DEEP = PHOTO.astype(np.uint16) * 257
RAW_XMP = b'<d xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:Exposure2012="+2" xmp:Rating="5"/>'
pillow_heif.register_heif_opener()


def pillow(mode, **options):
    return lambda name: Image.fromarray(PHOTO).convert(mode).save(name, **options)


def with_vips(pixels, **options):
    interpretation = "rgb16" if pixels.dtype == np.uint16 else "srgb"
    return lambda name: pyvips.Image.new_from_array(pixels, interpretation=interpretation).write_to_file(
        name, **options
    )


ORDINARY = {  # name: (writer, channels, type)
    "progressive.jpg": (pillow("RGB", progressive=True, quality=98), 3, np.uint8),
    "grey.jpg": (pillow("L", quality=98), 1, np.uint8),
    "grey.png": (pillow("L"), 1, np.uint8),
    "grey-alpha.png": (pillow("LA"), 2, np.uint8),
    "palette.png": (lambda name: Image.fromarray(PHOTO).quantize().save(name), 3, np.uint8),
    "interlaced.png": (with_vips(PHOTO, interlace=True), 3, np.uint8),
    "deep.png": (lambda name: save(name, DEEP), 3, np.uint16),
    "lzw.tif": (pillow("RGB", compression="tiff_lzw"), 3, np.uint8),
    "deep.tif": (lambda name: tifffile.imwrite(name, DEEP, byteorder=">"), 3, np.uint16),
    "float.tif": (lambda name: tifffile.imwrite(name, PHOTO / np.float32(255), photometric="rgb"), 3, np.float32),
    "pyramid.tif": (with_vips(PHOTO, pyramid=True, tile=True, tile_width=32, tile_height=32), 3, np.uint8),
    "lossy.webp": (pillow("RGB", quality=98), 3, np.uint8),
    "lossless.webp": (pillow("RGB", lossless=True), 3, np.uint8),
    "plain.avif": (with_vips(PHOTO, Q=95), 3, np.uint8),
    "deep.avif": (with_vips(DEEP, Q=95, bitdepth=10), 3, np.uint16),
    "plain.heic": (pillow("RGB", quality=95), 3, np.uint8),
    "plain.bmp": (pillow("RGB"), 3, np.uint8),
    "grey.bmp": (pillow("L"), 1, np.uint8),
    "really-png.JPG": (pillow("RGB", format="PNG"), 3, np.uint8),
    "no suffix": (pillow("RGB", format="PNG"), 3, np.uint8),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_files_keep_name_format_channels_and_depth(cli, name):
    write, channels, dtype = ORDINARY[name]
    write(name)
    cli("enhance", ".", "--task", "llie")
    result = read_photo(Path("enhanced", name))
    assert identify(Path("enhanced", name)) is identify(Path(name))
    assert (result.shape, result.dtype) == ((64, 96, channels), dtype)
    white = {np.uint8: 255, np.uint16: 65535, np.float32: 1}[dtype]
    assert psnr(result / white, hazecli.enhance(read_photo(Path(name)), "llie") / white, 1) > 29
    if channels == 3:
        assert psnr(result * (255 / white), EXPECTED) > 22


@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "bmp"])
def test_alpha_passes_through(cli, suffix):
    save("a.png", np.dstack([PHOTO, ALPHA]))
    cli("enhance", "a.png", "--task", "llie", "--format", suffix)
    assert np.array_equal(read_photo(Path(f"enhanced/a.{suffix}")), hazecli.enhance(np.dstack([PHOTO, ALPHA]), "llie"))


def test_what_a_format_lacks_is_said(cli):
    save("a.png", np.dstack([DEEP, ALPHA.astype(np.uint16) * 257]))
    messages = cli("enhance", "a.png", "--task", "llie", "--format", "jpg").err
    assert "laid on white" in messages
    assert "holds 8 bits" in messages
    assert load("enhanced/a.jpg")[:, 0].min() > 245
    assert "no depth of 16" in cli("enhance", "a.png", "--format", "jpg", "--depth", 16, "-o", "o", status=1).err


def test_one_bit_and_keyed_transparency(cli):
    Image.fromarray(ALPHA > 128).save("one.png")
    Image.fromarray(PHOTO).quantize(4).save("keyed.png", transparency=1, bits=2)
    cli("enhance", ".", "--task", "llie")
    assert load("enhanced/one.png").shape == (64, 96)
    assert np.array_equal(load("enhanced/keyed.png")[..., 3], np.array(Image.open("keyed.png").convert("RGBA"))[..., 3])


def test_cmyk_becomes_srgb(cli):
    pyvips.Image.new_from_array(clean(96, 64), interpretation="srgb").colourspace("cmyk").jpegsave("a.jpg", Q=98)
    assert "CMYK to sRGB" in cli("enhance", "a.jpg", "--strength", 0.01, "--task", "id").err
    assert psnr(load("enhanced/a.jpg"), clean(96, 64)) > 22


def test_depth_and_quality(cli):
    save("a.png", dark(clean()))
    expected = hazecli.enhance(dark(clean()), "llie")
    for folder, options in {
        "d": ("--depth", 16),
        "j": ("--format", "jpg"),
        "q": ("--format", "jpg", "--quality", 30),
    }.items():
        cli("enhance", "a.png", "--task", "llie", "-o", folder, *options)
    assert len(np.unique(load("d/a.png"))) > 5000
    assert psnr(load("j/a.jpg"), expected) > 36 > psnr(load("q/a.jpg"), expected)


def test_camera_raw_is_developed_to_tiff(cli):
    rows, columns = np.indices((64, 96))
    tags = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (271, "s", 0, "Maker"),
        (700, "B", len(RAW_XMP), RAW_XMP),
        (33723, 7, 12, b"\x1c\x02\x19\x00\x07keyword"),
    ]
    tags += [(50721, "2i", 9, tuple(x for value in np.eye(3, dtype=int).ravel() for x in (int(value), 1)))]
    tifffile.imwrite(
        "a.dng", DEEP[rows, columns, rows % 2 + columns % 2], photometric="cfa", extratags=tags, metadata=None
    )
    assert "Camera Raw settings" in cli("enhance", "a.dng", "--task", "llie", "--strength", 0.3).err
    result = decode(Path("enhanced/a.tif"))
    assert (result.pixels.shape, result.pixels.dtype) == ((64, 96, 3), np.uint16)
    assert np.corrcoef(result.pixels.mean(-1).ravel(), PHOTO.mean(-1).ravel())[0, 1] > 0.8
    assert b"Maker" in result.metadata.exif
    assert result.metadata.xmp == RAW_XMP.replace(b' crs:Exposure2012="+2"', b"")
    assert result.metadata.iptc.endswith(b"keyword")


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("shape", [(9, 7), (9, 7, 3)])
def test_packed_tiff_is_read_upright_at_the_scale_of_16_bits(tmp_path, bits, shape):
    values = np.random.default_rng(bits).integers(0, 2**bits, shape, np.uint16)
    save_packed(path := tmp_path / "a.tif", values, bits, extratags=[(274, "H", 1, 6)])
    assert np.array_equal(read_photo(path), np.atleast_3d(np.rot90(values, -1)) << 16 - bits)
    assert np.array_equal(decode(path).pixels, np.atleast_3d(values) << 16 - bits)  # a mosaic is never turned


def test_a_packed_tiff_keeps_its_metadata_and_a_cut_one_is_refused(cli):
    tags = {"resolution": (300, 300), "extratags": [(700, "B", len(RAW_XMP), RAW_XMP)]}
    save_packed("a.tif", DEEP >> 4, 12, software="Viewer", **tags)
    Path("cut.tif").write_bytes(Path("a.tif").read_bytes()[:9000])
    assert "cut short" in cli("enhance", ".", "--task", "llie", status=1).err
    result = decode(Path("enhanced/a.tif"))
    assert psnr(result.pixels / 257, EXPECTED) > 40
    assert (result.metadata.xmp, b"Viewer" in result.metadata.exif) == (RAW_XMP, True)
    assert result.metadata.resolution == pytest.approx((300 / 25.4, 300 / 25.4))


def test_a_missing_extra_is_named(cli, monkeypatch):
    pillow("RGB")("a.heic")
    Path("b.raf").write_bytes(b"FUJIFILMCCD-RAW 0201")
    for module in ("pillow_heif", "rawpy"):
        monkeypatch.setitem(sys.modules, module, None)
    messages = cli("enhance", ".", status=1).err
    assert '".[heic]"' in messages
    assert '".[raw]"' in messages


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("suffix", ["png", "webp", "gif", "tif", "avif", "heic"])
def test_animations_and_pages_are_refused(cli, suffix, count):
    first, *rest = (Image.fromarray(np.roll(clean(96, 64), 9 * n, 1)) for n in range(count))
    first.save(f"a.{suffix}", save_all=True, append_images=rest)
    assert "frames" in cli("enhance", ".", status=1).err
    assert not outputs()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "avif", "heic"])
def test_a_file_that_is_cut_short_gets_one_line_and_the_batch_goes_on(cli, suffix):
    Image.fromarray(clean()).save(f"bad.{suffix}")
    Path(f"bad.{suffix}").write_bytes(
        Path(f"bad.{suffix}").read_bytes()[: Path(f"bad.{suffix}").stat().st_size * 2 // 3]
    )
    save("good.png", PHOTO)
    run = cli("enhance", ".", "--json", status=1)
    assert [row["status"] for row in run.rows] == ["failed", "ok"]
    assert "cut short" in run.rows[0]["error"]
    assert run.err.count(f"bad.{suffix}") == 1
    assert list(outputs()) == ["good.png"]


def test_corrupt_empty_and_nan_files_are_refused(cli):
    for name in ("a.png", "b.jpg"):
        content = bytearray(save(name, clean()).read_bytes())
        content[5000:5400] = b"\xff\xd3" * 200
        Path(name).write_bytes(content)
    Path("c.jpg").touch()
    Path("d.jpg").write_text("<html>")
    tifffile.imwrite("e.tif", np.full((8, 8, 3), np.nan, np.float32), photometric="rgb")
    errors = [row["error"] for row in cli("enhance", ".", "--json", status=1).rows]
    assert all(
        word in error for word, error in zip(("corrupt", "corrupt", "empty", "no image", "NaN"), errors, strict=True)
    )


def test_a_huge_image_is_refused_from_its_header(cli):
    content = bytearray(save("a.png", PHOTO).read_bytes())
    content[16:24] = struct.pack(">II", 30_000, 30_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("a.png").write_bytes(content)
    assert "900 megapixels, over the limit of 260" in cli("enhance", "a.png", status=1).err
    save("b.bmp", PHOTO)
    assert "--max-megapixels" in cli("enhance", "b.bmp", "--max-megapixels", 0.001, status=1).err


@pytest.mark.parametrize(
    "storage", [{"rowsperstrip": 7}, {"tile": (16, 16)}, {"compression": "zlib", "byteorder": ">"}]
)
@pytest.mark.parametrize("planar", ["separate", "contig"])
@pytest.mark.parametrize(("photometric", "channels"), [("minisblack", 2), ("minisblack", 4), ("rgb", 3), ("rgb", 4)])
def test_every_tiff_arrangement_is_read_exactly(tmp_path, photometric, channels, planar, storage):
    for dtype in (np.uint8, np.uint16, np.float32):
        pixels = (np.random.default_rng(0).random((40, 50, channels)) * 200).astype(dtype)
        stored = pixels.transpose(2, 0, 1) if planar == "separate" else pixels
        tifffile.imwrite(tmp_path / "a.tif", stored, photometric=photometric, planarconfig=planar, **storage)
        assert np.array_equal(decode(tmp_path / "a.tif").pixels, pixels)


def test_stray_bytes_in_a_jpeg_are_only_noted(cli):
    content = save("a.jpg", PHOTO).read_bytes()
    Path("a.jpg").write_bytes(content[:20] + b"\1\2\3" + content[20:])
    assert "3 extraneous bytes" in cli("enhance", "a.jpg", "--task", "llie").err
