"""Private: one file or folder for each command that does more than read and print."""
