"""What the sparse families share."""
