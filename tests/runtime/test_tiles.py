import pytest

from hazecli.runtime.tiles import Tiling


@pytest.mark.parametrize(("shape", "tiles"), [((200, 300), 1), ((400, 600), 4), ((720, 1280), 4), ((1440, 2560), 12)])
def test_an_image_is_shared_out_unless_it_is_tiny(shape, tiles):
    done = []
    Tiling(640, 24, 8).shared_out(shape, 384).work_through(done.append, shape)
    assert len(done) == tiles
    assert sum((rows.stop - rows.start) * (part.stop - part.start) for rows, part in done) == shape[0] * shape[1]
