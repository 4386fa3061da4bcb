"""Importing what an optional extra installs."""

import importlib
from types import ModuleType

from hazecli.errors import UsageError


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """The module, or an error that says what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        advice = f'run pip install ".[{extra}]" in the hazecli folder'
        raise UsageError(f"{purpose} needs the extra '{extra}' ({error}): {advice}") from error
