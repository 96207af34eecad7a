"""Private: the answers that need no lab."""
