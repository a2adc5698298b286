"""Find the centerline and the width of one scanned stroke, and straighten its pixels.

Image points are complex numbers: column + 1j * row.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage, signal, sparse
from scipy.sparse.linalg import eigsh
from skimage.graph import pixel_graph

from ..geometry.polyline import compute_complex_arc_lengths
from ..numeric.types import BoolArray, ComplexArray, FloatArray

SAMPLES_PER_WIDTH = 40  # Along a centerline.
SEARCH_HALF_WIDTH = 1.1  # Widths to either side of a centerline within which its ink lies.
SEARCH_OFFSET_COUNT = 111
WOBBLE_LENGTH = 7  # In widths. Over this length a centerline is taken to be a cubic.
MIN_GRAPH_NODE_COUNT = 12
MIN_SAMPLE_COUNT = 10


@dataclass(frozen=True)
class ScannedStroke:
    """One stroke of a scan, from its entry to its exit. Lengths are in pixels.

    Attributes:
        centers: Evenly spaced centerline points, tip to tip, shape (sample_count,).
        half_widths: The half width of the ink at each, shape (sample_count,).
        darkness: A crop of the scan with every other mark erased, shape (rows, columns).
        origin: The image point of the crop's first pixel.
    """

    centers: ComplexArray
    half_widths: FloatArray
    darkness: FloatArray
    origin: complex

    @property
    def width(self) -> float:
        return 2 * float(self.half_widths.mean())

    @property
    def length(self) -> float:
        return float(np.abs(np.diff(self.centers)).sum())

    @property
    def mean_darkness(self) -> float:
        """The mean darkness within the stroke's outline."""
        return float(self.darkness.sum()) / (self.width * self.length)

    def reverse_direction(self) -> Self:
        return type(self)(self.centers[::-1], self.half_widths[::-1], self.darkness, self.origin)

    def sample_darkness(self, arc_lengths: FloatArray, lateral_offsets: FloatArray) -> FloatArray:
        """Sample the scan in the stroke's own coordinates, in pixels.

        Args:
            arc_lengths: Distances from the entry, shape (columns,). They may pass either tip.
            lateral_offsets: Distances to the left of the centerline, shape (rows, columns or 1).
        """
        sample_arc_lengths = np.linspace(0, self.length, len(self.centers))
        tangents = _compute_tangents(self.centers)
        tangents = np.interp(arc_lengths, sample_arc_lengths, tangents)
        overshoots = arc_lengths - arc_lengths.clip(0, self.length)
        centers = np.interp(arc_lengths, sample_arc_lengths, self.centers) + overshoots * tangents
        return _sample_image(self.darkness, centers - 1j * tangents * lateral_offsets - self.origin)


def rectify_stroke(
    body: BoolArray, ink: BoolArray, darkness: FloatArray, origin: complex
) -> ScannedStroke | None:
    """Measure one stroke, in an arbitrary direction. Return None if it is too small.

    Args:
        body: The stroke as one solid region, shape (rows, columns).
        ink: Its inked pixels, same shape.
        darkness: Its darkness, same shape.
        origin: The image point of the first pixel of these crops.
    """
    max_width = 2 * float(ndimage.distance_transform_edt(np.pad(body, 1)).max())
    control_points = _extract_centerline(body, max_width)
    if len(control_points) < 2 or not np.diff(control_points).all():
        return None
    centers = _extend_and_smooth(control_points, max_width)
    normals = 1j * _compute_tangents(centers)

    offsets = np.linspace(-SEARCH_HALF_WIDTH, SEARCH_HALF_WIDTH, SEARCH_OFFSET_COUNT) * max_width
    coverage = _sample_image(ink, centers + normals * offsets[:, None])
    covered = ndimage.uniform_filter1d(coverage, 9, axis=1) > 0.15
    inked_indices = np.flatnonzero(covered.any(axis=0))
    if len(inked_indices) < MIN_SAMPLE_COUNT:
        return None

    # Both edges are interpolated across the gaps of a dry stroke.
    indices = np.arange(inked_indices[0], inked_indices[-1] + 1)
    covered = covered[:, inked_indices]
    low_edge = np.interp(indices, inked_indices, offsets[covered.argmax(axis=0)])
    high_edge = np.interp(indices, inked_indices, offsets[::-1][covered[::-1].argmax(axis=0)])
    half_widths = ndimage.gaussian_filter1d(high_edge - low_edge + 1, 3, mode="nearest") / 2

    # The last hairs of an end say little about its center, so wide samples weigh more.
    weights = half_widths**4
    weighted = [weights * (high_edge + low_edge) / 2, weights]
    shifts = np.divide(*ndimage.gaussian_filter1d(weighted, SAMPLES_PER_WIDTH, mode="nearest"))
    centers = _remove_wobble(centers[indices] + normals[indices] * shifts) + origin
    return ScannedStroke(centers, half_widths, darkness, origin)


def _extract_centerline(body: BoolArray, width: float) -> ComplexArray:
    """Return points along the middle of a region, about one width apart.

    The pixels are ordered by the Fiedler vector of their graph, which runs from one end to the
    other around any bend. A skeleton would fork at a blunt end.
    """
    cell_size = max(int(width / 7), 1)
    cells = ndimage.maximum_filter(body, cell_size)[::cell_size, ::cell_size]
    edges, nodes = pixel_graph(cells, connectivity=2, sparse_type="array")
    if len(nodes) < MIN_GRAPH_NODE_COUNT:
        return np.empty(0, complex)
    laplacian = sparse.csgraph.laplacian((edges > 0).astype(float)).tocsc()
    start_vector = np.arange(len(nodes), dtype=float)
    eigenvalues, eigenvectors = eigsh(laplacian, 2, sigma=-1e-6, v0=start_vector)
    fiedler_vector = eigenvectors[:, eigenvalues.argmax()]
    rows, columns = np.unravel_index(nodes[np.argsort(fiedler_vector)], cells.shape)
    point_count = max(round(body.sum() / width**2 * 1.1), 2)
    groups = np.array_split(columns + 1j * rows, point_count)
    return np.array([group.mean() for group in groups]) * cell_size


def _extend_and_smooth(points: ComplexArray, width: float) -> ComplexArray:
    """Resample a polyline evenly and smoothly, continued straight past both ends."""
    extension = 4 * width
    start = points[0] + extension * np.exp(1j * np.angle(points[0] - points[1]))
    end = points[-1] + extension * np.exp(1j * np.angle(points[-1] - points[-2]))
    points = np.r_[start, points, end]
    arc_lengths = compute_complex_arc_lengths(points)
    spacing = width / SAMPLES_PER_WIDTH
    resampled = np.interp(np.arange(0, arc_lengths[-1], spacing), arc_lengths, points)
    return ndimage.gaussian_filter1d(resampled, 0.5 * SAMPLES_PER_WIDTH, mode="nearest")


def _remove_wobble(centers: ComplexArray) -> ComplexArray:
    """Apply a Savitzky-Golay filter: ragged edges shift the measured middle, but not the hand."""
    window = min(len(centers), WOBBLE_LENGTH * SAMPLES_PER_WIDTH)
    x, y = signal.savgol_filter([centers.real, centers.imag], window, 3)
    return x + 1j * y


def _compute_tangents(points: ComplexArray) -> ComplexArray:
    return np.exp(1j * np.angle(np.gradient(points)))


def _sample_image(image: FloatArray | BoolArray, points: ComplexArray) -> FloatArray:
    return ndimage.map_coordinates(image, [points.imag, points.real], np.float32, order=1)
