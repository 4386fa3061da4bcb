"""ONNX for NumPy's arithmetic, reductions and order statistics."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from onnx import TensorProto

from hazecli.export.shapes import concatenated
from hazecli.export.traced import TRANSLATIONS, Traced, traced, translates

FLOAT = np.dtype(np.float32)
ELEMENTWISE: dict[Any, str] = {
    **{np.add: "Add", np.subtract: "Sub", np.multiply: "Mul", np.divide: "Div", np.power: "Pow"},
    **{np.negative: "Neg", np.absolute: "Abs", np.sqrt: "Sqrt", np.exp: "Exp", np.log: "Log", np.floor: "Floor"},
    **{np.maximum: "Max", np.minimum: "Min"},
}
COMPARISONS = {np.less: "Less", np.greater: "Greater"}
REDUCTIONS = {np.mean: "ReduceMean", np.sum: "ReduceSum", np.max: "ReduceMax", np.min: "ReduceMin"}


def elementwise(operator: str, *values: Any, **attributes: Any) -> Traced:
    first, *rest = arrays = traced(*values)
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    return replace(first.then(shape, operator, *(x.name for x in rest), **attributes), dtype=FLOAT)


def compared(operator: str, *values: Any) -> Traced:
    return elementwise("Cast", elementwise(operator, *values), to=TensorProto.FLOAT).astype(bool)


def reduced(operator: str, x: Traced, axis: Any = None, keepdims: bool = False) -> Traced:
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    kept = tuple(1 if n in axes else size for n, size in enumerate(x.shape))
    result = replace(x.then(kept, operator, x.builder.integers([*map(x.stored_axis, axes)])), dtype=FLOAT)
    return result if keepdims else result.reshape([size for n, size in enumerate(x.shape) if n not in axes])


TRANSLATIONS.update({function: partial(elementwise, name) for function, name in ELEMENTWISE.items()})
TRANSLATIONS.update({function: partial(compared, name) for function, name in COMPARISONS.items()})
TRANSLATIONS.update({function: partial(reduced, name) for function, name in REDUCTIONS.items()})
TRANSLATIONS[np.square] = lambda x: x * x
TRANSLATIONS[np.bitwise_and] = lambda x, y: np.minimum(x, y).astype(bool)  # these four take masks only
TRANSLATIONS[np.bitwise_or] = lambda x, y: np.maximum(x, y).astype(bool)
TRANSLATIONS[np.invert] = lambda x: (1 - x).astype(bool)
TRANSLATIONS[np.count_nonzero] = np.sum


@translates(np.matmul)
def product(*values: Any) -> Traced:
    """Of matrices, or of stacks of them."""
    left, right = traced(*values)
    shape = (*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1])
    return replace(left.then(shape, "MatMul", right.name), dtype=FLOAT)


@translates(np.tensordot)
def mixed(matrix: np.ndarray, planes: Traced, axes: int) -> Traced:
    assert (matrix.ndim, axes) == (2, 1), "only a matrix that mixes planes"
    return product(matrix, planes.reshape(len(planes), -1)).reshape(len(matrix), *planes.shape[1:])


@translates(np.clip)
def clipped(x: Any, least: Any = None, most: Any = None) -> Traced:
    x = x if least is None else np.maximum(x, least)
    return x if most is None else np.minimum(x, most)


@translates(np.where)
def chosen(condition: Any, yes: Any, no: Any) -> Traced:
    """Both choices must be finite."""
    return condition * yes + (1 - condition) * no


@translates(np.interp)
def interpolated(x: Traced, knots: Any, values: Any) -> Traced:
    ramps = zip(knots, np.diff(knots), np.diff(values), strict=False)
    return sum((rise * ((x - start) / width).clip(0, 1) for start, width, rise in ramps), values[0])


@translates(np.sort)
def in_order(x: Traced) -> Traced:
    """Along the last axis. OpenCV's TopK must leave a value out, so it is given one more than the largest."""
    longer = concatenated([x, x.max(-1, keepdims=True)], -1)
    return longer.then(x.shape, "TopK", x.builder.integers(x.shape[-1:]), outputs=2, largest=0, axis=x.stored_axis(-1))


@translates(np.quantile)
def quantile(x: Traced, share: float) -> Traced:
    """Of all values."""
    values, place = in_order(x.reshape(1, -1))[0], share * (x.size - 1)
    below, above = values[int(np.floor(place))], values[int(np.ceil(place))]
    return below + place % 1 * (above - below)
