"""Restoring video frame by frame: from a file, a pipe or a live source."""
