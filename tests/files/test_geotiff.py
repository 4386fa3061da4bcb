from pathlib import Path

import numpy as np
import pytest
import tifffile
from samples import clean, hazy, load, psnr

from hazecli.files.image.bands import with_photo
from hazecli.files.image.decode import read_photo
from hazecli.files.picture import Bands
from hazecli.imaging.pixels import converted

PHOTO = hazy(clean(96, 64))
GEO = {33550: (1.0, 1.0, 0.0), 33922: (0.0, 0.0, 0.0, 5e5, 4e6, 0.0), 50844: tuple(map(float, range(92)))}
GDAL = '<GDALMetadata><Item name="STATISTICS_MEAN" sample="0">9</Item><Item name="a">b</Item></GDALMetadata>'


def geotiff(name, pixels, no_data=None, photometric="rgb", more=(), **options):
    tags = [(number, "d", len(values), values) for number, values in GEO.items()] + [(42112, "s", 0, GDAL), *more]
    tags += [] if no_data is None else [(42113, "s", 0, str(no_data))]
    tifffile.imwrite(name, pixels, photometric=photometric, planarconfig="contig", extratags=tags, **options)


@pytest.mark.parametrize(
    ("dtype", "no_data"), [(np.uint8, 0), (np.uint16, 65535), (np.float32, -9999), (np.float32, np.nan)]
)
def test_tags_and_no_data_pixels_are_kept(cli, dtype, no_data):
    pixels = converted(PHOTO, dtype).copy()
    pixels[:, :20] = no_data
    geotiff("a,1.tif", pixels, no_data)
    assert np.array_equal(read_photo(Path("a,1.tif"))[0, :, 3] > 0, np.arange(96) >= 20)
    assert "note" not in cli("enhance", "a,1.tif", "--task", "id").err
    with tifffile.TiffFile("enhanced/a,1.tif") as tiff:
        tags, result = tiff.pages.first.tags, tiff.asarray()
        assert {number: tuple(tags[number].value) for number in GEO} == GEO
        assert tags[42112].value == '<GDALMetadata><Item name="a">b</Item></GDALMetadata>'
        assert tags[42113].value == str(no_data)
    assert np.array_equal(result[:, :20], pixels[:, :20], equal_nan=True)
    assert not (result[:, 20:] == no_data).any()
    assert 10 < psnr(converted(result[:, 20:], np.uint8), PHOTO[:, 20:]) < 30


def test_a_restored_pixel_never_reads_as_no_data():
    stored = np.array([[[255, 255, 255], [250, 250, 250]]], np.uint8)
    result, bands = with_photo(stored, Bands(3, no_data=255), np.array([[[9] * 3, [65535] * 3]], np.uint16))
    assert (result[0, :, 0].tolist(), bands.no_data) == ([65535, 65534], 65535)


@pytest.mark.parametrize(
    ("photometric", "extra"), [("rgb", (0,)), ("rgb", (0, 2, 0)), ("minisblack", (0, 0, 0, 0)), ("minisblack", (0,))]
)
def test_extra_bands_are_kept_and_sway_nothing(cli, photometric, extra):
    count = len(extra) + (3 if photometric == "rgb" else 1)
    colour = PHOTO[..., : 3 if count > 2 else 1]
    pixels = np.dstack([colour, np.random.default_rng(0).integers(0, 256, (64, 96, count - colour.shape[2]), np.uint8)])
    pixels[..., 4:5] = 255
    geotiff("a.tif", pixels, photometric=photometric, extrasamples=extra)
    tifffile.imwrite("b.tif", colour.squeeze())
    cli("enhance", ".", "--task", "id", "--kind", "photo")
    with tifffile.TiffFile("enhanced/a.tif") as tiff:
        page, restored = tiff.pages.first, tifffile.imread("enhanced/b.tif")
        assert (page.photometric.name.lower(), page.extrasamples) == (photometric, extra)
        assert np.array_equal(page.asarray()[..., colour.shape[2] :], pixels[..., colour.shape[2] :])
        assert psnr(page.asarray()[..., : colour.shape[2]], np.atleast_3d(restored)) > 50


def test_a_mask_page_is_kept_and_the_rows_stay_on_the_map(cli):
    mask = np.tile(np.arange(96) >= 20, (64, 1))
    geotiff("a.tif", PHOTO, more=[(274, "H", 1, 6)], metadata=None)
    tifffile.imwrite("a.tif", mask, photometric="mask", subfiletype=4, append=True, metadata=None)
    cli("enhance", "a.tif", "--task", "id")
    with tifffile.TiffFile("enhanced/a.tif") as tiff:
        assert tiff.pages.first.tags[274].value == 6
        assert np.array_equal(tiff.pages[1].asarray(), mask)
        assert np.array_equal(tiff.pages.first.asarray()[:, :20], PHOTO[:, :20])
        assert psnr(tiff.pages.first.asarray()[:, 20:], PHOTO[:, 20:]) < 30


def test_what_is_lost_is_named(cli):
    pixels = np.dstack([PHOTO, PHOTO[..., 0]])
    pixels[:8] = 0
    geotiff("a.tif", pixels, 0, extrasamples=[0], more=[(37724, "B", 6, b"layers")])
    messages = cli("enhance", "a.tif", "--task", "id", "--format", "png", "--kind", "photo").err
    for words in ("its georeferencing", "its extra bands", "ImageSourceData"):
        assert words in messages
    assert np.array_equal(load("enhanced/a.png")[:, 0, 3] == 255, np.arange(64) >= 8)
