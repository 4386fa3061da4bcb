"""Random views from all the sources of a recipe."""

import numpy as np
from numpy.random import Generator

from hazecli.errors import UsageError
from hazecli.training.folders import ArrayCache
from hazecli.training.polar.sources import SOURCES, Framing, View, rolled
from hazecli.training.randoms import chance
from hazecli.training.recipe import Recipe

LEAST_VIEWS, VIEWS_AN_IMAGE = 2500, {"whole": 2, "close": 0.5}  # different thumbnails from a source
REAL_CLOSE_WEIGHT = 4  # close views teach what is no fog, for which invented polarization counts less
GAMMA_CHANGE = 0.12  # the most by which a reused view's exponent differs from 1


class Views:
    """Of the training or the validation files. Thumbnails are made once and varied at each use, which is quicker."""

    def __init__(self, recipe: Recipe, validation: bool) -> None:
        if wrong := [source for source in recipe.sources if source.kind not in SOURCES]:
            raise UsageError(f"the polarization model cannot train on {wrong[0].kind} data ({wrong[0].folder})")
        self.sources = [SOURCES[source.kind](source, validation) for source in recipe.sources]
        self.shares = np.array([source.share for source in recipe.sources])
        self.close_shares = self.shares * [1 if s.kind == "clean" else REAL_CLOSE_WEIGHT for s in recipe.sources]
        self.kept = ArrayCache(self.numbered)

    def __len__(self) -> int:
        return sum(map(len, self.sources))

    def pick_source(self, rng: Generator, framing: Framing) -> int:
        shares = self.close_shares if framing == "close" else self.shares
        return int(rng.choice(len(shares), p=shares / shares.sum()))

    def crop(self, rng: Generator, side: int) -> View:
        return self.sources[self.pick_source(rng, "crop")].draw(rng, side, "crop")

    def numbered(self, source: int, number: int, side: int, framing: Framing) -> np.ndarray:
        """float16 Stokes planes with a mean S0 of 1, and the nearness as a fourth plane if it is known."""
        view = self.sources[source].draw(np.random.default_rng([source, number, framing == "close"]), side, framing)
        planes = (view.stokes / max(float(view.stokes[0].mean()), 1e-9)).clip(-1e3, 1e3)
        return np.concatenate([planes, *([] if view.nearness is None else [view.nearness[None]])]).astype(np.float16)

    def thumbnail(self, rng: Generator, side: int, framing: Framing) -> View:
        source = self.pick_source(rng, framing)
        count = max(LEAST_VIEWS, int(VIEWS_AN_IMAGE[framing] * len(self.sources[source])))
        planes = self.kept(source, int(rng.integers(count)), side, framing).astype(np.float32)
        planes = planes[:, :, ::-1] if chance(rng, 0.5) else planes
        stokes = planes[:3] * (planes[0].clip(0) + 1e-4) ** rng.uniform(-GAMMA_CHANGE, GAMMA_CHANGE)
        return View(rolled(stokes, rng), nearness=planes[3] if len(planes) > 3 else None)
