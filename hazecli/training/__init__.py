"""Simulators, losses, the training loop and export."""
