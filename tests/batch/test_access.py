"""What is made from an input opens to nobody who could not open the input."""

import os
import struct
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from samples import clean, dark, save

from hazecli.inputs.access import Access, Limit, allowed_mode

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs file modes")
PHOTO = dark(clean(64, 48))


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(*paths):
    return [Path(path).stat().st_mode & 0o777 for path in paths]


def test_mirrored_folders_and_the_report_are_as_private_as_their_inputs(cli):
    save("in/open/a.png", PHOTO)
    save("in/team/closed/b.png", PHOTO)
    Path("in/team").chmod(0o750)
    Path("in/team/closed").chmod(0o700)
    cli("enhance", "in", "-r", "-o", "out", "--report", "all.html")
    assert modes("out", "out/open", "out/open/a.png") == [0o755, 0o755, 0o644]
    assert modes("out/team", "out/team/closed", "out/.hazecli", "all.html") == [0o750, 0o700, 0o700, 0o600]
    cli("enhance", "in/open", "--report", "open.html")
    assert modes("open.html") == [0o644]


def test_a_photo_that_only_its_folder_guards_stays_private(cli):
    save("private/a.png", PHOTO).parent.chmod(0o700)
    Path("public").mkdir()
    cli("enhance", "private/a.png", "-o", "public")
    cli("enhance", "private", "-o", "new")
    cli("enhance", "private/a.png", "-o", "private/out")
    assert modes("public/a.png", "new", "private/out/a.png") == [0o600, 0o700, 0o644]


def test_another_group_gets_nothing(cli):
    for name in ("ours", "theirs"):
        save(f"in/{name}.png", PHOTO).chmod(0o640)
    groups = [gid for gid in ([4321] if os.geteuid() == 0 else os.getgroups()) if gid != Path("in").stat().st_gid]
    if not groups:
        pytest.skip("needs a second group")
    os.chown("in/theirs.png", -1, groups[0])
    cli("enhance", "in", "--report", "r.html")
    assert modes("enhanced/ours.png", "enhanced/theirs.png", "r.html") == [0o640, 0o600, 0o600]


def test_an_access_list_s_mask_is_no_permission_of_the_group(cli):
    save("a.png", PHOTO)
    nobody = 2**32 - 1
    entries = [(1, 6, nobody), (2, 4, 4321), (4, 0, nobody), (16, 4, nobody), (32, 0, nobody)]  # one more user may read
    content = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr("a.png", "system.posix_acl_access", content)
    except AttributeError, OSError:
        pytest.skip("needs access lists")
    cli("enhance", "a.png")
    assert modes("a.png", "enhanced/a.png") == [0o640, 0o600]


def test_no_user_gains_a_right_whatever_the_modes_and_groups(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "new"
    path.touch()
    path.chmod(0o777)
    own = path.stat().st_gid
    for _ in range(300):
        limits = [Limit(own + int(rng.integers(3)), *map(int, rng.integers(8, size=2))) for _ in range(2)]
        mode = allowed_mode(path, Access(limits))
        for member in product((False, True), repeat=3):
            rights = mode >> 3 & 7 if member[0] else mode & 7
            assert not any(rights & ~(x.members if member[x.group - own] else x.others) for x in limits)
