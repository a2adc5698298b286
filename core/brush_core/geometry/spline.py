"""A cubic Hermite spline through a polyline's vertices that preserves its corners.

Points are complex numbers x + iy, and lengths are in brush widths.
"""

from dataclasses import dataclass

import numpy as np

from ..numeric.interpolation import vectors_to_angles
from ..numeric.ragged import compute_steps, concatenate_ranges, counts_to_offsets, get_segment_ids
from ..numeric.types import BoolArray, ComplexArray, FloatArray, IntArray

MIN_CORNER_ANGLE = np.radians(52)  # A hexagon keeps its corners; an octagon becomes a circle.
MIN_ISOLATED_CORNER_ANGLE = np.radians(24)
ISOLATED_CORNER_RATIO = 2.5  # Of a vertex's turning angle to the sum of its neighbors'.
SIMPLIFICATION_TOLERANCE = 2e-4


@dataclass(frozen=True)
class Spline:
    """Piecewise cubic curves for several strokes, parametrized by one increasing arc length.

    Attributes:
        knots: The arc length at which each cubic starts, shape (knot_count,).
        coefficients: Of the fraction of the way to the next knot, lowest power first, each of
            shape (knot_count,).
    """

    knots: FloatArray
    coefficients: tuple[ComplexArray, ...]

    def evaluate_points(self, arc_lengths: FloatArray) -> ComplexArray:
        """Return the points at arc lengths within the strokes. Sorted input is fastest."""
        knot_indices = np.arange(len(self.knots), dtype=float)
        indices = np.interp(arc_lengths, self.knots, knot_indices)
        floors = np.floor(indices)
        pieces = floors.astype(np.intp)
        fractions = (indices - floors).astype(np.complex64)
        points = self.coefficients[3].take(pieces, mode="clip")
        for power in (2, 1, 0):  # Horner's method.
            points *= fractions
            points += self.coefficients[power].take(pieces, mode="clip")
        return points


def fit_spline(
    points: ComplexArray,
    arc_lengths: FloatArray,
    offsets: IntArray,
    cyclic: BoolArray,
    smooth: BoolArray,
    rounding_errors: FloatArray,
) -> Spline:
    """Interpolate strokes whose consecutive points differ.

    Args:
        points: The points of all strokes, shape (point_count,).
        arc_lengths: Strictly increasing through all strokes, shape (point_count,).
        offsets: The first point of each stroke, then point_count.
        cyclic: Which strokes end on their first point, shape (stroke_count,).
        smooth: False for the strokes whose segments stay straight, shape (stroke_count,).
        rounding_errors: The uncertainty of each point, shape (point_count,).
    """
    vertex_indices = np.flatnonzero(_find_vertices(points, offsets, rounding_errors))
    points = points.take(vertex_indices, mode="clip")
    knots = arc_lengths.take(vertex_indices, mode="clip")
    offsets = np.searchsorted(vertex_indices, offsets)
    first = offsets[:-1]
    last = offsets[1:] - 1

    outgoing = compute_steps(points).astype(np.complex64)
    incoming = np.roll(outgoing, 1)
    outgoing[last] = np.where(cyclic, outgoing[first], incoming[last])
    incoming[first] = np.where(cyclic, incoming[last], outgoing[first])

    is_free = _find_corners(incoming, outgoing, first, last)
    is_free |= np.repeat(~smooth, np.diff(offsets))
    is_free[first] |= ~cyclic
    is_free[last] |= ~cyclic

    # The chord between both neighbors favors the longer segment, which then does not bulge.
    tangents = outgoing + incoming
    tangents *= 1 / (np.abs(tangents) + np.float32(1e-30))
    spans = compute_steps(knots).astype(np.complex64)
    starts = tangents * spans
    ends = np.roll(tangents, -1) * spans
    _set_natural_tangents(starts, ends, outgoing, is_free)
    cubic = starts + ends - 2 * outgoing
    quadratic = outgoing - starts - cubic
    return Spline(knots, (points.astype(np.complex64), starts, quadratic, cubic))


