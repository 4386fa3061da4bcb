"""Data and losses for the polarization model."""
