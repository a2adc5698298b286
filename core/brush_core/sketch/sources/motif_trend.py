"""Fit the poses of a motif's copies, and the trend that extrapolates them.

The pose of a copy is its centroid, and a complex factor for its rotation and scale. From one copy
to the next, the factor is multiplied by `exp(shape_rate)` and the step by `exp(path_rate)`. Equal
rates give one similarity transform: a row, a ring, a spiral or a receding series. Unequal rates
give, for example, upright posts along a bend.
"""

from dataclasses import dataclass

import numpy as np

from ...numeric.types import ComplexArray, FloatArray
from ..sampled_drawing import compute_rms, to_unit_vectors

# The trend is fitted to the last copies only, since a hand drifts.
FITTED_COPY_COUNTS = (3, 4, 5, 8)
DOT_RADIUS = 0.03  # In steps. A smaller motif has no shape or orientation.
MIN_POSE_NOISE = 0.012  # In radians, log scale or motif sizes.
NOISE_PRIOR_COUNT = 3  # Degrees of freedom that the pooled noise adds to each estimate.
# Displacement along a line is less visible, and less controlled by the hand, than across it.
TANGENTIAL_WEIGHT = 0.3
# Prior probabilities that neither rate, both equally, only the path's or only the shape's is not 0.
RATE_PRIORS = np.array([0.55, 0.35, 0.06, 0.04])
SCALE_RATE_DEVIATION = 0.15
ROTATION_RATE_DEVIATION = 0.4


@dataclass(frozen=True, eq=False)
class MotifTrend:
    """The poses of the last copies of a run, and the model that extrapolates them.

    Attributes:
        template: The mean motif about the origin, shape (motif_stroke_count, SAMPLE_COUNT).
        positions, factors: The measured poses, shape (fitted_count,).
        shape_errors: The RMS residual of each copy from the template, in `size`.
        size: The length of a straight line with the motif's RMS radius.
        orientation_weight: 1 if rotating the motif changes it as much as a line, 0 for a circle.
        separation: The RMS displacement between consecutive copies, mainly across their lines.
        irregularity: The RMS residual from the model, in `separation`.
        gap: The mean distance between the nearest samples of consecutive copies, in `size`.
    """

    template: ComplexArray
    positions: ComplexArray
    factors: ComplexArray
    shape_errors: FloatArray
    size: float
    orientation_weight: float
    shape_rate: complex
    path_rate: complex
    separation: float
    irregularity: float
    gap: float

    def predict_poses(self, times: FloatArray) -> tuple[ComplexArray, ComplexArray]:
        """Return the positions and factors at `times`, in steps after the last copy."""
        return _predict_poses(self.positions, self.factors, self.path_rate, self.shape_rate, times)


def fit_trends(samples: ComplexArray) -> list[MotifTrend]:
    """Return a trend for each of several numbers of the last copies in `MotifRun.samples`."""
    counts = sorted({min(count, len(samples)) for count in FITTED_COPY_COUNTS})
    trends = [fit_trend(samples[-count:]) for count in counts]
    return [trend for trend in trends if trend is not None]


def fit_trend(samples: ComplexArray) -> MotifTrend | None:
    """Fit the poses by Procrustes analysis, and their rates. Coincident copies give None."""
    positions = samples.mean(axis=(1, 2))
    centered = samples - positions[:, None, None]
    step_length = compute_rms(np.diff(positions))
    if min(map(compute_rms, centered)) > DOT_RADIUS * step_length:
        factors = np.tensordot(centered, centered[-1].conj()) / np.vdot(centered[-1], centered[-1])
    else:
        factors = np.ones_like(positions)
    if not factors.all():
        return None
    normalized = centered / factors[:, None, None]
    template = normalized.mean(axis=0)
    size = max(np.sqrt(12) * compute_rms(template), 10 * DOT_RADIUS * step_length)
    tangents = to_unit_vectors(np.gradient(template, axis=1))
    directions = tangents * to_unit_vectors(factors)[:, None, None]
    separation = _compute_weighted_rms(np.diff(samples, axis=0), directions[1:])
    if separation <= 1e-6 * size:
        return None

    radial_offsets = (template * tangents.conj()).real
    orientation_weight = min(2 * np.sqrt(12) * compute_rms(radial_offsets) / size, 1)
    shape_errors = np.array([compute_rms(copy - template) for copy in normalized]) / size
    path_rate, shape_rate = _estimate_rates(positions / size, factors, orientation_weight)
    times = np.arange(1.0 - len(samples), 1)
    model_positions, model_factors = _predict_poses(
        positions, factors, path_rate, shape_rate, times
    )
    model = model_positions[:, None, None] + model_factors[:, None, None] * template
    irregularity = _compute_weighted_rms(samples - model, directions) / separation
    copies = samples.reshape(len(samples), -1)
    offsets = copies[1:, :, None] - copies[:-1, None]
    gap = np.abs(offsets).min(axis=(1, 2)).mean() / size
    return MotifTrend(
        template,
        positions,
        factors,
        shape_errors,
        size,
        orientation_weight,
        shape_rate,
        path_rate,
        separation,
        irregularity,
        gap,
    )


