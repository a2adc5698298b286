"""Triangulate fills."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from ..numeric.types import FloatArray, IntArray
from .fill_regions import compute_fill_regions
from .stroke_batch import StrokeBatch

GRADIENT_CELL_COUNT = 24  # Grid cells along a gradient fill's longer side.
MAX_CELL_COUNT = 256  # Grid cells along any polygon's longer side.
WELD_TOLERANCE = 1e-9  # Vertices closer than this fraction of a polygon's size are merged.


@dataclass(frozen=True)
class FillMesh:
    positions: FloatArray  # (vertex_count, 3)
    triangles: IntArray  # (triangle_count, 3)
    colors: FloatArray  # (vertex_count, 4): linear RGBA
    stroke_indices: IntArray  # (vertex_count,): the first stroke of the vertex's fill


def triangulate_fills(strokes: StrokeBatch) -> FillMesh:
    """Return the triangles of every visible fill of `strokes`, in drawing order."""
    positions = [np.empty((0, 3))]
    triangles: list[IntArray] = [np.empty((0, 3), np.int64)]
    colors = [np.empty((0, 4), np.float32)]
    stroke_indices = [np.empty(0, np.int64)]
    vertex_count = 0
    for region in compute_fill_regions(strokes):
        cell_size = _compute_size(region.polygon) / GRADIENT_CELL_COUNT
        points, faces = triangulate_polygon(
            region.polygon, cell_size if region.has_gradient else math.inf
        )
        positions.append(region.unproject(points))
        triangles.append(faces + vertex_count)
        colors.append(region.compute_colors(points))
        stroke_indices.append(np.full(len(points), region.stroke_indices[0]))
        vertex_count += len(points)
    return FillMesh(
        np.concatenate(positions).astype(np.float32),
        np.concatenate(triangles),
        np.concatenate(colors),
        np.concatenate(stroke_indices),
    )


def triangulate_polygon(
    polygon: shapely.Geometry, max_edge_length: float = math.inf
) -> tuple[FloatArray, IntArray]:
    """Return a constrained Delaunay triangulation of a valid polygon.

    Args:
        polygon: A Polygon or MultiPolygon, which may have holes.
        max_edge_length: If finite, the polygon is first cut along a square grid of this cell
            size, which adds interior vertices. The grid has at most MAX_CELL_COUNT cells a side.

    Returns:
        Vertices of shape (vertex_count, 2), and counterclockwise triangles (triangle_count, 3).
    """
    if polygon.is_empty:
        return np.empty((0, 2)), np.empty((0, 3), np.int64)
    size = _compute_size(polygon)
    if max_edge_length < size:
        corners = _triangulate_on_grid(polygon, max(max_edge_length, size / MAX_CELL_COUNT))
    else:
        corners = _compute_triangle_corners(polygon)
    edges = corners[:, 1:] - corners[:, :1]
    is_clockwise = edges[:, 0, 0] * edges[:, 1, 1] < edges[:, 0, 1] * edges[:, 1, 0]
    corners[is_clockwise] = corners[is_clockwise, ::-1]

    points = corners.reshape(-1, 2)
    keys = np.rint(points / (size * WELD_TOLERANCE)) @ [1, 1j]
    _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
    triangles = inverse.reshape(-1, 3)
    is_proper = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return points[first_indices], triangles[is_proper]


def _compute_size(polygon: shapely.Geometry) -> float:
    left, bottom, right, top = polygon.bounds
    return max(right - left, top - bottom)


def _compute_triangle_corners(polygons: shapely.Geometry | np.ndarray) -> FloatArray:
    triangles = shapely.constrained_delaunay_triangles(polygons)
    return shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]


def _triangulate_on_grid(polygon: shapely.Geometry, cell_size: float) -> FloatArray:
    """Return triangle corners (triangle_count, 3, 2). Only boundary cells need clipping."""
    low, high = np.reshape(polygon.bounds, (2, 2)) / cell_size
    xs, ys = (
        np.arange(np.floor(low[axis]), np.ceil(high[axis]) + 1) * cell_size for axis in (0, 1)
    )
    corners = []
    for bottom, top in pairwise(ys):
        # Clipping to a row first keeps each cell's overlay small.
        row = polygon.intersection(shapely.box(xs[0], bottom, xs[-1], top))
        shapely.prepare(row)
        cells = shapely.box(xs[:-1], bottom, xs[1:], top)
        is_covered = shapely.covers(row, cells)
        squares = shapely.get_coordinates(cells[is_covered]).reshape(-1, 5, 2)
        corners.append(squares[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 2))
        boundary_cells = cells[~is_covered & shapely.intersects(row, cells)]
        pieces = shapely.get_parts(shapely.intersection(boundary_cells, row))
        corners.append(_compute_triangle_corners(pieces[shapely.area(pieces) > 0]))
    return np.concatenate(corners)
