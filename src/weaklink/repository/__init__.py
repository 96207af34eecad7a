"""Private: what git knows of the files that a gate is given."""
