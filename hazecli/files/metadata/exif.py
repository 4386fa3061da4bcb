"""Reading EXIF, and bringing it in line with a restored picture. All else in it stays byte for byte."""

import struct

ORIENTATION, EXIF_POINTER, PIXEL_WIDTH, PIXEL_HEIGHT = 0x112, 0x8769, 0xA002, 0xA003
INTEROPERABILITY_POINTER = 0xA005
THUMBNAIL_SPANS = ((0x201, 0x202), (0x111, 0x117))  # tags of offset and length: as JPEG, and as one strip
SHORT, LONG = 3, 4


class Exif:
    """A TIFF structure. It is edited in place, because maker notes hold offsets that break when anything moves."""

    def __init__(self, content: bytes) -> None:
        self.data = bytearray(content)
        self.order = "<" if content.startswith(b"II") else ">"

    def number(self, kind: str, at: int) -> int:
        return struct.unpack_from(self.order + kind, self.data, at)[0]

    def directory(self, at: int) -> tuple[dict[int, int], int]:
        """Where each tag's entry is, and where the link to the next directory is."""
        end = at + 2 + 12 * self.number("H", at)
        return {self.number("H", entry): entry for entry in range(at + 2, end, 12)}, end

    def main(self) -> dict[int, int]:
        return self.directory(self.number("I", 4))[0]

    def below(self, entries: dict[int, int], pointer: int) -> dict[int, int]:
        """The entries of the directory that the tag `pointer` leads to; none if there is no such tag."""
        return self.directory(self.value(entries[pointer]))[0] if pointer in entries else {}

    def value(self, entry: int) -> int:
        return self.number("H" if self.number("H", entry + 2) == SHORT else "I", entry + 8)

    def erase(self, start: int, length: int) -> None:
        self.data[start : start + length] = bytes(len(self.data[start : start + length]))


def orientation_in(content: bytes) -> int:
    """1 if it has no valid one."""
    exif = Exif(content)
    try:
        orientation = exif.value(exif.main()[ORIENTATION])
    except KeyError, struct.error:
        return 1
    return orientation if 1 <= orientation <= 8 else 1


def current_exif(content: bytes, width: int, height: int, orientation: int = 1) -> bytes | None:
    """With the new size and orientation, and no thumbnail; None if it is too damaged to edit."""
    exif = Exif(content)
    try:
        main, link = exif.directory(exif.number("I", 4))
        details = exif.below(main, EXIF_POINTER)
        if ORIENTATION in main:
            struct.pack_into(exif.order + "HIHH", exif.data, main[ORIENTATION] + 2, SHORT, 1, orientation, 0)
        for tag, size in ((PIXEL_WIDTH, width), (PIXEL_HEIGHT, height)):
            if tag in details:
                struct.pack_into(exif.order + "HII", exif.data, details[tag] + 2, LONG, 1, size)
        second = exif.number("I", link)
        exif.erase(link, 4)
    except struct.error:
        return None
    if second:
        erase_thumbnail(exif, second)
    return bytes(exif.data)


def erase_thumbnail(exif: Exif, directory: int) -> None:
    try:
        tags = exif.directory(directory)[0]
        spans = [(exif.value(tags[a]), exif.value(tags[b])) for a, b in THUMBNAIL_SPANS if a in tags and b in tags]
    except struct.error:  # editors leave links that lead nowhere
        return
    for start, length in spans:
        if start > directory:
            exif.erase(start, length)
