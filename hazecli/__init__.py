"""Restore hazy, dark and night-haze photos and polarization-camera frames.

The functions are imported on first use, so that `hazecli --help` loads no numerical library.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hazecli.errors import HazeError, UsageError

if TYPE_CHECKING:
    from hazecli.api import enhance, restore_polar
    from hazecli.batch.run import Batch
    from hazecli.batch.watch import Watch
    from hazecli.quality.scores import score
    from hazecli.streams import PhotoStream, PolarStream, enhance_frames

__all__ = [
    "Batch",
    "HazeError",
    "PhotoStream",
    "PolarStream",
    "UsageError",
    "Watch",
    "enhance",
    "enhance_frames",
    "restore_polar",
    "score",
]
__version__ = "0.10.0"

# Each library reads its variable when it is imported, and the processes that we start inherit them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0")

_HOMES = {
    "enhance": "api",
    "enhance_frames": "streams",
    "PhotoStream": "streams",
    "PolarStream": "streams",
    "restore_polar": "api",
    "score": "quality.scores",
    "Batch": "batch.run",
    "Watch": "batch.watch",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hazecli' has no attribute {name!r}")
    return getattr(import_module(f"hazecli.{_HOMES[name]}"), name)
