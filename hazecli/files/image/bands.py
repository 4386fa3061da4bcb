"""Between all the bands of a GeoTIFF and the photo in them, whose alpha is 0 where there is no data."""

from dataclasses import replace

import numpy as np

from hazecli.files.picture import Bands
from hazecli.imaging.pixels import converted, white_level


def no_data_pixels(stored: np.ndarray, bands: Bands) -> np.ndarray:
    """bool (H, W): where the mask says so, or every colour band has the no-data value."""
    missing = np.zeros(stored.shape[:2], bool) if bands.mask is None else ~bands.mask
    if bands.no_data is not None:
        colour = stored[..., : bands.colour]
        with np.errstate(over="ignore"):
            missing |= (np.isnan(colour) if np.isnan(bands.no_data) else colour == bands.no_data).all(2)
    return missing


def photo_in(stored: np.ndarray, bands: Bands) -> np.ndarray:
    """The colour bands (H, W, 1 or 3), then alpha if the file has any or marks no-data pixels. Those are black."""
    colour, has_no_data = stored[..., : bands.colour], bands.no_data is not None or bands.mask is not None
    if bands.alpha is None and not has_no_data:
        return colour
    photo = np.empty((*stored.shape[:2], bands.colour + 1), stored.dtype)
    photo[..., :-1] = colour
    photo[..., -1] = white_level(stored.dtype) if bands.alpha is None else stored[..., bands.alpha]
    photo[no_data_pixels(stored, bands)] = 0
    return photo


def at_depth(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A copy. Floats that stay floats keep their range; as integers they are clipped, and NaN is 0."""
    with np.errstate(over="ignore"):
        if values.dtype == dtype or values.dtype.kind == dtype.kind == "f":
            return values.astype(dtype)
        return converted(np.nan_to_num(values), dtype)


def with_photo(stored: np.ndarray, bands: Bands, photo: np.ndarray) -> tuple[np.ndarray, Bands]:
    """All the bands at the depth of `photo`, with its colours wherever there is data; and their description.

    A restored value that would read as no data is moved by the smallest step.
    """
    result, colour = at_depth(stored, photo.dtype), photo[..., : bands.colour]
    if bands.no_data is not None and (stored.dtype.kind == "f" or 0 <= bands.no_data <= white_level(stored.dtype)):
        marker = at_depth(np.full((1, 1), bands.no_data, stored.dtype), photo.dtype)[0, 0]
        bands_after, towards_grey = (
            replace(bands, no_data=float(marker)),
            1 if marker < white_level(photo.dtype) else -1,
        )
        step = towards_grey * (np.finfo(photo.dtype).eps if photo.dtype.kind == "f" else 1)
        colour[colour == marker] = float(marker) + step
    else:
        bands_after = bands
    np.copyto(result[..., : bands.colour], colour, where=~no_data_pixels(stored, bands)[..., None])
    return result, bands_after
