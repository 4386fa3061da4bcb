"""Folders of frames: their order, and what is decided for each frame from those before it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hazecli.files.scan import Input
from hazecli.photo.restorer import Analysis, Reading
from hazecli.photo.steady import PhotoSteadier
from hazecli.polar.restorer import Look
from hazecli.polar.steady import PolarReading, PolarSteadier
from hazecli.runtime.records import checksum

if TYPE_CHECKING:
    from hazecli.batch.work import Worker


@dataclass(frozen=True)
class Glance:
    source: str  # digest of the frame's files
    size: tuple[int, ...]
    reading: Reading | PolarReading


@dataclass(frozen=True)
class Steadied:
    """With this a frame can be restored alone, in any order and on any machine."""

    history: str  # digest of the frames of its shot so far, on which its output depends
    decision: Analysis | Look


def frame_order(item: Input) -> tuple[str, list[str | int]]:
    """By folder, and then with numbers by their value: frame_2 before frame_10."""
    parts = re.split(r"([0-9]+)", item.path.name)
    return str(item.path.parent), [int(part) if n % 2 else part for n, part in enumerate(parts)]


def steadied(worker: "Worker", frames: Iterable[tuple[Input, Glance | None]]) -> Iterator[Steadied | None]:
    """Another folder, size or kind of frame starts afresh, as a cut does. A bad frame is stepped over."""
    options, series, history = worker.options, None, ""
    steadier: Any = None
    for item, glance in frames:
        if glance is None:
            yield None
            continue
        is_photo = isinstance(glance.reading, Reading)
        if (its_series := (item.path.parent, glance.size, is_photo)) != series:
            series = its_series
            steadier = (
                PhotoSteadier(worker.photo, options.photo.task)
                if is_photo
                else PolarSteadier(worker.polar(), options.polar.dehaze)
            )
        decision = steadier(glance.reading)
        history = checksum((("" if steadier.new_shot else history) + glance.source).encode())
        yield Steadied(history, decision)
