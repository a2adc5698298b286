"""Extract brush strokes from a rasterized glyph, along its skeleton.

The raster is indexed [x, y] with y up, and all coordinates and lengths are in pixels. An outline
has no stroke order, so the usual rules supply one: from top to bottom and from left to right.
"""

from itertools import pairwise
from typing import Literal

import numpy as np
from scipy import ndimage
from skimage.measure import regionprops
from skimage.morphology import skeletonize

from ..geometry.polyline import compute_total_length, resample_polyline, to_complex
from ..numeric.types import BoolArray, FloatArray
from .curves import create_dot_stroke
from .skeleton_graph import trace_skeleton_paths

MIN_COMPONENT_AREA = 4
MIN_STROKE_EXTENT = 2
BORDER_WIDTH = 5
POINT_SPACING = 2.5
MAX_DOT_ELONGATION = 1.6
MIN_DOT_EXTENT = 0.68  # Area as a fraction of the bounding box; a disk has 0.785.
# These lengths are multiples of the component's median stroke radius.
CORNER_WINDOW = 2.0
SMOOTHING_SIGMA = 0.8
MIN_CORNER_WINDOW = 6
MIN_SMOOTHING_SIGMA = 2.0

MIN_CORNER_ANGLE = np.radians(52)
# Doubling the window doubles the turning angle on an arc, and leaves it unchanged at a corner.
MAX_CORNER_ANGLE_GROWTH = 1.4
# A stroke's chord has a positive component along this vector: rightward, or else downward.
WRITING_DIRECTION = np.array([0.55, -1.0])
TIE_BREAKER_WEIGHT = 0.2


def extract_strokes(mask: BoolArray) -> tuple[list[FloatArray], float]:
    """Return the strokes of a glyph in writing order, and the glyph's mean stroke width.

    Each connected component is thinned (Lee's method) and traced into paths that run straight
    through crossings. Paths are split at corners, smoothed, oriented, and joined again where one
    ends at the start of another.

    Args:
        mask: True inside the glyph, shape (width, height).
    """
    labels, _ = ndimage.label(mask, structure=np.ones((3, 3)))
    regions = [region for region in regionprops(labels) if region.area >= MIN_COMPONENT_AREA]
    regions.sort(key=lambda region: _compute_writing_rank(region.coords))
    strokes = []
    for region in regions:
        origin = np.array(region.bbox[:2]) - 1
        component_strokes = _extract_component_strokes(np.pad(region.image, 1))
        strokes += [stroke + origin for stroke in component_strokes]
    total_length = compute_total_length(strokes)
    return strokes, float(mask.sum() / max(total_length, 1.0))


def remove_solid_interiors(mask: BoolArray, max_radius: float) -> BoolArray:
    """Reduce each component thicker than `max_radius` to its border.

    The skeleton of a solid symbol, such as a heart, does not resemble it.
    """
    radii = ndimage.distance_transform_edt(mask)
    is_solid = ndimage.binary_propagation(radii > max_radius, mask=mask)
    return mask & ~(is_solid & (radii > BORDER_WIDTH))


def _extract_component_strokes(mask: BoolArray) -> list[FloatArray]:
    radii = ndimage.distance_transform_edt(mask)
    diameter = 2 * radii.max()
    pixels = np.argwhere(mask)
    size = np.ptp(pixels, axis=0) + 1
    dot = [create_dot_stroke(pixels.mean(axis=0), diameter)]
    if size.max() < MAX_DOT_ELONGATION * diameter and len(pixels) > MIN_DOT_EXTENT * size.prod():
        return dot

    skeleton = skeletonize(mask, method="lee").astype(bool)
    if not skeleton.any():
        return dot
    radius = float(np.median(radii[skeleton]))
    pieces = []
    for path in trace_skeleton_paths(skeleton, radii):
        for piece in _split_at_corners(resample_polyline(path, 1.0), radius):
            stroke = _smooth_stroke(piece, radius)
            if np.ptp(stroke, axis=0).max() >= MIN_STROKE_EXTENT:
                pieces.append(_normalize_direction(stroke))
    return sorted(_join_strokes(pieces), key=_compute_writing_rank) or dot


