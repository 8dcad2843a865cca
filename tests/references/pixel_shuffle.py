"""Pixel shuffle and unshuffle, one position within the block at a time."""

import itertools

import numpy as np


def _channels_first(function):
    def in_either_layout(x, factor, data_format="NCHW"):
        if data_format == "NCHW":
            return function(x, factor)
        return np.ascontiguousarray(np.moveaxis(function(np.moveaxis(x, -1, -3), factor), -3, -1))

    return in_either_layout


@_channels_first
def pixel_shuffle(x, r):
    *batch, channels, height, width = x.shape
    y = np.empty((*batch, channels // (r * r), height * r, width * r), x.dtype)
    for i, j in itertools.product(range(r), repeat=2):
        y[..., i::r, j::r] = x[..., i * r + j :: r * r, :, :]
    return y


@_channels_first
def pixel_unshuffle(x, r):
    *batch, channels, height, width = x.shape
    y = np.empty((*batch, channels * r * r, height // r, width // r), x.dtype)
    for i, j in itertools.product(range(r), repeat=2):
        y[..., i * r + j :: r * r, :, :] = x[..., i::r, j::r]
    return y
