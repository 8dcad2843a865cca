"""Functions that add one operation to a `Graph`."""
