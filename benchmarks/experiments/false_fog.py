"""How many random crops of real, clear mosaics are dehazed."""

import argparse
from pathlib import Path

import numpy as np
from tables import print_header, print_row

import hazecli
from hazecli.inputs.pictures import read_picture
from hazecli.options import PolarOptions
from hazecli.polar.forms import read_frame
from hazecli.training.folders import frames_in

SIDES = (256, 384)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path, nargs="+", help="folders of clear mosaics or four-angle scenes")
    parser.add_argument("--crops", type=int, default=40, help="of each frame")
    parser.add_argument("--model", default="default")
    asked, rng = parser.parse_args(), np.random.default_rng(0)
    print_header(["Frame", "Crops", "Dehazed"])
    for item in (item for folder in asked.frames for item in frames_in(folder)):
        picture, options = read_picture(item, PolarOptions())
        frame, dehazed = read_frame(picture.pixels, options), 0
        for n in range(asked.crops):
            side = min(SIDES[n % len(SIDES)], *frame.size)
            top, left = (rng.integers(size - side + 1) // 4 * 4 for size in frame.size)
            crop = picture.pixels[..., top : top + side, left : left + side, :]
            sensor = frame.kind.removeprefix("dofp-")
            dehazed += hazecli.restore_polar(crop, sensor=sensor, order=options.order, model=asked.model).dehazed
        print_row(item.name, asked.crops, dehazed)
