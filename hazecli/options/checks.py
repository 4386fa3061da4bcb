"""Checking and parsing the values of options."""

import re
from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any

from hazecli.errors import UsageError


def convert(options: object, **converters: Callable[[Any], object]) -> None:
    """Gives fields of frozen `options` their declared types, so that they can be hashed and stored. None stays."""
    for name, converter in converters.items():
        if (value := getattr(options, name)) is not None:
            object.__setattr__(options, name, converter(value))


def as_tuple(values: str | PathLike | Iterable) -> tuple:
    """A lone name or path is one value, and not a sequence of characters."""
    return (values,) if isinstance(values, str | PathLike) else tuple(values)


def bare_suffix(suffix: str) -> str:
    return suffix.lower().lstrip(".")


def one_of(option: str, value: object, allowed: tuple[object, ...]) -> None:
    if value not in allowed:
        raise UsageError(f"{option} is one of {', '.join(str(x) for x in allowed if x is not None)}; not {value!r}")


def parse_size(text: str) -> tuple[int, int]:
    """(width, height) from "2448x2048"."""
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)):
        raise UsageError(f"a size is WIDTHxHEIGHT, such as 2448x2048; not {text!r}")
    return int(match[1]), int(match[2])
