"""Private: CPU profiles, their fitted costs, and quota arithmetic."""
