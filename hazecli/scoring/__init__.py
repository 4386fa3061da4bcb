"""Scores of files and folders."""
