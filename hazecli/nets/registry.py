"""Networks by the architecture name that a record gives."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from hazecli.architectures import ARCHITECTURES
from hazecli.nets.graph import Network


def network_class(architecture: str) -> type[Network]:
    return resolve_name(ARCHITECTURES[architecture].network)


def build(architecture: str, config: Mapping[str, Any]) -> Network:
    """A network with random weights."""
    return network_class(architecture)(**config)
