"""Kill a run over many good and bad files ten times, and compare its outputs with those of an undisturbed run."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

KILLS, DISTINCT = 10, 100
SUFFIXES = ("jpg", "png", "tif", "webp", "bmp")


def content(kind: int) -> tuple[str, bytes]:
    """One of DISTINCT files; every seventh is cut short."""
    suffix = SUFFIXES[kind % len(SUFFIXES)]
    pixels = cv2.resize(np.random.default_rng(kind).integers(0, 60, (6, 8, 3), np.uint8), (64, 48))
    whole = cv2.imencode(f".{suffix}", pixels)[1].tobytes()
    return suffix, whole[: len(whole) // 2] if kind % 7 == 0 else whole


def start(folder: Path, count: int) -> subprocess.Popen[str]:
    if not folder.exists():
        folder.mkdir()
        for n in range(count):
            suffix, data = content(n % DISTINCT)
            (folder / f"{n:05}.{suffix}").write_bytes(data)
    command = ["hazecli", "enhance", str(folder), "-o", f"{folder}-out", "--task", "llie", "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def results(folder: Path) -> dict[int, bytes]:
    return {int(path.stem): path.read_bytes() for path in Path(f"{folder}-out").iterdir() if path.name != ".hazecli"}


def main(count: int, scratch: Path) -> None:
    start(scratch / "calm", DISTINCT).communicate()
    calm = results(scratch / "calm")
    expected = {n: calm[n % DISTINCT] for n in range(count) if n % DISTINCT in calm}
    for kill in range(1, KILLS + 1):
        with start(scratch / "killed", count) as process:
            assert process.stdout
            for _ in range(kill * count // (KILLS + 1)):
                process.stdout.readline()
            process.kill()
        assert results(scratch / "killed").items() <= expected.items(), "a partial or wrong file has a final name"
    lines = start(scratch / "killed", count).communicate()[0].splitlines()
    assert results(scratch / "killed") == expected, "files were lost"
    print(f"{len(expected)} outputs are right; the last run:", dict(Counter(json.loads(x)["status"] for x in lines)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    with tempfile.TemporaryDirectory() as name:
        main(parser.parse_args().files, Path(name))
