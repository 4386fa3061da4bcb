"""Bars, borders, areas with no data, and regions."""

import cv2
import numpy as np
import pytest
from samples import clean, dark, hazy, load, psnr, save

import hazecli
from hazecli.imaging.borders import picture_window
from hazecli.photo.region import region_window


def framed(photo, top=0, bottom=0, left=0, right=0, colour=(0, 0, 0)):
    return cv2.copyMakeBorder(photo, top, bottom, left, right, cv2.BORDER_CONSTANT, value=colour)


def through_jpeg(photo, quality):
    return cv2.imdecode(cv2.imencode(".jpg", photo, (cv2.IMWRITE_JPEG_QUALITY, quality))[1], cv2.IMREAD_COLOR)


def test_bars_of_any_width_and_colour_are_found():
    rng = np.random.default_rng(0)
    for _ in range(60):
        photo = (hazy, dark)[rng.integers(2)](clean(*rng.integers(200, 400, 2).tolist()))
        top, bottom, left, right = (rng.integers(2, 50, 4) * (rng.random(4) < 0.6)).tolist()
        colour = [(0, 0, 0), (255, 255, 255), (0, 0, 200)][rng.integers(3)]
        expected = slice(top, top + photo.shape[0]), slice(left, left + photo.shape[1])
        assert picture_window(framed(photo, top, bottom, left, right, colour)) == expected


@pytest.mark.parametrize("degrade", [hazy, dark])
def test_compression_and_a_subtitle_do_not_hide_bars(degrade):
    photo = framed(degrade(clean(400, 230)), 35, 43)
    cv2.putText(photo, "Where is he?", (130, 292), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255))
    assert picture_window(through_jpeg(photo, 70)) == (slice(35, 265), slice(0, 400))


@pytest.mark.parametrize("level", [0, 200, 255])
def test_an_even_sky_is_no_bar(level):
    skyline = 80 + 25 * np.sin(np.arange(300) / 17)
    above_hills = np.where((np.arange(200)[:, None] < skyline)[..., None], np.uint8(level), clean())
    fading = np.linspace(-0.5, 1, 200).clip(0)[:, None, None]
    for photo in (above_hills, np.rint(level + fading * (clean() - float(level))).astype(np.uint8)):
        assert picture_window(photo) == (slice(0, 200), slice(0, 300))


def test_a_row_of_flat_blocks_in_a_dark_jpeg_is_no_bar():
    photo = dark(clean(), 0)
    photo[:16], photo[16:32] = 20, 24
    assert picture_window(photo) == (slice(0, 200), slice(0, 300))


@pytest.mark.parametrize("degrade", [hazy, dark])
def test_a_photo_between_bars_is_restored_as_without_them(degrade):
    photo, bars = degrade(clean()), {"top": 3, "left": 40, "right": 41, "colour": (1, 1, 1)}
    np.testing.assert_array_equal(hazecli.enhance(framed(photo, **bars)), framed(hazecli.enhance(photo), **bars))
    frames = list(hazecli.enhance_frames([framed(photo, **bars)] * 2))
    assert psnr(frames[-1], framed(hazecli.enhance(photo), **bars)) > 50


def test_transparent_pixels_stay_as_they_are():
    alpha = np.full((200, 300), 255, np.uint8)
    alpha[50:90, 100:200] = alpha[:, :30] = 0
    photo = np.dstack([hazy(clean()), alpha])
    restored = hazecli.enhance(photo, "id")
    np.testing.assert_array_equal(restored[alpha == 0], photo[alpha == 0])
    assert psnr(restored[alpha > 0][:, :3], clean()[alpha > 0]) > psnr(hazy(clean()), clean()) + 4


def test_black_corners_of_a_turned_photo_do_not_stop_dehazing():
    rows, columns = np.indices((200, 300))
    void = (rows + columns < 90) | (rows + columns > 410)
    restored = hazecli.enhance(hazy(clean()) * ~void[..., None])
    assert not restored[void].any()
    assert psnr(restored[~void], hazecli.enhance(hazy(clean()))[~void]) > 25


def test_a_region_alone_decides(cli):
    road = hazy(clean(300, 140))
    for name, bonnet in (("dark", dark(clean(300, 60, "astronaut"))), ("bright", clean(300, 60, "astronaut"))):
        save(f"in/{name}.png", np.vstack([road, bonnet]))
    rows = cli("enhance", "in", "--region", "0,0,300,140", "--json", "--model", "fast").rows
    assert [row["task"] for row in rows] == ["id", "id"]
    first, second = load("enhanced/dark.png"), load("enhanced/bright.png")
    np.testing.assert_array_equal(first[:140], second[:140])
    assert psnr(first[:140], hazecli.enhance(road, model="fast")) > 38
    assert "300x200" in cli("enhance", "in", "-o", "other", "--region", "0,0,301,9", status=1).err
    for wrong in ("1,2,3", "0,0,0,5", "a,b,c,d", "-1,0,5,5"):
        assert "X,Y,W,H" in cli("enhance", "in", f"--region={wrong}", status=2).err


@pytest.mark.parametrize("turns", range(4))
def test_a_region_is_of_the_upright_picture(turns):
    stored = np.arange(20 * 30).reshape(20, 30)
    window = region_window((3, 2, 7, 5), stored.shape, turns, (slice(0, 20), slice(0, 30)))
    np.testing.assert_array_equal(np.rot90(stored[window], turns), np.rot90(stored, turns)[2:7, 3:10])
