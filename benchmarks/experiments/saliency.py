"""MKoIE's Table 7: salient-object detection on degraded photos, before and after enhancement.

It needs `pip install pysodmetrics`, and U2Net or U2NetP as an ONNX file.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import py_sod_metrics
from tables import print_header, print_row, read_pairs

import hazecli
from hazecli.imaging.pixels import resized, to_planes
from hazecli.tasks import TASKS
from hazecli.training.photo.degrade import degrade
from hazecli.training.photo.losses import IMAGENET_DEVIATION, IMAGENET_MEAN
from hazecli.training.photo.scenes import Scene
from hazecli.training.photo.sources import distance_map

import onnxruntime  # isort: skip (after hazecli, which turns its telemetry off)

SIDE = 320


def saliency(u2net: onnxruntime.InferenceSession, photo: np.ndarray) -> np.ndarray:
    """With U2Net's own preparation, which scales a photo to its brightest pixel."""
    small = resized(photo, SIDE, SIDE)
    scaled = (small / max(small.max(), 1) - IMAGENET_MEAN) / IMAGENET_DEVIATION
    found = u2net.run(None, {u2net.get_inputs()[0].name: to_planes(scaled)[None]})[0][0, 0]
    return cv2.normalize(cv2.resize(found, photo.shape[1::-1]), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def measures(found: Iterable[np.ndarray], masks: Iterable[np.ndarray]) -> list[str]:
    meters = py_sod_metrics.MAE(), py_sod_metrics.Fmeasure(), py_sod_metrics.Emeasure(), py_sod_metrics.Smeasure()
    for prediction, mask in zip(found, masks, strict=True):
        for meter in meters:
            meter.step(prediction, mask[..., 0])
    mae, f, e, s = (meter.get_results() for meter in meters)
    return [f"{value:.3f}" for value in (mae["mae"], f["fm"]["curve"].max(), e["em"]["curve"].max(), s["sm"])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="clean photos in input/, and their masks in target/")
    parser.add_argument("u2net", type=Path)
    asked = parser.parse_args()
    photos, masks = zip(*read_pairs(f"={asked.folder}")[2], strict=True)
    session = onnxruntime.InferenceSession(asked.u2net)
    print_header(["Photos", "MAE", "max F", "max E", "S-measure"])
    print_row("clean", *measures((saliency(session, photo) for photo in photos), masks))
    for task in TASKS:
        rng = np.random.default_rng(0)
        degraded = [degrade(Scene(to_planes(p), distance_map(p, None)), task, rng).degraded for p in photos]
        for label, pictures in {"degraded": degraded, "enhanced": (hazecli.enhance(p, task) for p in degraded)}.items():
            print_row(f"`{task}`, {label}", *measures((saliency(session, photo) for photo in pictures), masks))
