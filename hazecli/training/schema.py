"""Checking a TOML table against the annotated parameters of a class."""

from collections.abc import Mapping
from difflib import get_close_matches
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from hazecli.errors import UsageError

WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def conforms(value: object, kind: Any) -> bool:
    """Whether a value from TOML or JSON has the annotated type. Types that they cannot spell pass."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return any(conforms(value, each) for each in arguments)
    if origin is dict:
        return isinstance(value, dict) and all(conforms(each, arguments[1]) for each in value.values())
    if arguments and isinstance(origin, type):
        return isinstance(value, list | tuple) and all(conforms(each, arguments[0]) for each in value)
    if kind in (*WORDS, NoneType):
        return type(value) is kind or (kind, type(value)) == (float, int)
    return True


def in_words(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return " or ".join(in_words(each) for each in arguments if each is not NoneType)
    if arguments:
        container, item = ("a table", arguments[1]) if origin is dict else ("a list", arguments[0])
        return f"{container} with {WORDS[item]} in each place" if item in WORDS else container
    return WORDS[kind]


def check_table(table: object, taker: type, where: str = "") -> None:
    """Raises a UsageError for the first key that `taker` lacks, needs, or takes with another type."""
    if not isinstance(table, Mapping):
        raise UsageError(f"{where.rstrip('.')} must be a table, not {table!r}")
    parameters = signature(taker, eval_str=True).parameters
    named = {name: each for name, each in parameters.items() if each.kind is not Parameter.VAR_KEYWORD}
    for key, value in table.items():
        if key in named and not conforms(value, named[key].annotation):
            raise UsageError(f"{where}{key} must be {in_words(named[key].annotation)}, not {value!r}")
        if key not in named and len(named) == len(parameters):
            close = get_close_matches(key, named, 1)
            advice = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(named)}"
            raise UsageError(f"{where}{key} is an unknown key; {advice}")
    if missing := [name for name, each in named.items() if each.default is Parameter.empty and name not in table]:
        raise UsageError(f"{where}{missing[0]} is missing")
