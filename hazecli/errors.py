"""The errors whose message is meant for the user."""


class HazeError(Exception):
    """An input cannot be processed; the message names the cause."""


class UsageError(HazeError):
    """The call itself is wrong: an option, a model, a device or a missing extra."""
