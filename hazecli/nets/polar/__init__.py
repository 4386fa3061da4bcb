"""The networks for polarization frames."""
