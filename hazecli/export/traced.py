"""An array that holds no values, and records what NumPy is asked to do with it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from hazecli.export.builder import Builder

TRANSLATIONS: dict[object, Callable[..., Any]] = {}  # by NumPy function; `operators` and `shapes` fill it
METHODS = ("clip", "max", "mean", "min", "sum", "repeat")  # each is the NumPy function of its name


def translates(function: object) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return lambda translation: TRANSLATIONS.setdefault(function, translation)


def stored_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """OpenCV 4 has no tensors of fewer than two axes."""
    return (1, 1, *shape)[-max(2, len(shape)) :]


@dataclass(frozen=True, eq=False)
class Traced(NDArrayOperatorsMixin):
    """In the graph it is float32 whatever its `dtype`: integers are whole floats, and booleans 0 and 1."""

    builder: Builder
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype = field(default=np.dtype(np.float32))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def blank(self) -> np.ndarray:
        """An array of this shape that takes no memory, on which NumPy works out the shape of a result."""
        return np.broadcast_to(np.False_, self.shape)

    def stored_axis(self, axis: int) -> int:
        return axis % self.ndim + max(0, 2 - self.ndim)

    def then(self, shape: tuple[int, ...], operator: str, *others: str, **attributes: Any) -> Traced:
        """The result, of `shape`, of a node whose first input is this array."""
        return replace(self, name=self.builder.node(operator, self.name, *others, **attributes), shape=shape)

    def astype(self, dtype: DTypeLike, **_: object) -> Traced:
        """Integers are not negative, so rounding down equals NumPy's truncation."""
        rounds = np.issubdtype(dtype, np.integer) and self.dtype.kind == "f"
        return replace(self.then(self.shape, "Floor") if rounds else self, dtype=np.dtype(dtype))

    def reshape(self, *shape: Any) -> Traced:
        new = self.blank.reshape(*shape).shape
        return (
            replace(self, shape=new)
            if stored_shape(new) == stored_shape(self.shape)
            else self.then(new, "Reshape", self.builder.integers(stored_shape(new)))
        )

    def transpose(self, *axes: int) -> Traced:
        return self.then(self.blank.transpose(axes).shape, "Transpose", perm=axes)

    def copy(self) -> Traced:
        return self

    def __getitem__(self, index: Any) -> Traced:
        return TRANSLATIONS[np.ndarray.__getitem__](self, index)

    def __getattr__(self, name: str) -> Callable[..., Traced]:
        if name not in METHODS:
            raise AttributeError(f"a traced array has no {name}")
        return lambda *arguments, **keywords: getattr(np, name)(self, *arguments, **keywords)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Traced]:
        return (self[n] for n in range(len(self)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: object = None) -> Any:
        """`x += y` gives a new array, which Python binds to `x`."""
        return TRANSLATIONS[ufunc](*inputs) if method == "__call__" and ufunc in TRANSLATIONS else NotImplemented

    def __array_function__(self, function: object, _: object, arguments: Any, keywords: Any) -> Any:
        return TRANSLATIONS[function](*arguments, **keywords) if function in TRANSLATIONS else NotImplemented

    def __eq__(self, other: object) -> bool:  # type: ignore[override]
        """An unknown number equals no constant, so shortcuts for 0 or 1 are passed over for the general case."""
        return self is other

    def __bool__(self) -> bool:
        if self.dtype == bool:
            raise TypeError("a graph cannot branch on a comparison")
        return True

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a traced array has no values to read")


def traced(*values: Any) -> list[Traced]:
    """Arrays and numbers as constants in the graph of the traced array among them."""
    builder = next(value.builder for value in values if isinstance(value, Traced))
    return [
        x if isinstance(x, Traced) else Traced(builder, builder.constant(np.atleast_2d(np.float32(x))), np.shape(x))
        for x in values
    ]
