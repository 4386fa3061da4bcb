"""Torch modules: the one definition of each network. Tensors are float32 (N, C, H, W)."""
