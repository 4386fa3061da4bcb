"""How far stage 1 is from Polanalyser's bilinear result on real Sony mono mosaics, where they are smooth and bright."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import polanalyser
from tables import print_header, print_row

import hazecli
from hazecli.imaging.pixels import white_level
from hazecli.polar import stokes
from hazecli.quality.maps import angle_between

WINDOW = (7, 7)  # pixels over which Polanalyser's noise is averaged
SMOOTH = 0.05  # the most that S0 may deviate in a window, over its mean
POLARIZED = 0.1  # the DoLP from which AoP is compared


def differences(mosaic: np.ndarray) -> list[str]:
    """The mean difference of S0 in percent, of DoLP, and of AoP in degrees."""
    angles = polanalyser.demosaicing(mosaic, polanalyser.COLOR_PolarMono)
    raw = polanalyser.calcLinearStokes(angles, np.radians([0, 45, 90, 135])) / white_level(mosaic.dtype)
    theirs = cv2.blur(raw, WINDOW).transpose(2, 0, 1)
    ours, s0, dolp = hazecli.restore_polar(mosaic, dehaze=False, sensor="mono"), theirs[0], stokes.degree(theirs)
    smooth = cv2.blur(raw[..., 0] ** 2, WINDOW) - s0**2 < (SMOOTH * s0) ** 2
    kept = ours.valid & smooth & (s0 > np.median(s0))
    turn = np.degrees(angle_between(ours.aop, stokes.angle(theirs)))
    polarized = kept & (dolp > POLARIZED)
    return [
        f"{100 * np.abs(ours.s0[kept] / s0[kept] - 1).mean():.2f}",
        f"{np.abs(ours.dolp - dolp)[kept].mean():.4f}",
        f"{turn[polarized].mean():.2f}" if polarized.any() else "none",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mosaics", type=Path, nargs="+")
    paths = parser.parse_args().mosaics
    print_header(["Frame", "S0, %", "DoLP", "AoP, °"])
    for path in paths:
        print_row(path.name, *differences(cv2.imread(path, cv2.IMREAD_ANYDEPTH)))
