"""Data and losses for the photo models."""
