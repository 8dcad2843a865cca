"""Pixel shuffle and unshuffle."""
