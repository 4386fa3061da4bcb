"""The networks for photos."""
