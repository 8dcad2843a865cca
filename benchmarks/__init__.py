"""Times our operators beside their peers: `python -m benchmarks --help`."""
