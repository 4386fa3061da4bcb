"""Many files: plan the work, run it, report on it."""
