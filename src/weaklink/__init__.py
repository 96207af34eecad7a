"""weaklink measures OpenVPN on emulated weak CPUs.

Its interface is the command line and the files that it reads and writes. Every module below
this one is private and may change in any release.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
