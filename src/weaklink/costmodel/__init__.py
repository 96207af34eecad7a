"""Private: cost curves, their fitting, and protocol descriptions."""
