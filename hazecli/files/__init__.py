"""Decoding and encoding of files, with their metadata."""