def _compute_weighted_rms(displacements: ComplexArray, directions: ComplexArray) -> float:
    local: ComplexArray = displacements * directions.conj()
    return compute_rms(TANGENTIAL_WEIGHT * local.real + 1j * local.imag)


def _estimate_rates(
    positions: ComplexArray, factors: ComplexArray, orientation_weight: float
) -> tuple[complex, complex]:
    """Return the path's and the shape's rate, each shrunk toward 0 and toward the other.

    Four copies determine a trend poorly, and extrapolating their jitter would bend a straight row.

    Args:
        positions: Centroids in motif sizes, shape (copy_count,).
        factors: Shape (copy_count,).
        orientation_weight: See `MotifTrend`.
    """
    count = len(positions)
    times = np.arange(count) - (count - 1) / 2
    log_factors = _compute_unwrapped_log(factors)
    shape_rate = times @ log_factors / (times @ times)
    shape_residuals = log_factors - log_factors.mean() - shape_rate * times
    path_rate, path_variance, path_residual = _fit_path_rate(positions, times)

    # Sums of squared residuals and their degrees of freedom: scale, rotation and position.
    sums = np.array(
        [np.sum(shape_residuals.real**2), np.sum(shape_residuals.imag**2), path_residual]
    )
    freedoms = np.array([count - 2, count - 2, 2 * max(count - 3, 0)])
    pooled = sums.sum() / freedoms.sum() if count > 2 else (4 * MIN_POSE_NOISE) ** 2
    pooled += MIN_POSE_NOISE**2
    noises = (sums + NOISE_PRIOR_COUNT * pooled) / (freedoms + NOISE_PRIOR_COUNT)
    path_variance *= noises[2]
    scale_rates = _combine_rate_models(
        np.array([path_rate.real, shape_rate.real]),
        np.array([path_variance, noises[0] / (times @ times)]),
        SCALE_RATE_DEVIATION,
    )
    rotation_variance = noises[1] / (times @ times) / (orientation_weight**4 + 1e-6)
    rotation_rates = _combine_rate_models(
        np.array([path_rate.imag, shape_rate.imag]),
        np.array([path_variance, rotation_variance]),
        ROTATION_RATE_DEVIATION,
    )
    rates = scale_rates + 1j * rotation_rates
    return complex(rates[0]), complex(rates[1])


def _fit_path_rate(positions: ComplexArray, times: FloatArray) -> tuple[complex, float, float]:
    """Return the rate, its variance for unit noise, and the sum of squared residuals.

    The mean ratio of consecutive steps is refined by one Gauss-Newton step.
    """
    steps = np.diff(positions)
    if len(steps) < 2 or np.abs(steps).min() < 1e-6:
        return 0j, 1e12, 0.0
    rate = complex(np.log(steps[1:] / steps[:-1]).mean())
    path = _accumulate_steps(rate, times)
    increment = 1e-4
    derivative = (_accumulate_steps(rate + increment, times) - path) / increment
    basis = np.column_stack([np.ones_like(path), path, derivative])
    inverse = np.linalg.pinv(basis)
    _, velocity, correction = coefficients = inverse @ positions
    residuals = positions - basis @ coefficients
    variance = np.sum(np.abs(inverse[2]) ** 2) / (abs(velocity) ** 2 + 1e-12)
    if abs(correction) < abs(velocity):
        rate += correction / velocity
    return rate, float(variance), float(np.vdot(residuals, residuals).real)


def _combine_rate_models(rates: FloatArray, variances: FloatArray, deviation: float) -> FloatArray:
    """Return the posterior mean of (path rate, shape rate) over the models of RATE_PRIORS."""
    loadings = deviation * np.array([[0, 0], [1, 1], [1, 0], [0, 1]])
    precisions = 1 + (loadings**2 / variances).sum(axis=1)
    projections = loadings @ (rates / variances)
    log_evidences = np.log(RATE_PRIORS) + (projections**2 / precisions - np.log(precisions)) / 2
    weights = np.exp(log_evidences - log_evidences.max())
    return (weights * projections / precisions) @ loadings / weights.sum()


def _predict_poses(
    positions: ComplexArray,
    factors: ComplexArray,
    path_rate: complex,
    shape_rate: complex,
    times: FloatArray,
) -> tuple[ComplexArray, ComplexArray]:
    known_times = np.arange(1.0 - len(positions), 1)
    path = _accumulate_steps(path_rate, known_times)
    centered_path = path - path.mean()
    velocity = np.vdot(centered_path, positions - positions.mean())
    velocity /= np.vdot(centered_path, centered_path)
    log_factor = (_compute_unwrapped_log(factors) - shape_rate * known_times).mean()
    return (
        positions.mean() + velocity * (_accumulate_steps(path_rate, times) - path.mean()),
        np.exp(log_factor + shape_rate * times),
    )


def _accumulate_steps(rate: complex, times: FloatArray) -> ComplexArray:
    """Return the integral of `exp(rate * t)` from 0 to each time: a logarithmic spiral."""
    return np.expm1(rate * times) / rate if abs(rate) > 1e-9 else times.astype(complex)


def _compute_unwrapped_log(factors: ComplexArray) -> ComplexArray:
    increments = np.log(factors[1:] / factors[:-1])
    return np.log(factors[0]) + np.concatenate([[0], increments.cumsum()])