def _is_closed(points: FloatArray) -> bool:
    return bool(np.array_equal(points[0], points[-1]))


def _compute_chord_angles(points: FloatArray, window: int) -> FloatArray:
    """Return the unsigned angle between the chords over `window` points before and after."""
    positions = to_complex(points)
    indices = np.arange(len(points))
    mode: Literal["wrap", "clip"] = "wrap" if _is_closed(points) else "clip"
    incoming = positions - positions.take(indices - window, mode=mode)
    outgoing = positions.take(indices + window, mode=mode) - positions
    return np.abs(np.angle(outgoing * incoming.conj()))


def _find_corners(points: FloatArray, radius: float) -> list[int]:
    """Return the indices of the corners, by k-curvature with non-maximum suppression."""
    window = max(round(CORNER_WINDOW * radius), MIN_CORNER_WINDOW)
    angles = _compute_chord_angles(points, window)
    is_corner = angles > MIN_CORNER_ANGLE
    is_corner &= _compute_chord_angles(points, 2 * window) < MAX_CORNER_ANGLE_GROWTH * angles
    if not _is_closed(points):
        is_corner[: window // 2] = False
        is_corner[-(window // 2) :] = False
    corners: list[int] = []
    for index in sorted(np.flatnonzero(is_corner), key=lambda index: -angles[index]):
        distances = np.linalg.norm(points[corners] - points[index], axis=1)
        if (distances > window).all():
            corners.append(int(index))
    return sorted(corners)


def _split_at_corners(points: FloatArray, radius: float) -> list[FloatArray]:
    corners = _find_corners(points, radius)
    boundaries = [0, *corners, len(points) - 1]
    if _is_closed(points):
        # A smooth loop starts at its top.
        corners = corners or [int(np.argmax(points[:, 1]))]
        boundaries = [*corners, corners[0] + len(points) - 1]
        points = np.vstack([points[:-1], points])
    return [points[start : end + 1] for start, end in pairwise(boundaries)]


def _smooth_stroke(points: FloatArray, radius: float) -> FloatArray:
    """Remove the pixel staircase with a Gaussian filter that keeps both endpoints."""
    sigma = max(SMOOTHING_SIGMA * radius, MIN_SMOOTHING_SIGMA)
    margin = int(4 * sigma) + 1
    padded = np.pad(points, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
    smoothed = ndimage.gaussian_filter1d(padded, sigma, axis=0)[margin:-margin]
    smoothed[[0, -1]] = points[[0, -1]]
    return resample_polyline(smoothed, POINT_SPACING)


def _normalize_direction(points: FloatArray) -> FloatArray:
    """Make an open stroke follow WRITING_DIRECTION, and a loop run counterclockwise."""
    if _is_closed(points):
        alignment = np.sum(points[:-1, 0] * points[1:, 1] - points[1:, 0] * points[:-1, 1])
    else:
        alignment = (points[-1] - points[0]) @ WRITING_DIRECTION
    return points if alignment >= 0 else points[::-1]


def _join_strokes(pieces: list[FloatArray]) -> list[FloatArray]:
    """Concatenate the pieces that a pen writes without lifting, such as the three of Z."""
    # In this order, a piece comes after any piece that ends at its start.
    ordered = sorted(pieces, key=lambda piece: piece[0] @ WRITING_DIRECTION)
    strokes: list[FloatArray] = []
    for piece in ordered:
        for index, stroke in enumerate(strokes):
            if np.array_equal(stroke[-1], piece[0]):
                strokes[index] = np.vstack([stroke, piece[1:]])
                break
        else:
            strokes.append(piece)
    return strokes


def _compute_writing_rank(points: FloatArray) -> float:
    """Return a sort key: the bounding box's top left corner along the writing diagonal.

    The first point breaks the tie between the strokes of X, and the mean x that of a box.
    """
    corner_position = points[:, 0].min() - points[:, 1].max()
    tie_breaker = points[0, 0] - points[0, 1] + points[:, 0].mean() / 2
    return float(corner_position + TIE_BREAKER_WEIGHT * tie_breaker)
