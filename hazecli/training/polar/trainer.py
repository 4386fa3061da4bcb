"""Batches, losses and scores for the two-stage polarization models."""

from functools import partial

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from hazecli.errors import UsageError
from hazecli.nets.polar.fog_maps import Estimate, remove_fog
from hazecli.nets.polar.networks import PublishedTwoStage, TwoStage
from hazecli.polar.fog_decision import FOG_LOGITS
from hazecli.training.polar import losses
from hazecli.training.polar.frames import clear_frame, foggy_frame
from hazecli.training.polar.samples import crop_sample, frame_input, frame_truth
from hazecli.training.polar.views import Views
from hazecli.training.recipe import Recipe
from hazecli.training.trainer import Minibatch, Trainer, psnr, stacked

FOGGY_FRAMES = 0.625  # share of a batch; they come first in it
Judged = tuple[Tensor, Tensor, Tensor]  # Stokes planes, their truth, and its tone curve


class PolarTrainer(Trainer):
    """Stage 1 learns on full-size crops and stage 2 on whole frames. A stage with no weighted loss stays as it is.

    With the recipe's `chained`, as in the paper, stage 2 reads what stage 1 makes of a mosaic of `crop` pixels.
    Otherwise it reads a quick stand-in for that.
    """

    STAGE_1_LOSSES = ("intensity", *(f"enhanced_{name}" for name in ("s0", "dolp", "aop", "vector")))
    IMAGE_LOSSES = ("s0", "s0_rms", "dolp", "aop", "vector", "gradient")
    LOSSES: tuple[str, ...] = (*STAGE_1_LOSSES, *IMAGE_LOSSES, "s0_gradient", "fog", "optical_depth", "airlight")

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.views = {validation: Views(recipe, validation) for validation in (False, True)}
        weighted = {name for name, weight in recipe.loss.items() if weight}
        self.trains_stage_1 = bool(weighted & set(self.STAGE_1_LOSSES))
        self.trains_stage_2 = bool(weighted - set(self.STAGE_1_LOSSES))
        self.maps_fog = "size" in recipe.config  # and judges whether there is any

    def items(self) -> int:
        return len(self.views[False])

    def draw(self, rng: Generator, validation: bool) -> Minibatch:
        recipe, views = self.recipe, self.views[validation]
        batch: Minibatch = {}
        if self.trains_stage_1:
            batch |= stacked([crop_sample(views.crop(rng, recipe.crop), rng) for _ in range(recipe.batch)])
        if self.trains_stage_2:
            view = partial(views.thumbnail, rng, recipe.config.get("size", recipe.crop))
            count = round(recipe.batch * (FOGGY_FRAMES if self.maps_fog else 1))
            foggy = [foggy_frame(view, rng) for _ in range(count)]
            frames = [frame.stokes for frame in foggy] + [clear_frame(view, rng) for _ in range(recipe.batch - count)]
            batch |= stacked([frame_input(stokes, recipe.crop if recipe.chained else None, rng) for stokes in frames])
            batch |= stacked([frame_truth(frame, halve=self.maps_fog) for frame in foggy])
        return batch

    def enhanced_frames(self, network: TwoStage | PublishedTwoStage, batch: Minibatch) -> Tensor:
        with torch.set_grad_enabled(torch.is_grad_enabled() and self.trains_stage_1):
            return network.enhancement(batch["frame_mosaic"], batch["frame_exposure"])

    def stage_1(self, network: nn.Module, batch: Minibatch) -> Judged:
        assert isinstance(network, TwoStage | PublishedTwoStage)
        enhanced = network.enhancement(batch["mosaic"], batch["exposure"])
        return enhanced - batch["lifted"], batch["seen"], batch["seen_curve"]

    def stage_2(self, network: nn.Module, batch: Minibatch) -> tuple[Judged, Estimate | None]:
        """The foggy frames without their fog, at half the thumbnail's size."""
        assert isinstance(network, TwoStage)
        clear = batch["clear"]
        if self.recipe.chained:  # one pixel for each of the truth's, which has the noise that dehazing amplifies
            frames = self.enhanced_frames(network, batch) / batch["scale"]
            thumbnail = F.adaptive_avg_pool2d(frames, network.size)
            enhanced = F.interpolate(frames, clear.shape[2:], mode="bilinear")
        else:
            thumbnail, enhanced = batch["thumbnail"], batch["enhanced"]
        estimate = network.dehazing.estimate(thumbnail, len(clear))
        maps = F.interpolate(estimate.maps, clear.shape[2:], mode="bilinear")
        return (remove_fog(enhanced[: len(clear)], maps), clear, batch["clear_curve"]), estimate

    def losses(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        terms: dict[str, Tensor] = {}
        if self.trains_stage_1:
            judged = self.stage_1(network, batch)
            terms |= {f"enhanced_{name}": x for name, x in losses.polarization_losses(*judged, crops=True).items()}
            terms["enhanced_s0"] = losses.s0_error(*judged).abs().mean()
            if self.recipe.loss.get("intensity"):
                terms["intensity"] = losses.intensity_loss(*judged)
        if self.trains_stage_2:
            judged, estimate = self.stage_2(network, batch)
            error = losses.s0_error(*judged)
            terms |= {
                "s0": error.abs().mean(),
                "s0_rms": losses.mean_rms(error),
                "s0_gradient": losses.mean_gradient(error),
            }
            terms |= losses.polarization_losses(*judged)
            if self.recipe.loss.get("gradient"):
                terms["gradient"] = losses.gradient_loss(*judged)
            if estimate:
                terms |= losses.fog_losses(estimate, batch["fog"])
        return terms

    def scores(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        scores: dict[str, Tensor] = {}
        stages = {"enhanced": self.stage_1(network, batch)} if self.trains_stage_1 else {}
        if self.trains_stage_2:
            stages["dehazed"], estimate = self.stage_2(network, batch)
            if estimate:
                least = FOG_LOGITS[0] + self.recipe.config.get("fog_caution", 0)
                found, foggy = (estimate.logit > least).float(), len(estimate.maps)
                scores |= {"fog_found": found[:foggy], "false_fog": found[foggy:]}
        for stage, (result, truth, curve) in stages.items():
            scores[f"{stage}_psnr"] = psnr(*(losses.shown(x[:, :1], curve).clamp(0, 1) for x in (result, truth)))
            errors = losses.polarization_losses(result, truth, curve, crops=stage == "enhanced")
            scores[f"{stage}_dolp_error"] = errors["dolp"][None]
            scores[f"{stage}_aop_degrees"] = errors["aop"].rad2deg()[None]
        return scores


class PublishedPolarTrainer(PolarTrainer):
    """The paper's stage 2 has no notion of a clear frame, so all its frames are foggy."""

    LOSSES = (*PolarTrainer.STAGE_1_LOSSES, *PolarTrainer.IMAGE_LOSSES)

    def __init__(self, recipe: Recipe) -> None:
        if not recipe.chained:
            raise UsageError("the published polarization network needs chained = true")
        super().__init__(recipe)

    def stage_2(self, network: nn.Module, batch: Minibatch) -> tuple[Judged, None]:
        assert isinstance(network, PublishedTwoStage)
        dehazed = network.dehazing(self.enhanced_frames(network, batch), batch["frame_exposure"])
        return (dehazed / batch["scale"], batch["clear"], batch["clear_curve"]), None
