"""Telling the files that `polar` writes from photos, and scoring its maps."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.image.decode import decode
from hazecli.files.limits import Admit
from hazecli.inputs.scan import Input
from hazecli.quality.maps import RANGES, score_map
from hazecli.quality.scores import Scores

MAP_NAME = re.compile(rf"(.*)_({'|'.join(RANGES)})\.tiff?", re.DOTALL)
UNSCORED_ENDINGS = ("_valid.tif", "_preview.jpg")


def map_kind(item: Input) -> str | None:
    """Which map this is, if it is a float TIFF with a map's name."""
    if item.format is not formats.TIFF or not (name := MAP_NAME.fullmatch(item.name)):
        return None
    from hazecli.files.image.tiff_pages import holds_floats

    return name[2] if holds_floats(item.path) else None


def unscored_names(inputs: list[Input], maps: dict[Input, str]) -> set[str]:
    """The masks and previews that lie beside a map or a picture of the same stem."""
    stems = {item.name.rpartition("_")[0] for item in maps}
    stems |= {item.name.removesuffix(".png") for item in inputs if item.format is formats.PNG}
    return {stem + ending for stem in stems for ending in UNSCORED_ENDINGS}


def read_map(path: Path, admit: Admit) -> np.ndarray:
    """Float32 (H, W, C), with the pages of a stack as channels."""
    values = decode(path, admit).pixels
    if values.dtype.kind != "f":
        raise HazeError(f"a map is compared with float values, and {path} holds {values.dtype}")
    return (np.dstack(list(values)) if values.ndim == 4 else values).astype(np.float32, copy=False)


def map_measure(kind: str, reference: Path, admit: Admit) -> Callable[[np.ndarray], Scores]:
    """The function that scores a map against the file `reference`, and for AoP by the DoLP map beside that."""
    dolp = reference.with_name(re.sub(r"_aop(?=\.\w+$)", "_dolp", reference.name))
    true_dolp = read_map(dolp, admit) if kind == "aop" and dolp != reference and dolp.is_file() else None
    return partial(score_map, kind, reference=read_map(reference, admit), true_dolp=true_dolp)
