"""What Ray adds to each file: thumbnails on a running cluster against the same ones here, with start-up taken out."""

import argparse
import tempfile
from pathlib import Path

from scale import apart, timed, write_inputs

FEW, MANY = 100, 1100

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="of a cluster on this machine")
    for name, options in {"local": (), "ray": ("--ray", parser.parse_args().address)}.items():
        seconds = []
        for count in (FEW, MANY):
            with tempfile.TemporaryDirectory() as folder:
                apart(write_inputs, Path(folder, "in"), "llie", 160, 120, "jpg", 8, count)
                seconds.append(timed("hazecli", "enhance", Path(folder, "in"), "-o", Path(folder, "out"), *options)[0])
        each = (seconds[1] - seconds[0]) / (MANY - FEW)
        print(f"{name}: {1000 * each:.1f} ms a file, and {seconds[0] - FEW * each:.1f} s to start")
