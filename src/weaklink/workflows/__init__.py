"""Private: measuring and results, put together for each command."""
