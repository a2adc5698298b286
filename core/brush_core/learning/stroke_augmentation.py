"""Vary outlined training strokes, so that a brush generalizes to other hands and to a mouse."""

from dataclasses import replace

import numpy as np
from scipy.signal import find_peaks

from ..geometry.polyline import (
    compute_complex_arc_lengths,
    compute_total_length,
    from_complex,
    to_complex,
)
from ..numeric.types import ComplexArray
from .outline_fitting import OutlinedStroke

LOG_SCALE_DEVIATION = 0.2
ROTATION_DEVIATION = 0.15  # Radians.
REVERSAL_PROBABILITY = 0.4
# In widths:
POINT_SPACING = 0.3
MAX_JITTER = 0.03
CORNER_RADIUS = 0.9
MAX_CORNER_SHIFT = 0.7
MIN_CORNER_ANGLE = 0.9  # Radians.


def create_distorted_stroke(stroke: OutlinedStroke, rng: np.random.Generator) -> OutlinedStroke:
    """Return the stroke with a small random rotation, and a random scale on each axis.

    Some strokes also swap their entry and exit while keeping their heading. That reduces the
    weight of one calligrapher's habits, and of directions that were inferred wrongly.
    """
    if rng.random() < REVERSAL_PROBABILITY:
        stroke = OutlinedStroke(-stroke.centerline[::-1], -stroke.outline, stroke.width)
    rotation = np.exp(1j * rng.normal(0, ROTATION_DEVIATION))
    matrix = np.array([[rotation.real, rotation.imag], [-rotation.imag, rotation.real]])
    matrix *= np.exp(rng.normal(0, LOG_SCALE_DEVIATION, 2))
    centerline = stroke.centerline @ matrix
    old_length = compute_total_length([stroke.centerline])
    new_length = compute_total_length([centerline])
    width = stroke.width * np.linalg.det(matrix) * old_length / new_length
    return OutlinedStroke(centerline, stroke.outline @ matrix, width)


def simulate_mouse_line(
    stroke: OutlinedStroke, hint_lengths: tuple[float, float], rng: np.random.Generator
) -> OutlinedStroke:
    """Return the same outline, with a centerline that has straight ends, sharp corners and jitter.

    Args:
        stroke: The original.
        hint_lengths: How much of the start and the end to straighten, in widths.
        rng: The source of the jitter.
    """
    points = to_complex(stroke.centerline) / stroke.width
    for length in hint_lengths:
        points = _replace_start_by_line(points, length)[::-1]
    points = _resample_points(_replace_rounded_corners(_resample_points(points)))
    jitter = rng.normal(0, rng.uniform(0, MAX_JITTER), (len(points), 2))
    centerline = from_complex(points) + jitter
    return replace(stroke, centerline=centerline * stroke.width)


def _resample_points(points: ComplexArray) -> ComplexArray:
    arc_lengths = compute_complex_arc_lengths(points)
    point_count = int(arc_lengths[-1] / POINT_SPACING) + 2
    return np.interp(np.linspace(0, arc_lengths[-1], point_count), arc_lengths, points)


def _replace_rounded_corners(points: ComplexArray) -> ComplexArray:
    """Replace each rounded corner of evenly spaced points by one vertex where its legs meet."""
    radius = round(CORNER_RADIUS / POINT_SPACING)
    indices = np.arange(radius + 1, len(points) - radius - 1)
    incoming = points[indices - radius] - points[np.maximum(indices - 2 * radius, 0)]
    outgoing = points[np.minimum(indices + 2 * radius, len(points) - 1)] - points[indices + radius]
    chords = points[indices + radius] - points[indices]
    angles = np.abs(np.angle(chords * (points[indices] - points[indices - radius]).conj()))
    sharpened = points.copy()
    is_kept = np.ones(len(points), bool)
    for peak in find_peaks(angles, MIN_CORNER_ANGLE, distance=2 * radius)[0]:
        index = indices[peak]
        start = points[index - radius]
        determinant = (incoming[peak].conj() * outgoing[peak]).imag or np.inf
        t = ((points[index + radius] - start).conj() * outgoing[peak]).imag / determinant
        if t > 0:
            shift = start + t * incoming[peak] - points[index]
            sharpened[index] += shift / max(abs(shift) / MAX_CORNER_SHIFT, 1)
            is_kept[index - radius + 1 : index + radius] = False
            is_kept[index] = True
    return sharpened[is_kept]


def _replace_start_by_line(points: ComplexArray, length: float) -> ComplexArray:
    """Replace the first `length` of a line by the backward extension of what follows it."""
    arc_lengths = compute_complex_arc_lengths(points)
    if arc_lengths[-1] < 2 * length:
        return points
    joint, ahead = np.interp([length, 2 * length], arc_lengths, points)
    direction = np.exp(1j * np.angle(ahead - joint))
    start = joint + direction * ((points[0] - joint) * direction.conj()).real
    return np.concatenate([[start, joint], points[arc_lengths > length]])
