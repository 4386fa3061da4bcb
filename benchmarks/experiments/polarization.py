"""The polarization paper's Tables 1 and 2, on clean scenes that our simulator makes dark and foggy."""

import argparse
from collections.abc import Callable
from itertools import product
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
from hazecli.quality.maps import angle_between
from hazecli.training.folders import frames_in, read_frame_file
from hazecli.training.polar.fog import random_fog, random_scattering
from hazecli.training.polar.frames import layered_scene
from hazecli.training.polar.sensor import expose
from hazecli.training.polar.sources import View

ELECTRONS = (6, 12, 30)  # the mean of a pixel
STABILIZER = 1.3  # Schechner's factor on the airlight's DoLP, which leaves some fog and keeps the sky calm
METRICS = ("psnr", "ssim", "dolp", "aop")
COLUMNS = ("Frames", "Method", "PSNR", "SSIM", "DoLP error", "AoP error, °")
Maps = tuple[np.ndarray, np.ndarray, np.ndarray]  # S0, DoLP, AoP
Method = Callable[[np.ndarray], Maps]
Case = tuple[np.ndarray, np.ndarray]  # a mosaic, and the true Stokes planes


def maps_of(planes: np.ndarray) -> Maps:
    return planes[0], stokes.degree(planes), stokes.angle(planes)


def amplified(mosaic: np.ndarray) -> np.ndarray:
    return stokes.from_angles(interpolate(mosaic))


def blurred(mosaic: np.ndarray) -> np.ndarray:
    return np.stack([cv2.GaussianBlur(plane, (0, 0), 2) for plane in amplified(mosaic)])


def haziest(planes: np.ndarray) -> np.ndarray:
    """(3, 1, 1): the mean Stokes vector where the dark channel is brightest."""
    dark = dark_channel(planes[0][..., None], 31)
    return planes[:, dark >= np.quantile(dark, 0.99)].mean(1)[:, None, None]


def two_step(mosaic: np.ndarray) -> np.ndarray:
    """A blur, and then the dark channel prior on S0, with the airlight's polarization taken from the haziest places."""
    planes = blurred(mosaic)
    dark, airlight = dark_channel(planes[0][..., None], 31), haziest(planes)
    t = guided_filter(1 - 0.7 * dark / airlight[0], planes[0] / airlight[0], 121, 0.1).clip(0.2, 1)
    return (planes - airlight * (1 - t)) / t


def schechner(mosaic: np.ndarray) -> np.ndarray:
    """A blur, and then Schechner, Narasimhan and Nayar (2001): all polarization along the sky's is taken for airlight.

    The method needs a patch of sky, for which the haziest places stand in.
    """
    planes = blurred(mosaic)
    sky, smooth = haziest(planes), np.stack([cv2.GaussianBlur(plane, (0, 0), 6) for plane in planes[1:]])
    covered = (smooth * sky[1:]).sum(0) / np.square(sky[1:]).sum() / STABILIZER  # 1 - t
    t = (1 - covered).clip(0.2, 1)
    return (planes - sky * (1 - t)) / t


def ours(mosaic: np.ndarray, dehaze: bool = True, model: str | Path = "default") -> Maps:
    result = hazecli.restore_polar(mosaic, dehaze=dehaze, sensor="mono", model=model)
    return result.s0, result.dolp, result.aop


DENOISERS: dict[str, Method] = {
    "amplified": lambda mosaic: maps_of(amplified(mosaic)),
    "Gaussian blur": lambda mosaic: maps_of(blurred(mosaic)),
    "stage 1": lambda mosaic: ours(mosaic, False),
}
DEHAZERS: dict[str, Method] = {
    "amplified": DENOISERS["amplified"],
    "blur, then dark channel prior": lambda mosaic: maps_of(two_step(mosaic)),
    "blur, then Schechner's method": lambda mosaic: maps_of(schechner(mosaic)),
    "both stages": ours,
}


def scores(result: Maps, truth: np.ndarray) -> dict[str, float]:
    """S0 under the truth's tone curve; the errors of DoLP and AoP where the scene is lit and polarized."""
    (s0, dolp, aop), (true_s0, true_dolp, true_aop), curve = result, maps_of(truth), ToneCurve.fit(truth[0])
    shown = [curve(plane).clip(0, 1)[..., None] for plane in (s0, true_s0)]
    strong = (true_s0 > true_s0.mean() / 4) & (true_dolp > 0.1)
    turn = angle_between(aop, true_aop)
    errors = {"dolp": np.abs(dolp - true_dolp)[strong].mean(), "aop": np.degrees(turn[strong].mean())}
    return {"psnr": psnr(*shown), "ssim": ssim(*shown)} | errors


def in_layers(scene: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The middle square of a scene, in layers one before another: with fog and without."""
    side = min(scene.shape[1:])
    top, left = ((size - side) // 2 for size in scene.shape[1:])
    square = scene[:, top : top + side, left : left + side]
    clear, distance, _ = layered_scene(lambda _: View(square[:, :: rng.choice([-1, 1]), ::-1]), rng)
    passed, airlight = random_scattering(clear, distance, rng)
    return clear * passed + airlight, clear


WEATHERS = {  # each gives what the camera sees, and the truth
    "dark": lambda scene, _: (scene, scene),
    "dark, smooth fog": lambda scene, rng: (random_fog(scene, rng), scene),
    "dark, fog in layers": in_layers,
}


def simulated(scenes: list[np.ndarray], weather: str) -> list[Case]:
    rng, cases = np.random.default_rng(0), []
    for scene, electrons in product(scenes, ELECTRONS):
        seen, truth = WEATHERS[weather](scene, rng)
        mosaic, scale = expose(stokes.to_angles(seen), electrons, rng)
        cases.append((mosaic, truth * scale))
    return cases


def print_rows(label: str, methods: dict[str, Method], cases: list[Case]) -> None:
    for n, (name, method) in enumerate(methods.items()):
        results = [scores(method(mosaic), truth) for mosaic, truth in cases]
        print_row("" if n else label, name, *(spread(results, metric) for metric in METRICS))


def read_scenes(folder: Path) -> list[np.ndarray]:
    return [read_frame_file(item).measured() for item in frames_in(folder)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="clean frames with even sides, such as folders of four angles")
    scenes = read_scenes(parser.parse_args().scenes)
    print_header(COLUMNS)
    for weather in WEATHERS:
        print_rows(weather, DENOISERS if weather == "dark" else DEHAZERS, simulated(scenes, weather))
