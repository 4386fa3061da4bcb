import os
import stat
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from samples import clean, save

from hazecli.training.folders import read_grey, read_rgb


def test_a_depth_map_keeps_its_stored_values_where_a_photo_is_colour_managed(tmp_path):
    linear = PngImagePlugin.PngInfo()
    linear.add(b"gAMA", (100_000).to_bytes(4))
    Image.new("L", (8, 8), 51).save(tmp_path / "a.png", pnginfo=linear)
    np.testing.assert_allclose(read_grey(tmp_path / "a.png"), 0.2, atol=1e-6)
    assert read_rgb(tmp_path / "a.png").min() > 115


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_simulated_pairs_open_to_no_more_users_than_their_photo(cli):
    for name in ("photos/open.png", "photos/secret.png", "photos/locked/inside.png"):
        save(name, clean(64, 64))
    os.chmod("photos/secret.png", 0o600)
    os.chmod("photos/locked", 0o700)
    cli("simulate", "photos", "--task", "id")
    for side in ("input", "target"):
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in Path("simulated", side).rglob("*")}
        expected = stat.S_IMODE(os.stat("photos/open.png").st_mode)
        assert modes == {"open.png": expected, "secret.png": 0o600, "locked": 0o700, "inside.png": 0o600}
