"""What a video carries beside its pixels is kept, or named."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from films import dark_pan, read_video, rgb, sound_of, times_of, write_video
from samples import clean, dark, hazy

from hazecli.files.video.metadata import XMP_UUID

QUICK = ("--task", "llie", "--model", "fast", "--json")
XMP = "<x:xmpmeta xmlns:x='adobe:ns:meta/'>Zoë</x:xmpmeta>"
SPHERICAL = (
    b"<rdf:SphericalVideo><GSpherical:Spherical>true</GSpherical:Spherical>"
    b"<GSpherical:Stitched>true</GSpherical:Stitched><GSpherical:StitchingSoftware>s</GSpherical:StitchingSoftware>"
    b"<GSpherical:ProjectionType>equirectangular</GSpherical:ProjectionType></rdf:SphericalVideo>"
)


def box(content):
    return (4 + len(content)).to_bytes(4) + content


def write_spherical(name, codec="libx264"):
    """The box of Google's first specification goes at the end of the track, in an index at the end of the file."""
    write_video(name, dark_pan(3), codec)
    data, extra = (
        bytearray(Path(name).read_bytes()),
        box(b"uuid" + bytes.fromhex("ffcc8263f8554a938814587a02521fdd") + SPHERICAL),
    )
    moov, trak = data.rindex(b"moov") - 4, data.rindex(b"trak") - 4
    end = trak + int.from_bytes(data[trak : trak + 4])
    data[end:end] = extra
    for at in (moov, trak):
        data[at : at + 4] = (int.from_bytes(data[at : at + 4]) + len(extra)).to_bytes(4)
    Path(name).write_bytes(data + box(b"uuid" + XMP_UUID + XMP.encode()))


def test_camcorder_sound_is_kept(cli):
    write_video("a.m2ts", dark_pan(), sound="pcm_bluray")
    (row,) = cli("enhance", "a.m2ts", *QUICK).rows
    assert sound_of(row["output"]) == sound_of("a.m2ts") != []
    with av.open(row["output"]) as container:
        assert container.streams.audio[0].codec_context.name == "pcm_bluray"


def test_sound_that_cannot_be_copied_is_named(cli):
    write_video("a.mov", dark_pan(), sound="pcm_s16le")
    assert "sound in pcm_s16le" in cli("enhance", "a.mov", "-o", "b.ts", *QUICK).rows[0]["notes"][0]
    Path("a.mov").write_bytes(Path("a.mov").read_bytes().replace(b"sowt", b"zzzz"))
    (row,) = cli("enhance", "a.mov", *QUICK).rows
    assert (row["frames"], row["notes"]) == (6, ["its stream 1 (sound in an unknown codec) was left out"])


@pytest.mark.parametrize("seed", range(3))
def test_a_variable_rate_keeps_its_length(cli, seed):
    times = np.cumsum([0, *np.random.default_rng(seed).choice([40, 100, 900], 7)]).tolist()
    write_video("a.mp4", dark_pan(8), times=times, options={"bf": "0"})
    cli("enhance", "a.mp4", *QUICK)
    with av.open("a.mp4") as before, av.open("enhanced/a.mp4") as after:
        assert after.duration == before.duration > 1000 * times[-1]


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [("a.webm", "libvpx-vp9", "yuva420p"), ("a.mov", "prores_ks", "yuva444p10le"), ("a.mov", "qtrle", "argb")],
)
def test_transparency_is_kept_or_named(cli, name, codec, pix_fmt):
    alpha = np.tile(np.linspace(0, 255, 96).astype(np.uint8), (64, 1))
    write_video(name, [np.dstack([frame, alpha]) for frame in dark_pan(2)], codec, pix_fmt)
    assert "notes" not in cli("enhance", name, *QUICK).rows[0]
    with av.open(f"enhanced/{name}") as container:
        decoder = av.CodecContext.create(codec, "r") if "vpx" in codec else container.streams.video[0].codec_context
        frames = [frame for packet in container.demux() for frame in decoder.decode(packet)]
    assert np.abs(frames[-1].to_ndarray(format="rgba")[..., 3].astype(int) - alpha).mean() < 3
    assert cli("enhance", name, "-o", "b.ts", *QUICK).rows[0]["notes"] == ["the output lacks its transparency"]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_360_degree_and_xmp_data_are_kept_or_named(cli, codec):
    write_spherical("a.mp4", codec)
    assert "notes" not in cli("enhance", "a.mp4", *QUICK).rows[0]
    assert "notes" not in cli("enhance", "a.mp4", "--strip", "-o", "stripped.mp4", *QUICK).rows[0]
    for name, xmp in {"enhanced/a.mp4": XMP, "stripped.mp4": None}.items():
        with av.open(name, container_options={"export_xmp": "1"}) as container:
            assert container.metadata.get("xmp") == xmp
            assert "spherical" in container.streams.video[0].codec_context.coded_side_data
        assert rgb(read_video(name)[2]).mean() > 2 * rgb(read_video("a.mp4")[2]).mean()
    notes = cli("enhance", "a.mp4", "--container", "avi", *QUICK).rows[0]["notes"]
    assert notes == ["the output lacks its 360° projection, XMP data"]


