"""Convert a glyph's Bezier outline to strokes along its skeleton."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..geometry.polyline import resample_polyline
from ..numeric.ragged import concatenate_ranges, counts_to_offsets
from ..numeric.types import BoolArray, FloatArray
from .curves import sample_bezier_splines
from .skeleton import extract_strokes

RASTER_SIZE = 128  # Pixels along the longer side of the glyph.
SUBPIXEL_COUNT = 4  # Outlines are quantized, so that every copy of a glyph has the same cache key.
CACHE_SIZE = 4096


def trace_outline(contours: Sequence[FloatArray]) -> tuple[list[FloatArray], float]:
    """Return the skeleton strokes of one glyph in writing order, and its mean stroke width.

    Args:
        contours: Closed cubic Bezier splines, each of shape (3 * segment_count + 1, 2), in any
            unit. The results are in the same coordinates.
    """
    control_points = np.concatenate(contours)
    origin = control_points.min(axis=0)
    pixel_size = float(np.ptp(control_points, axis=0).max()) / RASTER_SIZE
    if pixel_size == 0:
        return [], 0.0
    quantized = tuple(
        np.rint((contour - origin) / pixel_size * SUBPIXEL_COUNT).astype(np.int16).tobytes()
        for contour in contours
    )
    strokes, stroke_width = _trace_quantized_outline(quantized)
    return [stroke * pixel_size + origin for stroke in strokes], stroke_width * pixel_size


@lru_cache(CACHE_SIZE)
def _trace_quantized_outline(quantized: tuple[bytes, ...]) -> tuple[list[FloatArray], float]:
    contours = [np.frombuffer(data, np.int16).reshape(-1, 2) / SUBPIXEL_COUNT for data in quantized]
    contour_offsets = counts_to_offsets(np.array([len(contour) for contour in contours]))
    points, offsets = sample_bezier_splines(np.concatenate(contours), contour_offsets)
    return extract_strokes(rasterize_polygons(np.split(points, offsets[1:-1])))


def rasterize_polygons(polygons: Sequence[FloatArray]) -> BoolArray:
    """Scan-convert closed polygons by the nonzero winding rule, as fonts require.

    Pixels on the outline are set too, so that a hairline thinner than a pixel stays connected.

    Args:
        polygons: Vertices from 0 to RASTER_SIZE, each of shape (point_count, 2).

    Returns:
        A mask indexed [x, y], with pixel centers at integer coordinates.
    """
    starts = np.concatenate([polygon[:-1] for polygon in polygons])
    ends = np.concatenate([polygon[1:] for polygon in polygons])
    start_rows = np.ceil(starts[:, 1]).astype(int)
    end_rows = np.ceil(ends[:, 1]).astype(int)
    row_counts = np.abs(end_rows - start_rows)
    rows = concatenate_ranges(np.minimum(start_rows, end_rows), row_counts)
    origins = np.repeat(starts, row_counts, axis=0)
    edges = np.repeat(ends - starts, row_counts, axis=0)
    crossings = origins[:, 0] + (rows - origins[:, 1]) * edges[:, 0] / edges[:, 1]

    winding_changes = np.zeros((RASTER_SIZE + 2, RASTER_SIZE + 2))
    np.add.at(winding_changes, (np.ceil(crossings).astype(int), rows), np.sign(edges[:, 1]))
    mask = np.cumsum(winding_changes, axis=0) != 0
    for polygon in polygons:
        mask[*np.rint(resample_polyline(polygon, 1.0)).astype(int).T] = True
    return mask
