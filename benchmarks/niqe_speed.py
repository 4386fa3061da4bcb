"""Our NIQE against pyiqa's on the CPU, with the same parameters. Needs the extra `metrics`."""

import argparse
import tempfile
import timeit
from functools import partial
from pathlib import Path

import pyiqa
import scipy.io
import torch

from hazecli.files.image.decode import read_photo
from hazecli.imaging.channels import rgb_planes
from hazecli.quality.niqe import niqe, pristine

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", type=Path)
    paths, (mean, covariance) = parser.parse_args().photos, pristine()
    with tempfile.TemporaryDirectory() as folder:
        scipy.io.savemat(f"{folder}/niqe.mat", {"mu_prisparam": mean, "cov_prisparam": covariance})
        theirs = pyiqa.create_metric("niqe_matlab", device="cpu", pretrained_model_path=f"{folder}/niqe.mat")
    for photo in map(read_photo, paths):
        calls = {"hazecli": partial(niqe, photo), "pyiqa": partial(theirs, torch.from_numpy(rgb_planes(photo))[None])}
        cells = [
            f"{name} {float(f()):.4f} in {1000 * min(timeit.repeat(f, number=1, repeat=4)):.0f} ms"
            for name, f in calls.items()
        ]
        print(f"{photo.shape[1]}x{photo.shape[0]}", *cells, sep="; ")
