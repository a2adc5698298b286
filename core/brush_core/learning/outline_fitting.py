"""Fit elliptical footprints to the outline of a finished stroke.

The fit is an iterative closest point method. Each outline point is matched to the footprint that
reaches farthest past it, and asks for that footprint's tangent line there to pass through it. That
condition is linear in the parameters, so each iteration solves one banded least-squares system.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage, sparse
from scipy.linalg import solveh_banded
from skimage.measure import find_contours

from ..geometry.polyline import compute_complex_arc_lengths, to_complex
from ..geometry.stroke_batch import StrokeBatch
from ..ink.centerline import SUBSAMPLE_COUNT, Centerline, resample_centerlines
from ..ink.footprint_prediction import LocalFootprints
from ..numeric.interpolation import interpolate_at_indices
from ..numeric.types import BoolArray, ComplexArray, FloatArray, IntArray
from ..progress import ProgressCallback, ignore_progress
from .training_samples import TrainingSamples

STROKE_BATCH_SIZE = 250
ITERATION_COUNT = 7
POINT_SPACING = 0.15  # Along the outline, in widths.
SEARCH_RADIUS = 3  # Samples on each side of a point's nearest one, searched in half steps.
MIN_RADIUS = 0.02
MAX_ANISOTROPY = 0.7  # Relative to the radius.

# A footprint's parameters are its center offset (x, y), radius and anisotropy (x, y), as in
# `Footprints`. These weights are relative to the residual of one outline point.
PARAMETER_COUNT = 5
PRIOR_WEIGHTS = np.array([0.05, 0.05, 0.1, 0.4, 0.4])  # Toward the inscribed circle.
SLOPE_WEIGHTS = np.array([0.1, 0.1, 0.1, 0.3, 0.3])
CURVATURE_WEIGHTS = np.array([0.2, 0.2, 0.3, 0.6, 0.6])
FORWARD_OFFSET_WEIGHT = 1.5
DAMPING = 0.15
# Where the centerline reaches the outline, the footprint shrinks to that point.
TIP_RADIUS = 0.11
TIP_WEIGHT = 10.0


@dataclass(frozen=True)
class OutlinedStroke:
    """A finished stroke, in any unit, with y up.

    Attributes:
        centerline: The line from which the brush should reproduce it, shape (point_count, 2).
        outline: Its boundary polygon, shape (vertex_count, 2).
        width: The brush width with which it should be reproduced.
    """

    centerline: FloatArray
    outline: FloatArray
    width: float

    @classmethod
    def from_mask(cls, mask: BoolArray, centerline: FloatArray, width: float) -> Self:
        """Trace the largest region of an image. `centerline` is in its pixels, with y down."""
        contours = find_contours(np.pad(ndimage.binary_fill_holes(mask), 1), 0.5)
        outline = max(contours, key=len)[:, ::-1] - 1
        return cls(centerline * [1, -1], outline * [1, -1], width)


def fit_footprints(
    strokes: list[OutlinedStroke], progress: ProgressCallback = ignore_progress
) -> TrainingSamples:
    """Return footprints along each centerline whose envelope approximates its outline."""
    batches = []
    for start in range(0, len(strokes), STROKE_BATCH_SIZE):
        batches.append(_fit_batch(strokes[start : start + STROKE_BATCH_SIZE]))
        progress(start / len(strokes))
    offsets, radii, anisotropies = _unpack_parameters(np.concatenate(batches))

    centerline = _resample_strokes(strokes)
    offsets = offsets * centerline.tangents.conj()
    anisotropies = anisotropies * centerline.tangents.conj() ** 2
    footprints = LocalFootprints(
        lengths=2 * (radii + anisotropies.real),
        breadths=2 * (radii - anisotropies.real),
        shears=2 * anisotropies.imag,
        forward_offsets=offsets.real,
        left_offsets=offsets.imag,
        relative_angles=np.zeros_like(radii),
    )
    return TrainingSamples.from_centerline(centerline, footprints)


def _resample_strokes(strokes: list[OutlinedStroke]) -> Centerline:
    batch = StrokeBatch.from_strokes([stroke.centerline for stroke in strokes])
    return resample_centerlines(batch, np.array([stroke.width for stroke in strokes]))


def _fit_batch(strokes: list[OutlinedStroke]) -> FloatArray:
    """Return shape (sample_count, PARAMETER_COUNT), in the paper's frame."""
    centerline = _resample_strokes(strokes)
    points, candidates, inscribed_radii = _sample_outlines(strokes, centerline)
    parameters = np.zeros((len(inscribed_radii), PARAMETER_COUNT))
    parameters[:, 2] = np.maximum(inscribed_radii, MIN_RADIUS)
    is_tip = np.zeros(len(parameters), bool)
    is_tip[centerline.first_indices] = is_tip[centerline.last_indices] = True
    is_tip &= inscribed_radii < TIP_RADIUS
    parameters[is_tip, 2] = MIN_RADIUS
    prior_weights = np.where(is_tip[:, None], TIP_WEIGHT, PRIOR_WEIGHTS).ravel() ** 2
    prior = prior_weights * parameters.ravel()
    penalty = _build_penalty(centerline) + sparse.diags_array(prior_weights + DAMPING)
    for _ in range(ITERATION_COUNT):
        jacobian, targets = _compute_jacobian(centerline, parameters, points, candidates)
        hessian = (jacobian.T @ jacobian + penalty).tocsr()
        bands = [np.pad(hessian.diagonal(k), (0, k)) for k in range(2 * PARAMETER_COUNT + 1)]
        gradient = jacobian.T @ targets + prior + DAMPING * parameters.ravel()
        parameters = solveh_banded(bands, gradient, lower=True).reshape(parameters.shape)
        parameters[:, 2] = np.maximum(parameters[:, 2], MIN_RADIUS)
        _, radii, anisotropies = _unpack_parameters(parameters)
        parameters[:, 3:] /= np.maximum(np.abs(anisotropies) / (MAX_ANISOTROPY * radii), 1)[:, None]
    return parameters


