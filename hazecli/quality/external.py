"""Any metric of pyiqa, through the extra `metrics`."""

import contextlib
import sys

import numpy as np

from hazecli.errors import UsageError
from hazecli.extras import require
from hazecli.imaging.channels import rgb_planes
from hazecli.quality.undefined import UndefinedScoreError


class PyiqaMetric:
    """Many of them download their parameters on first use."""

    def __init__(self, name: str) -> None:
        pyiqa = require("pyiqa", "metrics", f"the metric {name}")
        if name not in pyiqa.list_models():
            raise UsageError(f"pyiqa has no metric {name!r}; `pyiqa -ls` lists them")
        try:
            with contextlib.redirect_stdout(sys.stderr):  # it prints its downloads among our results
                self.metric = pyiqa.create_metric(name)
        except OSError as error:
            raise UsageError(f"pyiqa could not download what {name} needs: {error}") from error
        self.needs_reference = self.metric.metric_mode == "FR"

    def __call__(self, *images: np.ndarray) -> float:
        import torch

        try:
            return float(self.metric(*(torch.from_numpy(rgb_planes(image))[None] for image in images)))
        except (AssertionError, RuntimeError, ValueError) as error:
            raise UndefinedScoreError(f"pyiqa: {str(error).strip().partition(chr(10))[0]}") from error
