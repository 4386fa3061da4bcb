"""The fingerprint of a piece of work: a digest of all that decides its outputs."""

import json
from dataclasses import asdict

from hazecli.batch.manifest import file_digest
from hazecli.inputs.calibration import load_calibration
from hazecli.inputs.scan import Input
from hazecli.options import BatchOptions
from hazecli.photo.models import find_photo_model
from hazecli.runtime.records import checksum, find_model

REVISION = 5  # of the code's results: raise it in a release that gives other outputs for the same options and weights


def settings_of(pipeline: str, options: BatchOptions) -> str:
    """The options and weights of the pipeline `photo` or `dofp`. Defaults are left out, so new options keep it."""
    groups = (options.photo, options.save) if pipeline == "photo" else (options.polar,)
    chosen = {k: v for group in groups for k, v in asdict(group).items() if v != getattr(type(group), k)}
    name = chosen.get("model", "default")
    model = find_photo_model(name) if pipeline == "photo" else find_model(name, "polar")
    chosen |= {"model": name == "fast", "revision": REVISION, "weights": model.record.checksums}
    if pipeline != "photo":  # these count by their content
        calibration = load_calibration(options.polar)
        frames = {"dark": calibration.dark, "flat": calibration.gain}
        chosen |= {name: checksum(frame.tobytes()) for name, frame in frames.items() if frame is not None}
    return json.dumps(chosen, sort_keys=True)


def run_settings(options: BatchOptions) -> dict[str, str]:
    """`settings_of` each pipeline that the run may use."""
    return {kind: settings_of(kind, options) for kind in ("photo", "dofp") if options.kind in ("auto", kind)}


def content_digest(item: Input) -> str:
    return "".join(str(file_digest(path)) for path in item.paths)


def fingerprints(item: Input, content: str, options: BatchOptions, settings: dict[str, str]) -> dict[str, str]:
    """One for each pipeline in `settings`. `content` digests the input, or in a sequence its shot so far."""
    of_video = [options.video.start, options.video.end, options.video.container] if item.is_video else []
    source = json.dumps([item.name, content, *of_video])
    return {pipeline: checksum((source + text).encode()) for pipeline, text in settings.items()}
