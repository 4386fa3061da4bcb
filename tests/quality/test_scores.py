import csv
import io
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from samples import clean, codes, dark, hazy, malus, mosaic_of, save, scene_s0
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import hazecli
from hazecli.quality.niqe import fit_aggd

PHOTO = clean(600, 400)


def noisy(deviation):
    return (PHOTO + np.random.default_rng(0).normal(0, deviation, PHOTO.shape)).clip(0, 255).astype(np.uint8)


def test_psnr_and_ssim_equal_scikit_image_s():
    scores = hazecli.score(noisy(12), PHOTO)
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": -1}
    assert scores["psnr"] == pytest.approx(peak_signal_noise_ratio(PHOTO, noisy(12)), abs=1e-4)
    assert scores["ssim"] == pytest.approx(structural_similarity(PHOTO, noisy(12), **wang), abs=1e-4)


def test_aggd_fit_finds_a_gaussian_and_a_laplacian():
    rng = np.random.default_rng(0)
    shape, mean, left, right = fit_aggd(np.stack([rng.normal(0, 1, 10**5), rng.laplace(0, 1, 10**5)]))
    np.testing.assert_allclose([shape, mean, left, right], [[2, 1], [0, 0], [2**0.5, 1], [2**0.5, 1]], atol=0.05)


def test_niqe_rises_with_noise_and_blur_at_any_depth():
    natural = hazecli.score(PHOTO)["niqe"]
    assert 2 < natural < hazecli.score(noisy(10))["niqe"] < hazecli.score(noisy(30))["niqe"]
    assert hazecli.score(cv2.GaussianBlur(PHOTO, (0, 0), 2))["niqe"] > natural + 1
    assert hazecli.score(PHOTO.astype(np.uint16) * 257)["niqe"] == pytest.approx(natural, abs=1e-3)


def test_plain_measures():
    halves = np.zeros((64, 64), np.uint8)
    halves[:16], halves[16:] = 255, 51
    scores = hazecli.score(halves)
    assert [scores[name] for name in ("brightness", "contrast", "clipping")] == pytest.approx(
        [0.4, 0.12**0.5, 0.25], abs=1e-4
    )
    assert hazecli.score(np.random.default_rng(0).normal(0.5, 0.02, (300, 300, 3)))["noise"] == pytest.approx(
        0.02, rel=0.05
    )
    assert hazecli.score(hazy(PHOTO))["haze"] > hazecli.score(PHOTO)["haze"] + 0.3


def test_undefined_scores_are_null_with_a_reason(cli):
    save("a/flat.png", np.full((200, 200), 90, np.uint8))
    save("a/tiny.png", clean(5, 5))
    flat, tiny = cli("score", "a", "--reference", "a", "--json").rows
    assert (flat["niqe"], flat["psnr"], flat["ssim"], tiny["ssim"]) == (None, None, 1, None)
    assert (flat["reasons"]["niqe"][:4], tiny["reasons"]["niqe"][:9]) == ("flat", "too small")


def test_files_are_paired_by_name(cli):
    for name, photo in {
        "enhanced/a.png": noisy(5),
        "enhanced/b.png": PHOTO,
        "truth/a.bmp": PHOTO,
        "truth/c.png": PHOTO,
    }.items():
        save(name, photo)
    save("before/a.png", dark(PHOTO))
    run = cli("score", "--reference", "truth", "--before", "before", "--json")
    assert run.rows[0]["psnr"] == pytest.approx(peak_signal_noise_ratio(PHOTO, noisy(5)), abs=1e-3)
    assert run.rows[0]["psnr_change"] > 20
    assert run.rows[1]["psnr"] is None
    assert "b.png has no reference" in run.err
    assert "c.png has no input" in run.err
    table = cli("score", "--before", "before").out.splitlines()
    assert [line.split()[0] for line in table] == ["input", "enhanced/a.png", "enhanced/b.png", "mean", "deviation"]
    save("truth/b.png", clean(50, 40))
    assert "its reference is 50x40" in cli("score", "--reference", "truth", status=1).err


def test_names_stay_text_in_csv(cli):
    save('=SUM(1,"2").png', PHOTO)
    (row,) = csv.DictReader(io.StringIO(cli("score", ".", "--csv").out))
    assert row["input"] == '\'=SUM(1,"2").png'
    assert float(row["niqe"]) == hazecli.score(PHOTO)["niqe"]


def test_polarization_maps_need_a_reference(cli):
    save("f.tif", codes(mosaic_of(malus(scene_s0(), 0.3, 10))))
    cli("polar", "f.tif")
    assert [row["input"] for row in cli("score", "--json").rows] == ["enhanced/f.png"]


