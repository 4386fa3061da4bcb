"""Photo restoration on arrays."""
