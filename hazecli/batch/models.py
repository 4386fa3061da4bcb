"""The models of a run."""

import threading
from functools import cached_property

from hazecli.inputs.calibration import load_calibration
from hazecli.options import BatchOptions
from hazecli.photo.models import open_restorer
from hazecli.photo.restorer import PhotoRestorer
from hazecli.polar.restorer import PolarRestorer
from hazecli.runtime.engine import Engine


class Models:
    """Loads the model that the command is for at once, so that its faults show first, and the other on first use."""

    def __init__(self, options: BatchOptions) -> None:
        self.options, self.loading = options, threading.Lock()
        self.loaded_polar: PolarRestorer | None = None
        self.engine: Engine = self.polar.engine if options.kind == "dofp" else self.photo.engine
        if options.kind != "dofp":
            self.photo.check_options(options.photo)
        load_calibration(options.polar)

    @cached_property
    def photo(self) -> PhotoRestorer:
        return open_restorer(self.options.photo.model, self.options.hardware)

    @property
    def polar(self) -> PolarRestorer:
        with self.loading:
            self.loaded_polar = self.loaded_polar or PolarRestorer(self.options.polar.model, self.options.hardware)
            return self.loaded_polar
