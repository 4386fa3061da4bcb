"""Batches, losses and scores for the two-stage polarization model."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from hazecli.errors import UsageError
from hazecli.imaging.splines import spline_weights
from hazecli.nets.graph import exactly
from hazecli.nets.polar.networks import TwoStage
from hazecli.polar.colour import cell_channels, separate
from hazecli.polar.exposure import measure_exposure
from hazecli.polar.stokes import to_angles
from hazecli.polar.tone import ToneCurve
from hazecli.training.polar import losses
from hazecli.training.polar.fog import random_fog, random_veil
from hazecli.training.polar.sensor import expose, random_electrons
from hazecli.training.polar.sources import SOURCES, View
from hazecli.training.randoms import chance, colour_cast, log_uniform, normal_noise
from hazecli.training.recipe import Recipe
from hazecli.training.trainer import Minibatch, Trainer, psnr, stacked

FOGGY_FRAMES, FOGGY_CROPS, COLOUR_CROPS = 0.72, 0.35, 0.2  # shares
LIFTED_VEIL = 0.75  # share of the airlight that is taken away before stage 1 is judged, as stage 2 will take it


def curve_of(stokes: np.ndarray) -> np.ndarray:
    curve = ToneCurve.fit(stokes[0, ::2, ::2])
    return np.array([curve.world, max(curve.white, 2 * curve.world)], np.float32)[:, None, None]


def photographed(view: View, stokes: np.ndarray, rng: Generator) -> tuple[np.ndarray, float]:
    """A noisy grey mosaic of `stokes`, and its scale. Some go through a colour sensor, which leaves traces."""
    angles = to_angles(stokes)
    if view.hue is None or not chance(rng, COLOUR_CROPS):
        return expose(angles, random_electrons(rng), rng)
    hue = view.hue ** rng.uniform(0.3, 1) * colour_cast(rng, 0.2)
    channels = cell_channels(*(side // 2 for side in stokes.shape[1:])).repeat(2, 0).repeat(2, 1)
    mosaic, scale = expose(angles * np.choose(channels, hue / hue.mean(0)), random_electrons(rng), rng)
    return separate(mosaic)[0], scale


def with_leftover_noise(stokes: np.ndarray, rng: Generator) -> np.ndarray:
    """Roughly what stage 1 leaves in a frame, at the size of stage 2's copy."""
    noise, blur = normal_noise(rng, stokes.shape), log_uniform(rng, 1, 3.5)
    blotches = [cv2.GaussianBlur(plane, (0, 0), n) * n**0.5 for plane, n in zip(noise, (1, blur, blur), strict=True)]
    return stokes + log_uniform(rng, 0.005, 0.12) * np.sqrt(stokes[0].clip(0) * stokes[0].mean()) * np.stack(blotches)


