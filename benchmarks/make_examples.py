"""Make examples/ from scikit-image's public-domain photos with our simulators, and the README's picture from them."""

from pathlib import Path

import cv2
import numpy as np
import skimage.data

import hazecli
from hazecli.files import formats
from hazecli.files.image.decode import read_photo
from hazecli.files.image.encode import encode_plain
from hazecli.imaging.pixels import converted, resized, to_planes
from hazecli.polar.stokes import to_angles
from hazecli.training.photo.degrade import degrade
from hazecli.training.photo.scenes import Scene
from hazecli.training.photo.sources import distance_map
from hazecli.training.polar.fog import random_fog
from hazecli.training.polar.invent import invent_polarization
from hazecli.training.polar.sensor import expose

ROOT = Path(__file__).resolve().parent.parent
PHOTOS = {"haze": ("coffee", "id", 4), "dark": ("chelsea", "llie", 5), "night": ("rocket", "nhie", 5)}  # with a seed


def write_examples() -> None:
    for name, (source, task, seed) in PHOTOS.items():
        photo = getattr(skimage.data, source)()
        pair = degrade(Scene(to_planes(photo), distance_map(photo, None)), task, np.random.default_rng(seed))
        (ROOT / f"examples/simulated-{name}.jpg").write_bytes(encode_plain(pair.degraded, formats.JPEG, 95))
    planes, rng = to_planes(cv2.GaussianBlur(skimage.data.coffee(), (0, 0), 0.8)), np.random.default_rng(3)
    s0 = (planes**2).mean(0, keepdims=True)
    stokes = random_fog(np.concatenate([s0, s0 * invent_polarization(planes, rng)]), rng)
    mosaic = converted(expose(to_angles(stokes), 80, rng)[0], np.uint16)
    (ROOT / "examples/simulated-dofp.png").write_bytes(encode_plain(mosaic, formats.PNG))


def write_picture() -> None:
    photos = [read_photo(ROOT / f"examples/simulated-{name}.jpg") for name in PHOTOS]
    rows = [np.hstack([resized(x, 420, 280) for x in row]) for row in (photos, map(hazecli.enhance, photos))]
    (ROOT / "docs/before-after.jpg").write_bytes(encode_plain(np.vstack(rows), formats.JPEG, 88))


if __name__ == "__main__":
    write_examples()
    write_picture()
