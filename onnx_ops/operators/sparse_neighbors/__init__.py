"""Neighbour maps: int32 [taps, output rows], holding the input row under each tap, or -1."""
