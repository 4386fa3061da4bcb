"""Polarization frames on arrays."""