class PolarTrainer(Trainer):
    """Stage 1 learns on full-size crops and stage 2 on small whole frames.

    With the recipe's `chained`, as in the paper, each crop is a whole frame and stage 2 reads stage 1's output.
    A recipe that weighs none of stage 1's losses leaves that stage as it is.
    """

    STAGE_1_LOSSES = ("intensity", "enhanced_s0", "enhanced_dolp", "enhanced_aop", "enhanced_vector")
    LOSSES = (*STAGE_1_LOSSES, "s0", "dolp", "aop", "vector", "gradient", "fog")

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        if wrong := [source for source in recipe.sources if source.kind not in SOURCES]:
            raise UsageError(f"the polarization model cannot train on {wrong[0].kind} data ({wrong[0].folder})")
        self.folders = {v: [SOURCES[s.kind](s, v) for s in recipe.sources] for v in (False, True)}
        self.shares = np.array([s.share for s in recipe.sources]) / sum(s.share for s in recipe.sources)
        self.trains_stage_1 = any(map(recipe.loss.get, self.STAGE_1_LOSSES))

    def items(self) -> int:
        return sum(map(len, self.folders[False]))

    def draw(self, rng: Generator, validation: bool) -> Minibatch:
        def view(side: int, whole: bool) -> View:
            return self.folders[validation][rng.choice(len(self.shares), p=self.shares)].draw(rng, side, whole)

        batch, crop, size = self.recipe.batch, self.recipe.crop, self.recipe.config["size"]
        if self.recipe.chained:
            return stacked([self.crop(view(crop, not self.trains_stage_1), rng) for _ in range(batch)])
        crops = stacked([self.crop(view(crop, False), rng) for _ in range(batch)])
        return crops | stacked([self.frame(view(size, True), rng) for _ in range(batch)])

    def crop(self, view: View, rng: Generator) -> dict[str, np.ndarray]:
        chained, seen, veil = self.recipe.chained, view.stokes, np.zeros_like(view.stokes)
        if foggy := view.mosaic is None and chance(rng, FOGGY_FRAMES if chained else FOGGY_CROPS):
            passing, airlight = random_veil(seen, rng, 1 if chained else rng.uniform(0.05, 0.4))
            seen, veil = seen * passing + airlight, veil if chained else LIFTED_VEIL * airlight
        mosaic, scale = photographed(view, seen, rng) if view.mosaic is None else (view.mosaic, 1.0)
        seen, clear = (seen - veil) * scale, view.stokes * scale
        sample = {"mosaic": mosaic[None], "exposure": measure_exposure(mosaic), "veil": veil * scale, "seen": seen}
        sample |= {"seen_curve": curve_of(seen), "clear": clear, "clear_curve": curve_of(clear)}
        return sample | {"foggy": np.array(foggy)}

    @staticmethod
    def frame(view: View, rng: Generator) -> dict[str, np.ndarray]:
        foggy = chance(rng, FOGGY_FRAMES)
        copy = with_leftover_noise(random_fog(view.stokes, rng) if foggy else view.stokes, rng)
        return {"copy": copy, "clear": view.stokes, "clear_curve": curve_of(view.stokes), "foggy": np.array(foggy)}

    def restore(self, network: nn.Module, batch: Minibatch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Stage 1's output less the lifted veil, stage 2's with its truth (every other pixel), and logits of fog."""
        assert isinstance(network, TwoStage)
        with torch.set_grad_enabled(torch.is_grad_enabled() and self.trains_stage_1):
            enhanced = network.enhancement(batch["mosaic"], batch["exposure"])
        frame = enhanced if self.recipe.chained else batch["copy"]
        clear = batch["clear"][:, :, ::2, ::2]
        with exactly(frame):
            maps, fog = network.dehazing(F.adaptive_avg_pool2d(frame, network.size) if self.recipe.chained else frame)
            weights = maps.new_tensor(spline_weights(frame.shape[-1], maps.shape[-1])[None, ::2])
            dehazed = network.defog(frame[:, :, ::2, ::2], maps, weights, weights)
        return enhanced - batch["veil"], torch.where(batch["foggy"][:, None, None, None], dehazed, clear), clear, fog

    def losses(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        enhanced, dehazed, clear, fog = self.restore(network, batch)
        first, second = (enhanced, batch["seen"], batch["seen_curve"]), (dehazed, clear, batch["clear_curve"])
        terms = {f"enhanced_{name}": term for name, term in losses.polarization_losses(*first, crops=True).items()}
        for name, (result, truth, curve) in (("enhanced_s0", first), ("s0", second)):
            terms[name] = F.l1_loss(losses.shown(result[:, :1], curve), losses.shown(truth[:, :1], curve))
        if self.recipe.loss.get("intensity"):
            terms["intensity"] = losses.intensity_loss(*first)
        terms["gradient"] = losses.gradient_loss(*second)
        terms["fog"] = F.binary_cross_entropy_with_logits(fog, batch["foggy"].float())
        return terms | losses.polarization_losses(*second)

    def scores(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        enhanced, dehazed, clear, fog = self.restore(network, batch)
        scores, foggy = {"fog_accuracy": ((fog > 0) == batch["foggy"]).float()}, batch["foggy"]
        stages = {"enhanced": (enhanced, batch["seen"], batch["seen_curve"])}
        if foggy.any():
            stages["dehazed"] = (dehazed[foggy], clear[foggy], batch["clear_curve"][foggy])
        for stage, (result, truth, curve) in stages.items():
            scores[f"{stage}_psnr"] = psnr(*(losses.shown(x[:, :1], curve).clamp(0, 1) for x in (result, truth)))
            errors = losses.polarization_losses(result, truth, curve, crops=stage == "enhanced")
            scores |= {
                f"{stage}_dolp_error": errors["dolp"][None],
                f"{stage}_aop_degrees": errors["aop"].rad2deg()[None],
            }
        return scores
