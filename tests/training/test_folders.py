import os
import stat
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from samples import clean, save

from hazecli.training.folders import depth_maps, inputs_in, read_grey, read_rgb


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


def test_a_photo_gets_the_depth_map_of_its_own_subfolder_or_the_only_one_of_its_name(tmp_path):
    for name in ("a/1", "b/1", "c/1", "a/2", "a/3"):
        save(tmp_path / f"photos/{name}.jpg", clean(8, 8))
    for name in ("a/1", "b/1", "2"):
        save(tmp_path / f"depth/{name}.png", clean(8, 8))
    expected = {"a/1": "a/1", "b/1": "b/1", "a/2": "2"}
    assert depth_maps(inputs_in(tmp_path / "photos"), tmp_path / "depth") == {
        tmp_path / f"photos/{photo}.jpg": tmp_path / f"depth/{depth}.png" for photo, depth in expected.items()
    }


def test_simulate_does_not_write_where_it_reads(cli):
    save("photos/a.png", clean())
    assert "is also an input" in cli("simulate", "photos", "--task", "id", "-o", "photos", status=2).err
