"""Private: calibration, the pace tunnel, and taking samples."""
