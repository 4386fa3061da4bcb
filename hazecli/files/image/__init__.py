"""Decoding and encoding still images."""