def _set_natural_tangents(
    starts: ComplexArray, ends: ComplexArray, chords: ComplexArray, is_free: BoolArray
) -> None:
    """Change the pieces' end tangents in place, for a second derivative of 0 at each free knot."""
    is_end_free = np.roll(is_free, -1)
    for tangents, opposites, mask in ((starts, ends, is_free), (ends, starts, is_end_free)):
        pieces = np.flatnonzero(mask)
        tangents[pieces] = 1.5 * chords[pieces] - 0.5 * opposites[pieces]
    is_straight = is_free & is_end_free
    starts[is_straight] = ends[is_straight] = chords[is_straight]


def _find_corners(
    incoming: ComplexArray, outgoing: ComplexArray, first: IntArray, last: IntArray
) -> BoolArray:
    turns = outgoing * incoming.conj()
    is_corner = turns.real < np.abs(turns) * float(np.cos(MIN_ISOLATED_CORNER_ANGLE))
    candidates = np.flatnonzero(is_corner)
    stroke_ids = np.searchsorted(last, candidates)
    # The neighbors of a stroke's ends wrap around, as in a cyclic stroke.
    before = np.where(candidates == first[stroke_ids], last[stroke_ids], candidates) - 1
    after = np.where(candidates == last[stroke_ids], first[stroke_ids], candidates) + 1
    angles, *neighbor_angles = np.abs(vectors_to_angles(turns.take([candidates, before, after])))
    is_isolated = angles > ISOLATED_CORNER_RATIO * sum(neighbor_angles)
    is_corner[candidates] = is_isolated | (angles > MIN_CORNER_ANGLE)
    return is_corner


def _compute_segment_distances(
    points: ComplexArray, starts: ComplexArray, ends: ComplexArray
) -> FloatArray:
    segments = ends - starts
    displacements = points - starts
    squared_lengths = np.maximum(segments.real**2 + segments.imag**2, 1e-300)
    fractions = np.clip((displacements * segments.conj()).real / squared_lengths, 0, 1)
    return np.abs(displacements - segments * fractions)


def _find_vertices(
    points: ComplexArray, offsets: IntArray, rounding_errors: FloatArray
) -> BoolArray:
    """Return a mask of the points that are not collinear with their neighbors."""
    is_vertex = np.ones(len(points), bool)
    segments = (points[1:] - points[:-1]).astype(np.complex64)
    turns = segments[1:] * segments[:-1].conj()
    lengths = np.abs(segments)
    # A point's distance from the chord of its neighbors is about the cross product over the
    # two segments' length. The dot product is negative where the line reverses.
    products = np.maximum(np.abs(turns.imag), -turns.real)
    is_vertex[1:-1] = products > rounding_errors[1:-1] * (lengths[1:] + lengths[:-1])
    is_vertex[offsets[:-1]] = True
    is_vertex[offsets[1:] - 1] = True

    # A dense curve deviates too little at each point, so Douglas-Peucker refines the gaps.
    starts = np.flatnonzero(is_vertex[:-1] > is_vertex[1:])
    ends = np.flatnonzero(is_vertex[:-1] < is_vertex[1:]) + 1
    while (has_interior := ends - starts > 1).any():
        starts = starts[has_interior]
        ends = ends[has_interior]
        gap_offsets = counts_to_offsets(ends - starts - 1)
        interior = concatenate_ranges(starts + 1, ends - starts - 1)
        gap_ids = get_segment_ids(gap_offsets)
        deviations = _compute_segment_distances(
            points[interior], points[starts[gap_ids]], points[ends[gap_ids]]
        )
        maxima = np.maximum.reduceat(deviations, gap_offsets[:-1])
        at_maximum = np.where(deviations == maxima[gap_ids], interior, 0)
        is_split = maxima > np.maximum(rounding_errors[starts], SIMPLIFICATION_TOLERANCE)
        splits = np.maximum.reduceat(at_maximum, gap_offsets[:-1])[is_split]
        is_vertex[splits] = True
        starts = np.concatenate([starts[is_split], splits])
        ends = np.concatenate([splits, ends[is_split]])
    return is_vertex
