"""Loading the files of `--dark` and `--flat`."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from hazecli.errors import HazeError, UsageError
from hazecli.extras import require
from hazecli.files.limits import check_size
from hazecli.inputs.angle_files import group_angle_files
from hazecli.inputs.pictures import read_picture
from hazecli.inputs.scan import scan
from hazecli.options import PolarOptions
from hazecli.polar.calibration import Calibration


def frames_at(path: Path, options: PolarOptions) -> Iterator[tuple[np.ndarray, PolarOptions]]:
    """The pixels of a file, of each file of a folder, or of a video's frames, with the options as they apply there."""
    for item in group_angle_files(scan([path], recursive=False).inputs):
        try:
            if item.is_video:
                clips = require("hazecli.files.video.clip", "video", "video")
                with clips.open_video(item.path, item.format, check_size) as video:
                    yield from ((each.pixels, options) for each in chain([video.first], video.rest))
            else:
                picture, applied = read_picture(item, options)
                yield picture.pixels, applied
        except (HazeError, OSError) as error:
            raise UsageError(f"{item.path} cannot calibrate: {error}") from error


@lru_cache(2)
def cached_calibration(options: PolarOptions, _versions: tuple[tuple[Path, int, int], ...]) -> Calibration:
    darks = (pixels for pixels, _ in frames_at(options.dark, options)) if options.dark else None
    if not options.flat:
        return Calibration.of(darks, None, options)
    first, applied = next(flats := frames_at(options.flat, options))
    return Calibration.of(darks, chain([first], (pixels for pixels, _ in flats)), applied)


def load_calibration(options: PolarOptions) -> Calibration:
    """The files are read again only when one has changed."""
    places = [Path(place).absolute() for place in (options.dark, options.flat) if place]
    if missing := [place for place in places if not place.exists()]:
        raise UsageError(f"there is no calibration frame at {missing[0]}")
    paths = (path for place in places for path in (sorted(place.iterdir()) if place.is_dir() else [place]))
    versions = tuple((path, (status := path.stat()).st_mtime_ns, status.st_size) for path in paths if path.is_file())
    return cached_calibration(options, versions)
