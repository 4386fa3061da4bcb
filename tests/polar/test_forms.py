"""Malus's law through every form of input."""

from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import (
    ANGLES,
    clean,
    codes,
    load,
    malus,
    mosaic_of,
    outputs,
    save,
    save_packed,
    scene_s0,
    turn_degrees,
    with_shot_noise,
)

import hazecli
from hazecli.files.image.headerless import check_packing, decode_headerless, unpack
from hazecli.files.limits import check_size
from hazecli.options.polar import PIXEL_FORMATS, PolarOptions

DOLP, AOP = 0.4, 25
S0 = scene_s0()
LIGHT = malus(S0, DOLP, AOP)
MOSAIC, STACK = mosaic_of(LIGHT), np.stack(list(LIGHT.values()))
TWELVE = np.rint(MOSAIC * 4095).astype(np.uint16)
TINT = np.array([0.8, 1.2, 0.5])
RAW = ("--raw-size", "192x160", "--pixel-format")


def packed(name, values=TWELVE):
    even, odd = values.reshape(-1, 2).T
    first, nibble = (even % 256, even // 256) if name == "12p" else (even // 16, even % 16)
    return np.stack([first, nibble + 16 * (odd % 16), odd // 16], 1).astype(np.uint8)


def packed_10(name):
    """Built as text, bit by bit, from GenICam's definitions."""
    values = (TWELVE >> 2).ravel().tolist()
    if name == "10p":
        bits = "".join(f"{value:010b}" for value in reversed(values))
        return int(bits, 2).to_bytes(len(bits) // 8, "little")
    pairs = ((f"{even:010b}", f"{odd:010b}") for even, odd in zip(values[::2], values[1::2], strict=True))
    return bytes(int(byte, 2) for even, odd in pairs for byte in (even[:8], f"00{odd[8:]}00{even[8:]}", odd[:8]))


def tiff(pixels, **options):
    tifffile.imwrite("f.tif", pixels, **options)


def turned_by_exif():
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(codes(MOSAIC, np.uint8)).save("f.png", exif=exif)


def tiled():
    cells = {0: MOSAIC[1::2, 1::2], 45: MOSAIC[::2, 1::2], 90: MOSAIC[::2, ::2], 135: MOSAIC[1::2, ::2]}
    save("f.png", codes(np.block([[cells[0], cells[45]], [cells[135], cells[90]]])))


FORMS = {  # name: (what writes it, options, S0 over the true S0)
    "8-bit BMP": (lambda: save("f.bmp", codes(MOSAIC, np.uint8)), (), 1),
    "16-bit PNG": (lambda: save("f.png", codes(MOSAIC)), (), 1),
    "12 bits high": (lambda: tiff(TWELVE << 4 | 5), (), 1),
    "12 bits low": (lambda: tiff(TWELVE), (), 1 / 16),
    "float TIFF": (lambda: tiff(MOSAIC.astype(np.float32)), (), 1),
    "npy": (lambda: np.save("f.npy", MOSAIC), (), 1),
    "npy stack": (lambda: np.save("f.npy", codes(STACK).astype(">u2")), (), 1),
    "equal channels": (lambda: save("f.png", np.dstack([codes(MOSAIC)] * 3)), (), 1),
    "EXIF orientation": (turned_by_exif, (), 1),
    "black level": (lambda: tiff(codes(MOSAIC) + 900), ("--black-level", 900), 1),
    "packed TIFF": (lambda: save_packed("f.tif", TWELVE + 60, 12), ("--black-level", 60), 1),
    "four pages": (lambda: tiff(codes(STACK), photometric="minisblack"), (), 1),
    "four planes": (lambda: tiff(codes(STACK), photometric="rgb", planarconfig="separate"), (), 1),
    "other order": (lambda: tiff(codes(STACK[[2, 1, 3, 0]]), photometric="minisblack"), ("--order", "90,45,135,0"), 1),
    "four channels": (lambda: save("f.png", codes(STACK.transpose(1, 2, 0))), (), 1),
    "four files": (lambda: [save(f"f_{a:03}deg.png", codes(LIGHT[a])) for a in ANGLES], (), 1),
    "tiles": (tiled, ("--tiles", "0,45,135,90"), 1),
    "raw 8": (lambda: codes(MOSAIC, np.uint8).tofile("f.raw"), (*RAW, "Mono8"), 1),
    "raw 12": (lambda: (TWELVE + 60).tofile("f.raw"), (*RAW, "Mono12", "--black-level", 60), 1),
    "raw 16": (lambda: codes(MOSAIC).tofile("f.raw"), (*RAW, "16"), 1),
    "raw 12p": (lambda: packed("12p").tofile("f.raw"), (*RAW, "PolarizeMono12p"), 1),
    "raw 12Packed": (lambda: packed("12Packed").tofile("f.raw"), (*RAW, "Mono12Packed"), 1),
    "raw 10p": (lambda: Path("f.raw").write_bytes(packed_10("10p")), (*RAW, "Polarized10p"), 1),
    "colour mosaic": (lambda: tiff(codes(mosaic_of({a: LIGHT[a][..., None] * TINT for a in ANGLES}))), (), TINT),
    "colour files": (lambda: [save(f"f-{a}.png", codes(LIGHT[a][..., None] * TINT)) for a in ANGLES], (), TINT),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_light_back(cli, form):
    write, options, scale = FORMS[form]
    write()
    (row,) = cli("polar", ".", "--json", *options).rows
    assert row["kind"] == ("dofp-colour" if "colour" in form else "dofp-mono")
    assert set(outputs()) == {"f.png", "f_s0.tif", "f_dolp.tif", "f_aop.tif", "f_preview.jpg"}
    s0, dolp, aop = (tifffile.imread(f"enhanced/f_{name}.tif") for name in ("s0", "dolp", "aop"))
    assert s0.dtype == dolp.dtype == aop.dtype == np.float32
    assert np.array_equal(load("enhanced/f_s0.tif"), s0)
    assert np.median(np.abs(s0 / np.multiply.outer(S0, scale) - 1)) < 0.04
    assert np.median(np.abs(dolp - DOLP)) < 0.02
    assert np.median(turn_degrees(aop, AOP)) < 1.5
    picture = load("enhanced/f.png")
    assert (picture.dtype, picture.shape) == (np.uint16, s0.shape)


@pytest.mark.parametrize("layout", list(permutations(ANGLES)))
def test_every_cell_layout(layout):
    result = hazecli.restore_polar(mosaic_of(LIGHT, layout), layout=layout, dehaze=False)
    assert np.median(np.abs(result.dolp - DOLP)) < 0.02
    assert np.median(turn_degrees(result.aop, AOP)) < 1.5


@pytest.mark.parametrize(
    ("write", "options", "advice"),
    [
        (lambda: save("f.png", clean()), (), "hazecli enhance"),
        (tiled, (), "--tiles"),
        (lambda: tiff(codes(STACK[[2, 1, 3, 0]]), photometric="minisblack"), (), "--order"),
        (lambda: TWELVE.tofile("f.raw"), (), "--raw-size"),
        (lambda: TWELVE.tofile("f.raw"), (*RAW, "12p"), "takes 46080 bytes"),
        (lambda: packed("12p").tofile("f.raw"), (*RAW, "Mono12Packed"), "--pixel-format 12p"),
        (lambda: packed("12Packed").tofile("f.raw"), (*RAW, "Polarized12p"), "--pixel-format 12Packed"),
        (lambda: codes(MOSAIC).tofile("f.raw"), (*RAW, "12"), "--pixel-format 16"),
        (lambda: [save(f"f_{a}.png", codes(LIGHT[a])) for a in (0, 45, 135)], (), "90 degrees is missing"),
        (lambda: np.save("f.npy", np.where(MOSAIC > 0.3, np.nan, MOSAIC)), (), "NaN"),
        (lambda: np.save("f.npy", np.array([{}]), allow_pickle=True), (), "NumPy file"),
    ],
)
def test_ambiguous_input_names_the_way_out(cli, write, options, advice):
    write()
    assert advice in cli("polar", ".", *options, status=1).err
    assert not outputs()


@pytest.mark.parametrize("name", ["10p", "10packed"])
def test_ten_bits_are_unpacked_exactly(name):
    assert np.array_equal(unpack(np.frombuffer(packed_10(name), np.uint8), name), TWELVE.ravel() >> 2)


def test_makers_names_of_pixel_formats():
    names = ["Polarized8", "PixelFormat_Polarized12p", "PolarizeMono12Packed", "BayerRGPolarized16", "BayerRG10p"]
    found = [(options.pixel_format, options.sensor) for options in (PolarOptions(pixel_format=name) for name in names)]
    assert found == [("8", "auto"), ("12p", "auto"), ("12packed", "auto"), ("16", "colour"), ("10p", "colour")]
    with pytest.raises(hazecli.UsageError, match="BayerGB8"):
        PolarOptions(pixel_format="BayerGB8")


def test_only_the_wrong_packing_is_refused_at_any_exposure_and_polarization():
    rng = np.random.default_rng(0)
    for electrons, gain, dolp in product((5, 200, 1000), (0.4, 1), (0, 0.4, 1)):
        light = with_shot_noise(mosaic_of(malus(S0, dolp, rng.uniform(0, 180)), rng.permutation(ANGLES)), electrons)
        values = np.rint(light * (electrons * gain / light.mean())).clip(0, 4095).astype(np.uint16)
        for name, other in (("12p", "12packed"), ("12packed", "12p")):
            check_packing(packed(name, values).ravel(), (192, 160), name)
            with pytest.raises(hazecli.HazeError):
                check_packing(packed(name, values).ravel(), (192, 160), other)


def test_numbered_frames_are_not_taken_for_angles(cli):
    for number in (0, 1, 45, 90, 135):
        save(f"frame_{number}.png", codes(MOSAIC))
    assert len(cli("polar", ".", "--dry-run", "--json").rows) == 5


def test_fuzzed_headerless_frames_are_read_or_refused(tmp_path):
    rng, path, read = np.random.default_rng(0), Path(tmp_path, "f.raw"), 0
    for _ in range(1500):
        (width, height), name = rng.integers(1, 5, 2).tolist(), str(rng.choice(PIXEL_FORMATS))
        path.write_bytes(rng.bytes(int(width * height * rng.choice([0, 1, 1.25, 1.5, 2]))))
        try:
            assert decode_headerless(path, (width, height), name, check_size).pixels.shape == (height, width, 1)
            read += 1
        except hazecli.HazeError:
            pass
    assert 100 < read < 1000
