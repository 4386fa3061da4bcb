"""What the records of releases 0.1 to 0.3 did not say about their graphs."""

from typing import Any

from hazecli.tasks import TASKS

RGB = [1, 3, None, None]


def mapped(maps: int) -> dict[str, Any]:
    weights = [1, None, None]
    return {"inputs": {"image": RGB, "maps": [1, maps, None, None], "rows": weights, "columns": weights}}


def graphs_of_early_record(architecture: str, config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The "graphs" that an export would write today."""
    if architecture == "mkoie-published":
        return {task: {"inputs": {"image": RGB}, "multiple": 8} for task in TASKS}
    thumbnail = {"inputs": {"copy": [1, 3, config["size"], config["size"]]}}
    if architecture == "mkoie-bundled":
        denoise = {"inputs": {"image": RGB, "grain": [1, 6]}, "margin": 32, "multiple": 8}
        return {"tone": thumbnail, "denoise": denoise, "develop": mapped(11)}
    multiple = max(16, 2 ** len(config["enhance_widths"]))
    inputs = {"mosaic": [1, 1, None, None], "exposure": [1, 2]}
    enhance = {"inputs": inputs, "margin": 7 * multiple + 32, "multiple": multiple}
    return {"enhance": enhance, "fog": thumbnail, "defog": mapped(5)}
