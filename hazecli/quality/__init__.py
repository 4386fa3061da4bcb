"""Picture quality measures on arrays."""
