"""The most frequent value along an axis."""
