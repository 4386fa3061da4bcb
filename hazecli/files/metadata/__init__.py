"""EXIF, XMP, IPTC and ICC data, and the file structures that carry them."""
