"""Flicker on a noisy pan, and frames a second at 720p: in Python, through a Y4M pipe, and from H.264 to H.264."""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE

import numpy as np

import hazecli

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from films import jitter, pan, write_video
from samples import clean, hazy

WIDTH, HEIGHT, STEP, FRAMES = 1280, 720, 4, 40
PROGRAM = (sys.executable, "-m", "hazecli", "enhance")
DEGRADATIONS = {"id": hazy, "llie": lambda photo: 0.2 * photo, "nhie": lambda photo: 0.6 * hazy(photo)}


def frames_a_second(frames: list[np.ndarray], model: str) -> float:
    hazecli.enhance(frames[0], "llie", model=model)
    start = time.perf_counter()
    return sum(1 for _ in hazecli.enhance_frames(frames, model=model)) / (time.perf_counter() - start)


def piped_rate(clip: Path, model: str) -> float:
    """Counted from the first frame that comes out, so without the program's start."""
    command = [*PROGRAM, "-", "-o", "-", "--model", model]
    with clip.open("rb") as file, subprocess.Popen(command, stdin=file, stdout=PIPE, stderr=DEVNULL) as process:
        process.stdout.readline()
        frames = iter(partial(process.stdout.read, len(b"FRAME\n") + WIDTH * HEIGHT * 3 // 2), b"")
        times = [time.perf_counter() for _ in frames]
    return (len(times) - 1) / (times[-1] - times[0])


def file_rate(clip: Path, model: str) -> float:
    """By the time that the run gives for the file, so without the program's start and the scores."""
    command = [*PROGRAM, clip, "-o", clip.parent / model, "--model", model, "--json"]
    row = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return row["frames"] / row["seconds"]


if __name__ == "__main__":
    scene = clean(WIDTH + STEP * FRAMES, HEIGHT, "rocket")
    films = {task: pan(degrade(scene), FRAMES, WIDTH, HEIGHT, STEP) for task, degrade in DEGRADATIONS.items()}
    for task, frames in films.items():
        alone, smoothed = [hazecli.enhance(frame, task) for frame in frames], list(hazecli.enhance_frames(frames, task))
        print(f"{task}: jitter {jitter(alone, STEP):.2f} of 255 frame by frame, {jitter(smoothed, STEP):.2f} smoothed")
    there_and_back = (films["llie"] + films["llie"][::-1]) * 3
    with tempfile.TemporaryDirectory() as folder:
        write_video(raw := Path(folder, "clip.y4m"), there_and_back, "wrapped_avframe")
        write_video(clip := Path(folder, "clip.mp4"), there_and_back, options={"crf": "18", "preset": "veryfast"})
        for model in ("fast", "default"):
            rates = frames_a_second(there_and_back, model), piped_rate(raw, model), file_rate(clip, model)
            print("{}: {:.1f} frames a second in Python, {:.1f} piped, {:.1f} H.264 to H.264".format(model, *rates))
