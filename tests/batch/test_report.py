import base64
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from samples import clean, codes, dark, hazy, load, malus, mosaic_of, save, scene_s0

NAME = "<img src=x onerror=document.title='owned'>$cards.png"
DRIVER = """<script>onload = () => {
  const range = document.querySelector("[type=range]"), filter = document.querySelector("#filter");
  range.value = 20; range.dispatchEvent(new Event("input", {bubbles: true}));
  const clip = getComputedStyle(range.previousElementSibling).clipPath;
  filter.value = "dofp"; filter.dispatchEvent(new Event("input", {bubbles: true}));
  document.title += `|${clip}|${document.querySelectorAll("article:not([hidden])").length}`;
}</script>"""


@pytest.fixture
def rows(cli):
    save(f"in/{NAME}", hazy(clean()))
    save("in/b.png", dark(clean(), 5))
    save("in/c.tif", codes(mosaic_of(malus(scene_s0(), 0.3, 10))))
    Path("in/d.jpg").write_text("broken")
    cli("enhance", "in/b.png")
    return cli("enhance", "in", "--report", "report.html", "--json", status=1).rows


def test_the_page_is_self_contained_and_has_the_worst_first(rows):
    page = Path("report.html").read_text("utf-8")
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)', page))
    assert (page.count('type="range"'), page.count("<polygon"), page.count("<figure>")) == (3, 6, 1)
    assert NAME not in page
    hazed, darkened = (row["after"]["niqe"] - row["before"]["niqe"] for row in rows[:2])
    places = [page.index(name) for name in ("in/d.jpg", "in/&lt;img", "in/b.png")]
    assert places[0] == min(places)
    assert (places[1] < places[2]) == (hazed > darkened)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_slider_and_the_filter_work_in_a_browser(rows, tmp_path):
    with Path("report.html").open("a") as page:
        page.write(DRIVER)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    flags = ["--headless", "--disable-gpu", "--no-first-run", f"--user-data-dir={tmp_path / 'profile'}", *quiet]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "report.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=180).stdout
    assert re.search("<title>(.*)</title>", shown)[1] == "hazecli report|inset(0px 80% 0px 0px)|1"


def test_a_report_replaces_no_photo(cli):
    original = save("a.png", dark(clean())).read_bytes()
    cli("enhance", "a.png", "--report", "a.png", status=2)
    assert Path("a.png").read_bytes() == original


def test_a_report_replaces_only_an_earlier_report(cli):
    save("a.png", dark(clean(64, 48)))
    Path("index.html").write_text("<title>My site</title>")
    assert "no report" in cli("enhance", "a.png", "--report", "index.html", "--overwrite", status=2).err
    assert Path("index.html").read_text() == "<title>My site</title>"
    cli("enhance", "a.png", "--report", "r.html")
    cli("enhance", "a.png", "--report", "r.html")
    assert "1 skipped" in Path("r.html").read_text("utf-8")


def test_the_crops_are_the_very_pixels_of_the_middle(cli):
    save("a.png", dark(clean(400, 300), 5))
    cli("enhance", "a.png", "--report", "r.html")
    crops = re.findall(r'class="crop[^>]*base64,([^"]*)', Path("r.html").read_text("utf-8"))
    for crop, whole in zip(crops, ("a.png", "enhanced/a.png"), strict=True):
        Path("crop.png").write_bytes(base64.b64decode(crop))
        assert (load("crop.png") == load(whole)[90:210, 80:320]).all()


def test_a_large_batch_is_sampled_and_says_so(cli):
    for n in range(7):
        save(f"in/{n}.png", dark(clean()))
    assert "a sample, 3 of 7 files" in cli("enhance", "in").err
    assert all(
        row["after"]["brightness"] > row["before"]["brightness"]
        for row in cli("enhance", "in", "--score", "--json").rows
    )


@pytest.mark.parametrize("outputs", ["picture,preview", "preview,dolp"])
def test_a_frame_s_maps_are_shown_whichever_run_wrote_them(cli, outputs):
    save("a.tif", codes(mosaic_of(malus(scene_s0(), 0.3, 10))))
    for _ in range(2):
        cli("polar", "a.tif", "--outputs", outputs, "--report", "r.html")
        assert "DoLP and AoP" in Path("r.html").read_text("utf-8")
