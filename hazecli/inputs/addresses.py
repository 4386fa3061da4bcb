"""Stream addresses, which may hold a password."""

import re

SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)  # a Windows drive has one letter
HOST = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(:[0-9]+)?", re.IGNORECASE)


def is_address(text: str) -> bool:
    return SCHEME.match(text) is not None


def host_of(address: str) -> str:
    """With its port. Empty where it cannot be told from a password, as when that has a slash in it."""
    authority, *rest = re.split(r"[/?#]", address.partition("://")[2], maxsplit=1)
    host = authority.rpartition("@")[2]
    return host if HOST.fullmatch(host) and "@" not in "".join(rest) else ""


def shown_address(address: str) -> str:
    """Only the scheme, host and port: cameras take passwords and keys in the path and the query too."""
    return f"{address.partition('://')[0]}://{host_of(address) or '...'}"
