"""Motion photos, gain maps and stereo views: kept, or named and no longer pointed to."""

import io
import struct
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps
from samples import clean, dark, psnr

import hazecli
from hazecli.files.image.decode import decode, single_page
from hazecli.files.image.encode import encode_photo
from hazecli.files.metadata.containers import APP1, APP2, jpeg_segment
from hazecli.options import SaveOptions

PHOTO = dark(clean(96, 64), 0)
VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(256)) + b"\xff\xd9 end"
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:Cam="http://ns.google.com/photos/1.0/camera/" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:C='http://ns.google.com/photos/1.0/container/' xmlns:Item="http://ns.google.com/photos/1.0/container/item/"
 xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" xmlns:note="http://ns.adobe.com/xmp/note/"
 Cam:MotionPhoto="1" hdrgm:Version="1.0" note:HasExtendedXMP="0123">
<Cam:MicroVideoOffset>274</Cam:MicroVideoOffset><dc:subject><rdf:Bag><rdf:li>harbour</rdf:li></rdf:Bag></dc:subject>
<C:Directory><rdf:Seq><rdf:li rdf:parseType="Resource"><C:Item Item:Semantic="Primary"/></rdf:li>
<rdf:li rdf:parseType="Resource"><C:Item Item:Semantic="GainMap"/></rdf:li>
<rdf:li rdf:parseType="Resource"><C:Item Item:Semantic="MotionPhoto" Item:Length="274"/></rdf:li>
</rdf:Seq></C:Directory>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
EXTENSION = jpeg_segment(APP1, b"http://ns.adobe.com/xmp/extension/\0" + b"0123 more")
POINTERS = (b"MotionPhoto", b"MicroVideo", b"GainMap", b"hdrgm:Version", b"HasExtendedXMP", b"MPF\0")


def jpeg(pixels, **options):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", quality=95, **options)
    return buffer.getvalue()


GAIN_MAP = jpeg(PHOTO[::4, ::4, 0], xmp=b"http://ns.adobe.com/hdr-gain-map/1.0/")


def phone_photo(kind=0, orientation=1, **options):
    """With a second picture of this MPF type, and then a video."""
    exif = Image.Exif()
    exif[0x112] = orientation
    body = EXTENSION + jpeg(PHOTO, xmp=XMP, exif=exif.tobytes(), **options)[2:]
    index = struct.pack(
        ">4sIHHHI4sHHIIHHIII", b"MM\0*", 8, 3, 0xB000, 7, 4, b"0100", 0xB001, 4, 1, 2, 0xB002, 7, 32, 50, 0
    )
    index += struct.pack(">4I4I", 0x30000, 92 + len(body), 0, 0, kind, len(GAIN_MAP), 82 + len(body), 0)
    return b"\xff\xd8" + jpeg_segment(APP2, b"MPF\0" + index) + body + GAIN_MAP + VIDEO


def assert_no_pointers(path):
    packet = decode(Path(path)).metadata.xmp
    assert "harbour" in "".join(ElementTree.fromstring(packet).itertext())
    assert not any(word in packet for word in POINTERS)


@pytest.mark.parametrize(("orientation", "progressive"), [(1, False), (6, True), (7, False)])
def test_gain_map_and_video_stay_where_their_pointers_say(cli, orientation, progressive):
    Path("a.jpg").write_bytes(phone_photo(orientation=orientation, progressive=progressive))
    assert "video was kept" in cli("enhance", "a.jpg", "--task", "llie").err
    content = Path("enhanced/a.jpg").read_bytes()
    assert content.endswith(b"\xff\xd9" + GAIN_MAP + VIDEO)
    assert XMP in content
    assert EXTENSION in content
    with Image.open("enhanced/a.jpg") as result:
        first, second = result._getmp()[0xB002]
        assert first["Size"] == result.info["mpoffset"] + second["DataOffset"] == content.index(GAIN_MAP)
        assert result.size == (96, 64)  # the gain map lies on the stored rows
        expected = hazecli.enhance(np.array(ImageOps.exif_transpose(Image.open("a.jpg"))), "llie")
        assert psnr(np.array(ImageOps.exif_transpose(result)), expected) > 28


