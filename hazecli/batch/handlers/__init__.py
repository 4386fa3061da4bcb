"""One handler for each kind of input: a photo, a polarization frame and a video."""
