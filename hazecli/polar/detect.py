"""Telling photos, mono mosaics and colour mosaics apart by their spectra.

A mosaic multiplies the scene by a fixed pattern, which puts sharp peaks at the pattern's frequencies: half a cycle a
pixel for the polarizers, and a quarter for the colour filters. Noise and texture spread their power smoothly, so a peak
stands out even from a dark frame, given enough pixels.
"""

from functools import cached_property

import numpy as np

SMALLEST_SIDE = 24
SMALLEST_FRAME = 128  # a side; in less, an icon's pattern could pass for a mosaic
LOCAL, FAINT = (64, 5), ((64, 12), (160, 6), (512, 2))  # patches: their side, and the most that are taken across
CLEAR_PEAK, SECOND_PEAK = 8.0, 2.5  # power over that of the surroundings
SIGNIFICANT = 4.5  # standard deviations
NOISY = 0.07  # deviation of the noise over the mean, from which a peak may be hidden
LEAST_POLARIZATION, LEAST_COLOUR, STRONG_COLOUR, MOST_CHEQUER = 0.002, 0.004, 0.02, 0.12  # amplitudes over the mean
BLOCK, STRIPS = 8, 12  # periods of four pixels a side, and the most rows of such blocks that are taken
MOST_UNEVENNESS = 0.02  # deviation of the cells' balance, over S0
Frequency = tuple[float, float]  # cycles a pixel, down and across
POLARIZERS: tuple[Frequency, ...] = ((0, 0.5), (0.5, 0))
RED_AGAINST_BLUE: tuple[Frequency, ...] = ((0, 0.25), (0.25, 0))
GREEN: tuple[Frequency, ...] = ((0.25, 0.25), (-0.25, 0.25))
COLOURS = (GREEN, RED_AGAINST_BLUE)
CHEQUER: Frequency = (0.5, 0.5)  # weak in a mosaic, whose diagonals both sum to S0; strong in Bayer data and dithering


