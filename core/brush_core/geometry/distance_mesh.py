"""Triangulate the signed distance field of a polygon, so that a shader can draw its edge."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import Delaunay, KDTree

from ..numeric.types import FloatArray, IntArray

# In the polygon's units, which should be about the size of the detail that is drawn at its edge:
SEGMENT_LENGTH = 0.3  # Of the outline's pieces in the nearest-neighbor index.
MAX_EDGE_LENGTH = 4.0  # Along the outline.
TOLERANCE = 0.025  # The error that interpolation may have on the outline.
RELATIVE_TOLERANCE = 0.15  # The further error that it may have, as a fraction of the distance.
SLIT_RADIUS = 0.04  # Half the width of the widest gap that is not an edge.
REFINEMENT_COUNT = 4


@dataclass(frozen=True)
class DistanceMesh:
    points: FloatArray  # (vertex_count, 2)
    triangles: IntArray  # (triangle_count, 3), counterclockwise
    depths: FloatArray  # (vertex_count,): the distance to the outline, negative outside


class SignedDistanceField:
    def __init__(self, polygon: shapely.Geometry) -> None:
        self._polygon = polygon
        shapely.prepare(polygon)
        rings = shapely.get_rings(shapely.get_parts(polygon.segmentize(SEGMENT_LENGTH)))
        points, ring_indices = shapely.get_coordinates(rings, return_index=True)
        is_segment = ring_indices[1:] == ring_indices[:-1]
        self._starts = points[:-1][is_segment]
        self._vectors = np.diff(points, axis=0)[is_segment]
        self._tree = KDTree(self._starts + self._vectors / 2)

    def compute_depths(self, points: FloatArray) -> FloatArray:
        """Return the distance of each point (n, 2) to the outline, negative outside."""
        indices = self._tree.query(points)[1]
        vectors = self._vectors[indices]
        offsets = points - self._starts[indices]
        fractions = (offsets * vectors).sum(axis=1) / (np.square(vectors).sum(axis=1) + 1e-30)
        distances = np.linalg.norm(offsets - fractions.clip(0, 1)[:, None] * vectors, axis=1)
        return np.where(shapely.contains_xy(self._polygon, *points.T), distances, -distances)


def build_distance_mesh(
    polygon: shapely.Geometry, margin: float, grid_spacing: float | None = None
) -> DistanceMesh:
    """Cover a polygon and a margin around it, by greedy Delaunay refinement.

    An edge is split while the distance at its midpoint differs from the interpolated one.

    Args:
        polygon: A valid Polygon or MultiPolygon, which may have holes.
        margin: How far beyond the outline the mesh reaches.
        grid_spacing: If given, the interior also gets a grid of vertices.
    """
    # A morphological closing removes slits, such as the bridge to a hole that one stroke draws.
    dilated = polygon.buffer(SLIT_RADIUS, join_style="mitre")
    closed = dilated.buffer(-SLIT_RADIUS, join_style="mitre")
    polygon = polygon if closed.is_empty else closed
    field = SignedDistanceField(polygon)
    outline = polygon.simplify(TOLERANCE)
    contours = [
        outline,
        outline.buffer(margin, quad_segs=2).simplify(0.1 * margin),
        outline.buffer(-1, quad_segs=1).simplify(RELATIVE_TOLERANCE),
    ]
    points = shapely.get_coordinates(shapely.segmentize(contours, MAX_EDGE_LENGTH))
    if grid_spacing:
        left, bottom, right, top = polygon.bounds
        grid = np.mgrid[left:right:grid_spacing, bottom:top:grid_spacing].reshape(2, -1).T
        points = np.concatenate([points, grid[field.compute_depths(grid) > 1.5]])
    points = np.unique(points @ [1, 1j]).view(float).reshape(-1, 2)
    depths = field.compute_depths(points)

    triangles = Delaunay(points).simplices
    first_new_index = 0
    for _ in range(REFINEMENT_COUNT):
        starts, ends = _list_new_edges(triangles, first_new_index)
        midpoints = (points[starts] + points[ends]) / 2
        midpoint_depths = field.compute_depths(midpoints)
        errors = np.abs(np.maximum(midpoint_depths, -margin) - (depths[starts] + depths[ends]) / 2)
        is_split = errors > TOLERANCE + RELATIVE_TOLERANCE * np.abs(midpoint_depths)
        is_split &= np.max([midpoint_depths, depths[starts], depths[ends]], axis=0) > -0.8 * margin
        if not is_split.any():
            break
        first_new_index = len(points)
        points = np.concatenate([points, midpoints[is_split]])
        depths = np.concatenate([depths, midpoint_depths[is_split]])
        triangles = Delaunay(points).simplices

    triangles = triangles[depths[triangles].max(axis=1) > -0.8 * margin]
    used_indices, triangles = np.unique(triangles, return_inverse=True)
    return DistanceMesh(points[used_indices], triangles.reshape(-1, 3), depths[used_indices])


def _list_new_edges(triangles: IntArray, first_new_index: int) -> tuple[IntArray, IntArray]:
    """Return both ends of each edge that has a vertex from `first_new_index` on, once."""
    following = triangles[:, [1, 2, 0]]
    key_base = np.int64(triangles.max()) + 1
    low = np.minimum(triangles, following).astype(np.int64)
    high = np.maximum(triangles, following)
    return np.divmod(np.unique((low * key_base + high)[high >= first_new_index]), key_base)