def _unpack_parameters(parameters: FloatArray) -> tuple[ComplexArray, FloatArray, ComplexArray]:
    offset_x, offset_y, radii, anisotropy_x, anisotropy_y = parameters.T
    return offset_x + 1j * offset_y, radii, anisotropy_x + 1j * anisotropy_y


def _sample_outlines(
    strokes: list[OutlinedStroke], centerline: Centerline
) -> tuple[ComplexArray, IntArray, FloatArray]:
    """Sample each outline evenly, in the centerline's coordinates.

    Returns:
        The points; the half-sample indices of the footprints that may touch each, with shape
        (point_count, candidate_count); and each sample's distance to the outline.
    """
    steps = np.arange(-2 * SEARCH_RADIUS, 2 * SEARCH_RADIUS + 1)
    all_points = []
    candidates = []
    inscribed_radii = []
    for index, stroke in enumerate(strokes):
        polygon = (to_complex(stroke.outline) - centerline.origins[index]) / stroke.width
        polygon = np.append(polygon, polygon[0])
        arc_lengths = compute_complex_arc_lengths(polygon)
        points = np.interp(np.arange(0, arc_lengths[-1], POINT_SPACING), arc_lengths, polygon)
        start, end = centerline.offsets[index : index + 2]
        distances = np.abs(points[:, None] - centerline.points[start:end])
        nearest = start + distances.argmin(axis=1)
        all_points.append(points.astype(np.complex64))
        candidates.append((2 * nearest[:, None] + steps).clip(2 * start, 2 * (end - 1)))
        inscribed_radii.append(distances.min(axis=0))
    return np.concatenate(all_points), np.concatenate(candidates), np.concatenate(inscribed_radii)


