"""The two primitives that an SVG document is reduced to, and their clipping."""

import math
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
import shapely

from ...geometry.affine import transform_points
from ...geometry.fill_regions import extract_polygons
from ...numeric.types import FloatArray
from .colors import Color

# Relative to a clip region's size. A line on the region's boundary is inside it.
CLIP_TOLERANCE = 1e-6


@dataclass(frozen=True)
class FilledArea:
    geometry: shapely.Geometry  # A valid Polygon or MultiPolygon.
    color: Color

    def apply_matrix(self, matrix: FloatArray) -> Self:
        geometry = shapely.transform(self.geometry, lambda xy: transform_points(xy, matrix))
        return replace(self, geometry=geometry)

    def to_polygon(self) -> shapely.Geometry:
        """Return the area as a valid polygon: a transform's rounding can invalidate it."""
        return extract_polygons(shapely.make_valid(self.geometry))

    def clip_to_region(self, region: shapely.Geometry) -> list[Self]:
        if region.covers(self.geometry.envelope):
            return [self]
        geometry = extract_polygons(self.to_polygon().intersection(region))
        return [] if geometry.is_empty else [replace(self, geometry=geometry)]


@dataclass(frozen=True)
class StrokedLine:
    points: FloatArray  # (point_count, 2). If closed, the last point repeats the first.
    closed: bool
    color: Color
    width: float
    is_width_fixed: bool  # vector-effect: non-scaling-stroke

    @property
    def geometry(self) -> shapely.Geometry:
        is_dot = (self.points == self.points[0]).all()
        return shapely.points(self.points[0]) if is_dot else shapely.linestrings(self.points)

    def apply_matrix(self, matrix: FloatArray) -> Self:
        scale = 1 if self.is_width_fixed else math.sqrt(abs(np.linalg.det(matrix)))
        points = transform_points(self.points, matrix)
        return replace(self, points=points, width=self.width * scale)

    def to_polygon(self) -> shapely.Geometry:
        return self.geometry.buffer(self.width / 2)

    def clip_to_region(self, region: shapely.Geometry) -> list[Self]:
        """Return the parts of the centerline inside `region`, in order and in their direction.

        Segments are clipped one by one: clipping the whole line would also split it wherever
        it crosses itself.
        """
        geometry = self.geometry
        if region.covers(geometry):
            return [self]
        if not region.intersects(geometry):
            return []
        endpoints = np.stack([self.points[:-1], self.points[1:]], axis=1)
        segments = shapely.linestrings(endpoints[(endpoints[:, 0] != endpoints[:, 1]).any(axis=1)])
        polylines: list[list[tuple[float, ...]]] = []
        for segment in segments[shapely.intersects(region, segments)]:
            origin = segment.coords[0]
            inside = segment if region.covers(segment) else segment.intersection(region)
            parts = [
                sorted(part.coords, key=lambda point: math.dist(point, origin))
                for part in shapely.get_parts(inside)
                if part.length > 0
            ]
            for part in sorted(parts, key=lambda part: math.dist(part[0], origin)):
                if polylines and polylines[-1][-1] == part[0]:
                    polylines[-1].append(part[-1])
                else:
                    polylines.append([part[0], part[-1]])
        if self.closed and len(polylines) > 1 and polylines[-1][-1] == polylines[0][0]:
            polylines[0] = polylines.pop() + polylines[0][1:]
        return [replace(self, points=np.array(points), closed=False) for points in polylines]


Primitive: TypeAlias = FilledArea | StrokedLine


def transform_primitives(primitives: list[Primitive], matrix: FloatArray) -> list[Primitive]:
    """Apply a 3x3 affine matrix. A singular one hides the primitives."""
    if not 0 < abs(np.linalg.det(matrix)) < math.inf:
        return []
    return [primitive.apply_matrix(matrix) for primitive in primitives]


def clip_primitives(primitives: list[Primitive], region: shapely.Geometry) -> list[Primitive]:
    if region.is_empty:
        return []
    region = region.buffer(CLIP_TOLERANCE * math.sqrt(region.envelope.area), join_style="mitre")
    shapely.prepare(region)
    return [part for primitive in primitives for part in primitive.clip_to_region(region)]


def compute_bounding_box_matrix(primitives: list[Primitive]) -> FloatArray:
    """Return the matrix from the unit square to the primitives' bounding box."""
    left, top, right, bottom = shapely.total_bounds([each.geometry for each in primitives])
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])
