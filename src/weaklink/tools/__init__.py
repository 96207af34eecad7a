"""Private: arguments for, and parsers of, the outside programs."""
