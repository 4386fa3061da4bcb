"""Scoring an input and what was written for it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hazecli.batch.flow import cause
from hazecli.batch.handlers.video import middle_frame
from hazecli.batch.outcome import Outcome
from hazecli.files.image.decode import read_photo, single_page
from hazecli.files.limits import Admit
from hazecli.files.picture import Picture
from hazecli.inputs.loading import load
from hazecli.inputs.scan import Input
from hazecli.options import BatchOptions
from hazecli.polar.frame import Frame
from hazecli.polar.preview import as_recorded
from hazecli.quality.scores import score

SAMPLE_FILES = 3
SAMPLE_WINDOW = (576, 768)  # height and width of the middle part on which a sample's NIQE is measured


def sample_of(count: int) -> set[int]:
    """The files that are scored by default, spread evenly."""
    return {(2 * n + 1) * count // (2 * SAMPLE_FILES) for n in range(SAMPLE_FILES) if count}


def pictures(
    item: Input, outcome: Outcome, options: BatchOptions, admit: Admit, decoded: list[Picture]
) -> Iterator[np.ndarray]:
    """Before and after, each when it is asked for. The output is read from disk. A video's are its middle frames."""
    if item.is_video:
        yield middle_frame(item.path, admit, options.video)
        yield middle_frame(outcome.outputs[0], admit)
    else:
        kind = "photo" if outcome.kind == "photo" else "dofp"
        yield as_shown(decoded.pop() if decoded else load(item, kind, options.polar, admit))
        yield read_photo(outcome.outputs[0], admit)


def as_shown(loaded: Picture | Frame) -> np.ndarray:
    return np.atleast_3d(as_recorded(loaded).clip(0, 1)) if isinstance(loaded, Frame) else single_page(loaded)


def assess(
    item: Input, outcome: Outcome, options: BatchOptions, admit: Admit, decoded: list[Picture]
) -> tuple[np.ndarray, ...] | None:
    """Fills in the outcome's scores, and returns the two pictures if there is to be a report.

    `decoded` may hold the input, which is then taken out of it. A frame saved without its picture gets no scores.
    """
    if outcome.task and outcome.task.startswith("polar") and "picture" not in options.polar.outputs:
        return None
    scored = partial(score, niqe_window=None if options.scores_all else SAMPLE_WINDOW)
    try:
        both = pictures(item, outcome, options, admit, decoded)
        pair = tuple(both) if options.report else None  # otherwise only one is in memory at a time
        outcome.before, outcome.after = map(scored, pair or both)
    except Exception as error:
        outcome.notes.append(f"it could not be scored: {cause(error)}")
        return None
    return pair
