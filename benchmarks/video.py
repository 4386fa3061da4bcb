"""Flicker on a noisy pan, and frames a second at 720p: without the codecs, and from file to file."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hazecli

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from films import jitter, pan, write_video
from samples import clean, hazy

WIDTH, HEIGHT, STEP, FRAMES = 1280, 720, 4, 40
DEGRADATIONS = {"id": hazy, "llie": lambda photo: 0.2 * photo, "nhie": lambda photo: 0.6 * hazy(photo)}


def frames_a_second(frames: list[np.ndarray], model: str) -> float:
    hazecli.enhance(frames[0], "llie", model=model)
    start = time.perf_counter()
    return sum(1 for _ in hazecli.enhance_frames(frames, model=model)) / (time.perf_counter() - start)


if __name__ == "__main__":
    scene = clean(WIDTH + STEP * FRAMES, HEIGHT, "rocket")
    films = {task: pan(degrade(scene), FRAMES, WIDTH, HEIGHT, STEP) for task, degrade in DEGRADATIONS.items()}
    for task, frames in films.items():
        alone, smoothed = [hazecli.enhance(frame, task) for frame in frames], list(hazecli.enhance_frames(frames, task))
        print(f"{task}: jitter {jitter(alone, STEP):.2f} of 255 frame by frame, {jitter(smoothed, STEP):.2f} steadied")
    there_and_back = (films["llie"] + films["llie"][::-1]) * 3
    with tempfile.TemporaryDirectory() as folder:
        write_video(clip := Path(folder, "clip.mp4"), there_and_back)
        for model in ("fast", "default"):
            command = ["hazecli", "enhance", clip, "-o", Path(folder, model), "--model", model]
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            whole = len(there_and_back) / (time.perf_counter() - start)
            print(f"{model}: {frames_a_second(there_and_back, model):.1f} frames a second, {whole:.1f} file to file")
