"""Continue a 2D repetition, such as scales, bricks or windows, once its second row has begun."""

from dataclasses import dataclass

import numpy as np

from ..sampled_drawing import SampledDrawing
from .motif_detection import MotifRun, match_blocks, select_similar_blocks
from .motif_outlines import get_extreme_points, is_any_outline_crossed, is_enclosed_by
from .motif_placement import MAX_NEW_COPY_COUNT, MotifPlacement
from .motif_trend import MotifTrend, fit_trend

MIN_ROW_COPY_COUNT = 3
MAX_STEP_ERROR = 0.3  # Between a step within a row and the typical one, in steps.
MAX_ROW_DISTANCE = 2.5  # In steps or motif sizes, whichever is larger.
MIN_ROW_DISTANCE = 0.3  # In steps.


@dataclass(frozen=True, eq=False)
class MotifLattice:
    """A finished row, and the start of the next.

    Attributes:
        run, trend: The finished row.
        origin: The position of the next row's first copy.
        step: From one copy of that row to the next.
        row_step: From a copy of the finished row to the nearest copy of the next.
        drawn_count: The number of copies in the next row so far.
    """

    run: MotifRun
    trend: MotifTrend
    origin: complex
    step: complex
    row_step: complex
    drawn_count: int


def find_lattice(drawing: SampledDrawing, stroke_count: int) -> MotifLattice | None:
    """Return the rows of motifs of `stroke_count` strokes that end the drawing, or None."""
    blocks = select_similar_blocks(drawing, stroke_count, len(drawing))
    if len(blocks) <= MIN_ROW_COPY_COUNT:
        return None
    positions = drawing.centroids[blocks].mean(axis=1)
    steps = np.diff(positions)
    # Rows may be drawn in alternating directions.
    errors = np.minimum(np.abs(steps - steps[:, None]), np.abs(steps + steps[:, None]))
    in_row_masks = errors < MAX_STEP_ERROR * np.abs(steps)[:, None]
    row_starts = [0, *(np.flatnonzero(~in_row_masks[in_row_masks.sum(axis=1).argmax()]) + 1)]
    if len(row_starts) < 2 or row_starts[-1] - row_starts[-2] < MIN_ROW_COPY_COUNT:
        return None
    start, end = row_starts[-2:]
    both_rows = match_blocks(drawing, blocks[start:], rotation=1)
    if len(both_rows.samples) < len(blocks) - start:
        return None
    run = MotifRun(both_rows.stroke_indices[: end - start], both_rows.samples[: end - start])
    trend = fit_trend(run.samples)
    step = steps[start : end - 1].mean()
    if trend is None or not step:
        return None

    new_positions = positions[end:]
    # In steps, from the finished row's middle: the real part along it, the imaginary part across.
    local = (new_positions - trend.positions.mean()) / step
    row_distance = local.imag.mean()
    max_distance = MAX_ROW_DISTANCE * max(1, trend.size / abs(step))
    is_beside_row = abs(local[0].real) < (end - start) / 2 + 1
    if not (MIN_ROW_DISTANCE < abs(row_distance) < max_distance and is_beside_row):
        return None
    # Rows are either aligned or staggered by half a step.
    phase = np.exp(2j * np.pi * (local.real + (end - start - 1) / 2)).mean()
    row_step = step * (1j * row_distance + (0.5 if phase.real < 0 else 0))
    direction = local[-1].real - local[0].real if len(local) > 1 else -local[0].real
    step *= np.copysign(1, direction)
    origin = (new_positions - step * np.arange(len(local))).mean()
    return MotifLattice(run, trend, origin, step, row_step, len(local))


def fill_lattice(lattice: MotifLattice, context: SampledDrawing) -> MotifPlacement:
    """Return the poses of further rows: up to an enclosing outline, or else as long as the last."""
    is_enclosed = is_enclosed_by(lattice.trend.positions, context.polylines)
    positions = _fill_outline(lattice, context) if is_enclosed else _repeat_rows(lattice)
    factors = np.full(len(positions), lattice.trend.factors.mean())
    return MotifPlacement(np.array(positions, complex), factors, is_enclosed)


def _repeat_rows(lattice: MotifLattice) -> list[complex]:
    """Return rows that alternate between the extents of the new and the finished row."""
    row_length = len(lattice.run.samples)
    rise = 1j * lattice.step * (lattice.row_step / lattice.step).imag
    columns = lattice.step * (np.arange(row_length) - (row_length - 1) / 2)
    first_rows = [lattice.origin - columns[0], lattice.trend.positions.mean() + 2 * rise]
    positions = [
        first_rows[row % 2] + (row - row % 2) * rise + column
        for row in range(MAX_NEW_COPY_COUNT // row_length)
        for column in columns
    ]
    return positions[min(lattice.drawn_count, row_length) :]


def _fill_outline(lattice: MotifLattice, context: SampledDrawing) -> list[complex]:
    """Return the sites that a copy can reach without passing a line, row by row."""
    hull = lattice.trend.factors.mean() * get_extreme_points(lattice.trend.template)

    def is_reachable(start: complex, end: complex) -> bool:
        return not is_any_outline_crossed(start + hull, end + hull, context.polylines)

    def extend_row(site: complex, step: complex) -> list[complex]:
        sites: list[complex] = []
        while len(sites) < MAX_NEW_COPY_COUNT and is_reachable(site, site + step):
            site += step
            sites.append(site)
        return sites

    row = [lattice.origin + index * lattice.step for index in range(lattice.drawn_count)]
    positions = extend_row(row[-1], lattice.step)
    row += positions
    while len(positions) < MAX_NEW_COPY_COUNT:
        row.sort(key=lambda site: abs(site - lattice.origin))
        candidates = [
            (site, site + lattice.row_step + shift * lattice.step)
            for site in row
            for shift in (0, -1, 1)
        ]
        seed = next((end for start, end in candidates if is_reachable(start, end)), None)
        if seed is None:
            break
        row = [*extend_row(seed, -lattice.step)[::-1], seed, *extend_row(seed, lattice.step)]
        positions += row
    return positions[:MAX_NEW_COPY_COUNT]
