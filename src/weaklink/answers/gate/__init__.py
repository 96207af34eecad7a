"""What a gate can tell with no lab, and what it must measure."""
