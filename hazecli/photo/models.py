"""Opening a photo model by its name or path."""

from pathlib import Path

from hazecli.options import Hardware
from hazecli.photo.bundled import BundledRestorer
from hazecli.photo.published import PublishedRestorer
from hazecli.photo.restorer import PhotoRestorer
from hazecli.runtime.devices import open_engine
from hazecli.runtime.engine import Engine
from hazecli.runtime.records import StoredModel, find_model


def find_photo_model(model: str | Path) -> StoredModel:
    """The model "fast" is the default one, run without the denoiser and the mirror image."""
    return find_model("default" if model == "fast" else model, "photo")


def restorer_for(stored: StoredModel, engine: Engine) -> PhotoRestorer:
    return (BundledRestorer if "tone" in stored.record.graphs else PublishedRestorer)(stored, engine)


def open_restorer(model: str | Path = "default", hardware: Hardware = Hardware()) -> PhotoRestorer:
    stored = find_photo_model(model)
    return restorer_for(stored, open_engine(stored, hardware))
