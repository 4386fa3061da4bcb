"""What `encode_photo` hands to an encoder."""

import numpy as np

from hazecli.files import formats
from hazecli.files.image.encode import encode_photo
from hazecli.files.picture import Metadata, Picture
from hazecli.options import SaveOptions

PIXELS = np.full((200, 200, 3), 90, np.uint8)


def test_a_photo_png_is_compressed():
    assert len(encode_photo(PIXELS, Picture(PIXELS, formats.PNG), SaveOptions(), [])) < PIXELS.size / 20


def test_what_the_encoder_leaves_out_is_noted():
    packet, notes = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">' + b"<a/>" * 20_000 + b"</x:xmpmeta>", []
    encode_photo(PIXELS, Picture(PIXELS, formats.PNG, Metadata(xmp=packet)), SaveOptions("jpg"), notes)
    assert notes == ["its XMP is too long for JPEG, and was left out"]
