"""Image processing on arrays: pixel types, colour, filters, noise, splines and smoothing over time."""
