"""Distances between drawings, for the completion benchmarks."""

import numpy as np
from scipy.spatial import KDTree

from brush_core.geometry.polyline import compute_diagonal, resample_polyline
from brush_core.sketch.sampled_drawing import SampledDrawing
from brush_core.sketch.styled_stroke import StyledStroke

SAMPLES_PER_DIAGONAL = 100


def sample_drawing(strokes):
    return SampledDrawing.from_strokes([StyledStroke(stroke) for stroke in strokes])


def compute_mean_distance(strokes, targets, size=None):
    """Return the mean distance from `strokes` to `targets`, sampled every hundredth of `size`."""
    if not strokes or not targets:
        return np.inf
    spacing = (size or compute_diagonal([*strokes, *targets]) or 1) / SAMPLES_PER_DIAGONAL
    points, target_points = (
        np.concatenate([resample_polyline(stroke, spacing) for stroke in drawing])
        for drawing in (strokes, targets)
    )
    return KDTree(target_points).query(points)[0].mean()


def compute_chamfer_error(strokes, expected, size):
    """Return the Chamfer distance over `size`."""
    forward = compute_mean_distance(strokes, expected, size)
    return (forward + compute_mean_distance(expected, strokes, size)) / 2 / size
