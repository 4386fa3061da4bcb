"""All the scores of one image."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from hazecli.errors import HazeError, UsageError
from hazecli.imaging.channels import checked_photo
from hazecli.imaging.pixels import native_array
from hazecli.options.checks import as_tuple
from hazecli.quality import fidelity, plain
from hazecli.quality.external import PyiqaMetric
from hazecli.quality.niqe import niqe
from hazecli.quality.undefined import UndefinedScoreError

Metric = Callable[..., float]
NO_REFERENCE: dict[str, Metric] = {
    "niqe": niqe,
    "brightness": plain.brightness,
    "contrast": plain.contrast,
    "noise": plain.noise,
    "clipping": plain.clipping,
    "haze": plain.haze,
}
FULL_REFERENCE: dict[str, Metric] = {"psnr": fidelity.psnr, "ssim": fidelity.ssim}


@dataclass(frozen=True)
class Scores:
    values: dict[str, float | None] = field(default_factory=dict)  # None where a score is undefined
    reasons: dict[str, str] = field(default_factory=dict)  # why, for each of those

    def __getitem__(self, name: str) -> float | None:
        return self.values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    keys = __iter__  # for dict(scores)

    def add(self, name: str, metric: Metric, *images: np.ndarray) -> None:
        try:
            if not math.isfinite(value := metric(*images)):
                raise UndefinedScoreError(f"the metric gave {value}")
            self.values[name] = value
        except UndefinedScoreError as reason:
            self.values[name], self.reasons[name] = None, str(reason)


@cache
def external(name: str) -> tuple[str, PyiqaMetric]:
    """A pyiqa metric, and a key for it that is none of ours."""
    return f"pyiqa_{name}" if name in NO_REFERENCE | FULL_REFERENCE else name, PyiqaMetric(name)


def score_names(has_reference: bool, metrics: Sequence[str]) -> list[str]:
    """The keys of `score`'s result. Raises UsageError for a metric that cannot be computed."""
    for name in metrics:
        if external(name)[1].needs_reference and not has_reference:
            raise UsageError(f"the metric {name} needs a reference")
    return [*NO_REFERENCE, *(FULL_REFERENCE if has_reference else ()), *(external(name)[0] for name in metrics)]


def check_same_size(image: np.ndarray, reference: np.ndarray, axes: int = 2) -> None:
    """With three `axes`, the number of channels counts too."""
    own, other = ("x".join(map(str, (x.shape[1], x.shape[0], *x.shape[2:axes]))) for x in (image, reference))
    if own != other:
        raise HazeError(f"it is {own}, and its reference is {other}")


def middle(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The central part of at most this height and width."""
    top, left = (max(0, (whole - part) // 2) for whole, part in zip(image.shape[:2], size, strict=True))
    return image[top : top + size[0], left : left + size[1]]


def score(
    image: np.ndarray,
    reference: np.ndarray | None = None,
    metrics: Sequence[str] = (),
    niqe_window: tuple[int, int] | None = None,
) -> Scores:
    """NIQE and the plain measures; PSNR and SSIM if there is a `reference`; and the pyiqa `metrics` that are named.

    Images are as for `hazecli.enhance`. Alpha is not scored. `niqe_window`, a height and a width, saves time by
    limiting NIQE to the middle of the image.
    """
    metrics = as_tuple(metrics)
    score_names(reference is not None, metrics)
    images, scores = [checked_photo(native_array(x)) for x in (image, reference) if x is not None], Scores()
    check_same_size(images[0], images[-1])
    for name, metric in NO_REFERENCE.items():
        scores.add(name, metric, middle(images[0], niqe_window) if niqe_window and metric is niqe else images[0])
    for name, metric in FULL_REFERENCE.items() if reference is not None else ():
        scores.add(name, metric, *images)
    for key, other in map(external, metrics):
        scores.add(key, other, *images[: 1 + other.needs_reference])
    return scores