def _build_penalty(centerline: Centerline) -> sparse.sparray:
    """Return the quadratic form that penalizes roughness and forward offsets."""
    sample_count = centerline.offsets[-1]
    is_joined = np.ones(sample_count - 1)
    is_joined[centerline.last_indices[:-1]] = 0
    difference = sparse.eye_array(sample_count - 1, sample_count, k=1)
    difference = difference - sparse.eye_array(sample_count - 1, sample_count)
    slopes = (sparse.diags_array(is_joined) @ difference).tocsr()
    curvatures = sparse.diags_array(is_joined[1:] * is_joined[:-1]) @ (slopes[1:] - slopes[:-1])

    tangents = np.column_stack([centerline.tangents.real, centerline.tangents.imag])
    forward = _build_sparse_rows(
        tangents * FORWARD_OFFSET_WEIGHT,
        np.arange(sample_count)[:, None] * PARAMETER_COUNT + [0, 1],
        sample_count,
    )
    return (
        sparse.kron(slopes.T @ slopes, np.diag(SLOPE_WEIGHTS**2), format="csr")
        + sparse.kron(curvatures.T @ curvatures, np.diag(CURVATURE_WEIGHTS**2), format="csr")
        + forward.T @ forward
    )


def _compute_jacobian(
    centerline: Centerline, parameters: FloatArray, points: ComplexArray, candidates: IntArray
) -> tuple[sparse.sparray, FloatArray]:
    """Return J and y such that J @ parameters - y is how far the ink extends past each point."""
    half_steps = np.arange(2 * len(parameters) - 1) / 2
    interpolated = interpolate_at_indices(parameters.astype(np.float32), half_steps)
    offsets, radii, anisotropies = _unpack_parameters(interpolated)
    subsamples = centerline.subdivide_path(centerline.points)
    line_points = subsamples[:: SUBSAMPLE_COUNT // 2][: len(half_steps)]

    # The first-order signed distance from each point to each of its candidate ellipses.
    determinants = radii**2 - np.abs(anisotropies) ** 2
    inverse_radii = (radii / determinants)[candidates]
    inverse_anisotropies = (-anisotropies / determinants)[candidates]
    displacements = points[:, None] - (line_points + offsets)[candidates]
    on_disc = inverse_radii * displacements + inverse_anisotropies * displacements.conj()
    gradients = inverse_radii * on_disc + inverse_anisotropies * on_disc.conj()
    norms = np.abs(on_disc)
    distances = (norms - 1) * norms / (np.abs(gradients) + 1e-9)

    best = (np.arange(len(points)), distances.argmin(axis=1))
    matches = candidates[best]
    normals = np.exp(1j * np.angle(gradients[best]))
    stretched_normals = radii[matches] * normals + anisotropies[matches] * normals.conj()
    contacts = np.exp(1j * np.angle(stretched_normals))
    products = contacts * normals
    derivatives = np.column_stack(
        [normals.real, normals.imag, (contacts.conj() * normals).real, products.real, products.imag]
    )
    # A footprint at a half step is the mean of two samples' footprints.
    samples = np.column_stack([matches // 2, (matches + 1) // 2])
    columns = samples[..., None] * PARAMETER_COUNT + np.arange(PARAMETER_COUNT)
    columns = columns.reshape(len(points), -1)
    jacobian = _build_sparse_rows(np.tile(derivatives / 2, 2), columns, len(parameters))
    return jacobian, ((points - line_points[matches]) * normals.conj()).real


def _build_sparse_rows(values: FloatArray, columns: IntArray, sample_count: int) -> sparse.sparray:
    """Return the matrix with `values[i]` at `columns[i]` in row i, and a column per parameter."""
    row_starts = np.arange(len(values) + 1) * values.shape[1]
    shape = (len(values), sample_count * PARAMETER_COUNT)
    return sparse.csr_array((values.ravel().astype(float), columns.ravel(), row_starts), shape)
