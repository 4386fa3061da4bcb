"""Decoding and encoding video. Its modules need the extra `video`."""
