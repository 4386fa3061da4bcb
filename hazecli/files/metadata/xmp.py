"""Editing XMP as text, so that all else in it stays byte for byte."""

import re

GOOGLE = rb"http://ns\.google\.com/photos/"
ANY = rb"[\w.-]+"
# Each is a namespace, and the names of its properties that describe something outside the XMP.
EXTENSION = [(rb"http://ns\.adobe\.com/xmp/note/", rb"HasExtendedXMP")]
VIDEO = [
    (GOOGLE + rb"1\.0/camera/", rb"(?:MotionPhoto|MicroVideo)\w*"),
    (GOOGLE + rb"1\.0/container/", rb"Directory"),
]
PICTURES = [
    (rb"http://ns\.(?:adobe\.com/hdr-gain-map|apple\.com/(?:HDRGainMap|SpatialMedia))/1\.0/", ANY),
    (GOOGLE + rb"dd/1\.0/device/?", ANY),
]
RAW_SETTINGS = [(rb"http://ns\.adobe\.com/camera-raw-settings/1\.0/", ANY)]  # how to develop the sensor's data
IN_EXTENSION = [(GOOGLE + rb"1\.0/(?:depthmap|image|audio)/", ANY)]


def without(xmp: bytes, properties: list[tuple[bytes, bytes]]) -> bytes:
    """Removes properties, whether they are written as attributes or as elements, under whichever prefix."""
    for namespace, names in properties:
        for prefix in set(re.findall(rb"xmlns:(%s)\s*=\s*[\"']%s[\"']" % (ANY, namespace), xmp)):
            name = re.escape(prefix) + b":" + names
            xmp = re.sub(rb"<%s(?:\s[^<>]*)?/>" % name, b"", xmp)
            xmp = re.sub(rb"<(%s)[\s>].*?</\1\s*>" % name, b"", xmp, flags=re.DOTALL)
            xmp = re.sub(rb"\s%s\s*=\s*(?:\"[^\"]*\"|'[^']*')" % name, b"", xmp)
    return xmp


def without_attached_pictures(xmp: bytes) -> bytes:
    """Also takes them out of the directory that they share with a video."""

    def kept(item: re.Match[bytes]) -> bytes:
        return b"" if re.search(rb":Semantic\s*[=>]\s*[\"']?(?:GainMap|Depth|Original)", item[0]) else item[0]

    return re.sub(rb"<rdf:li\b.*?</rdf:li>", kept, without(xmp, PICTURES), flags=re.DOTALL)


def without_thumbnails(xmp: bytes) -> bytes:
    return re.sub(rb"<(xmp|xap):Thumbnails>.*?</\1:Thumbnails>", b"", xmp, flags=re.DOTALL)


def turned_upright(xmp: bytes) -> bytes:
    return re.sub(rb"(tiff:Orientation(?:\s*=\s*[\"']|>\s*))[2-8]", rb"\g<1>1", xmp)
