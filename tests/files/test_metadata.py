import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, IptcImagePlugin, PngImagePlugin
from samples import clean, dark, psnr

import hazecli
from hazecli.files.image.decode import decode
from hazecli.files.metadata.containers import jpeg_segment, png_chunk
from hazecli.files.metadata.exif import current_exif
from hazecli.files.metadata.iptc import iptc_for_jpeg, iptc_records

PHOTO = dark(clean(96, 64), 0)
ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta><d tiff:Orientation="6">harbour</d><xmp:Thumbnails>OLD</xmp:Thumbnails></x:xmpmeta>'
IPTC, TAKEN, THUMBNAIL = b"\x1c\x02\x19\x00\x07keyword", "2020:01:02 03:04:05", b"\xff\xd8STALE\xff\xd9"
pillow_heif.register_heif_opener()


def exif_bytes(orientation=1):
    """With a thumbnail in a second directory, which Pillow does not write."""
    exif = Image.Exif()
    exif.update({0x10F: "Maker", 0x112: orientation, 0x8769: {0x9003: TAKEN}, 0x8825: {1: "N"}})
    data = bytearray(exif.tobytes()[6:])
    struct.pack_into(">I", data, 10 + 12 * len(exif), len(data))
    entries = struct.pack(">HHHIIHHIII", 2, 0x201, 4, 1, len(data) + 30, 0x202, 4, 1, len(THUMBNAIL), 0)
    return b"Exif\0\0" + data + entries + THUMBNAIL


def described_jpeg(name):
    buffer = io.BytesIO()
    Image.fromarray(PHOTO).save(
        buffer, "JPEG", exif=exif_bytes(), icc_profile=ICC, xmp=XMP, comment="remark", dpi=(300, 300)
    )
    resources = iptc_for_jpeg(IPTC) + struct.pack(">4sHHI", b"8BIM", 0x40C, 0, 6) + b"STALE!"
    Path(name).write_bytes(buffer.getvalue()[:20] + jpeg_segment(0xED, resources) + buffer.getvalue()[20:])


def assert_described(path):
    with Image.open(path) as image:
        exif = image.getexif()
        assert (exif[0x10F], exif.get_ifd(0x8769)[0x9003], exif.get_ifd(0x8825)[1]) == ("Maker", TAKEN, "N")
        assert image.info["icc_profile"] == ICC
        assert b"harbour" in image.info["xmp"]
    assert not any(stale in Path(path).read_bytes() for stale in (b"STALE", b">OLD<", b'Orientation="6"'))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic"])
def test_metadata_survives_there_and_back(cli, suffix):
    described_jpeg("a.jpg")
    messages = cli("enhance", "a.jpg", "--task", "llie", "--format", suffix).err
    assert_described(f"enhanced/a.{suffix}")
    cli("enhance", f"enhanced/a.{suffix}", "--task", "id", "--format", "jpg", "-o", "back")
    assert_described("back/a.jpg")
    assert ("cannot hold its IPTC" in messages) == (suffix not in ("jpg", "tif"))
    if suffix in ("jpg", "tif"):
        with Image.open("back/a.jpg") as image:
            assert IptcImagePlugin.getiptcinfo(image)[2, 25] == b"keyword"
            assert image.info["dpi"] == (300, 300)


def test_bmp_says_that_it_holds_nothing(cli):
    described_jpeg("a.jpg")
    messages = cli("enhance", "a.jpg", "--task", "llie", "--format", "bmp").err
    assert "BMP cannot hold its EXIF, XMP, IPTC" in messages


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
def test_strip_leaves_only_the_profile_even_of_an_unchanged_photo(cli, suffix):
    described_jpeg("a.jpg")
    cli("enhance", "a.jpg", "--strip", "--strength", 0, "--format", suffix)
    content = Path(f"enhanced/a.{suffix}").read_bytes()
    assert not any(word in content for word in (b"Maker", b"harbour", b"keyword", b"remark", b"2020:01"))
    assert decode(Path(f"enhanced/a.{suffix}")).metadata.colour.icc == ICC