def test_another_format_names_them_and_points_to_none(cli):
    Path("a.jpg").write_bytes(phone_photo())
    messages = cli("enhance", "a.jpg", "--task", "llie", "--format", "png").err
    assert "cannot hold its extended XMP, video, gain map" in messages
    assert_no_pointers("enhanced/a.png")
    assert "removed its video, gain map" in cli("enhance", "a.jpg", "--strip", "-o", "bare").err
    assert not any(word in Path("bare/a.jpg").read_bytes() for word in (*POINTERS, b"ftyp"))


def test_previews_and_unknown_data_are_named_and_left_out(cli):
    Path("a.jpg").write_bytes(phone_photo(kind=0x10002).replace(EXTENSION, bytes(len(EXTENSION))))
    Path("b.jpg").write_bytes(b"\xff\xd8" + jpeg_segment(0xEB, b"JP signed") + jpeg(PHOTO)[2:] + b"old pixels")
    messages = cli("enhance", ".", "--task", "llie").err
    assert all(words in messages for words in ("previews, video", "APP11", "10 bytes after the picture"))
    assert_no_pointers("enhanced/a.jpg")
    assert all(Path("enhanced", name).read_bytes().endswith(b"\xff\xd9") for name in ("a.jpg", "b.jpg"))


def test_heic_keeps_its_video(cli):
    pillow_heif.encode("RGB", (96, 64), PHOTO.tobytes(), buffer := io.BytesIO(), xmp=XMP)
    pointer = b"mpv2" + (buffer.tell() + 8).to_bytes(4)
    Path("a.heic").write_bytes(buffer.getvalue() + (16 + len(VIDEO)).to_bytes(4) + b"mpvd" + VIDEO + pointer)
    cli("enhance", "a.heic", "--task", "llie")
    content, packet = Path("enhanced/a.heic").read_bytes(), decode(Path("enhanced/a.heic")).metadata.xmp
    assert content[int.from_bytes(content[-4:]) : -8] == VIDEO
    assert b'Semantic="MotionPhoto"' in packet
    assert b"GainMap" not in packet
    ElementTree.fromstring(packet)


def test_a_spatial_heic_is_one_picture(cli):
    pictures = pillow_heif.from_bytes("RGB", (96, 64), PHOTO.tobytes())
    pictures.add_frombytes("RGB", (96, 64), np.roll(PHOTO, 2, 1).tobytes())
    pictures.save("a.heic")
    Path("a.heic").write_bytes(with_stereo_group(Path("a.heic").read_bytes()))
    assert "stereo views could not be kept" in cli("enhance", "a.heic", "--task", "llie").err
    assert len(pillow_heif.open_heif("enhanced/a.heic")) == 1


def with_stereo_group(file):
    """Appends a second meta box with a group of items 1 and 2, and frees the first, so that no offset moves."""
    start = file.index(b"meta") - 4
    meta = file[start : start + int.from_bytes(file[start : start + 4])]
    group = struct.pack(">I4sI4s5I", 36, b"grpl", 28, b"ster", 0, 99, 2, 1, 2)
    return file[: start + 4] + b"free" + file[start + 8 :] + (len(meta) + 36).to_bytes(4) + meta[4:] + group


def test_damaged_attachments_never_fail_a_photo(tmp_path):
    rng, whole = np.random.default_rng(0), phone_photo()
    for _ in range(150):
        content = bytearray(whole[: len(whole) - rng.integers(len(GAIN_MAP + VIDEO) + 1)])
        content[rng.integers(10, 92)] = rng.integers(256)
        (tmp_path / "a.jpg").write_bytes(content)
        picture = decode(tmp_path / "a.jpg")
        assert encode_photo(single_page(picture), picture, SaveOptions(), []).endswith(
            picture.metadata.attachments.trailer
        )
