"""Private: stored runs, statistics, comparisons and reports."""
