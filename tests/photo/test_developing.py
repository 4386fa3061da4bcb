"""The maps applied in NumPy, against the model's own graph."""

from functools import partial

import cv2
import numpy as np
import pytest
from samples import clean, dark, hazy, psnr

import hazecli
from hazecli.options import Hardware, PhotoOptions
from hazecli.photo import bundled
from hazecli.photo.developing import by_graph, in_numpy
from hazecli.photo.models import open_restorer


@pytest.fixture(scope="module")
def restorers():
    direct, through_graph = (open_restorer("fast", Hardware("cpu")) for _ in range(2))
    assert direct.developing.func is in_numpy
    through_graph.developing = partial(by_graph, through_graph.engine)
    return direct, through_graph


@pytest.mark.parametrize("seed", range(6))
def test_bands_in_numpy_equal_the_graph_on_the_whole_photo(restorers, seed, monkeypatch):
    rng, (direct, through_graph) = np.random.default_rng(seed), restorers
    scene = clean(*map(int, rng.integers(20, 700, 2)))
    task, photo = [("llie", dark(scene, 6)), ("id", hazy(scene)), ("nhie", hazy(scene) // 2)][seed % 3]
    photo = photo * np.uint16(257)
    photo[5:12, 5:12], photo[-9:, -9:] = 64_000, 0  # a lamp, and a black corner
    analysis = direct.analyse(photo, PhotoOptions(task, "fast"))
    monkeypatch.setattr(bundled, "STRIP_PIXELS", 10**9)
    monkeypatch.setattr(bundled, "BAND", photo.shape[:2])
    whole = through_graph.render(photo, analysis)
    monkeypatch.setattr(bundled, "STRIP_PIXELS", int(rng.integers(500, 20_000)))
    monkeypatch.setattr(bundled, "BAND", tuple(rng.integers(10, 400, 2)))
    np.testing.assert_allclose(direct.render(photo, analysis), whole, atol=4)  # of 65,535


def test_the_result_is_the_same_without_ipp():
    """After `setUseIPP(False)`, OpenCV 5.1's `log` and `exp` give wrong values."""
    photo, used = dark(clean(200, 120)), cv2.ipp.useIPP()
    expected = hazecli.enhance(photo, "llie")
    cv2.ipp.setUseIPP(False)
    try:
        assert psnr(hazecli.enhance(photo, "llie"), expected) > 50
    finally:
        cv2.ipp.setUseIPP(used)
