"""How many levels a drawn lamp, time stamp or subtitle moves the rest of a restored photo."""

import argparse
from collections import defaultdict

import cv2
import numpy as np
from tables import print_header, print_row, task_and_folder

import hazecli
from hazecli.imaging.filters import dilated
from hazecli.imaging.pixels import limited
from hazecli.training.folders import images_in, read_rgb

LONGEST_SIDE, FAR = 640, 30  # pixels
WHITE, FONT = (255, 255, 255), cv2.FONT_HERSHEY_SIMPLEX


def overlaid(photo: np.ndarray) -> dict[str, np.ndarray]:
    height, width = photo.shape[:2]
    bottom = width // 5, height - 20
    return {
        "lamp": cv2.circle(photo.copy(), (width * 3 // 4, height // 5), 10, WHITE, cv2.FILLED),
        "time stamp": cv2.putText(photo.copy(), "2026-02-14 23:59 CAM 7", (8, 24), FONT, 0.6, WHITE, 1),
        "bold subtitle": cv2.putText(photo.copy(), "Turn left at the next light", bottom, FONT, 0.8, WHITE, 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="TASK=DIR", help="folders of photos")
    moves = defaultdict(list)
    for task, folder in map(task_and_folder, parser.parse_args().sets):
        for photo in (limited(read_rgb(path), LONGEST_SIDE) for path in images_in(folder)):
            plain = hazecli.enhance(photo, task, denoise=0)
            for name, drawn in overlaid(photo).items():
                far = ~dilated((drawn != photo).any(2), 2 * FAR + 1)
                moves[name].append(cv2.absdiff(hazecli.enhance(drawn, task, denoise=0), plain)[far].mean())
    print_header(["Overlay", "Photos", "Median", "Worst", "Over 2 levels"])
    for name, levels in moves.items():
        print_row(name, len(levels), f"{np.median(levels):.1f}", f"{max(levels):.1f}", sum(x > 2 for x in levels))
