"""Losses for real photos that have no truth: what a restoration must reveal, and what it must not harm.

Each compares a thumbnail (N, 3, S, S) with its restoration, and gives a value for each photo. Most are hinges, which
are zero over a range of good results and leave the choice within it to the paired photos.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

BLOCK = 4  # pixels a side over which contrast and brightness are compared
SHAPES = (0.0005, 0.0015)  # the contrast of a block that has only rounding in it, and of one that shows something
OBJECTS = (0.001, 0.005)  # and likewise of a block of fog or sky, and of one with a colour of its own
STRONG_CAST, VIVID = 0.6, 0.15  # lengths of chroma over brightness
MIDDLE_GREY, LAMPS = 0.44, (0.88, 0.97)  # brightnesses; over the second range, a glow turns into its lamp
DARK_PHOTO, BRIGHT_PHOTO, LEAST_LIFT = 0.3, 0.65, 0.3  # between these means, the share of the lift that is wanted falls


@dataclass(frozen=True)
class Aim:
    """What a task should do to a real photo. Brightness runs from 0 to 1."""

    clear_contrast: float  # a block that is fainter gains the square root of what it lacks
    most_contrast: float  # the gain for the faintest shapes
    crowded_from: float  # the brightness from which there is no room for more contrast
    flat_gain: float  # the most gain where there are no shapes, as in a sky
    shadow_gain: float  # the least gain of the deepest shadows
    shadows_up_to: float  # the brightness at which that gain has fallen to 1
    black_kept: float  # the most that may be left of a pale black, as a share of it
    glow_removed: float  # the brightness that is taken from the middle of the brighter half, where lamps light the haze
    cast_kept: float  # the share of a weak colour cast that stays
    strong_cast_kept: float  # and of a strong one, which is more likely the scene's own
    saturation: float  # the gain of the objects' colours around that cast


AIMS = {
    "id": Aim(0.058, 3.2, 0.95, 1.8, 1.6, 0.22, 0.4, 0, 0.5, 0.62, 2.5),
    "llie": Aim(0.2, 6.2, 0.66, 4.6, 12.0, 0.68, 3.5, 0, 0.8, 0.8, 0.95),
    "nhie": Aim(0.095, 4.3, 0.75, 2.8, 2.9, 0.33, 0.6, 0.11, 0.65, 0.85, 1.2),
}


def luma(image: Tensor) -> Tensor:
    red, green, blue = image.split(1, 1)
    return 0.3 * red + 0.59 * green + 0.11 * blue


def blocks(x: Tensor) -> Tensor:
    return F.avg_pool2d(x, BLOCK)


def mean(x: Tensor, weights: Tensor | None = None) -> Tensor:
    """Over each photo. With few `weights` it fades to zero."""
    return x.mean((1, 2, 3)) if weights is None else mean(x * weights) / (mean(weights) + 0.05)


def high_pass(x: Tensor) -> Tensor:
    return x - F.avg_pool2d(F.pad(x, (1, 1, 1, 1), "replicate"), 3, 1)


def detail_gain(before: Tensor, after: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each block of two lumas: its contrast before, the gain of that detail, and the detail that is new."""
    was, now = high_pass(before), high_pass(after)
    energy, shared = blocks(was.square()), blocks(was * now)
    gain = (shared + 1e-7) / (energy + 1e-7)
    new = now - was * F.interpolate(gain.detach().clamp(0.5, 6), scale_factor=BLOCK)
    return energy.sqrt(), gain, blocks(new.abs())


def quantile(x: Tensor, share: float) -> Tensor:
    """A mean of the values around that quantile of each photo, so that many of them get a gradient."""
    ranked = x[..., ::2, ::2].flatten(1).sort().values
    return ranked[:, int(0.8 * share * ranked.shape[1]) : int(1.2 * share * ranked.shape[1]) + 1].mean(1)


def ramp(x: Tensor, start: float, end: float) -> Tensor:
    return ((x - start) / (end - start)).clamp(0, 1)


def length(chroma: Tensor) -> Tensor:
    return (chroma.square().sum(1, True) + 1e-6).sqrt()


def share_along(chroma: Tensor, direction: Tensor) -> Tensor:
    """The multiple of `direction` that is nearest to `chroma`."""
    return (chroma * direction).sum(1, True) / length(direction).square()


def hinge(excess: Tensor) -> Tensor:
    """Zero up to 0, then a parabola that becomes a line of slope 1."""
    return (F.relu(excess).square() + 0.2**2).sqrt() - 0.2


