"""Rewrites of a whole model, in place. `pipeline.finalize` runs them in order."""
