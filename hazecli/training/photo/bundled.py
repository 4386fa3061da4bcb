"""Training the bundled photo model: its maps on thumbnails, and its denoiser on full-size crops."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from hazecli.nets.graph import Network, in_float32
from hazecli.nets.photo.networks import BundledMKoIE
from hazecli.training.photo import losses
from hazecli.training.photo.pretrained import mobilenet_weights
from hazecli.training.photo.sources import UnpairedPhotos
from hazecli.training.photo.thumbnails import restored, thumbnail_batch
from hazecli.training.photo.trainer import PhotoTrainer
from hazecli.training.recipe import Recipe
from hazecli.training.trainer import Minibatch, psnr, stacked

PAIRED_LOSSES = ("reconstruction", "perceptual", "log_error", "structure")
UNPAIRED_LOSSES = ("reveal", "halos", "exposure", "clipping", "colour")
MAP_LOSSES = (*PAIRED_LOSSES, *UNPAIRED_LOSSES, "roughness", "choice", "overlay")
REAL_NOISE_SHARE = 0.4  # of their share among the sources, with which real dark pairs serve the denoiser
DECIBELS_PER_LOSS = 60.0  # what the weighted losses of unpaired photos count for against PSNR, among checkpoints


class BundledTrainer(PhotoTrainer):
    """The loss "detail" trains the denoiser, and the others the maps. A part whose losses weigh nothing is left out."""

    LOSSES = (*MAP_LOSSES, "detail")

    def __init__(self, recipe: Recipe) -> None:
        self.size = recipe.config.get("size", 128)
        super().__init__(recipe, self.size)
        serves = {("clean", None): 1, ("pairs", "llie"): REAL_NOISE_SHARE}
        self.noise_shares = np.array([s.share * serves.get((s.kind, s.task), 0) for s in recipe.sources], float)
        self.trains_denoiser = bool(recipe.loss.get("detail") and self.noise_shares.any())
        self.trains_maps = not self.trains_denoiser or any(map(recipe.loss.get, MAP_LOSSES))

    def new_network(self) -> Network:
        network = super().new_network()
        assert isinstance(network, BundledMKoIE)
        if recognizer := network.tone.recognizer:
            recognizer.mobilenet.load_state_dict(mobilenet_weights())
        return network

    def draw(self, rng: Generator, validation: bool) -> Minibatch:
        batch = {}
        if self.trains_maps:
            batch = thumbnail_batch({task: self.pairs(task, rng, validation) for task in self.shares}, self.size, rng)
        if self.trains_denoiser:
            folders, shares = self.folders[validation], self.noise_shares / self.noise_shares.sum()
            chosen = [folders[n] for n in rng.choice(len(folders), -(-self.recipe.batch // 2), p=shares)]
            crops = [f.noisy_crop(self.recipe.crop, rng) for f in chosen if not isinstance(f, UnpairedPhotos)]
            batch |= stacked([vars(crop) for crop in crops])
        return batch

    def noise_left(self, network: BundledMKoIE, batch: Minibatch) -> Tensor:
        denoised = network.denoiser(batch["noisy"], batch["statistics"][:, : network.denoiser.statistics])
        denoised = denoised.contiguous()  # three channels last are slow
        return losses.noise_left(batch["noisy"], denoised, batch["clean"], batch["gain"])

    def map_losses(self, network: BundledMKoIE, batch: Minibatch) -> dict[str, Tensor]:
        result, target = restored(network, batch, self.tasks), batch["target"]
        with in_float32(target):
            paired = torch.where(batch["paired"][:, None, None, None], losses.softly_clipped(result.after), target)
            return self.hybrid(paired, target) | {
                **{name: (values * ~batch["paired"]).mean() for name, values in result.unpaired.items()},
                "log_error": losses.log_error(paired - target),
                "structure": losses.structure(paired, target),
                "roughness": losses.roughness(result.maps),
                "overlay": result.swayed.mean(),
                "choice": losses.wrong_choice(result.logits, batch["choice"]).mean(),
            }

    def losses(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        assert isinstance(network, BundledMKoIE)
        terms = self.map_losses(network, batch) if self.trains_maps else {}
        if self.trains_denoiser:
            return terms | {"detail": 0.05 * self.noise_left(network, batch).log().mean()}
        return terms | {"detail": torch.zeros_like(terms["overlay"])}

    def scores(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        assert isinstance(network, BundledMKoIE)
        scores = {"denoising_psnr": -10 * self.noise_left(network, batch).log10()} if self.trains_denoiser else {}
        if self.trains_maps:
            result, right = restored(network, batch, self.tasks), batch["choice"]
            scores |= self.by_task("psnr", psnr(result.after, batch["target"]), batch["paired"])
            scores |= {name: values[~batch["paired"]] for name, values in result.unpaired.items()}
            scores["choice_accuracy"] = right.gather(1, result.logits.argmax(1, True))[~right.all(1), 0].float()
        return scores

    def merit(self, scores: dict[str, float]) -> float:
        """The mean PSNR, less the losses of the photos with no truth."""
        if not scores:
            return -np.inf
        decibels = [value for name, value in scores.items() if name.endswith("psnr")]
        harm = sum(self.recipe.loss.get(name, 0) * scores.get(name, 0) for name in UNPAIRED_LOSSES)
        return float(np.mean(decibels or [0])) - DECIBELS_PER_LOSS * harm