def write_maps(folder, **maps):
    Path(folder).mkdir()
    for name, values in maps.items():
        tifffile.imwrite(f"{folder}/f_{name}.tif", np.tile(np.float32(values), (16, 16 // np.size(values))))


def test_maps_are_scored_in_their_units_and_aop_on_the_circle(cli):
    write_maps("truth", s0=1.8, dolp=[0.5, 0], aop=np.radians([179, 20]))
    write_maps("enhanced", s0=1.6, dolp=[0.51, 0.01], aop=np.radians([1, 50]), s1=-0.5)
    aop, dolp, s0 = cli("score", "--reference", "truth", "--json").rows
    assert (s0["mae"], s0["psnr"], dolp["mae"], dolp["psnr"]) == pytest.approx((0.2, 20, 0.01, 40), abs=1e-3)
    assert (aop["aop_error"], aop["aop_error_weighted"]) == pytest.approx((16, 2), abs=1e-3)
    assert aop["psnr"] == pytest.approx(10 * np.log10(90**2 / np.mean([2**2, 30**2])), abs=1e-3)
    assert cli("score", "--reference", "truth").out.count("mean") == 3
    write_maps("turned", aop=np.radians([179, 20]) - np.pi)
    (row,) = cli("score", "turned/f_aop.tif", "--reference", "truth/f_aop.tif", "--json").rows
    assert (row["aop_error"], row["ssim"]) == pytest.approx((0, 1), abs=1e-3)
    assert "give --reference" in cli("score", status=2).err


def test_a_photo_with_a_map_s_name_is_a_photo(cli):
    save("enhanced/f_s0.tif", PHOTO)
    assert cli("score", "--json").rows[0]["niqe"] > 0


def test_pyiqa_metrics(cli):
    pytest.importorskip("pyiqa")
    save("enhanced/a.png", noisy(8))
    save("truth/a.png", PHOTO)
    (row,) = cli(
        "score", "--reference", "truth", "--metric", "psnr", "--metric", "gmsd", "--metric", "piqe", "--json"
    ).rows
    assert row["pyiqa_psnr"] == pytest.approx(row["psnr"], abs=1e-2)
    assert 0 < row["gmsd"] < 0.2 < row["piqe"]
    assert "needs a reference" in cli("score", "--metric", "gmsd", status=2).err
    assert "no metric" in cli("score", "--metric", "nonsense", status=2).err


@pytest.mark.parametrize(("option", "role"), [("--reference", "reference"), ("--before", "earlier version")])
def test_a_broken_partner_is_named(cli, option, role):
    Path("a.png").write_bytes(save("enhanced/a.png", PHOTO).read_bytes()[:900])
    assert f"its {role} a.png: " in cli("score", option, ".", status=1).err


def test_only_files_that_were_to_be_paired_are_listed_as_unpaired(cli):
    for name in ("a.png", "b.png", "enhanced/a.png"):
        save(name, clean(64, 48))
    assert cli("score", "-r", "--before", ".", "--json").err.splitlines() == ["No partner: b.png has no input"]
    assert not cli("score", "enhanced/a.png", "--before", ".", "--json").err


def test_a_picture_has_no_change_from_its_polarization_frame(cli):
    angles = malus(scene_s0(), 0.4, 30)
    save("frames/mosaic.png", codes(mosaic_of(angles)))
    tifffile.imwrite("frames/stack.tif", codes(np.stack(list(angles.values()))), photometric="minisblack")
    for name in ("mosaic", "stack"):
        save(f"enhanced/{name}.png", PHOTO)
    rows = cli("score", "--before", "frames", "--json").rows
    assert [(row["niqe"] > 0, row["niqe_change"]) for row in rows] == [(True, None)] * 2


def test_scores_make_a_dict():
    scores = hazecli.score(PHOTO[:64, :64])
    assert "haze" in scores
    assert dict(scores) == scores.values


def test_a_named_file_finds_the_partner_in_its_own_subfolder_and_never_itself(cli):
    for name, photo in {"truth/out/day/a.png": noisy(5), "truth/day/a.png": PHOTO, "truth/a.png": dark(PHOTO)}.items():
        save(name, photo)
    (row,) = cli("score", "truth/out/day/a.png", "--reference", "truth", "-r", "--json").rows
    assert row["psnr"] == pytest.approx(peak_signal_noise_ratio(PHOTO, noisy(5)), abs=1e-3)
