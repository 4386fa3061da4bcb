"""Finding the inputs of a run, and loading each as a photo, a polarization frame or a video."""
