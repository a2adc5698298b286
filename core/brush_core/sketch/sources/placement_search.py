"""Find where in a template drawing a partial sketch may lie, by ICP from many starts.

Starts come from runs of the template's ink in drawing order, from strokes of the same shape, and
for a keyframe from shifts. All of them are refined at once, through a table of nearest points.
The template has a diagonal of 1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from scipy.ndimage import distance_transform_edt

from ...numeric.types import ComplexArray, FloatArray, IntArray
from ..sampled_drawing import SampledDrawing
from .stroke_matching import ShapeComparison

GRID_SIZE = 72
GRID_EXTENT = 0.65  # From the center to each edge.
ORIENTATION_BIN_COUNT = 6
ORIENTATION_TOLERANCE = np.radians(32)
INK_SPACING = 0.015
MAX_INK_SAMPLE_COUNT = 1200
PROBE_COUNT = 48  # The sketch's points that a placement is scored on.
RUN_FRACTIONS = np.linspace(0, 1, 9)  # The limits of the runs of ink that the sketch may be.
SHIFT_COUNT = 7  # Along each axis.
LONG_STROKE_COUNT = 3
SIMILAR_STROKE_COUNT = 4
SIMILARITY_ITERATION_COUNT = 3
AFFINE_ITERATION_COUNT = 8
FINALIST_COUNT = 10
MIN_PLACEMENT_DISTANCE = 0.25  # Between distinct placements, in the sketch's RMS radius.
# Distances in the sketch's RMS radius: where a point becomes an outlier, and counts as covered.
OUTLIER_DISTANCE = 0.3
COVER_DISTANCE = 0.12
MIN_ERROR = 0.02  # The mean distance that a hand leaves at best.
AFFINE_STIFFNESS = 5.0  # Relative to the pull of all the points, per squared error.
# The terms of a placement's cost, a scaled negative log posterior.
ERROR_COST = 0.1  # Per unit of log mean distance.
ROTATION_COST = 0.08  # Per square radian.
SHEAR_COST = 0.15
SIZE_COST = 0.02  # Per unit of log size: a small part of a dense drawing fits almost anything.
INCOMPLETE_STROKE_COST = 0.08
ORDER_COST = 0.04
EXCESS_COST = 0.2  # Per squared fraction of the template that is drawn beyond the typical one.
TYPICAL_DRAWN_FRACTION = 0.5
KEYFRAME_SCALE_COST = 0.2  # Per unit of squared log scale.
KEYFRAME_SHIFT_COST = 0.035  # Per unit of log(1 + (shift / KEYFRAME_SHIFT)^2).
KEYFRAME_SHIFT = 0.15


Points = TypeVar("Points", complex, ComplexArray)


@dataclass(frozen=True)
class SketchPlacement:
    """The map `factor * point + shear * conj(point) + offset` from a sketch to a template."""

    factor: complex
    shear: complex
    offset: complex
    cost: float = 0.0

    def map_points(self, points: Points) -> Points:
        return self.factor * points + self.shear * np.conj(points) + self.offset


IDENTITY_PLACEMENT = SketchPlacement(1, 0, 0)


@dataclass(frozen=True, eq=False)
class SketchProbes:
    """PROBE_COUNT points spread evenly over a sketch's lines, at `center + radius * points`."""

    sketch: SampledDrawing
    points: ComplexArray
    orientations: ComplexArray
    center: complex
    radius: float

    @classmethod
    def from_sketch(cls, sketch: SampledDrawing) -> Self:
        ink = sketch.sample_lines(sketch.lengths[sketch.line_mask].sum() / PROBE_COUNT / 2)
        targets = (np.arange(PROBE_COUNT) + 0.5) / PROBE_COUNT * ink.weights.sum()
        ink = ink.select_samples(np.searchsorted(ink.weights.cumsum(), targets))
        center = ink.positions.mean()
        radius = ink.positions.std() or sketch.diagonal
        return cls(sketch, (ink.positions - center) / radius, ink.orientations, center, radius)


