"""Users' text, such as file names, made safe to show."""

import unicodedata
from collections.abc import Mapping

DIRECTION_OVERRIDES = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def printable(text: object) -> str:
    """With control characters, line breaks and undecodable bytes spelled out as escapes."""

    def harmful(character: str) -> bool:
        return unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") or character in DIRECTION_OVERRIDES

    return "".join(ascii(character)[1:-1] if harmful(character) else character for character in str(text))


def counted(counts: Mapping[str, int]) -> str:
    """Such as "1 video, 2 folders", from kinds that have `{s}` where the plural has an s."""
    return ", ".join(f"{count} {kind.format(s='' if count == 1 else 's')}" for kind, count in counts.items())


def number(value: float | None) -> str:
    """A score, with as many digits as mean something."""
    return "-" if value is None else f"{value:.2f}" if abs(value) >= 1.5 else f"{value:.3f}"
