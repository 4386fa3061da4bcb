"""Applying the bundled model's maps to the strips of a tile: by its graph `develop`, or on a CPU in NumPy."""

from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from hazecli.imaging import elementary
from hazecli.imaging.pixels import Planes, Window
from hazecli.imaging.splines import SpreadMaps, product_in_one_thread, reached_cells
from hazecli.nets.photo.formulas import KNEE, MAP_SIZES, restored_by, with_protected_highlights
from hazecli.runtime.engine import Engine

GROUPS = [slice(*bounds) for bounds in pairwise(accumulate(MAP_SIZES, initial=0))]
FEW_HIGHLIGHTS = 0.1  # share of the values up to which it pays to pick them out
Develop = Callable[[Planes, slice], Planes]  # takes the planes of a strip, and its rows within the tile


def by_graph(engine: Engine, spread: SpreadMaps, tile: Window) -> Develop:
    maps, rows, columns = spread.within(tile)
    return lambda planes, strip: engine.apply("develop", planes, maps, rows[strip], columns)


def protect_few_highlights(planes: np.ndarray, restored: np.ndarray) -> np.ndarray:
    """The formula changes only values above KNEE, which are few in most strips."""
    bright = restored > KNEE
    if np.count_nonzero(bright) > FEW_HIGHLIGHTS * bright.size:
        return with_protected_highlights(np, planes, restored)
    places = np.flatnonzero(bright)
    restored.put(places, with_protected_highlights(np, planes.take(places), restored.take(places)))
    return restored


def in_numpy(protected: bool, spread: SpreadMaps, tile: Window) -> Develop:
    """The graph's own formulas, which NumPy works out twice as fast as ONNX Runtime does on a CPU."""
    maps, rows, columns = spread.within(tile)
    widened = product_in_one_thread(maps, np.ascontiguousarray(columns.T))

    def develop(planes: np.ndarray, strip: slice) -> np.ndarray:
        down = reached_cells(rows[strip])
        weights, cells = rows[strip, down], widened[:, down]
        restored = restored_by(elementary, planes, lambda n: product_in_one_thread(weights, cells[GROUPS[n]]))
        return protect_few_highlights(planes, restored) if protected else restored

    return develop
