"""Private: recording a run, and sampling its cases until each is known well enough."""
