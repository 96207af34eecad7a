"""Private: the backends that build a lab; the only privileged code."""
