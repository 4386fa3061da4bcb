"""Networks by the architecture name that a record gives."""

from collections.abc import Callable, Mapping
from typing import Any

from hazecli.nets.graph import Network
from hazecli.nets.photo.networks import BundledMKoIE, PublishedMKoIE
from hazecli.nets.polar.networks import TwoStage

ARCHITECTURES: dict[str, Callable[..., Network]] = {
    "mkoie-bundled": BundledMKoIE,
    "mkoie-published": PublishedMKoIE,
    "polar-two-stage": TwoStage,
}


def build(architecture: str, config: Mapping[str, Any]) -> Network:
    return ARCHITECTURES[architecture](**config)
