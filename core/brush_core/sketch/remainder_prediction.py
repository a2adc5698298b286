"""Predict where a sketch's remainder lies, from the remainders of the drawings that match it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..geometry.polyline import compute_squared_distances, from_complex, to_complex
from ..numeric.types import BoolArray, ComplexArray, FloatArray
from .registration import WeightedTargets

NEIGHBOR_POINT_COUNT = 20  # Of each neighbor's remainder.
PREDICTED_POINT_COUNT = 64
FAR_OFFSET = np.float32(100)  # Moves drawn samples out of a nearest-neighbor search.
SOFTENING_DISTANCE = 0.3  # Of the Huber-like loss between predicted points and samples.

# Distances are tabulated on a grid whose spacing grows away from the sketch, as sinh does.
GRID_SIZE = 26
GRID_EXTENT = 6.0
GRID_SCALE = 1.5
_GRID_STEP = 2 * float(np.arcsinh(GRID_EXTENT / GRID_SCALE)) / (GRID_SIZE - 1)
_GRID_AXIS = GRID_SCALE * np.sinh((np.arange(GRID_SIZE) - (GRID_SIZE - 1) / 2) * _GRID_STEP)
_GRID_POINTS = np.stack(np.meshgrid(_GRID_AXIS, _GRID_AXIS), -1, dtype=np.float32).reshape(-1, 2)
_GRID_DERIVATIVE = np.gradient(np.eye(GRID_SIZE), _GRID_AXIS, axis=0).astype(np.float32)


@dataclass(frozen=True)
class RemainderPrediction:
    """The distribution of the true remainder, in the sketch's frame.

    Attributes:
        points: A stratified sample of its ink, shape (PREDICTED_POINT_COUNT, 2).
        distances: The expected distance to it from each grid point, shape (GRID_SIZE**2,).
        gradients: The gradient of `distances`, as complex numbers.
    """

    points: FloatArray
    distances: FloatArray
    gradients: ComplexArray

    @classmethod
    def from_neighbors(
        cls, points: ComplexArray, masks: BoolArray, log_weights: FloatArray
    ) -> Self:
        """Estimate it by weighted nearest-neighbor regression.

        Args:
            points: Registered samples of whole drawings, shape (neighbor_count, sample_count).
            masks: Which samples are remainder, the same shape.
            log_weights: Of the neighbors, up to a constant.
        """
        weights = np.exp(log_weights - log_weights.max()) * (masks.any(1) + 1e-6)
        weights = (weights / weights.sum()).astype(np.float32)
        ranks = (_get_quantiles(NEIGHBOR_POINT_COUNT) * masks.sum(1, keepdims=True)).astype(int)
        rows = np.arange(len(points))[:, None]
        remainders = points[rows, np.argsort(~masks, axis=1, kind="stable")[rows, ranks]]

        squares = compute_squared_distances(from_complex(remainders.T.ravel()), _GRID_POINTS)
        squares = squares.reshape(NEIGHBOR_POINT_COUNT, len(points), -1).min(0)
        distances = weights @ np.sqrt(squares.clip(0))
        grid = distances.reshape(GRID_SIZE, GRID_SIZE)
        gradients = grid @ _GRID_DERIVATIVE.T + 1j * (_GRID_DERIVATIVE @ grid)
        cumulative_weights = weights.repeat(NEIGHBOR_POINT_COUNT).cumsum() / NEIGHBOR_POINT_COUNT
        selected = np.searchsorted(cumulative_weights, _get_quantiles(PREDICTED_POINT_COUNT))
        return cls(from_complex(remainders.ravel()[selected]), distances, gradients.ravel())

    def compute_expected_errors(self, points: ComplexArray, masks: BoolArray) -> FloatArray:
        """Return the expected Chamfer distance between each template's remainder and the true one.

        Args:
            points: The templates' samples, shape (template_count, sample_count).
            masks: Which samples are remainder, the same shape.
        """
        distances = _interpolate_grid(self.distances, points)
        precision_errors = (distances * masks).sum(1) / masks.sum(1).clip(1)
        recall_squares = self._compute_squared_distances(points.T, masks.T).min(0)
        return (precision_errors + np.sqrt(recall_squares.clip(0)).mean(1)) / 2

    def compute_targets(
        self, points: ComplexArray, masks: BoolArray, weights: FloatArray
    ) -> WeightedTargets:
        """Return targets that descend `compute_expected_errors`, with totals near `weights`."""
        sample_weights = weights[:, None] * masks / masks.sum(1, keepdims=True).clip(1)
        sample_weights = sample_weights.astype(np.float32)
        descents = -sample_weights * _interpolate_grid(self.gradients, points)
        nearest = self._compute_squared_distances(points, masks).argmin(1)
        offsets = to_complex(self.points) - points[np.arange(len(points))[:, None], nearest]
        pair_weights = (
            weights[:, None] / PREDICTED_POINT_COUNT / (np.abs(offsets) + SOFTENING_DISTANCE)
        )
        pair_weights *= masks.any(1, keepdims=True)
        attraction = WeightedTargets.from_pairs(nearest, pair_weights, offsets, points.shape[1])
        return attraction + WeightedTargets(sample_weights, descents)

    def _compute_squared_distances(self, points: ComplexArray, masks: BoolArray) -> FloatArray:
        remainders = from_complex((points + FAR_OFFSET * ~masks).ravel())
        return compute_squared_distances(remainders, self.points).reshape(*points.shape, -1)


def _get_quantiles(count: int) -> FloatArray:
    return (np.arange(count) + 0.5) / count


def _interpolate_grid(values: NDArray[Any], points: ComplexArray) -> NDArray[Any]:
    """Interpolate bilinearly between values at the grid points, which are clamped outside it."""
    offsets = np.arcsinh(from_complex(points) / GRID_SCALE) / _GRID_STEP
    coordinates = (offsets + (GRID_SIZE - 1) / 2).clip(0, GRID_SIZE - 1.001)
    cells = coordinates.astype(np.int32)
    fractions = coordinates - cells.astype(np.float32)
    lower = cells[..., 1] * GRID_SIZE + cells[..., 0]
    bottom, top = (
        values[row] + (values[row + 1] - values[row]) * fractions[..., 0]
        for row in (lower, lower + GRID_SIZE)
    )
    return bottom + (top - bottom) * fractions[..., 1]
