"""Files that appear only when they are whole, and do not replace another unasked."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hazecli.errors import HazeError

PARTIAL_PREFIX = ".hazecli-partial-"


class ExistsError(HazeError):
    """An output's name is taken by another file."""


def refuse_replacing(path: Path, why_kept: Callable[[], str | None]) -> None:
    """Raises ExistsError if there is a file or link at `path`, unless `why_kept` then gives no reason to keep it."""
    if os.path.lexists(path) and (why := why_kept()):
        raise ExistsError(f"{path} {why}; --overwrite replaces it")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Gives a hidden path to write, which takes the place of `path` if the block ends well.

    Renaming replaces a link at `path` and never writes through it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(8)}{path.suffix}")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content)