def test_png_keeps_its_gamma_and_text(cli):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    chunks.add_text("Title", "harbour")
    Image.fromarray(PHOTO).save("a.png", pnginfo=chunks)
    cli("enhance", "a.png", "--task", "llie")
    with Image.open("enhanced/a.png") as image:
        assert (image.info["gamma"], image.info["Title"]) == (1.0, "harbour")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic"])
def test_all_orientations_are_enhanced_and_shown_upright(cli, suffix):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        Image.fromarray(PHOTO).save(
            f"{orientation}.{suffix}", exif=exif.tobytes(), **({} if suffix == "tif" else {"quality": 98})
        )
    cli("enhance", ".", "--task", "llie")
    for name in (f"{orientation}.{suffix}" for orientation in range(1, 9)):
        shown, result = (np.array(ImageOps.exif_transpose(Image.open(path))) for path in (name, f"enhanced/{name}"))
        assert psnr(result, hazecli.enhance(shown, "llie")) > 26, name


def test_fuzzed_metadata_never_raises():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        exif, iptc = bytearray(exif_bytes(6)[6:]), bytearray(iptc_for_jpeg(IPTC))
        for data in (exif, iptc):
            data[rng.integers(len(data))] = rng.integers(256)
            del data[rng.integers(1, 2 * len(data)) :]
        edited = current_exif(bytes(exif), 10, 20)
        assert edited is None or len(edited) == len(exif)
        assert len(iptc_records(iptc_for_jpeg(bytes(iptc)))) <= len(iptc)


def raw_profile(name, content):
    """As ImageMagick writes one."""
    text = b"\n%s\n%8d\n%s\n" % (name, len(content), content.hex("\n", 36).encode())
    return png_chunk(b"zTXt", b"Raw profile type %s\0\0" % name + zlib.compress(text))


@pytest.mark.parametrize("at", [33, -12], ids=["before the pixels", "after them"])
@pytest.mark.parametrize(
    "chunks",
    [
        png_chunk(b"eXIf", exif_bytes(6)[6:]) + png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP),
        raw_profile(b"exif", exif_bytes(6)) + raw_profile(b"xmp", XMP),
        raw_profile(b"APP1", exif_bytes(6)) + png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(XMP)),
    ],
    ids=["standard", "raw profiles", "compressed"],
)
def test_a_png_s_metadata_counts_in_every_form_and_place(cli, chunks, at):
    Image.fromarray(np.rot90(PHOTO)).save(buffer := io.BytesIO(), "PNG", icc_profile=ICC)
    Path("a.png").write_bytes(buffer.getvalue()[:at] + chunks + buffer.getvalue()[at:])
    assert "cannot hold" not in cli("enhance", "a.png", "--task", "llie", "--format", "jpg").err
    assert_described("enhanced/a.jpg")
    assert psnr(decode(Path("enhanced/a.jpg")).pixels, hazecli.enhance(PHOTO, "llie")) > 35


def test_a_damaged_raw_profile_stays_as_text(cli):
    Image.fromarray(PHOTO).save(buffer := io.BytesIO(), "PNG")
    damaged = png_chunk(b"tEXt", b"Raw profile type exif\0\nexif\n2\nnot hex")
    Path("a.png").write_bytes(buffer.getvalue()[:-12] + damaged + buffer.getvalue()[-12:])
    cli("enhance", "a.png", "--task", "llie")
    assert damaged in Path("enhanced/a.png").read_bytes()


def test_a_microscope_s_scale_is_named_as_lost_and_not_turned_into_inches(cli):
    tifffile.imwrite("a.tif", PHOTO, imagej=True, resolution=(3.1, 3.1), metadata={"unit": "um"})
    tifffile.imwrite("b.ome.tif", PHOTO, metadata={"PhysicalSizeX": 0.3})
    messages = cli("enhance", ".", "--task", "llie").err
    assert "its ImageJ description" in messages and "its OME description" in messages
    with tifffile.TiffFile("enhanced/a.tif") as tiff:
        assert tiff.pages.first.resolutionunit == tifffile.RESUNIT.NONE
