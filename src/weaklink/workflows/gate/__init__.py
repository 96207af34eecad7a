"""A gate: finds the two sides, and measures what differs."""