class PlacementSearch:
    """The nearest point of a template's ink, for each position on a grid and each orientation."""

    def __init__(self, template: SampledDrawing) -> None:
        self._template = template
        length = template.lengths[template.line_mask].sum()
        self._ink = template.sample_lines(max(INK_SPACING, length / MAX_INK_SAMPLE_COUNT))

    def estimate_cost(self, probes: SketchProbes) -> float:
        """Return a rough cost of the best placement, many times faster than `find_placements`."""
        maps, costs = self._refine_maps(self._run_starts, probes, 1, shear_freedom=0)
        return float((costs + _compute_prior_costs(maps, None)).min())

    def find_placements(
        self, probes: SketchProbes, expected: SketchPlacement | None = None
    ) -> list[SketchPlacement]:
        """Return distinct placements of the sketch, the best first.

        Args:
            expected: For a keyframe, the placement of a sketch that has not moved.
        """
        center = probes.center
        radius = probes.radius
        starts = [self._run_starts, self._find_stroke_starts(probes.sketch, center, radius)]
        identity = None
        if expected:
            identity = np.array([expected.factor * radius, 0, expected.map_points(center)])
            starts.append(_list_shift_starts(identity))
        # Rows of (factor, shear, offset), which map `points`.
        maps = np.concatenate(starts)

        maps, costs = self._refine_maps(maps, probes, SIMILARITY_ITERATION_COUNT, shear_freedom=0)
        maps = maps[_select_distinct(maps, costs + _compute_prior_costs(maps, identity))]
        maps, costs = self._refine_maps(maps, probes, AFFINE_ITERATION_COUNT, shear_freedom=1)
        costs += _compute_prior_costs(maps, identity)
        costs += self._compute_coverage_costs(maps, probes.points)
        placements = []
        for index in _select_distinct(maps, costs):
            factor, shear = maps[index, :2] / radius
            offset = maps[index, 2] - factor * center - shear * np.conj(center)
            placements.append(SketchPlacement(factor, shear, offset, costs[index]))
        return placements

    @cached_property
    def _nearest_points(self) -> ComplexArray:
        """Shape (ORIENTATION_BIN_COUNT, GRID_SIZE, GRID_SIZE), by distance transforms."""
        columns, rows = _to_grid_indices(self._ink.positions)
        tables = []
        for bin_index in range(ORIENTATION_BIN_COUNT):
            orientation = np.exp(2j * np.pi * bin_index / ORIENTATION_BIN_COUNT)
            doubled_angles = np.abs(np.angle(self._ink.orientations / orientation))
            mask = doubled_angles < 2 * ORIENTATION_TOLERANCE
            # An orientation that the template lacks is far from everything.
            grid = np.full((GRID_SIZE, GRID_SIZE), 2 * GRID_EXTENT, complex)
            grid[columns[mask], rows[mask]] = self._ink.positions[mask]
            if mask.any():
                is_empty = grid == 2 * GRID_EXTENT
                nearest_cells = distance_transform_edt(
                    is_empty, return_distances=False, return_indices=True
                )
                grid = grid[*nearest_cells]
            tables.append(grid)
        return np.array(tables)

    @cached_property
    def _run_starts(self) -> ComplexArray:
        """The maps onto the centroid and RMS radius of each run of ink."""
        ink = self._ink
        limits = np.searchsorted(ink.weights.cumsum(), RUN_FRACTIONS * ink.weights.sum())
        runs = [
            ink.positions[start : end + 1] for start in limits[:-1] for end in limits if end > start
        ]
        return np.array(
            [[run.std() + INK_SPACING, 0, run.mean()] for run in [*runs, ink.positions]]
        )

    def _find_stroke_starts(
        self, sketch: SampledDrawing, center: complex, radius: float
    ) -> ComplexArray:
        """Return the maps that lay a long stroke of the sketch on one of a similar shape."""
        template = self._template
        indices = np.argsort(-sketch.radii * sketch.line_mask)[:LONG_STROKE_COUNT]
        comparison = ShapeComparison.from_drawings(sketch, template, indices)
        costs = comparison.errors + 0.1 * np.abs(np.angle(comparison.factors))
        costs -= 0.05 * np.log(template.radii + 1e-6)
        starts = []
        for row, index in enumerate(indices):
            for column in np.argsort(costs[row])[:SIMILAR_STROKE_COUNT]:
                factor = comparison.factors[row, column]
                if abs(factor) > radius:
                    # One stroke's rotation may be that of a limb, so the upright map is tried too.
                    center_offset = center - sketch.centroids[index]
                    for scale in (1 / factor, 1 / abs(factor)):
                        offset = template.centroids[column] + scale * center_offset
                        starts.append([scale * radius, 0, offset])
        return np.array(starts, complex).reshape(-1, 3)

    def _refine_maps(
        self,
        maps: ComplexArray,
        probes: SketchProbes,
        iteration_count: int,
        shear_freedom: float,
    ) -> tuple[ComplexArray, FloatArray]:
        """Run robust ICP on each map. Return the maps and the costs of their errors."""
        points = probes.points
        basis = np.array([points, shear_freedom * points.conj(), np.ones_like(points)])
        products = (basis.conj()[:, None] * basis).reshape(9, -1).T
        priors = maps
        angles = np.angle(probes.orientations)
        for iteration in range(iteration_count + 1):
            mapped = maps @ basis
            turns = (angles + 2 * np.angle(maps[:, :1])) / (2 * np.pi)
            bins = np.rint(turns * ORIENTATION_BIN_COUNT).astype(int) % ORIENTATION_BIN_COUNT
            targets = self._nearest_points[bins, *_to_grid_indices(mapped)]
            scales = np.maximum(np.abs(maps[:, :1]) - np.abs(maps[:, 1:2]), 1e-6)
            distances = np.abs(targets - mapped) / scales
            errors = OUTLIER_DISTANCE * np.tanh(distances / OUTLIER_DISTANCE).mean(axis=1)
            if iteration < iteration_count:
                # The worse a map fits, the less its correspondences may move it from its start.
                stiffness = np.outer(
                    AFFINE_STIFFNESS * len(points) * (errors + MIN_ERROR) ** 2, [1, 1, 1e-3]
                )
                weights = 1 / (1 + (distances / OUTLIER_DISTANCE) ** 2) ** 2
                normal = (weights @ products).reshape(-1, 3, 3) + stiffness[:, None] * np.eye(3)
                right_sides = (weights * targets) @ basis.conj().T + stiffness * priors
                maps = np.linalg.solve(normal, right_sides[..., None])[..., 0]
        return maps, ERROR_COST * np.log1p(errors / MIN_ERROR)

    def _compute_coverage_costs(self, maps: ComplexArray, points: ComplexArray) -> FloatArray:
        """Penalize maps that cover parts of strokes, late strokes or nearly the whole template."""
        ink = self._ink
        stroke_lengths = np.bincount(ink.stroke_indices, ink.weights)
        probe_spacing = np.median(np.abs(np.diff(points)))
        costs = []
        for factor, shear, offset in maps:
            mapped = factor * points + shear * points.conj() + offset
            distances = np.abs(ink.positions[::2, None] - mapped).min(axis=1).repeat(2)
            limit = abs(factor) * np.hypot(COVER_DISTANCE, probe_spacing / 2)
            covered = ink.weights * (distances[: len(ink.weights)] < limit)
            total = covered.sum() + 1e-9
            covered_lengths = np.bincount(ink.stroke_indices, covered)
            incomplete = np.minimum(covered_lengths, stroke_lengths - covered_lengths).sum()
            late = covered[ink.weights.cumsum() > total].sum()
            excess = max(total / ink.weights.sum() - TYPICAL_DRAWN_FRACTION, 0)
            stroke_cost = (INCOMPLETE_STROKE_COST * incomplete + ORDER_COST * late) / total
            costs.append(stroke_cost + EXCESS_COST * excess**2)
        return np.array(costs)


