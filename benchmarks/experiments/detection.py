"""The papers' downstream test on real fog: AP50 of DETR on photos of roads, before and after restoring.

It needs `pip install transformers timm`, and downloads facebook/detr-resnet-50.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import torch
from tables import print_header, print_row
from transformers import DetrForObjectDetection

import hazecli
from hazecli.imaging.pixels import resized, to_planes
from hazecli.training.folders import images_in, read_rgb
from hazecli.training.photo.losses import IMAGENET_DEVIATION, IMAGENET_MEAN

CLASSES = {"car": "vehicle", "bus": "vehicle", "truck": "vehicle", "person": "person"}
SHORT_SIDE, LONG_SIDE = 600, 1000  # pixels
RESAMPLINGS = 500
Boxes = dict[str, np.ndarray]  # class: (N, 4) corners as shares of the photo's sides, and for detections a score


def annotated(path: Path) -> Boxes:
    """From a Pascal VOC file."""
    root = ElementTree.parse(path).getroot()
    sides = [float(root.findtext(f"size/{side}")) for side in ("width", "height")] * 2
    boxes = {name: [] for name in CLASSES.values()}
    for thing in root.iter("object"):
        if name := CLASSES.get(thing.findtext("name")):
            boxes[name].append([float(thing.findtext(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")])
    return {name: np.reshape(rows, (-1, 4)) / sides for name, rows in boxes.items()}


@torch.inference_mode()
def detected(detr: DetrForObjectDetection, photo: np.ndarray, bfloat16: bool) -> Boxes:
    scale = min(SHORT_SIDE / min(photo.shape[:2]), LONG_SIDE / max(photo.shape[:2]))
    small = resized(photo, round(photo.shape[1] * scale), round(photo.shape[0] * scale))
    with torch.autocast("cpu", torch.bfloat16, bfloat16):
        found = detr(torch.from_numpy(to_planes((small / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION))[None])
    centres, sizes = np.split(found.pred_boxes[0].float().numpy(), 2, 1)
    scores, labels = found.logits[0].float().softmax(1)[:, :-1].max(1)
    rows = np.column_stack([centres - sizes / 2, centres + sizes / 2, scores])
    names = np.array([CLASSES.get(detr.config.id2label[label], "") for label in labels.tolist()])
    return {name: rows[names == name] for name in CLASSES.values()}


def matches(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(N, 2): each detection's score, and whether it is the best one to overlap a true box by a half."""
    free, rows = np.ones(len(truth), bool), []
    for *box, score in found[np.argsort(-found[:, 4])]:
        common = (np.minimum(box[2:], truth[:, 2:]) - np.maximum(box[:2], truth[:, :2])).clip(0).prod(1)
        union = np.subtract(box[2:], box[:2]).prod() + (truth[:, 2:] - truth[:, :2]).prod(1) - common
        overlap = free * common / union
        if hit := overlap.max(initial=0) >= 0.5:
            free[overlap.argmax()] = False
        rows.append((score, hit))
    return np.reshape(rows, (-1, 2))


def average_precision(matched: Sequence[np.ndarray], counts: Sequence[int], photos: np.ndarray) -> float:
    """The area under the precision's envelope, in percent, over the photos with these indices."""
    rows = np.concatenate([matched[n] for n in photos])
    hits = rows[np.argsort(-rows[:, 0]), 1]
    envelope = np.maximum.accumulate((hits.cumsum() / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return 100 * float((envelope * hits).sum()) / max(sum(counts[n] for n in photos), 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("boxes", type=Path, help="a Pascal VOC file for each photo, by its stem")
    parser.add_argument("--model", default="default")
    parser.add_argument("--bfloat16", action="store_true")
    asked = parser.parse_args()
    detr = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50", use_kernels=False).eval()
    paths = images_in(asked.photos)
    truths = [annotated(asked.boxes / f"{path.stem}.xml") for path in paths]
    before = [detected(detr, read_rgb(path), asked.bfloat16) for path in paths]
    after = [detected(detr, hazecli.enhance(read_rgb(path), model=asked.model), asked.bfloat16) for path in paths]
    draws = [np.arange(len(paths)), *np.random.default_rng(0).integers(len(paths), size=(RESAMPLINGS, len(paths)))]
    print_header(["Class", "Boxes", "AP50 before", "AP50 after", "Gain"])
    for name in sorted(set(CLASSES.values())):
        counts = [len(truth[name]) for truth in truths]
        sides = ([matches(f[name], t[name]) for f, t in zip(side, truths, strict=True)] for side in (before, after))
        old, new = (np.array([average_precision(matched, counts, draw) for draw in draws]) for matched in sides)
        gain = f"{new[0] - old[0]:+.1f} ± {np.std(new - old):.1f}"
        print_row(name, sum(counts), f"{old[0]:.1f}", f"{new[0]:.1f}", gain)
