"""Checking and parsing the values of options."""

import re

from hazecli.errors import UsageError


def one_of(option: str, value: object, allowed: tuple[object, ...]) -> None:
    if value not in allowed:
        raise UsageError(f"{option} is one of {', '.join(str(x) for x in allowed if x is not None)}; not {value!r}")


def parse_size(text: str) -> tuple[int, int]:
    """(width, height) from "2448x2048"."""
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)):
        raise UsageError(f"a size is WIDTHxHEIGHT, such as 2448x2048; not {text!r}")
    return int(match[1]), int(match[2])