def test_hdr10_data_is_kept(cli):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = {"x265-params": f"log-level=none:master-display={display}:max-cll=900,300"}
    write_video("a.mp4", dark_pan(2), "libx265", "yuv420p10le", options=options, color_trc=16, color_primaries=9)
    cli("enhance", "a.mp4", *QUICK)
    before, after = (read_video(name)[0].side_data for name in ("a.mp4", "enhanced/a.mp4"))
    for kind in ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL"):
        assert bytes(after[kind]) == bytes(before[kind])


def write_joined(name):
    """Two recordings of a white square, with other sizes and pixel shapes, and each with its own clock."""
    parts = []
    for width, height, aspect in [(64, 48, 1), (80, 32, 2)]:
        frame = np.full((height, width, 3), 20, np.uint8)
        frame[4:28, 8 : 8 + 24 // aspect] = 230
        write_video(name, [frame] * 30, sound="mp2", sample_aspect_ratio=Fraction(aspect))
        parts.append(Path(name).read_bytes())
    Path(name).write_bytes(b"".join(parts))


def test_frames_keep_their_shape_when_the_size_changes(cli):
    write_joined("a.ts")
    assert "notes" not in cli("enhance", "a.ts", *QUICK).rows[0]
    assert [(frame.width, frame.height) for frame in read_video("enhanced/a.ts")] == [(64, 48)] * 30 + [(80, 32)] * 30
    assert len(sound_of("enhanced/a.ts")) == len(sound_of("a.ts"))
    (row,) = cli("enhance", "a.ts", "-o", "b.mp4", "--strength", 0, "--json").rows
    assert row["notes"] == ["frames of another size were fitted into 64x48"]
    assert np.diff(times_of("b.mp4")) == pytest.approx([0.04] * 59, abs=1e-3)
    square = rgb(read_video("b.mp4")[-1])[..., 1] > 128
    assert abs(square.any(0).sum() - square.any(1).sum()) <= 1 < square.any(0).sum()


@pytest.mark.parametrize(("name", "sound"), [("a.mp4", "aac"), ("a.mkv", "flac"), ("a.ts", "mp2")])
def test_a_time_range_has_its_frames_and_its_sound(cli, name, sound):
    write_video(name, [np.full((32, 32, 3), 4 * n, np.uint8) for n in range(50)], sound=sound, gop_size=12)
    (row,) = cli("enhance", name, "--start", "0:00.99", "--end", 1.59, "--strength", 0, "--json").rows
    assert [round(rgb(frame).mean() / 4) for frame in read_video(row["output"])] == list(range(25, 40))
    times = [float(time) for time, _ in sound_of(row["output"])]
    assert abs(times[0] - times_of(row["output"])[0]) < 0.1
    assert 0.45 < times[-1] - times[0] < 0.6
    assert cli("enhance", name, "--end", 1, "--strength", 0, "--json", status=1).rows[0]["status"] == "exists"
    assert "no frames in that time range" in cli("enhance", name, "--start", 9, status=1).err


def test_json_follows_the_shots(cli):
    shots = [dark(clean(128, 96)), hazy(clean(128, 96, "rocket"))]
    write_video("a.mp4", [shots[0]] * 3 + [shots[1]] * 5)
    first, second = cli("enhance", "a.mp4", "--json", "--model", "fast").rows[0]["shots"]
    assert [(shot["start"], shot["end"], shot["frames"]) for shot in (first, second)] == [(0, 0.12, 3), (0.12, 0.32, 5)]
    assert first["task"] == "llie" != second["task"]
    assert first["haze"] < 0.1 < second["haze"]
