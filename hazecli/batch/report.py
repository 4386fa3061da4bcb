"""One self-contained HTML page of a run."""

import base64
import html
import math
import os
import tempfile
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from string import Template

import numpy as np

from hazecli.batch.outcome import Outcome
from hazecli.errors import UsageError
from hazecli.files import formats
from hazecli.files.atomic import whole_file
from hazecli.files.image.decode import read_photo
from hazecli.files.image.encode import encode_plain
from hazecli.imaging.channels import colour_of
from hazecli.imaging.pixels import converted, limited
from hazecli.inputs.access import Access, access_of, create_file
from hazecli.inputs.scan import Input
from hazecli.quality.plain import lumas
from hazecli.text import number, printable

LONGEST_SIDES = (360, 900)  # of the pictures in a report of very many files, and of a few
BINS = 64
TITLE, HEAD_BYTES = b"<title>hazecli report</title>", 256  # a page that has this so early is one of ours


def escaped(text: object) -> str:
    return html.escape(printable(text))


def image_tag(image: np.ndarray, side: int, label: str) -> str:
    small = np.atleast_3d(converted(limited(np.ascontiguousarray(colour_of(image)), side), np.uint8))
    data = base64.b64encode(encode_plain(small, formats.JPEG, 75)).decode()
    size = f'width="{small.shape[1]}" height="{small.shape[0]}"'
    return f'<img alt="{label}" {size} loading="lazy" src="data:image/jpeg;base64,{data}">'


def crop_tag(image: np.ndarray, side: int, label: str) -> str:
    """The middle, pixel for pixel and without loss, beside a picture of this `side`."""
    width, height = min(side * 4 // 15, image.shape[1]), min(side * 2 // 15, image.shape[0])
    top, left = (image.shape[0] - height) // 2, (image.shape[1] - width) // 2
    crop = converted(np.ascontiguousarray(colour_of(image[top : top + height, left : left + width])), np.uint8)
    data = base64.b64encode(encode_plain(crop, formats.PNG)).decode()
    size = f'width="{width}" height="{height}"'
    return f'<img class="crop {label}" alt="{label}, at 100%" {size} loading="lazy" src="data:image/png;base64,{data}">'


def histogram(image: np.ndarray, name: str) -> str:
    heights = np.sqrt(np.histogram(lumas(image).clip(0, 1), BINS, (0, 1))[0])
    points = " ".join(f"{x},{30 - 29 * h / heights.max():.1f}" for x, h in enumerate(heights))
    return f'<polygon class="{name}" points="0,30 {points} {BINS - 1},30"/>'


def score_table(rows: dict[str, tuple[float | None, float | None]]) -> str:
    cells = "".join(f"<tr><th>{name}<td>{number(a)}<td>{number(b)}" for name, (a, b) in rows.items())
    return f'<table><tr><td><th class="before">before<th class="after">after{cells}</table>'


def badness(outcome: Outcome) -> float:
    """Failures first, then by how much NIQE rose; files with no NIQE come last."""
    before, after = outcome.score_pairs().get("niqe", (0, -math.inf))
    return math.inf if outcome.failed else after - before


def card(outcome: Outcome, pair: tuple[np.ndarray, ...] | None, count: int) -> str:
    """One file's part of a report of `count` files."""
    side = int(np.clip(9000 / count**0.5, *LONGEST_SIDES))
    facts = [outcome.status, outcome.kind, outcome.task and f"task {outcome.task}", outcome.found, outcome.error]
    text = escaped(" · ".join(fact for fact in (*facts, *outcome.notes) if fact))
    parts = [f'<article class="{outcome.status}"><h2>{escaped(outcome.input)}</h2><p>{text}</p>']
    if pair and outcome.before and outcome.after:
        before, after = pair
        rows = {name: (value, outcome.after[name]) for name, value in outcome.before.values.items()}
        parts += ['<div class="slider">', image_tag(after, side, "after"), image_tag(before, side, "before")]
        parts += ['<input type="range" value="50" aria-label="Before and after"></div><aside>', score_table(rows)]
        parts += [f'<svg viewBox="0 0 {BINS - 1} 30" role="img" aria-label="Histograms of brightness">']
        parts += [histogram(before, "before"), histogram(after, "after"), "</svg>", "<p>The middle at 100%</p>"]
        parts += [crop_tag(before, side, "before"), crop_tag(after, side, "after"), "</aside>"]
    if outcome.kind and outcome.kind.startswith("dofp") and outcome.status in ("ok", "skipped"):
        for path in (path for path in outcome.outputs if path.name.endswith("_preview.jpg")):
            parts += [f"<figure>{image_tag(read_photo(path), 2 * side, 'Input, S0, DoLP and AoP')}</figure>"]
    return "".join(parts) + "</article>\n"


def check_report(path: Path) -> None:
    """Raises UsageError unless `path` is free or an earlier report."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"the report {path} must be an .html file")
    if path.is_file():
        with path.open("rb") as file:
            if TITLE in file.read(HEAD_BYTES):
                return
    if os.path.lexists(path):
        raise UsageError(f"{path} exists and is no report of hazecli: choose another name")


class Report:
    """A context that writes the page if it ends well. The page opens to no more users than any of its inputs.

    Cards wait in a temporary file, so memory does not grow with them.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.access = path, Access()
        self.cards: list[tuple[float, str, int, int]] = []  # minus the badness, input, place in the spool, length
        self.statuses: Counter[str] = Counter()
        self.scores: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def __enter__(self) -> Report:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.spool = tempfile.TemporaryFile(dir=self.path.parent)
        except OSError as error:
            raise UsageError(f"cannot write the report {self.path}: {error.strerror}") from error
        return self

    def add(self, item: Input, outcome: Outcome, its_card: str) -> None:
        for path in filter(os.path.exists, item.paths):
            self.access |= access_of(path, self.path.parent)
        content = its_card.encode()
        self.cards.append((-badness(outcome), str(outcome.input), self.spool.tell(), len(content)))
        self.spool.write(content)
        self.statuses[outcome.status] += 1
        for name, scores in outcome.score_pairs().items():
            self.scores[name].append(scores)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self.spool:
            if error is None:
                self.write()

    def write(self) -> None:
        means = {name: (fmean(a for a, _ in pairs), fmean(b for _, b in pairs)) for name, pairs in self.scores.items()}
        counts = ", ".join(f"{count} {status}" for status, count in self.statuses.most_common())
        page = Template((files("hazecli.batch") / "report.html").read_text("utf-8"))
        head, tail = page.safe_substitute(counts=counts, means=score_table(dict(means))).split("$cards")
        check_report(self.path)
        with whole_file(self.path) as partial:
            create_file(partial, self.access)
            with partial.open("wb") as file:
                file.write(head.encode())
                for *_, place, length in sorted(self.cards):
                    self.spool.seek(place)
                    file.write(self.spool.read(length))
                file.write(tail.encode())
