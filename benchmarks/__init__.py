"""Measurements of weaklink itself. Run them with `make bench`, on a machine that does nothing else."""
