"""Who may open an input, and making files and folders that open to nobody else."""

import os
import stat
import struct
from contextlib import suppress
from functools import reduce
from operator import and_
from pathlib import Path
from typing import NamedTuple

ALL, SEARCH = 0o7, 0o1


class Limit(NamedTuple):
    """The rwx bits that a file or folder leaves to the members of `group`, and to all others."""

    group: int
    members: int
    others: int


Access = frozenset[Limit]  # all of them hold at once, so a union suits what is made from several inputs


def acl_bits(path: Path) -> int | None:
    """The rwx bits that every entry of a Linux access list grants; None if there is no list."""
    if hasattr(os, "getxattr"):
        with suppress(OSError):
            entries = struct.iter_unpack("<HHI", os.getxattr(path, "system.posix_acl_access")[4:])
            return reduce(and_, (bits for _, bits, _ in entries))
    return None


def limit_of(path: Path) -> Limit:
    status = path.stat()
    if (bits := acl_bits(path)) is not None:  # the mode's group bits are then only a mask
        return Limit(status.st_gid, bits, bits)
    return Limit(status.st_gid, status.st_mode >> 3 & ALL, status.st_mode & ALL)


def access_through(path: Path, destination: Path) -> Access:
    """The limits of the folders above `path`, but for those which guard the folder `destination` too."""
    destination = Path(os.path.realpath(destination))
    folders = set(Path(os.path.realpath(path)).parents) - {destination, *destination.parents}
    limits = map(limit_of, folders)
    return frozenset(Limit(group, ALL * (a & SEARCH), ALL * (b & SEARCH)) for group, a, b in limits)


def access_of(path: Path, destination: Path) -> Access:
    """The limits for what is made from the file or folder `path`, and put in the folder `destination`."""
    return access_through(path, destination) | {limit_of(path)}


def allowed_mode(path: Path, access: Access) -> int:
    """The mode of the new `path`, less what `access` forbids. A user of another group may be inside or outside ours."""
    status = path.stat()
    own_group = status.st_gid if acl_bits(path) is None else None
    mode = stat.S_IMODE(status.st_mode)
    for group, members, others in access:
        if group != own_group:
            members = others = members & others
        mode &= ~0o077 | members << 3 | others
    return mode


def create_file(path: Path, access: Access) -> None:
    """An empty file. A first one shows its group and the umask; it is not narrowed, since it might be open already."""
    path.touch(exist_ok=False)
    if (mode := allowed_mode(path, access)) != stat.S_IMODE(path.stat().st_mode):
        path.unlink()
        path.touch(mode, exist_ok=False)


def create_folder(path: Path, access: Access) -> None:
    """A folder that exists is left as it is."""
    try:
        path.mkdir(parents=True)
    except FileExistsError:
        return
    if (mode := allowed_mode(path, access)) != stat.S_IMODE(path.stat().st_mode):
        with suppress(PermissionError):  # a file system without modes, such as FAT
            path.chmod(mode)
