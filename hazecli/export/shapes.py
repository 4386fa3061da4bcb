"""ONNX for the NumPy functions that move values without changing them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hazecli.export.traced import Traced, traced, translates


@translates(np.ndarray.__getitem__)
def indexed(x: Traced, index: Any) -> Traced:
    """By integers, slices, None, an ellipsis, and at most one list of integers."""
    index = index if isinstance(index, tuple) else (index,)
    shape, parts = x.blank[index].shape, [part for part in index if part is not None]
    for at in [n for n, part in enumerate(parts) if part is Ellipsis]:
        parts[at : at + 1] = [slice(None)] * (x.ndim - len(parts) + 1)
    for axis, part in enumerate(parts):
        taken = np.atleast_1d(np.arange(x.shape[axis])[part])
        if not np.array_equal(taken, np.arange(x.shape[axis])):
            x = taken_along(x, taken, axis)
    return x.reshape(shape)


def taken_along(x: Traced, places: np.ndarray, axis: int) -> Traced:
    shape, step = (*x.shape[:axis], len(places), *x.shape[axis + 1 :]), places[:2][-1] - places[0] or 1
    if step > 0 and (np.diff(places) == step).all():
        bounds = (places[0], places[-1] + 1, x.stored_axis(axis), step)
        return x.then(shape, "Slice", *(x.builder.integers([n]) for n in bounds))
    return x.then(shape, "Gather", x.builder.integers(places.tolist()), axis=x.stored_axis(axis))


@translates(np.repeat)
def repeated(x: Traced, count: int, axis: int) -> Traced:
    return taken_along(x, np.arange(x.shape[axis]).repeat(count), axis % x.ndim)


@translates(np.pad)
def padded(x: Traced, widths: Any, mode: Any) -> Traced:
    """In the modes that copy pixels, such as reflect and edge."""
    for axis, width in enumerate(np.broadcast_to(widths, (x.ndim, 2))):
        if width.any():
            x = taken_along(x, np.pad(np.arange(x.shape[axis]), width, mode), axis)
    return x


@translates(np.concatenate)
def concatenated(arrays: Sequence[Any], axis: int = 0) -> Traced:
    first, *rest = parts = traced(*arrays)
    axis %= first.ndim
    shape = (*first.shape[:axis], sum(part.shape[axis] for part in parts), *first.shape[axis + 1 :])
    return first.then(shape, "Concat", *(part.name for part in rest), axis=first.stored_axis(axis))


@translates(np.stack)
def stacked(arrays: Sequence[Any], axis: int = 0) -> Traced:
    return concatenated([x.reshape(np.expand_dims(x.blank, axis).shape) for x in traced(*arrays)], axis)


@translates(np.rot90)
def unturned(x: Traced, turns: int, axes: Sequence[int]) -> Traced:
    assert turns == 0, "a graph takes upright images"
    return x


@translates(np.atleast_3d)
def with_three_axes(x: Traced) -> Traced:
    return x.reshape(np.atleast_3d(x.blank).shape)
