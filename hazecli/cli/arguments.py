"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hazecli.options.polar import AngleOrder, parse_layout
from hazecli.options.video import VideoOptions, parse_time

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Files or folders.", show_default=False, readable=False)
]
Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
Sources = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Files, folders, a stream address, or - for standard input.", show_default=False),
]
Target = Annotated[
    str, Option("--output", "-o", metavar="DIR|FILE|-", help="A folder; for one input also a file, or standard output.")
]
Exclude = Annotated[
    list[str] | None, Option(metavar="GLOB", help="Leave out the files and folders that match; repeatable.")
]
Container = Annotated[str | None, Option(metavar="EXT", help="Of a video output: mp4, mov, mkv, webm, avi, ts or y4m.")]
Watch = Annotated[bool, Option("--watch", help="Keep running, and restore each file that arrives in the folders.")]
Recursive = Annotated[bool, Option("--recursive", "-r", help="Descend into subfolders, and mirror the tree.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier outputs. An input is never replaced.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line on standard output.")]
DryRun = Annotated[bool, Option("--dry-run", help="Report each input's kind and task, and write nothing.")]
ScoreAll = Annotated[bool, Option("--score", help="Measure the quality of every file, and not of a sample.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a page with sliders, histograms and scores.")]
Sequence = Annotated[bool, Option("--sequence", help="Each folder is a video's frames: smooth them over time.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on a Ray cluster with shared storage; auto finds one.")
]
Device = Annotated[str, Option(metavar="auto|cpu|cuda[:N]|mps", help="auto takes a GPU when one is usable.")]
Backend = Annotated[str | None, Option(metavar="onnx|torch", help="By default onnx, and torch for a GPU.")]
MaxMegapixels = Annotated[float, Option(min=0, metavar="N", help="Refuse larger images from their header.")]
NoDehaze = Annotated[bool, Option("--no-dehaze", help="Polarization frames: only denoise and interpolate (stage 1).")]
Sensor = Annotated[str, Option(metavar="auto|mono|colour", help="The mosaic's sensor; auto tells by the pixels.")]
CellLayout = Annotated[
    str | None, Option(metavar="A,B,C,D", help="Angles of a mosaic's cell, row by row; by default Sony's 90,45,135,0.")
]
BlackLevel = Annotated[float, Option(metavar="N", help="A polarization frame's value for no light, as in the file.")]
RawSize = Annotated[str | None, Option(metavar="WxH", help="Of a headerless file, such as 2448x2048.")]
PixelFormat = Annotated[
    str | None,
    Option(metavar="NAME", help="Of a headerless file, such as Polarized8, Mono12Packed or BayerRGPolarized10p."),
]
Start = Annotated[str | None, Option(metavar="TIME", help="Restore a video from here on, such as 90 or 1:30.")]
End = Annotated[str | None, Option(metavar="TIME", help="Restore a video up to here.")]
Reconnect = Annotated[
    float, Option(metavar="SECONDS", help="How long to retry a live source that broke; inf is for ever.")
]
DepthMaps = Annotated[Path | None, Option(metavar="DIR", help="Depth maps named as the clean photos; bright is near.")]


def video_options(start: str | None, end: str | None, reconnect: float, container: str | None) -> VideoOptions:
    first, last = (None if time is None else parse_time(time) for time in (start, end))
    return VideoOptions(first or 0.0, last, reconnect, container)


def angles(text: str | None) -> AngleOrder | None:
    return None if text is None else parse_layout(text)
