"""File formats: how each is recognized, and what it can hold."""

from dataclasses import dataclass
from pathlib import Path

HEAD_BYTES = 1024
TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
CAMERA_MARKS = (b"FUJIFILMCCD-RAW", b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"\0MRM", b"FOVb")
CAMERA_SUFFIXES = ("3fr", "arw", "cr2", "cr3", "dng", "iiq", "nef", "nrw", "orf", "pef", "raf", "rw2", "srw")
BMP_HEADER_SIZES = (12, 40, 52, 56, 64, 108, 124)
USUAL_METADATA = ("EXIF", "ICC", "XMP")


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    depths: tuple[int, ...] = ()  # that we can write; none for a format that is only read
    metadata: tuple[str, ...] = ()
    alpha: bool = True
    longest_side: int = 2**31 - 1
    container: str | None = None  # FFmpeg's name for the format of a video


JPEG = Format("JPEG", ("jpg", "jpeg", "jpe", "jfif"), (8,), (*USUAL_METADATA, "IPTC"), alpha=False, longest_side=65_500)
PNG = Format("PNG", ("png",), (8, 16), (*USUAL_METADATA, "CICP"))
TIFF = Format("TIFF", ("tif", "tiff"), (8, 16, 32), (*USUAL_METADATA, "IPTC", "georeferencing"))
WEBP = Format("WebP", ("webp",), (8,), USUAL_METADATA, longest_side=16_383)
AVIF = Format("AVIF", ("avif",), (8, 16), (*USUAL_METADATA, "CICP"), longest_side=16_384)
HEIC = Format("HEIC", ("heic", "heif", "hif"), (8, 16), (*USUAL_METADATA, "CICP"))
BMP = Format("BMP", ("bmp",), (8,))
GIF = Format("GIF", ("gif",))
CAMERA_RAW = Format("camera RAW", CAMERA_SUFFIXES)
NPY = Format("NumPy", ("npy",))
HEADERLESS = Format("headerless", ("raw",))
MP4 = Format("MP4", (), container="mp4")
QUICKTIME = Format("QuickTime", (), container="mov")
MATROSKA = Format("Matroska", (), container="matroska")
WEBM = Format("WebM", (), container="webm")
AVI = Format("AVI", (), container="avi")
TRANSPORT_STREAM = Format("MPEG-TS", (), container="mpegts")
Y4M = Format("Y4M", (), container="yuv4mpegpipe")
SOUND_BRANDS = (b"M4A ", b"M4B ", b"M4P ")
BY_SUFFIX = {
    suffix: format
    for format in (JPEG, PNG, TIFF, WEBP, AVIF, HEIC, BMP, GIF, CAMERA_RAW, NPY, HEADERLESS)
    for suffix in format.suffixes
}


def format_by_suffix(path: Path) -> Format | None:
    return BY_SUFFIX.get(path.suffix.lower()[1:])


def brands(head: bytes) -> set[bytes]:
    """The major and the compatible brands in the ftyp box that a file starts with."""
    return {head[at : at + 4] for at in (8, *range(16, min(int.from_bytes(head[:4]), len(head)), 4))}


def video_by_mark(head: bytes) -> Format | None:
    if head[4:8] in (b"moov", b"mdat", b"wide") or head[4:12] == b"ftypqt  ":
        return QUICKTIME
    if head[4:8] == b"ftyp":
        return None if head[8:12] in SOUND_BRANDS else MP4
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return WEBM if b"webm" in head[:64] else MATROSKA
    if head.startswith(b"YUV4MPEG2 "):
        return Y4M
    if head.startswith(b"RIFF") and head[8:12] == b"AVI ":
        return AVI
    synchronized = any(head[start::packet][:5] == b"GGGGG" for start, packet in ((0, 188), (4, 192)))
    return TRANSPORT_STREAM if synchronized and len(set(head)) > 16 else None


def format_by_mark(head: bytes) -> Format | None:
    if head[4:8] == b"ftyp":
        families = {AVIF: {b"avif", b"avis"}, HEIC: {b"heic", b"heix", b"mif1", b"msf1"}, CAMERA_RAW: {b"crx "}}
        return next((format for format, family in families.items() if brands(head) & family), None)
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return WEBP
    if head.startswith(b"BM") and int.from_bytes(head[14:18], "little") in BMP_HEADER_SIZES:
        return BMP
    marks = {
        JPEG: (b"\xff\xd8\xff",),
        PNG: (b"\x89PNG\r\n\x1a\n",),
        TIFF: TIFF_MARKS,
        GIF: (b"GIF87a", b"GIF89a"),
        NPY: (b"\x93NUMPY",),
        CAMERA_RAW: CAMERA_MARKS,
    }
    return next((format for format, starts in marks.items() if head.startswith(starts)), None)


def identify(path: Path) -> Format | None:
    """The format by the file's content. Only a headerless file, which has no mark, is known by its suffix."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    format = format_by_mark(head)
    if format is TIFF:
        from hazecli.files.image.tiff_pages import holds_sensor_data

        return CAMERA_RAW if head[8:10] == b"CR" or holds_sensor_data(path) else TIFF
    return format or (HEADERLESS if format_by_suffix(path) is HEADERLESS else video_by_mark(head))