class Spectra:
    """Power spectra of square patches of an (H, W) plane."""

    def __init__(self, plane: np.ndarray, side: int, across: int) -> None:
        self.side = side = min(side, *(size // 8 * 8 for size in plane.shape))
        rows, columns = (np.linspace(0, size - side, min(across, size // side)).astype(int) for size in plane.shape)
        patches = np.array([plane[y : y + side, x : x + side] for y in rows for x in columns], np.float32)
        means = patches.mean((1, 2), keepdims=True)
        self.mean = max(abs(float(means.mean())), 1e-12)
        taper = np.sqrt(np.hanning(side + 2)[1:-1], dtype=np.float32)
        self.window = np.outer(taper, taper)
        self.power = np.abs(np.fft.rfft2((patches - means) / self.mean * self.window)) ** 2

    @cached_property
    def floor(self) -> np.ndarray:
        """Each patch's mean power at high frequencies."""
        floor = self.power[:, self.side // 4 : -self.side // 4, self.side // 4 :].mean((1, 2))
        return floor + 0.01 * floor.mean() + 1e-12

    def at(self, frequency: Frequency, nearer: int = 0) -> np.ndarray:
        """Each patch's power at a frequency, or that many bins nearer to zero."""
        row, column = (round(f * self.side) - nearer * int(np.sign(f)) for f in frequency)
        return self.power[:, row, column]

    def around(self, frequency: Frequency) -> np.ndarray:
        """Each patch's power beside a frequency, on the line from zero, along which edges put theirs."""
        return np.mean([self.at(frequency, nearer) for nearer in range(2, 2 + min(self.side // 10, 12))], 0)

    def peak(self, frequency: Frequency) -> float:
        """Power over the surroundings', and over that at 3/8 of a cycle, where JPEG's blocks peak as well."""
        harmonic = self.at((0.375 * np.sign(frequency[0]), 0.375 * np.sign(frequency[1])))
        background = max((self.around(frequency) / self.floor).mean(), (harmonic / self.floor).mean() / 2, 0.3)
        return float((self.at(frequency) / self.floor).mean() / background)

    def amplitude(self, frequency: Frequency) -> float:
        excess = max(float((self.at(frequency) - self.around(frequency)).mean()), 0)
        return excess**0.5 / float(self.window.sum())

    def significance(self, frequencies: tuple[Frequency, ...], freedom: int) -> float:
        """Standard deviations by which the peaks pass what noise gives (chi-squared, after Wilson and Hilferty).

        A patch gives a peak `freedom` degrees: 1 at half a cycle, where the spectrum is real, and 2 elsewhere.
        """
        ratio = np.mean([self.at(f) / np.maximum(self.around(f), self.floor) for f in frequencies])
        variance = 2 / (9 * freedom * len(frequencies) * len(self.power))
        return float((np.cbrt(ratio) - 1 + variance) / variance**0.5)

    def outweighs_artefacts(self) -> bool:
        """Whether the polarizers' peaks pass a sensor's column pattern, and a camera's dither, which also peaks along
        one diagonal."""
        rising, falling = map(self.amplitude, GREEN)
        return max(map(self.amplitude, POLARIZERS)) > max(LEAST_POLARIZATION, 2 * abs(rising - falling))

    def is_white_noise(self) -> bool:
        """Whether strong, unprocessed noise is all there is at high frequencies. No developed photo has that."""
        quarter = self.side // 4
        corner = self.power[:, quarter * 3 // 2 : -quarter * 3 // 2, quarter * 3 // 2 :].mean((1, 2))
        middle = self.power[:, quarter // 2 : quarter, quarter // 2 : quarter].mean()
        strong = np.median(corner) > NOISY**2 * np.square(self.window).sum()  # in most patches, unlike a texture
        return bool(strong and corner.mean() > 0.7 * middle)


def has_even_cells(plane: np.ndarray) -> bool:
    """Whether adjacent 2x2 cells agree in the balance of their two orthogonal pairs, as far as noise allows.

    By Malus's law that balance is the sensor's own in every cell. A halftone screen has a colour mosaic's period of
    four pixels, but its balance changes within that period.
    """
    step, scale = 4 * BLOCK, abs(float(plane[::7, ::7].mean())) + 1e-12
    rows = np.linspace(0, len(plane) // step - 1, min(len(plane) // step, STRIPS)).astype(int)[:, None] * step
    strips = plane[rows + np.arange(step), : plane.shape[1] // step * step].astype(np.float32) / scale
    periods = strips.reshape(len(rows), BLOCK, 2, 2, -1, BLOCK, 2, 2).mean((1, 5))  # each block's mean period
    a, b, c, d = (periods[:, :, y, :, :, x] for y, x in np.ndindex(2, 2))
    balances = (x / (np.abs(a + b + c + d) / 2 + 0.2) for x in (a + d - b - c, a + b - c - d, a + c - b - d))
    unevenness = min(np.median(balance.std((1, 3))) for balance in balances)
    noise = np.median(np.abs(strips[:, 4:] - strips[:, :-4])) / BLOCK
    return bool(unevenness <= MOST_UNEVENNESS + 2 * noise)


def is_mosaic(plane: np.ndarray) -> bool:
    """Whether an (H, W) plane is a DoFP mosaic, mono or colour."""
    if min(plane.shape) < SMALLEST_FRAME:
        return False
    local = Spectra(plane, *LOCAL)
    if local.amplitude(CHEQUER) > MOST_CHEQUER or not has_even_cells(plane):
        return False
    weaker, stronger = sorted(map(local.peak, POLARIZERS))
    if stronger > CLEAR_PEAK and weaker > SECOND_PEAK and local.outweighs_artefacts():
        return True
    if any(all(local.amplitude(f) > STRONG_COLOUR and local.peak(f) > CLEAR_PEAK for f in pair) for pair in COLOURS):
        return True
    faint = (Spectra(plane, *patches) for patches in FAINT if local.is_white_noise())
    return any(each.significance(POLARIZERS, 1) > SIGNIFICANT and each.outweighs_artefacts() for each in faint)


def is_colour(mosaic: np.ndarray) -> bool:
    """Whether a mosaic has colour filters, one to a cell."""
    if min(mosaic.shape) < SMALLEST_SIDE:
        return False
    for spectra in (Spectra(mosaic, *patches) for patches in (LOCAL, FAINT[-1])):
        for pair in COLOURS:  # a striped texture or a sensor's columns would raise only one of a pair
            if all(spectra.amplitude(f) > LEAST_COLOUR and spectra.significance((f,), 2) > 3 for f in pair) and (
                min(map(spectra.peak, pair)) > SECOND_PEAK * 2
            ):
                return True
    return False
