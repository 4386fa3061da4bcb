"""The metadata for an output: what its format can hold, with nothing that describes what is no longer there."""

from dataclasses import replace

from hazecli.files import formats
from hazecli.files.formats import Format
from hazecli.files.metadata import xmp
from hazecli.files.metadata.attachments import VIDEO
from hazecli.files.metadata.exif import current_exif
from hazecli.files.metadata.iptc import iptc_records
from hazecli.files.picture import Attachments, Metadata


def stripped(metadata: Metadata, notes: list[str]) -> Metadata:
    """Only what says how to show the colours. Attachments have metadata of their own, and so go too."""
    if names := metadata.attachments.names:
        notes.append(f"--strip removed its {', '.join(names)}")
    return Metadata(metadata.colour)


def fitted(metadata: Metadata, source: Format, format: Format, notes: list[str]) -> Metadata:
    """Without what `format` cannot hold, which is named in `notes`."""
    present = {
        "EXIF": metadata.exif,
        "XMP": metadata.xmp,
        "IPTC": metadata.iptc and iptc_records(metadata.iptc),
        "georeferencing": metadata.georeferencing,
    }
    lost = [name for name, content in present.items() if content and name not in format.metadata]
    if format is not source:
        lost += ["comments"] * bool(metadata.comments) + ["extended XMP"] * bool(metadata.extended_xmp)
        lost += metadata.attachments.names
        metadata = replace(metadata, comments=(), extended_xmp=(), georeferencing=None, attachments=Attachments())
    if lost:
        notes.append(f"{format.name} cannot hold its {', '.join(lost)}")
    if VIDEO in metadata.attachments.names:
        notes.append("its video was kept as it is, and not restored")
    return replace(metadata, xmp=metadata.xmp and without_dead_pointers(metadata.xmp, metadata, format))


def without_dead_pointers(packet: bytes, metadata: Metadata, format: Format) -> bytes:
    """The XMP of `metadata`, without the properties that describe parts which the output lacks."""
    has_trailer = bool(metadata.attachments.trailer)
    if not (has_trailer and format is formats.JPEG):
        packet = xmp.without_attached_pictures(packet)
    if not has_trailer:
        packet = xmp.without(packet, xmp.VIDEO)
    return packet if metadata.extended_xmp else xmp.without(packet, xmp.EXTENSION + xmp.IN_EXTENSION)


def updated(metadata: Metadata, size: tuple[int, int], old_orientation: int, new: int, notes: list[str]) -> Metadata:
    """For a picture of this width and height, whose `new` orientation is 1 or the old one. Thumbnails are removed."""
    exif = metadata.exif and current_exif(metadata.exif, *size, new)
    if metadata.exif and not exif:
        notes.append("its EXIF is damaged, and was left out")
    resolution, packet = metadata.resolution, metadata.xmp and xmp.without_thumbnails(metadata.xmp)
    if resolution and old_orientation >= 5 > new:
        resolution = resolution[1], resolution[0]
    packet = xmp.turned_upright(packet) if packet and new == 1 else packet
    return replace(metadata, exif=exif, xmp=packet, resolution=resolution)
