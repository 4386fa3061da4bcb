"""The names of the photo tasks."""

from hazecli.errors import UsageError

TASKS = ("id", "llie", "nhie")  # day haze, low light, night haze; a task's index is its number in the networks
CHOICES = (*TASKS, "none")  # what `auto` picks from
ALIASES = {"dehaze": "id", "lowlight": "llie", "night": "nhie"}


def task_name(name: str, allowed: tuple[str, ...] = ("auto", *TASKS, "denoise")) -> str:
    """The paper's name of a task given by either of its names."""
    task = ALIASES.get(name, name)
    if task not in allowed:
        raise UsageError(f"unknown task {name!r}; choose from {', '.join((*allowed, *ALIASES))}")
    return task
