"""Sample the curves that glyphs are stored as.

Splines and their samples are ragged arrays: points of shape (point_count, 2), and offsets.
"""

import numpy as np

from ..geometry.bezier import sample_bezier_segments
from ..numeric.ragged import counts_to_offsets, get_segment_ids
from ..numeric.types import FloatArray, IntArray

SAMPLES_PER_SEGMENT = 8
CORNER_ANGLE = np.radians(50)
DOT_DIRECTION = np.array([0.7, -0.7])


def sample_bezier_splines(points: FloatArray, offsets: IntArray) -> tuple[FloatArray, IntArray]:
    """Sample cubic Bezier splines, each given as 3 * segment_count + 1 control points."""
    segment_counts = np.diff(offsets) // 3
    spline_indices = get_segment_ids(counts_to_offsets(segment_counts))
    starts = 3 * np.arange(len(spline_indices)) + spline_indices
    return _sample_segments(points[starts[:, None] + np.arange(4)], segment_counts)


def sample_catmull_rom_splines(
    points: FloatArray, offsets: IntArray
) -> tuple[FloatArray, IntArray]:
    """Sample Catmull-Rom splines through distinct vertices, keeping turns over CORNER_ANGLE."""
    start_indices = np.delete(np.arange(len(points)), offsets[1:] - 1)
    starts = points[start_indices]
    ends = points[start_indices + 1]
    chords = ends - starts
    lengths = np.linalg.norm(chords, axis=1, keepdims=True)
    directions = chords / lengths
    is_same_spline = np.diff(start_indices) == 1
    cosines = np.sum(directions[:-1] * directions[1:], axis=1)
    is_smooth = is_same_spline & (cosines > np.cos(CORNER_ANGLE))
    tangents = (chords[:-1] + chords[1:]) / (lengths[:-1] + lengths[1:])

    start_tangents = directions.copy()
    start_tangents[1:][is_smooth] = tangents[is_smooth]
    end_tangents = directions.copy()
    end_tangents[:-1][is_smooth] = tangents[is_smooth]

    start_handles = starts + start_tangents * lengths / 3
    end_handles = ends - end_tangents * lengths / 3
    segments = np.stack([starts, start_handles, end_handles, ends], axis=1)
    return _sample_segments(segments, np.diff(offsets) - 1)


def _sample_segments(segments: FloatArray, segment_counts: IntArray) -> tuple[FloatArray, IntArray]:
    """Sample Bezier segments, shape (segment_count, 4, 2), and each spline's last point."""
    samples = sample_bezier_segments(segments, SAMPLES_PER_SEGMENT).reshape(-1, 2)
    stops = np.cumsum(segment_counts)
    points = np.insert(samples, SAMPLES_PER_SEGMENT * stops, segments[stops - 1, 3], axis=0)
    return points, counts_to_offsets(SAMPLES_PER_SEGMENT * segment_counts + 1)


def create_dot_stroke(center: FloatArray, length: float) -> FloatArray:
    """Return the short diagonal stroke with which a brush writes a dot."""
    return center + np.linspace(-0.5, 0.5, 3)[:, None] * length * DOT_DIRECTION
