"""Private: a profile from what a user measured."""
