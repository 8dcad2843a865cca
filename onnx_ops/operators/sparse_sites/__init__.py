"""Between sparse and dense tensors, and the sum of two sparse ones."""
