"""Four files with the angle in their names, such as road_0.png to road_135.png, as one input."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from hazecli.inputs.scan import Input
from hazecli.options.polar import ANGLES


def group_angle_files(inputs: list[Input]) -> list[Input]:
    """Names that differ in one number are a frame if the numbers are just the angles, and so not a frame count."""
    series: dict[tuple[Path, str, str, str], list[tuple[int, Input]]] = defaultdict(list)
    for item in inputs:
        stem = item.path.stem
        for number in re.finditer(r"[0-9]+", stem):
            key = item.path.parent, stem[: number.start()], stem[number.end() :], item.path.suffix.lower()
            series[key].append((int(number[0]), item))
    replaced: dict[Input, Input | None] = {}
    for (folder, before, after, suffix), members in series.items():
        numbers, items = zip(*sorted(members, key=lambda member: member[0]), strict=True)
        if len(set(numbers)) < max(len(numbers), 3) or not set(numbers) <= set(ANGLES) or replaced.keys() & items:
            continue
        after = re.sub(r"^(deg(rees?)?|°)", "", after, flags=re.IGNORECASE)
        stem = "_".join(part for part in (before.rstrip("_-. "), after.lstrip("_-. ")) if part)
        name = Path(items[0].name).with_name((stem or folder.resolve().name or "frame") + suffix)
        problems = [f"its file for {angle} degrees is missing" for angle in ANGLES if angle not in numbers]
        problems += [f"{item.path.name}: {item.problem}" for item in items if item.problem]
        replaced |= dict.fromkeys(items)
        replaced[items[0]] = replace(
            items[0], name=str(name), angles=tuple(item.path for item in items), problem=next(iter(problems), None)
        )
    return [kept for item in inputs if (kept := replaced.get(item, item))]
