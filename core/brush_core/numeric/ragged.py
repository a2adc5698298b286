"""Index arithmetic for ragged arrays.

A ragged array stores its segments end to end in one flat array. Its offsets, of shape
(segment_count + 1,), hold the start of each segment and then the total length.
"""

import numpy as np

from .interpolation import InexactArray
from .types import FloatArray, IntArray


def counts_to_offsets(counts: IntArray) -> IntArray:
    """Return the offsets of segments of these lengths: [2, 3] -> [0, 2, 5]."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, dtype=np.int64, out=offsets[1:])
    return offsets


def get_segment_ids(offsets: IntArray) -> IntArray:
    """Return the index of each element's segment: [0, 2, 5] -> [0, 0, 1, 1, 1]."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def get_local_indices(offsets: IntArray) -> IntArray:
    """Return each element's index within its segment: [0, 2, 5] -> [0, 1, 0, 1, 2]."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def concatenate_ranges(starts: IntArray, counts: IntArray) -> IntArray:
    """Return integer ranges end to end: starts [7, 0] and counts [2, 3] -> [7, 8, 0, 1, 2]."""
    offsets = counts_to_offsets(counts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)


def compute_steps(values: InexactArray) -> InexactArray:
    """Return the next value minus each value, and 0 for the last: [1, 3, 6] -> [2, 3, 0]."""
    steps = np.empty_like(values)
    np.subtract(values[1:], values[:-1], out=steps[:-1])
    steps[-1:] = 0
    return steps


def compute_segment_means(values: FloatArray, offsets: IntArray) -> FloatArray:
    """Return the mean of each segment, shape (segment_count,).

    Args:
        values: Shape (element_count,).
        offsets: Segment offsets. No segment may be empty.
    """
    sums = np.add.reduceat(values, offsets[:-1])
    return (sums / np.diff(offsets)).astype(values.dtype)


def smooth_segments(values: InexactArray, offsets: IntArray, passes: int = 1) -> InexactArray:
    """Convolve each segment with the binomial kernel [1, 2, 1] / 4, keeping its end values.

    Args:
        values: Shape (element_count, ...).
        offsets: Segment offsets.
        passes: How many times the kernel is applied.
    """
    end_indices = np.concatenate([offsets[:-1], offsets[1:] - 1])
    end_values = values[end_indices]
    for _ in range(passes):
        pair_sums = values[:-1] + values[1:]
        smoothed = np.empty_like(values)
        np.add(pair_sums[:-1], pair_sums[1:], out=smoothed[1:-1])
        smoothed[1:-1] *= 0.25
        smoothed[end_indices] = end_values
        values = smoothed
    return values
