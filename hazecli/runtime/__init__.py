"""Running exported models: weight records, devices, backends and tiles."""
