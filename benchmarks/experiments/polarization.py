"""The polarization paper's Tables 1 and 2, on clean scenes that our simulator makes dark and foggy."""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from tables import print_header, print_row, spread

import hazecli
from hazecli.imaging.filters import dark_channel, guided_filter
from hazecli.polar import stokes
from hazecli.polar.mosaic import interpolate
from hazecli.polar.tone import ToneCurve
from hazecli.quality.fidelity import psnr, ssim
from hazecli.training.folders import frames_in, read_frame_file
from hazecli.training.polar.fog import random_fog
from hazecli.training.polar.sensor import expose

ELECTRONS = (6, 12, 30)  # the mean of a pixel
METRICS = ("psnr", "ssim", "dolp", "aop")
Maps = tuple[np.ndarray, np.ndarray, np.ndarray]  # S0, DoLP, AoP


def maps_of(planes: np.ndarray) -> Maps:
    return planes[0], stokes.degree(planes), stokes.angle(planes)


def amplified(mosaic: np.ndarray) -> np.ndarray:
    return stokes.from_angles(interpolate(mosaic))


def blurred(mosaic: np.ndarray) -> np.ndarray:
    return np.stack([cv2.GaussianBlur(plane, (0, 0), 2) for plane in amplified(mosaic)])


def two_step(mosaic: np.ndarray) -> np.ndarray:
    """A blur, and then the dark channel prior on S0, with the airlight's polarization taken from the haziest places."""
    planes = blurred(mosaic)
    dark = dark_channel(planes[0][..., None], 31)
    airlight = planes[:, dark >= np.quantile(dark, 0.99)].mean(1)[:, None, None]
    t = guided_filter(1 - 0.7 * dark / airlight[0], planes[0] / airlight[0], 121, 0.1).clip(0.2, 1)
    return (planes - airlight * (1 - t)) / t


def ours(mosaic: np.ndarray, dehaze: bool) -> Maps:
    result = hazecli.restore_polar(mosaic, dehaze=dehaze, sensor="mono")
    return result.s0, result.dolp, result.aop


TABLES: dict[bool, dict[str, Callable[[np.ndarray], Maps]]] = {  # with fog: the methods
    False: {
        "amplified": lambda mosaic: maps_of(amplified(mosaic)),
        "Gaussian blur": lambda mosaic: maps_of(blurred(mosaic)),
        "stage 1": lambda mosaic: ours(mosaic, False),
    },
    True: {
        "amplified": lambda mosaic: maps_of(amplified(mosaic)),
        "blur, then dark channel prior": lambda mosaic: maps_of(two_step(mosaic)),
        "both stages": lambda mosaic: ours(mosaic, True),
    },
}


def scores(result: Maps, truth: np.ndarray) -> dict[str, float]:
    """S0 under the truth's tone curve; the errors of DoLP and AoP where the scene is lit and polarized."""
    (s0, dolp, aop), (true_s0, true_dolp, true_aop), curve = result, maps_of(truth), ToneCurve.fit(truth[0])
    shown = [curve(plane).clip(0, 1)[..., None] for plane in (s0, true_s0)]
    strong = (true_s0 > true_s0.mean() / 4) & (true_dolp > 0.1)
    turn = np.abs((aop - true_aop + np.pi / 2) % np.pi - np.pi / 2)
    errors = {"dolp": np.abs(dolp - true_dolp)[strong].mean(), "aop": np.degrees(turn[strong].mean())}
    return {"psnr": psnr(*shown), "ssim": ssim(*shown)} | errors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="clean frames with even sides, such as folders of four angles")
    scenes = [read_frame_file(item).measured() for item in frames_in(parser.parse_args().scenes)]
    print_header(["Frames", "Method", "PSNR", "SSIM", "DoLP error", "AoP error, °"])
    for foggy, methods in TABLES.items():
        rng, cases = np.random.default_rng(0), []
        for scene in scenes:
            for electrons in ELECTRONS:
                mosaic, scale = expose(stokes.to_angles(random_fog(scene, rng) if foggy else scene), electrons, rng)
                cases.append((mosaic, scene * scale))
        for name, method in methods.items():
            results = [scores(method(mosaic), truth) for mosaic, truth in cases]
            label = ("dark and foggy" if foggy else "dark") * (name == "amplified")
            print_row(label, name, *(spread(results, metric) for metric in METRICS))
