"""From a generated figure to clean new strokes: remove what is drawn, then close and join the rest.

Lengths are in radii of the sketch unless a constant says otherwise.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..geometry.polyline import compute_complex_arc_lengths
from ..numeric.types import BoolArray, ComplexArray, IntArray
from .initial_state_fitting import GeneratedFigure
from .normalized_sketch import MAX_DETAIL_RADIUS, NormalizedSketch
from .primitives import StepKind
from .sequence_encoding import find_true_runs
from .stroke_substitution import StrokeSubstitution

POINTS_PER_STEP = 5
_T = np.arange(POINTS_PER_STEP, dtype=np.float32) / POINTS_PER_STEP
# The cubic Hermite basis of a span's chord, start tangent and end tangent.
_HERMITE_BASIS = np.array([_T * _T * (3 - 2 * _T), _T * (1 - _T) ** 2, _T * _T * (_T - 1)])
MAX_AXIS_SLOPE = 0.13  # A line this near to horizontal or vertical is made exactly so.
_ELLIPSE_FREQUENCIES = np.array([0, 1, -1])

# A point this near the sketch would redraw it, inside and outside the matched part.
PART_DRAWN_DISTANCE = 0.36
DRAWN_DISTANCE = 0.13
TIP_LENGTH = 0.2
MIN_DRAWN_RUN_LENGTH = 0.45  # A shorter overlap is a crossing or a touch, and cuts nothing.
MIN_DRAWN_POINT_COUNT = 3
MIN_NEW_RUN_LENGTH = 0.25  # A shorter part of a drawn stroke is a registration error.
MAX_DRAWN_FRACTION = 0.6  # Of a stroke that is too short to cut.
MAX_CORNER_SNAP_DISTANCE = 0.3  # A cut moves this far to a corner.
MAX_DETAIL_STRETCH = 1.15  # The warp can enlarge a generated detail.
MAX_DETAIL_DISTANCE = 0.45  # A detail of the artist's stands for a generated one this near.

MAX_TOUCH_GAP = 0.026  # In diagonals of the generated figure: an end this near ink touches it.
CUT_JOIN_DISTANCE = 0.6  # How far a cut end moves to meet the sketch, preferably a loose end.
JOIN_DISTANCE = 0.3  # How far a touching end moves to meet other ink.
LATERAL_COST = 2.5  # Of moving a touching end sideways, relative to extending or trimming it.
MAX_JOIN_FRACTION = 0.4  # Of the stroke's length.
MAX_LOOP_JOIN_FRACTION = 0.1
MAX_ELLIPSE_ERROR = 0.25  # Of its major radius. An ellipse that the warp bent further stays bent.
MAX_TWIN_LENGTH_DIFFERENCE = 0.12  # Relative, between two generated strokes of the same shape.


@dataclass(frozen=True)
class NewStroke:
    """A stroke of the remainder.

    Attributes:
        points: In the sketch's frame.
        is_cut: For each end, whether the generated stroke continued into the sketch.
        is_touching: For each end, whether it touched another generated stroke.
        is_closed: Whether it is a whole loop.
    """

    points: ComplexArray
    is_cut: tuple[bool, bool]
    is_touching: tuple[bool, bool]
    is_closed: bool = False


def extract_new_strokes(
    figure: GeneratedFigure, sketch: NormalizedSketch, substitution: StrokeSubstitution
) -> list[ComplexArray]:
    """Return what `figure` adds to the sketch, in drawing order."""
    kinds = figure.step_kinds
    curve = interpolate_steps(figure.points, kinds)
    is_drawn = _find_drawn_points(curve, figure.part_mask, sketch)
    is_corner = np.zeros(len(curve), bool)
    is_corner[::POINTS_PER_STEP] = kinds == StepKind.CORNER
    runs = [run for run in find_true_runs(kinds != StepKind.LIFT) if run.stop - run.start > 1]

    strokes: list[NewStroke] = []
    whole_rows = {}  # For each generated stroke that is new as a whole, its row in `strokes`.
    drawn_details = _find_drawn_details([figure.points[run] for run in runs], sketch)
    for index, (run, is_touching) in enumerate(
        zip(runs, _find_end_contacts(figure, runs), strict=True)
    ):
        if index in drawn_details:
            continue
        span = slice(run.start * POINTS_PER_STEP, (run.stop - 1) * POINTS_PER_STEP + 1)
        points = curve[span]
        gap = abs(figure.rest_points[run.start] - figure.rest_points[run.stop - 1])
        is_ellipse = kinds[run.start] == StepKind.ELLIPSE
        is_closed = is_ellipse or (gap < MAX_TOUCH_GAP and run.stop - run.start > 3)
        if is_closed:
            points = _close_loop(points, is_ellipse)
        parts = _find_new_parts(points, is_drawn[span], is_corner[span], is_closed)
        if parts is None:
            whole_rows[index] = len(strokes)
            strokes.append(NewStroke(points, (False, False), is_touching, is_closed))
        else:
            strokes += [NewStroke(part, is_cut, is_touching) for part, is_cut in parts]

    if whole_rows:
        substitutes = substitution.substitute_strokes(
            [strokes[row].points for row in whole_rows.values()],
            _find_drawn_twins(figure, runs, list(whole_rows)),
        )
        for row, points in zip(whole_rows.values(), substitutes, strict=True):
            strokes[row] = replace(strokes[row], points=points)
    return _join_ends(strokes, sketch)


def interpolate_steps(points: ComplexArray, kinds: IntArray) -> ComplexArray:
    """Return a cubic Hermite spline through the steps, with POINTS_PER_STEP points to a step.

    It is exactly straight along each LINE, and its tangent is discontinuous at each CORNER.
    """
    steps = np.arange(len(points))
    is_knot = kinds != StepKind.LINE
    is_knot[[0, -1]] = True
    points = np.interp(steps, steps[is_knot], _align_lines(points[is_knot], kinds[is_knot]))
    chords = points[1:] - points[:-1]
    lengths = np.abs(chords)
    directions = chords / (lengths + 1e-12)
    is_down = kinds != StepKind.LIFT
    is_smooth = (kinds[1:-1] != StepKind.CORNER) & is_down[:-2] & is_down[2:]
    # The angle from each chord to the tangent, which divides a turn as a circle's tangent does.
    turns = np.angle(directions[1:] * directions[:-1].conj()) * is_smooth
    weights = lengths[1:] / (lengths[1:] + lengths[:-1] + 1e-12)
    start_angles = np.concatenate([[0], turns * weights])
    end_angles = np.concatenate([turns * (1 - weights), [0]])
    # A span that ends at a corner is a circular arc.
    has_start = np.concatenate([[False], is_smooth])
    has_end = np.concatenate([is_smooth, [False]])
    start_tangents = chords * np.exp(-1j * np.where(has_start, start_angles, end_angles))
    end_tangents = chords * np.exp(1j * np.where(has_end, end_angles, start_angles))
    spans = points[:-1, None] + np.array([chords, start_tangents, end_tangents]).T @ _HERMITE_BASIS
    return np.append(spans, points[-1])


def _align_lines(knots: ComplexArray, kinds: IntArray) -> ComplexArray:
    """Move the corners of nearly horizontal and vertical lines to align them with an axis."""
    chords = knots[1:] - knots[:-1]
    is_line = (kinds[1:] == StepKind.CORNER) & (kinds[:-1] == StepKind.CORNER)
    is_vertical = np.abs(chords.real) < MAX_AXIS_SLOPE * np.abs(chords.imag)
    is_horizontal = np.abs(chords.imag) < MAX_AXIS_SLOPE * np.abs(chords.real)
    moves = is_line * (is_vertical * chords.real + 1j * is_horizontal * chords.imag) / 2
    aligned = knots.copy()
    aligned[:-1] += moves
    aligned[1:] -= moves
    return aligned


def _find_end_contacts(figure: GeneratedFigure, runs: list[slice]) -> list[tuple[bool, bool]]:
    """Return whether each end of each stroke touches another stroke in the generated figure."""
    points = figure.rest_points
    end_steps = np.array([(run.start, run.stop - 1) for run in runs], int).ravel()
    chords = points[1:] - points[:-1]
    offsets = points[end_steps, None] - points[:-1]
    fractions = (offsets * chords.conj()).real / (np.abs(chords) ** 2 + 1e-12)
    distances = np.abs(offsets - fractions.clip(0, 1) * chords)
    is_down = figure.step_kinds != StepKind.LIFT
    stroke_ids = (~is_down).cumsum()
    is_other = (stroke_ids[end_steps, None] != stroke_ids[:-1]) & is_down[1:] & is_down[:-1]
    contacts = ((distances < MAX_TOUCH_GAP) & is_other).any(1).tolist()
    return list(zip(contacts[::2], contacts[1::2], strict=True))


def _find_drawn_points(
    curve: ComplexArray, part_mask: BoolArray, sketch: NormalizedSketch
) -> BoolArray:
    """Return whether each point of `curve` runs along a line of the sketch."""
    squares = sketch.compute_feature_distances(curve, np.gradient(curve))
    nearest = squares.argmin(1)
    is_in_part = part_mask.repeat(POINTS_PER_STEP)[POINTS_PER_STEP // 2 :][: len(curve)]
    # A point beyond a loose end continues that line.
    is_tip = (np.abs(sketch.midpoints - sketch.tips[:, None]) < TIP_LENGTH).any(0)
    max_distances = np.where(is_in_part & ~is_tip[nearest], PART_DRAWN_DISTANCE, DRAWN_DISTANCE)
    return squares[np.arange(len(curve)), nearest] < max_distances**2


def _find_drawn_details(strokes: list[ComplexArray], sketch: NormalizedSketch) -> set[int]:
    """Return the indices of the small strokes that the artist has drawn at a nearby position."""
    if not len(sketch.detail_centers):
        return set()
    max_radius = MAX_DETAIL_STRETCH * MAX_DETAIL_RADIUS
    indices = [index for index, stroke in enumerate(strokes) if stroke.std() < max_radius]
    centers = np.array([strokes[index].mean() for index in indices], complex)
    distances = np.abs(centers[:, None] - sketch.detail_centers).clip(max=MAX_DETAIL_DISTANCE)
    rows, columns = linear_sum_assignment(distances)
    return {indices[row] for row in rows[distances[rows, columns] < MAX_DETAIL_DISTANCE]}


def _find_drawn_twins(
    figure: GeneratedFigure, runs: list[slice], new_indices: list[int]
) -> BoolArray:
    """Return whether each new stroke has the length and corner count of one that is drawn."""
    starts, stops = np.array([(run.start, run.stop) for run in runs]).T
    arc_lengths = compute_complex_arc_lengths(figure.rest_points)
    corner_totals = (figure.step_kinds == StepKind.CORNER).cumsum()
    lengths = arc_lengths[stops - 1] - arc_lengths[starts]
    corner_counts = corner_totals[stops - 1] - corner_totals[starts]
    is_twin = np.abs(lengths[:, None] - lengths) < MAX_TWIN_LENGTH_DIFFERENCE * lengths
    is_twin &= corner_counts[:, None] == corner_counts
    is_twin[:, new_indices] = False
    return is_twin[new_indices].any(1)


def _find_new_parts(
    points: ComplexArray, is_drawn: BoolArray, is_corner: BoolArray, is_closed: bool
) -> list[tuple[ComplexArray, tuple[bool, bool]]] | None:
    """Return a stroke's parts that the sketch lacks, and their cut ends, or None if all is new."""
    drawn_count = np.count_nonzero(is_drawn)
    if drawn_count < MIN_DRAWN_POINT_COUNT:
        return None
    if drawn_count == len(points):
        return []
    if is_closed:  # Start the loop where it is drawn, so that no new part spans the seam.
        longest = max(find_true_runs(is_drawn), key=lambda run: run.stop - run.start)
        order = (np.arange(len(points)) + (longest.start + longest.stop) // 2) % (len(points) - 1)
        points = points[order]
        is_drawn = is_drawn[order]
        is_corner = is_corner[order]
    arc_lengths = compute_complex_arc_lengths(points)
    drawn_runs = find_true_runs(is_drawn)
    run_lengths = np.array(
        [arc_lengths[run.stop - 1] - arc_lengths[run.start] for run in drawn_runs]
    )
    if is_closed:
        run_lengths[[0, -1]] = run_lengths[0] + run_lengths[-1]
    cuts = [drawn_runs[index] for index in np.flatnonzero(run_lengths > MIN_DRAWN_RUN_LENGTH)]
    if not cuts:
        return None if drawn_count <= MAX_DRAWN_FRACTION * len(points) else []

    def snap_to_corner(index: int) -> int:
        distances = np.where(is_corner, np.abs(arc_lengths - arc_lengths[index]), np.inf)
        return int(distances.argmin()) if distances.min() < MAX_CORNER_SNAP_DISTANCE else index

    last = len(points) - 1
    starts = [0, *(run.stop - 1 for run in cuts)]
    ends = [*(run.start for run in cuts), last]
    parts = []
    for start, end in zip(starts, ends, strict=True):
        length = arc_lengths[end] - arc_lengths[start]
        if length > MIN_NEW_RUN_LENGTH and is_drawn[start:end].mean() < MAX_DRAWN_FRACTION:
            part = points[snap_to_corner(start) : snap_to_corner(end) + 1]
            parts.append((part, (start > 0, end < last)))
    return [(part, is_cut) for part, is_cut in parts if len(part) > 1]


def _close_loop(points: ComplexArray, is_ellipse: bool) -> ComplexArray:
    """Close the gap between the ends, and reduce an ellipse to its first Fourier harmonic."""
    fractions = np.arange(len(points)) / (len(points) - 1)
    points = points + fractions * (points[0] - points[-1])
    if not is_ellipse:
        return points
    harmonics = np.exp(2j * np.pi * fractions[:, None] * _ELLIPSE_FREQUENCIES)
    coefficients = points[:-1] @ harmonics[:-1].conj() / (len(points) - 1)
    ellipse = harmonics @ coefficients
    max_error = MAX_ELLIPSE_ERROR * (abs(coefficients[1]) + abs(coefficients[2]))
    is_detail = points.std() < MAX_DETAIL_RADIUS
    return ellipse if is_detail or np.abs(ellipse - points).max() < max_error else points


def _join_ends(strokes: list[NewStroke], sketch: NormalizedSketch) -> list[ComplexArray]:
    """Move cut and touching ends onto the nearest ink, starting with the largest strokes.

    The displacement is linear in arc length, which keeps straight lines straight.
    """
    polylines = [stroke.points for stroke in strokes]
    for row in sorted(range(len(strokes)), key=lambda row: -len(polylines[row])):
        stroke = strokes[row]
        if not any(stroke.is_cut + stroke.is_touching):
            continue
        points = stroke.points
        arc_lengths = compute_complex_arc_lengths(points)
        length = arc_lengths[-1] + 1e-12
        max_fraction = MAX_LOOP_JOIN_FRACTION if stroke.is_closed else MAX_JOIN_FRACTION
        reach = min(JOIN_DISTANCE, max_fraction * length)
        ink = np.concatenate([sketch.midpoints, *polylines[:row], *polylines[row + 1 :]])
        moves = [0j, 0j]
        for side, (end, neighbor) in enumerate((points[:2], points[:-3:-1])):
            if stroke.is_cut[side]:
                move = _find_move(end, sketch.tips, CUT_JOIN_DISTANCE)
                moves[side] = move or _find_move(end, sketch.midpoints, CUT_JOIN_DISTANCE)
            elif stroke.is_touching[side]:
                direction = 0 if stroke.is_closed else end - neighbor
                move = _find_move(end, sketch.tips, reach, direction)
                moves[side] = move or _find_move(end, ink, reach, direction)
        if stroke.is_closed:
            moves[1] = moves[0]
        polylines[row] = points + moves[0] + (moves[1] - moves[0]) / length * arc_lengths
    return polylines


def _find_move(
    point: complex, targets: ComplexArray, max_distance: float, direction: complex = 0
) -> complex:
    """Return the vector to the nearest target, or 0 if none is within `max_distance`.

    A nonzero `direction` makes distances across it count LATERAL_COST times.
    """
    offsets = targets - point
    distances = np.abs(offsets)
    if direction:
        distances += (LATERAL_COST - 1) * np.abs((offsets * (abs(direction) / direction)).imag)
    return offsets[distances.argmin()] if distances.min(initial=np.inf) < max_distance else 0
