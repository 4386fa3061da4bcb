"""The part of a minibatch that trains the bundled model's maps, and what the model makes of it."""

from dataclasses import astuple, dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from hazecli.imaging.pixels import resized, to_planes
from hazecli.imaging.splines import spline_weights
from hazecli.nets.graph import in_float32
from hazecli.nets.layers import enlarge
from hazecli.nets.photo.curve import apply_maps
from hazecli.nets.photo.networks import BundledMKoIE
from hazecli.nets.photo.statistics import CELL
from hazecli.tasks import CHOICES
from hazecli.training.photo.graphics import with_overlay
from hazecli.training.photo.pair import Pair
from hazecli.training.photo.unpaired import AIMS, burning, crushing, unpaired_losses
from hazecli.training.trainer import Minibatch

TWINS = 6  # one photo in so many is shown again, under a lamp or lettering
JUDGED = np.s_[..., ::2, ::2]  # the pixels of a thumbnail that the losses see


def darkest_details(thumbnail: np.ndarray) -> np.ndarray:
    """A guess at the darkest pixel that reducing has averaged away, at each place of planes (3, S, S)."""
    least = np.stack([cv2.erode(plane, np.ones((3, 3), np.uint8)) for plane in thumbnail])
    return np.maximum(least - 0.2 * (thumbnail - least), 0.7 * least)


def thumbnail_batch(shares: dict[str, list[Pair]], size: int, rng: Generator) -> Minibatch:
    """From equally many pairs for each task. Of "thumbnail" and "choice", each task's share ends with its twins.

    A row of "choice" tells which of CHOICES are right.
    """
    rows: dict[str, list] = {
        key: [] for key in ("thumbnail", "choice", "uncovered", "before", "darkest", "target", "aim")
    }
    for task, pairs in shares.items():
        plain = [to_planes(resized(p.degraded if p.reduced is None else p.reduced, size, size)) for p in pairs]
        twins = [with_overlay(rng, thumbnail) for thumbnail in plain[: -(-len(pairs) // TWINS)]]
        choices = [np.isin(CHOICES, pair.choice or CHOICES) for pair in pairs]
        rows["thumbnail"] += plain + [thumbnail for thumbnail, _ in twins]
        rows["choice"] += choices + choices[: len(twins)]
        rows["uncovered"] += [1 - opacity[JUDGED] for _, opacity in twins]
        for pair, thumbnail in zip(pairs, plain, strict=True):
            target = thumbnail if pair.target is None else to_planes(resized(pair.target, size, size))
            rows["before"].append(thumbnail[JUDGED])
            rows["darkest"].append(darkest_details(thumbnail)[JUDGED])
            rows["target"].append(target[JUDGED])
            rows["aim"].append(np.array(astuple(AIMS[task]), np.float32))
    paired = np.array([pair.target is not None for pairs in shares.values() for pair in pairs])
    weights = spline_weights(size, size // CELL)[None, ::2]
    arrays = {key: np.array(row) for key, row in rows.items()}
    arrays |= {"paired": paired, "weights": weights.copy()}
    return {key: torch.from_numpy(array) for key, array in arrays.items()}


@dataclass(frozen=True)
class Restored:
    after: Tensor  # each "before", restored
    maps: Tensor
    logits: Tensor  # over CHOICES, for each "thumbnail"
    swayed: Tensor  # for each twin, the mean change that its overlay makes to the rest of the picture
    unpaired: dict[str, Tensor]  # for each photo, the losses that need no truth


def restored(network: BundledMKoIE, batch: Minibatch, tasks: list[int]) -> Restored:
    before, weights, darkest = batch["before"], batch["weights"], batch["darkest"]
    all_maps, logits = network.tone(batch["thumbnail"], tasks)
    count, twins = len(before) // len(tasks), len(batch["uncovered"]) // len(tasks)

    def within_each_task(x: Tensor, part: slice) -> Tensor:
        return x.unflatten(0, (len(tasks), -1))[:, part].flatten(0, 1)

    with in_float32(all_maps):
        maps, twin_maps = (within_each_task(all_maps.contiguous(), part) for part in np.s_[:count, count:])
        enlarged = enlarge(maps, weights, weights)
        unprotected = apply_maps(before, enlarged)
        after = network.finished(before, unprotected)
        overlaid = network.develop(within_each_task(before, slice(twins)), twin_maps, weights, weights)
        swayed = ((overlaid - within_each_task(after, slice(twins))).abs() * batch["uncovered"]).mean((1, 2, 3))
        unpaired = unpaired_losses(before, after, batch["aim"])
        unpaired["clipping"] = crushing(darkest, apply_maps(darkest, enlarged)) + burning(before, unprotected)
    return Restored(after, maps, logits.float(), swayed, unpaired)