def _list_shift_starts(identity: ComplexArray) -> ComplexArray:
    coordinates = np.linspace(-0.3, 0.3, SHIFT_COUNT)
    offsets = np.append((coordinates[:, None] + 1j * coordinates).ravel(), identity[2])
    return np.column_stack([np.full(len(offsets), identity[0]), np.zeros(len(offsets)), offsets])


def _to_grid_indices(points: ComplexArray) -> tuple[IntArray, IntArray]:
    scaled = (points / GRID_EXTENT + (1 + 1j)) * (GRID_SIZE / 2)
    last = GRID_SIZE - 1
    return scaled.real.clip(0, last).astype(int), scaled.imag.clip(0, last).astype(int)


def _compute_prior_costs(maps: ComplexArray, identity: ComplexArray | None) -> FloatArray:
    factors, shears, offsets = maps.T
    scales = np.abs(factors) + 1e-12
    costs = ROTATION_COST * np.angle(factors) ** 2 + SHEAR_COST * (np.abs(shears) / scales) ** 2
    if identity is None:
        return costs - SIZE_COST * np.log(scales)
    shifts = np.abs(offsets - identity[2]) / KEYFRAME_SHIFT
    costs += KEYFRAME_SCALE_COST * np.log(scales / abs(identity[0])) ** 2
    return costs + KEYFRAME_SHIFT_COST * np.log1p(shifts**2)


def _select_distinct(maps: ComplexArray, costs: FloatArray) -> list[int]:
    """Return up to FINALIST_COUNT indices by non-maximum suppression, the cheapest first."""
    remaining = np.argsort(costs)
    selected: list[int] = []
    while len(remaining) and len(selected) < FINALIST_COUNT:
        best = remaining[0]
        selected.append(best)
        distances = np.linalg.norm(maps[remaining] - maps[best], axis=1)
        remaining = remaining[distances > MIN_PLACEMENT_DISTANCE * abs(maps[best, 0])]
    return selected
