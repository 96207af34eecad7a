"""Private: emulated figures beside published ones."""
