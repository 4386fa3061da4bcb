"""The architectures that a record or a recipe can name. Reading this table imports no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    """Its classes are given as "module:name", and imported by whoever needs them."""

    pipeline: str  # photo or polar
    network: str  # a Network
    trainer: str  # a Trainer


ARCHITECTURES = {
    "mkoie-bundled": Architecture(
        "photo", "hazecli.nets.photo.networks:BundledMKoIE", "hazecli.training.photo.bundled:BundledTrainer"
    ),
    "mkoie-published": Architecture(
        "photo", "hazecli.nets.photo.networks:PublishedMKoIE", "hazecli.training.photo.published:PublishedTrainer"
    ),
    "polar-two-stage": Architecture(
        "polar", "hazecli.nets.polar.networks:TwoStage", "hazecli.training.polar.trainer:PolarTrainer"
    ),
    "polar-published": Architecture(
        "polar", "hazecli.nets.polar.networks:PublishedTwoStage", "hazecli.training.polar.trainer:PublishedPolarTrainer"
    ),
}
