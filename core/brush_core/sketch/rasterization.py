"""Oriented rasters of strokes, which depend on stroke order and direction only through markers.

Strokes are represented as short segments, each a midpoint and a vector. The raster functions take
NumPy arrays or torch tensors, with any leading axes.
"""

import numpy as np

from ..geometry.polyline import Drawing
from ..numeric.array_namespace import Tensor, convert_like, get_array_namespace
from ..numeric.blas import multiply_matrices
from ..numeric.ragged import counts_to_offsets
from ..numeric.types import FloatArray, IntArray

ORIENTATION_COUNT = 4
MARKER_COUNT = 3
ORDER_MARKER_SCALE = 30
RASTER_EXTENT = 2.1  # From the center of a raster to its edge, in RMS radii.
MAX_EXPONENT = 20  # Keeps the Gaussian's tails and their products from becoming denormal.
_ORIENTATIONS = np.arange(ORIENTATION_COUNT) * np.pi / ORIENTATION_COUNT
_ORIENTATION_AXES = np.array([np.cos(_ORIENTATIONS), np.sin(_ORIENTATIONS)])


def sample_segments(drawing: Drawing, count: int) -> tuple[FloatArray, FloatArray, IntArray]:
    """Divide the strokes into `count` segments of equal length, in drawing order.

    Returns:
        The midpoints and the vectors, both of shape (count, 2), and each segment's stroke index.
    """
    points = np.concatenate(drawing) @ np.array([1, 1j])
    offsets = counts_to_offsets(np.array([len(stroke) for stroke in drawing]))
    lengths = np.abs(np.diff(points, prepend=points[0]))
    lengths[offsets[:-1]] = 0
    arc_lengths = lengths.cumsum()
    spacing = arc_lengths[-1] / count
    centers = (np.arange(count) + 0.5) * spacing
    stroke_ends = arc_lengths[offsets[1:] - 1]
    stroke_indices = np.searchsorted(stroke_ends, centers)
    # The margin keeps a position off the jump between two strokes.
    margin = 1e-6 * spacing
    stroke_starts = arc_lengths[offsets[:-1]]
    before = np.maximum(centers - spacing / 2, stroke_starts[stroke_indices] + margin)
    after = np.minimum(centers + spacing / 2, stroke_ends[stroke_indices] - margin)
    tails, midpoints, heads = np.interp([before, centers, after], arc_lengths, points)
    vectors = spacing * np.exp(1j * np.angle(heads - tails))
    return midpoints[:, None].view(float), vectors[:, None].view(float), stroke_indices


def compute_lengths(vectors: Tensor) -> Tensor:
    """Return the Euclidean norms of vectors of shape (..., 2)."""
    return (vectors[..., 0] ** 2 + vectors[..., 1] ** 2) ** 0.5


def compute_centroid_and_radius(points: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Return the weighted centroid, shape (..., 1, 2), and RMS radius, shape (..., 1, 1).

    Args:
        points: Shape (..., point_count, 2).
        weights: Shape (..., point_count).
    """
    fractions = (weights / (weights.sum(-1)[..., None] + 1e-36))[..., None, :]
    centroid = fractions @ points
    variance = (fractions @ (points - centroid) ** 2).sum(-1)[..., None]
    return centroid, variance**0.5 + 1e-36


def compute_markers(stroke_indices: Tensor) -> Tensor:
    """Return what a raster of lines alone omits: the stroke ends, the pen and the drawing order.

    Args:
        stroke_indices: Of equal segments in drawing order, as floats, shape (..., segment_count).

    Returns:
        Shape (..., segment_count, MARKER_COUNT).
    """
    xp = get_array_namespace(stroke_indices)
    is_end = stroke_indices != xp.roll(stroke_indices, 1, -1)
    is_end |= stroke_indices != xp.roll(stroke_indices, -1, -1)
    is_end[..., [0, -1]] = True
    segment_count = stroke_indices.shape[-1]
    ones = xp.ones_like(stroke_indices)
    ranks = ones.cumsum(-1)
    order = ORDER_MARKER_SCALE * ranks / segment_count**2
    return xp.stack([ones * is_end, ones * (ranks == segment_count), order], -1)


def rasterize_segments(
    midpoints: Tensor, vectors: Tensor, size: int, blur: float, markers: Tensor | None = None
) -> Tensor:
    """Splat segments onto one layer for each orientation, about their centroid.

    Args:
        midpoints: Shape (..., segment_count, 2).
        vectors: The same shape. A zero vector has no effect.
        size: The width and height in pixels.
        blur: The standard deviation of the Gaussian splat, in pixels.
        markers: Each segment's weight in further layers, shape (..., segment_count, marker_count).

    Returns:
        Values in [0, 1], shape (..., layer_count, size, size). They saturate, so that an
        overdrawn line counts about as much as a single one.
    """
    xp = get_array_namespace(midpoints)
    lengths = compute_lengths(vectors)
    centroid, radius = compute_centroid_and_radius(midpoints, lengths)
    sigma = radius * (2 * RASTER_EXTENT / size * blur)
    grid = convert_like(midpoints, (np.arange(size) - (size - 1) / 2) / blur)
    offsets = ((midpoints - centroid) / sigma)[..., None] - grid
    gaussians = xp.exp(-0.5 * (offsets * offsets).clip(max=2 * MAX_EXPONENT))
    cosines = (vectors / (lengths[..., None] + 1e-36)) @ convert_like(vectors, _ORIENTATION_AXES)
    weights = (cosines * cosines) ** 2 * (lengths[..., None] / (2 * sigma))
    if markers is not None:
        weights = xp.concatenate([weights, markers], -1)
    rows = weights[..., None] * gaussians[..., 1:, :]
    rows = rows.reshape(*lengths.shape, -1)
    layers = multiply_matrices(rows.swapaxes(-1, -2), gaussians[..., 0, :])
    return xp.tanh(layers).reshape(*lengths.shape[:-1], -1, size, size)
