"""A score that an image does not have."""


class UndefinedScoreError(Exception):
    """The message says why, such as that the image is flat or too small."""
