"""Listing, splitting and reading the folders of a training source."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from hazecli.errors import UsageError

T = TypeVar("T")
BLOCK, BLOCKS_TO_ONE_HELD = 5, 20


def images_in(folder: Path) -> list[Path]:
    found = sorted(p for p in folder.rglob("*") if p.is_file())
    if not found:
        raise UsageError(f"no images in {folder}")
    return found


def split(items: Sequence[T], validation: bool) -> list[T]:
    """The training or the validation part, about 5%. Neighbours stay together, as they often show one scene."""
    held = {n for n in range(len(items)) if n // BLOCK % BLOCKS_TO_ONE_HELD == BLOCKS_TO_ONE_HELD // 2}
    held = held or {len(items) - 1}
    return [item for n, item in enumerate(items) if (n in held) == validation] or list(items)


def read_rgb(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def read_grey(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).astype(np.float32) / 255
