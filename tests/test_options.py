"""Options as Python callers give them."""

from pathlib import Path

import numpy as np
import pytest
from samples import clean, dark, save

import hazecli
from hazecli.options import BatchOptions, PhotoOptions, PolarOptions, SaveOptions, VideoOptions


@pytest.mark.parametrize(
    ("kind", "name", "given", "meant"),
    [
        (BatchOptions, "report", "a.html", Path("a.html")),
        (BatchOptions, "exclude", "*.png", ("*.png",)),
        (PhotoOptions, "region", "1,2,30,40", (1, 2, 30, 40)),
        (PolarOptions, "layout", np.array([0, 45, 135, 90]), (0, 45, 135, 90)),
        (PolarOptions, "order", [90, 45, 135, 0], (90, 45, 135, 0)),
        (PolarOptions, "raw_size", np.array([64, 48]), (64, 48)),
        (PolarOptions, "outputs", "s0", ("s0",)),
        (SaveOptions, "quality", np.int64(80), 80),
        (VideoOptions, "container", ".MP4", "mp4"),
    ],
)
def test_a_value_gets_its_declared_type(kind, name, given, meant):
    assert repr(getattr(kind(**{name: given}), name)) == repr(meant)


def test_a_batch_takes_text_for_a_path_and_numpy_s_numbers(tmp_path):
    save(tmp_path / "in/a.png", dark(clean(64, 48)))
    options = BatchOptions(str(tmp_path / "out"), photo=PhotoOptions(strength=np.float32(0.5)))
    assert [outcome.outputs for outcome in hazecli.Batch([tmp_path / "in"], options)] == [[tmp_path / "out/a.png"]]
