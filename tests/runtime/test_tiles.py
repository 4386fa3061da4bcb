import numpy as np
import pytest

from hazecli.runtime.tiles import Tiling


@pytest.mark.parametrize(("shape", "tiles"), [((200, 300), 1), ((400, 600), 2), ((720, 1280), 4), ((1440, 2560), 12)])
def test_an_image_is_shared_out_unless_it_is_tiny(shape, tiles):
    done = []
    Tiling(640, 24, 8).shared_out(shape, 384).work_through(done.append, shape)
    assert len(done) == tiles
    assert sum((rows.stop - rows.start) * (part.stop - part.start) for rows, part in done) == shape[0] * shape[1]


def test_tiles_cover_a_side_once_and_no_fewer_would_fit_the_memory():
    rng = np.random.default_rng(0)
    for _ in range(300):
        multiple = int(rng.choice([1, 8, 16]))
        side, margin, length = multiple * rng.integers(1, 60), multiple * rng.integers(10), rng.integers(1, 4000)
        tiles, room = Tiling(side, margin, multiple).across(length), side + 2 * margin
        assert [0] + [tile.stop for tile in tiles] == [tile.start for tile in tiles] + [length]
        assert all(tile.start % multiple == 0 and tile.start < tile.stop for tile in tiles)
        assert max(min(tile.stop + margin, length) - max(tile.start - margin, 0) for tile in tiles) <= room
        assert len(tiles) == 1 or (len(tiles) - 1) * side + 2 * margin < length