class Comparison:
    """Photos (N, 3, S, S) before and after, block by block, with each one's `Aim` as a row of `aims`."""

    def __init__(self, before: Tensor, after: Tensor, aims: Tensor) -> None:
        self.before, self.after, self.aim = before, after, Aim(*aims.T[..., None, None, None])
        self.old, self.new = luma(before), luma(after)
        self.old_level, self.new_level = blocks(self.old), blocks(self.new)
        self.contrast, self.gain, self.invented = detail_gain(self.old, self.new)
        self.shapes = ramp(self.contrast, *SHAPES)

    def reveal(self) -> Tensor:
        """Faint shapes gain contrast, the fainter the more, and flat areas little."""
        wanted = (
            (self.aim.clear_contrast / (self.contrast + 1e-4)).sqrt().clamp(min=0.9).clamp(max=self.aim.most_contrast)
        )
        wanted = wanted.clamp(max=0.6 + 7 * F.relu(self.aim.crowded_from - self.old_level))
        ratio = torch.log(F.softplus(self.gain, 10) + 0.05) - torch.log(wanted)
        flat = hinge(self.gain / self.aim.flat_gain - 1).clamp(max=2)
        return mean(hinge(-ratio) + hinge(ratio - 0.5), self.shapes) + 0.5 * mean(flat * (1 - self.shapes))

    def halos(self) -> Tensor:
        """No shape appears that the photo did not have, at a fine or a coarse scale."""
        contrast, _, invented = detail_gain(self.old_level, self.new_level)
        return mean(self.invented / (self.contrast + 0.004)) + mean(invented / (contrast + 0.008))

    def exposure(self) -> Tensor:
        """Shadows open, night stays night, the whole grows no darker, black is black, and lamps lose only glow."""
        level = self.old_level
        darkness = ramp(level.mean((2, 3), True), BRIGHT_PHOTO, DARK_PHOTO).clamp(min=LEAST_LIFT)
        gain = 1 + (self.aim.shadow_gain - 1) * darkness
        lifted = gain * level / (1 + (gain - 1) * level / self.aim.shadows_up_to)
        too_dark = hinge((lifted - self.new_level) / (lifted + 0.03))
        too_bright = F.relu(self.new_level - torch.maximum(1.5 * lifted + 0.01, level + 0.3 * (level > 0.15)))
        dimmed = F.relu(quantile(self.old, 0.5).clamp(max=MIDDLE_GREY) * 1.04 - quantile(self.new, 0.5))
        milky = F.relu(quantile(self.new, 0.02) - quantile(self.old * self.aim.black_kept, 0.02).clamp(min=0.08))
        start = quantile(self.old, 0.6).clamp(min=0.25)[:, None, None, None]
        place = F.relu(level - start) / (1.01 - start)
        removed = self.aim.glow_removed * 4 * place * (1 - place)
        glow = mean(F.relu(self.new_level - level - 0.05 + 1.4 * removed), 10 * removed)
        dulled = mean(F.relu(self.old - 0.03 - self.new), 20 * ramp(self.old, *LAMPS) * (darkness - LEAST_LIFT))
        return mean(too_dark, 0.1 + 0.9 * self.shapes) + mean(too_bright) + 2 * (dimmed + milky + glow) + dulled

    def colour(self) -> Tensor:
        """The haze's colour weakens, faint colours of objects grow in their own hue, and the whole gains no cast."""
        chromas = blocks(self.before - self.old), blocks(self.after - self.new)
        levels = self.old_level, self.new_level.clamp(min=0)
        old, new = (x / (level + 0.06) for x, level in zip(chromas, levels, strict=True))
        lit = levels[1].detach()  # the 0.06 above hides colour in the dark, which lifting brings out
        old = old * (lit / (lit + 0.06) * (levels[0] + 0.063) / (levels[0] + 0.003)).clamp(1, 2.5)
        bright_and_flat = levels[0] / (self.contrast + 0.005) + 1e-3
        haze = (old * bright_and_flat).mean((2, 3), True) / bright_and_flat.mean((2, 3), True)
        cast = haze * share_along(old, haze).clamp(0, 1.2)  # no more than a block has, or it would turn the other way
        own = old - cast
        strength = ramp(length(haze), 0, STRONG_CAST)
        cast = cast * (self.aim.cast_kept + strength * (self.aim.strong_cast_kept - self.aim.cast_kept))
        faint = ramp(self.contrast, *OBJECTS) / (1 + (length(own) / VIVID) ** 2)
        least = 1 + (self.aim.saturation - 1) * faint
        saturation = share_along(new.detach() - cast, own).clamp(least, 1.25 * least)
        old_tint, new_tint = (
            length(x.mean((2, 3), True) / (level.mean((2, 3), True) + 0.02))
            for x, level in zip(chromas, levels, strict=True)
        )
        return 1.6 * mean((new - cast - saturation * own).abs()) + mean(F.relu(new_tint - old_tint))


def crushing(before: Tensor, after: Tensor) -> Tensor:
    """How far pixels turned black."""
    return mean(12 * F.relu((0.7 * luma(before)).clamp(max=0.055) - luma(after))) + mean(F.relu(-after))


def burning(before: Tensor, unprotected: Tensor) -> Tensor:
    """How far a result washes highlights out, or leans on their protection, which flattens them."""
    washed = F.relu(unprotected - before - 0.3 * (1 - before)) * (5 * (before - 0.55)).clamp(0, 1)
    return mean(washed + F.relu(unprotected - before.clamp(min=0.95)))


def unpaired_losses(before: Tensor, after: Tensor, aims: Tensor) -> dict[str, Tensor]:
    """The terms of a `Comparison`, by the names that a recipe weighs them under."""
    compared = Comparison(before, after, aims)
    return {
        "reveal": compared.reveal(),
        "halos": compared.halos(),
        "exposure": compared.exposure(),
        "colour": compared.colour(),
    }
