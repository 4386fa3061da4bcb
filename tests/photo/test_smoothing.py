from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest
import tifffile
from films import dark_pan, jitter, pan
from samples import clean, codes, dark, hazy, load, malus, mosaic_of, outputs, save, scene_s0, with_shot_noise

import hazecli
from hazecli.photo.analysis import Analysis
from hazecli.photo.models import open_restorer
from hazecli.photo.smoothing import NEUTRAL_MAPS


def smoothed(frames, task="auto"):
    return list(hazecli.enhance_frames(frames, task, model="fast"))


def alone(frames, task="auto"):
    return [hazecli.enhance(frame, task, model="fast") for frame in frames]


def distance(a, b):
    return np.abs(a.astype(float) - b).mean()


@pytest.mark.parametrize(
    ("task", "degrade"), [("llie", lambda x: 0.2 * x), ("id", hazy), ("nhie", lambda x: 0.6 * hazy(x))]
)
def test_a_noisy_pan_does_not_flicker(task, degrade):
    frames = pan(degrade(clean(560, 288)), 20, 480, 288)
    assert jitter(smoothed(frames, task)) < min(0.3, jitter(alone(frames, task)))


def test_a_cut_starts_afresh():
    frames = [*dark_pan(4, 160, 120), hazy(clean(160, 120, "astronaut")), clean(160, 120, "astronaut")]
    np.testing.assert_array_equal(smoothed(frames)[-2:], alone(frames[-2:]))


def test_the_maps_keep_up_with_a_change_of_exposure():
    frames = [np.rint(clean(160, 120) * 0.12 * 1.04**n).astype(np.uint8) for n in range(20)]
    assert distance(smoothed(frames, "llie")[-1], alone(frames[-1:], "llie")[0]) < 3


def test_a_moving_thing_leaves_no_trail():
    scene, frames = dark(clean(320, 240)), []
    for n in range(16):
        frames.append(scene.copy())
        frames[-1][100:150, 14 * n : 14 * n + 50] = 230
    error = smoothed(frames, "llie")[-1].astype(float) - alone(frames[-1:], "llie")[0]
    path, elsewhere = error[100:150, :190], error[np.r_[:60, 190:240], :190]
    assert np.abs(path.mean((0, 2)) - elsewhere.mean()).max() < 8  # a plain running mean leaves over 40


def test_neutral_maps_change_nothing():
    maps = np.tile(NEUTRAL_MAPS, (1, 4, 4))
    np.testing.assert_array_equal(open_restorer().render(clean(), Analysis("none", maps)), clean())


def test_an_endless_stream_is_read_only_a_little_ahead():
    taken, frame = count(), dark(clean(48, 32))
    assert len(list(islice(hazecli.enhance_frames(frame for _ in taken), 3))) == 3
    assert next(taken) <= 13


def test_a_sequence_goes_by_number_resumes_and_depends_on_its_past(cli):
    frames = dark_pan(11)
    for n, frame in enumerate(frames):
        save(f"in/frame{n}.png", frame)
    Path("in/frame4b.png").write_bytes(b"bad")
    command = ("enhance", "in", "--sequence", "--model", "fast", "--json")
    cli(*command, status=1)
    np.testing.assert_array_equal([load(f"enhanced/frame{n}.png") for n in range(11)], smoothed(frames))
    whole = outputs()
    Path("enhanced/frame10.png").unlink()
    assert [row["status"] for row in cli(*command, status=1).rows][-2:] == ["skipped", "ok"]
    assert outputs() == whole
    Path("in/frame8.png").unlink()
    assert [row["status"] for row in cli(*command, status=1).rows][-3:] == ["skipped", "exists", "exists"]


def test_a_sequence_of_polarization_frames_is_steadier(cli):
    scene, airlight = malus(0.05 * scene_s0(280, 192), 0.2, 30), malus(np.full((192, 280), 0.04), 0.2, 100)
    mosaic = mosaic_of({angle: scene[angle] + airlight[angle] for angle in scene})
    for n in range(10):
        save(f"in/{n}.png", codes(with_shot_noise(mosaic[:, 4 * n : 4 * n + 232], 200, n)))
    cli("polar", "in", "-o", "alone")
    cli("polar", "in", "-o", "steady", "--sequence")
    pictures = {name: [load(f"{name}/{n}.png") / 257 for n in range(10)] for name in ("alone", "steady")}
    assert jitter(pictures["steady"], 4) < 0.6 * jitter(pictures["alone"], 4)
    np.testing.assert_allclose(*(tifffile.imread(f"{name}/0_s0.tif") for name in pictures), atol=1e-4)
