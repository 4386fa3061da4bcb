"""What is refused from a file's header: too many pixels, or several frames."""

from collections.abc import Callable

from hazecli.errors import HazeError
from hazecli.options import MAX_MEGAPIXELS

STACK_PAGES = 4  # a file of so many pages may be the angles of a polarization frame
Admit = Callable[[int, int], None]  # told a width and a height before any pixel is decoded; it may raise, or wait


def check_size(width: int, height: int, max_megapixels: float = MAX_MEGAPIXELS) -> None:
    if width * height > max_megapixels * 1e6:
        size = f"{width}x{height} is {width * height / 1e6:.4g} megapixels"
        raise HazeError(f"{size}, over the limit of {max_megapixels:g}; --max-megapixels raises it")


def several_frames(count: object) -> HazeError:
    return HazeError(f"it has {count} frames or pages, and only single pictures are restored: export them one by one")
