"""Fixed statistics of a thumbnail (N, 3, S, S), which the network reads in place of its pixels."""

import torch
import torch.nn.functional as F
from torch import Tensor

from hazecli.nets.photo.curve import luma

CELL = 4  # pixels of the thumbnail to one cell of the maps
CELL_FEATURES, PHOTO_FEATURES = 37, 16
LIGHT_SIDE = 10  # pixels of the thumbnail; a narrower bright thing is a lamp or a letter
GREY_TINT = 0.004  # chroma over brightness; any colour camera gives more


def area_ceiling(thumbnail: Tensor) -> Tensor:
    """(N, 1, 1, 1): a little above the brightest area that is LIGHT_SIDE wide, which no small lamp changes."""
    brightest = F.avg_pool2d(thumbnail.amax(1, True), 2)
    area = -F.max_pool2d(-brightest, LIGHT_SIDE // 2, 1)
    return 1.4 * area.amax((2, 3), True) + 0.02


def without_small_lights(thumbnail: Tensor, ceiling: Tensor) -> Tensor:
    """What lies far above `ceiling` gives way to its surroundings, so that lamps and lettering set no exposure."""
    excess = (thumbnail.amax(1, True) / ceiling - 1).clamp(min=0)
    kept = 1 - (6 * F.avg_pool2d(excess, 3, 1, 1)).clamp(max=1)
    clipped = torch.minimum(thumbnail, ceiling)
    sums = F.avg_pool2d(F.avg_pool2d(torch.cat([clipped * (kept + 0.01), kept + 0.01], 1), 8), 3, 1, 1)
    surroundings = F.interpolate(sums[:, :3] / sums[:, 3:], scale_factor=8, mode="bilinear")
    return surroundings + kept * (clipped - surroundings)


def colourfulness(thumbnail: Tensor) -> Tensor:
    """(N, 1, 1, 1): 0 for a grey picture, and 1 from the faintest tint on."""
    chroma = (thumbnail - luma(thumbnail)).abs().mean((1, 2, 3), True)
    return (chroma / (GREY_TINT * thumbnail.mean((1, 2, 3), True) + 1e-4)).clamp(max=1)


def describe(thumbnail: Tensor, ceiling: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Fixed statistics of each cell and of the whole photo, scaled to about 1.

    Haze shows in a cell's minimum and contrast, and exposure in logarithms. A network can learn these, but slowly.
    `ceiling` stands in for the brightest pixel.
    """
    mean, least, most = F.avg_pool2d(thumbnail, CELL), -F.max_pool2d(-thumbnail, CELL), F.max_pool2d(thumbnail, CELL)
    level, floor = mean.mean((2, 3), True), least.amin((2, 3), True)
    ceiling = (
        most.amax((2, 3), True)
        if ceiling is None
        else (0.9 * ceiling * (level + 0.01) / (luma(level) + 0.01)).clamp(max=1)
    )
    grey = F.pixel_unshuffle(luma(thumbnail), CELL)
    spread = (grey - luma(level)).abs().mean((1, 2, 3), True) + 0.005
    texture = grey - luma(mean)
    contrast = texture.abs().mean(1, True) + 0.001
    height = torch.linspace(-1, 1, mean.shape[2], device=thumbnail.device)[:, None].expand_as(contrast)

    def log(x: Tensor) -> Tensor:
        return torch.log(x + 0.004) * 0.7 + 1

    cells = [4 * mean - 2, 4 * least - 2, 4 * most - 2, log(mean), (mean - level) / spread * 0.6]
    cells += [(least - floor) / spread * 0.5 - 1, texture / (contrast + 0.2 * spread) * 0.4]
    cells += [log(contrast) + 1.5, log(least.amin(1, True)), height]
    photo = [4 * level - 2, log(level), 4 * floor - 1, 4 * ceiling - 3, log(spread) + 0.5]
    photo += [log(contrast.mean((2, 3), True)) + 1.5, log(luma(ceiling)), log(luma(floor)) + 1]
    return torch.cat(cells, 1), torch.cat(photo, 1)
