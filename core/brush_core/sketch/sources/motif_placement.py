"""Place the next copies of a motif: along a guide stroke, around a ring, or up to an outline."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.polyline import compute_complex_arc_lengths, intersect_line, project_onto_polyline
from ...numeric.types import ComplexArray, FloatArray
from ..sampled_drawing import SampledDrawing, compute_rms, to_unit_vectors
from .motif_detection import MotifRun
from .motif_outlines import (
    get_extreme_points,
    is_any_outline_crossed,
    is_enclosed_by,
    is_outline_crossed,
)
from .motif_trend import MotifTrend

MAX_NEW_COPY_COUNT = 200
# A hand drifts, so the next copy inherits this fraction of the last copy's residual.
DRIFT = 0.4
SIZE_RANGE = (0.2, 4.0)  # Of a new copy or step, relative to the last one drawn.
MIN_RING_ANGLE = 0.24  # Radians per step. A gentler bend is a ring only once a quarter is drawn.
MAX_RING_SCALE_RATIO = 0.2  # Scale rate over rotation rate. Beyond it, the path is a spiral.
# The distance from a motif to the stroke that it follows, in motif sizes.
MAX_GUIDE_DISTANCE = 0.15
MAX_CLOSED_GUIDE_DISTANCE = 0.9
GUIDE_CANDIDATE_COUNT = 4
MIN_GUIDE_ADVANCE = 0.1  # The step along a guide, over the step in the plane.
MAX_GUIDE_RESIDUAL = 0.2  # RMS error, in steps, with which a guide explains the drawn copies.
# Copies stay upright if their angles vary this much less than their angles to the guide.
UPRIGHT_SPREAD_RATIO = 0.7
GUIDE_OVERSHOOT = 0.1  # In steps, past the end of the guide.
LOOP_HARMONIC_COUNT = 3
LOOP_ITERATION_COUNT = 4
MAX_SPAN_GAP = 0.15  # Between each end of a line that spans an outline and the outline, in lengths.
MIN_SPAN_FRACTION = 0.25  # Of the drawn lines' length.
MIN_CLEARANCE = 0.5  # In steps, between the last line of a hatching and the outline.
MIN_STRAIGHTNESS = 0.85  # Chord over length of a line that can be stretched to an outline.
MIN_OVERLAP_DISTANCE = 0.35  # In separations. A closer copy would redraw an existing stroke.


@dataclass(frozen=True, eq=False)
class MotifPlacement:
    """The poses of new copies, each of shape (copy_count,).

    Attributes:
        is_bounded: Whether a ring, a guide or an outline ends the series, and not a limit.
    """

    positions: ComplexArray
    factors: ComplexArray
    is_bounded: bool

    def trim_copies(self, count: int) -> "MotifPlacement":
        if count >= len(self.positions):
            return self
        return MotifPlacement(self.positions[:count], self.factors[:count], is_bounded=True)


def plan_copies(run: MotifRun, trend: MotifTrend, context: SampledDrawing) -> MotifPlacement:
    """Return the poses that continue `run`, given the other lines in `context`."""
    placement = extend_trend(run, trend)
    if not len(context):
        return placement
    is_enclosed = is_enclosed_by(trend.positions, context.polylines)
    guided_placement = _trace_nearest_guide(run, trend, context, closed_only=is_enclosed)
    placement = guided_placement or placement
    if _is_spanning_line(trend, context.polylines):
        placement = _resize_to_outline(placement, trend, context.polylines, is_enclosed)
    elif is_enclosed and guided_placement is None:
        placement = _stop_at_outline(placement, trend, context.polylines)
    return _stop_at_overlap(placement, trend, context.samples)


def extend_trend(run: MotifRun, trend: MotifTrend) -> MotifPlacement:
    """Return the poses of the trend alone. A ring ends one step before its first copy."""
    rate = trend.path_rate
    step_angle = abs(rate.imag)
    drawn_steps = len(run.samples) - 1
    is_ring = abs(rate.real) < MAX_RING_SCALE_RATIO * step_angle and (
        step_angle > MIN_RING_ANGLE or step_angle * drawn_steps > np.pi / 2
    )
    if is_ring:
        trend = replace(trend, path_rate=1j * rate.imag, shape_rate=1j * trend.shape_rate.imag)
        times = _subdivide_gap(2 * np.pi / step_angle - drawn_steps)
    else:
        times = _list_open_times(trend)
    positions, factors = trend.predict_poses(np.concatenate([[0], times]))
    drift = DRIFT * (trend.positions[-1] - positions[0])
    if is_ring:
        drift = drift * np.linspace(1, 0, len(times))
    return MotifPlacement(positions[1:] + drift, factors[1:], is_ring)


def _list_open_times(trend: MotifTrend) -> FloatArray:
    """Return 1, 2, 3... for as long as the copies and their steps stay within SIZE_RANGE."""
    times = np.arange(1.0, MAX_NEW_COPY_COUNT + 1)
    log_sizes = np.outer(times - 1, [trend.path_rate.real, trend.shape_rate.real])
    lower, upper = np.log(SIZE_RANGE)
    return times[((lower < log_sizes) & (log_sizes < upper)).all(axis=1)]


def _subdivide_gap(gap: float) -> FloatArray:
    """Return the times of the copies that fill `gap` steps. The later intervals absorb the rest."""
    interval_count = min(round(gap), MAX_NEW_COPY_COUNT)
    if interval_count < 2:
        return np.empty(0)
    weights = np.minimum(np.arange(interval_count), 2) + (interval_count <= 3)
    intervals = 1 + (gap - round(gap)) * weights / weights.sum()
    return intervals.cumsum()[:-1]


def _trace_nearest_guide(
    run: MotifRun, trend: MotifTrend, context: SampledDrawing, closed_only: bool
) -> MotifPlacement | None:
    """Return poses along a stroke that every copy is attached to, such as a stem or a rail."""
    samples = run.samples[-len(trend.positions) :].reshape(len(trend.positions), -1)
    outlines = context.polylines
    closed_mask = context.closed_mask
    reach = np.abs(outlines[:, :, None] - trend.positions[[0, -1]]).min(axis=1).max(axis=1)
    for index in np.argsort(reach)[:GUIDE_CANDIDATE_COUNT]:
        if closed_only and not closed_mask[index]:
            continue
        _, nearest_points = project_onto_polyline(samples.ravel(), outlines[index])
        distances = np.abs(samples - nearest_points.reshape(samples.shape))
        limit = MAX_CLOSED_GUIDE_DISTANCE if closed_mask[index] else MAX_GUIDE_DISTANCE
        if distances.min(axis=1).max() < limit * trend.size:
            anchor_index = int(distances.mean(axis=0).argmin())
            placement = _trace_guide(run, trend, anchor_index, outlines[index], closed_mask[index])
            if placement is not None:
                return placement
    return None


def _trace_guide(
    run: MotifRun, trend: MotifTrend, anchor_index: int, guide: ComplexArray, is_closed: bool
) -> MotifPlacement | None:
    """Continue by arc length along `guide`, or return None if the copies do not advance on it."""
    count = len(trend.positions)
    anchors = run.samples.reshape(len(run.samples), -1)[:, anchor_index]
    if is_closed:
        # Around a small center, the centroids are spaced more accurately than the bases.
        anchors = run.samples.mean(axis=(1, 2))
        guide = _smooth_loop(guide)
    arc_lengths = compute_complex_arc_lengths(guide)
    indices, _ = project_onto_polyline(anchors, guide)
    arcs = np.interp(indices, np.arange(len(guide)), arc_lengths)
    period = arc_lengths[-1] if is_closed else None
    if period:
        arcs = np.unwrap(arcs, period=period)
    steps = np.diff(arcs[-count:])
    anchors = anchors[-count:]
    step = steps.mean()
    if (steps * np.sign(step)).min() <= MIN_GUIDE_ADVANCE * np.abs(np.diff(anchors)).mean():
        return None

    if period:
        times = _subdivide_gap((period - abs(arcs[-1] - arcs[0])) / abs(step))
        new_arcs = arcs[-1] + step * times
    else:
        times = _list_open_times(trend)
        growth = trend.path_rate.real
        new_arcs = arcs[-1] + step * np.exp(growth * (times + count / 2 - 1)).cumsum()
        margin = GUIDE_OVERSHOOT * abs(step)
        inside_mask = (-margin < new_arcs) & (new_arcs < arc_lengths[-1] + margin)
        times = times[inside_mask]
        new_arcs = new_arcs[inside_mask]

    # Tangents are chords of one step each way, which ignore the guide's tremor.
    offsets = np.array([[-1], [0], [1]]) * abs(step)
    before, points, after = np.interp(
        np.concatenate([arcs[-count:], new_arcs]) + offsets, arc_lengths, guide, period=period
    )
    frames = to_unit_vectors(after - before)
    rotations = to_unit_vectors(trend.factors)
    is_upright = np.std(rotations) < UPRIGHT_SPREAD_RATIO * np.std(rotations / frames[:count])
    if is_upright and trend.orientation_weight > 0.5:
        if is_closed:
            return None
        frames = np.ones_like(frames)
    all_times = np.concatenate([np.arange(1.0 - count, 1), times])
    frames = frames * np.exp((0 if is_closed else trend.shape_rate.real) * all_times)
    local_position = ((trend.positions - points[:count]) / frames[:count]).mean()
    local_factors = trend.factors / frames[:count]
    local_factor = np.exp(1j * np.angle(local_factors.mean())) * np.abs(local_factors).mean()
    positions = points + local_position * frames
    residual = compute_rms(positions[:count] - trend.positions)
    if residual > MAX_GUIDE_RESIDUAL * compute_rms(np.diff(trend.positions)):
        return None
    return MotifPlacement(positions[count:], local_factor * frames[count:], is_bounded=True)


def _smooth_loop(loop: ComplexArray) -> ComplexArray:
    """Return a closed curve without the loop's hooks and overshoot.

    Its radius is a Fourier series in the polar angle, fitted by iteratively reweighted least
    squares.
    """
    center = loop.mean()
    radii = np.abs(loop - center)
    angles = np.linspace(0, 2 * np.pi, len(loop))
    harmonics = np.arange(-LOOP_HARMONIC_COUNT, LOOP_HARMONIC_COUNT + 1)
    basis = np.exp(1j * np.outer(np.angle(loop - center), harmonics))
    residuals = radii - np.median(radii)
    for _ in range(LOOP_ITERATION_COUNT):
        scale = 2 * np.median(np.abs(residuals)) + 0.01 * radii.mean()
        weights = 1 / (1 + (residuals / scale) ** 2)
        coefficients, *_ = np.linalg.lstsq(basis * weights[:, None], radii * weights, rcond=None)
        residuals = radii - (basis @ coefficients).real
    fitted_radii = (np.exp(1j * np.outer(angles, harmonics)) @ coefficients).real
    return center + fitted_radii * np.exp(1j * angles)


def _stop_at_outline(
    placement: MotifPlacement, trend: MotifTrend, outlines: ComplexArray
) -> MotifPlacement:
    """Truncate before the first copy that passes a line which the last drawn copy does not."""
    hull = get_extreme_points(trend.template)
    previous = trend.positions[-1] + trend.factors[-1] * hull
    for count, copy in enumerate(placement.positions[:, None] + placement.factors[:, None] * hull):
        if is_any_outline_crossed(previous, copy, outlines):
            return placement.trim_copies(count)
        previous = copy
    return placement


def _get_half_chord(trend: MotifTrend) -> complex:
    """Return the vector from the middle of a single-stroke motif to its end."""
    line = trend.template[0]
    return complex(line[-1] - line[0]) / 2 * len(line) / (len(line) - 1)


def _is_spanning_line(trend: MotifTrend, outlines: ComplexArray) -> bool:
    """Return whether the motif is a line with both ends on other lines, as hatching or a rung."""
    line = trend.template[0]
    length = np.abs(np.diff(line)).sum()
    if len(trend.template) > 1 or abs(line[-1] - line[0]) <= MIN_STRAIGHTNESS * length:
        return False
    gaps = []
    for position, factor in zip(trend.positions, trend.factors, strict=True):
        crossings = intersect_line(position, factor * _get_half_chord(trend), outlines)
        gaps += [np.abs(crossings - end).min(initial=np.inf) / 2 for end in (-1, 1)]
    return max(gaps) < 2 * MAX_SPAN_GAP and float(np.mean(gaps)) < MAX_SPAN_GAP


def _resize_to_outline(
    placement: MotifPlacement, trend: MotifTrend, outlines: ComplexArray, is_enclosed: bool
) -> MotifPlacement:
    """Scale each line to end on the outline. An enclosed series runs on until it is filled."""
    half_chord = _get_half_chord(trend)
    center = trend.positions[-1]
    poses = zip(placement.positions, placement.factors, strict=True)
    if is_enclosed and abs(trend.shape_rate.imag) < MIN_RING_ANGLE / 4:
        # The outline, and not the hand, moves the lines' midpoints and changes their lengths.
        factor = to_unit_vectors(trend.factors).mean()
        normal = 1j * factor * half_chord / abs(factor * half_chord)
        spacing = (np.diff(trend.positions) * normal.conjugate()).real.mean()
        times = np.arange(1, MAX_NEW_COPY_COUNT + 1)
        poses = zip(center + spacing * normal * times, np.full(len(times), factor), strict=True)

    last_crossings = intersect_line(center, trend.factors[-1] * half_chord, outlines)
    # The distance by which the artist stops short of the outline, in half chords of the template.
    margin = np.mean([np.abs(last_crossings - end).min() for end in (-1, 1)])
    margin *= abs(trend.factors[-1]) * (np.abs(last_crossings).min() > 1)
    positions = []
    factors = []
    for position, factor in poses:
        direction = factor / abs(factor) * half_chord
        start = position + direction * ((center - position) / direction).real
        crossings = intersect_line(start, direction, outlines)
        lower = crossings[crossings < 0].max(initial=-np.inf) + margin
        upper = crossings[crossings > 0].min(initial=np.inf) - margin
        scale = (upper - lower) / 2
        is_valid = MIN_SPAN_FRACTION < scale < (np.inf if is_enclosed else 2 * abs(factor))
        clearance = MIN_CLEARANCE * (start - center) * is_enclosed
        if not is_valid or is_outline_crossed(center, start + clearance, outlines):
            break
        center = start + direction * (upper + lower) / 2
        positions.append(center)
        factors.append(factor / abs(factor) * scale)
    return MotifPlacement(np.array(positions, complex), np.array(factors, complex), True)


def _stop_at_overlap(
    placement: MotifPlacement, trend: MotifTrend, earlier_samples: ComplexArray
) -> MotifPlacement:
    """Truncate before the first copy whose largest stroke coincides with an earlier stroke."""
    stroke = trend.template[trend.template.std(axis=1).argmax()]
    centroids = placement.positions + placement.factors * stroke.mean()
    distances = np.abs(centroids[:, None] - earlier_samples.mean(axis=1))
    for count, index in np.argwhere(distances < max(trend.separation, 0.2 * trend.size)):
        copy = placement.positions[count] + placement.factors[count] * stroke
        gaps = np.abs(copy[:, None] - earlier_samples[index])
        gap = max(compute_rms(gaps.min(axis=0)), compute_rms(gaps.min(axis=1)))
        if gap < MIN_OVERLAP_DISTANCE * trend.separation + 0.03 * trend.size:
            return placement.trim_copies(count)
    return placement
