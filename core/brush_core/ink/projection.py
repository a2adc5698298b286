"""Project 3D strokes to the brush's plane, and map the generated vertices back to 3D."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..geometry.orientation import (
    AXIS_NORMALS,
    FRONT_NORMAL,
    compute_orthonormal_bases,
    fit_scatter_normals,
    normalize_vectors,
)
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.interpolation import interpolate_at_indices, is_constant
from ..numeric.types import ComplexArray, FloatArray, IntArray


@dataclass(frozen=True)
class ProjectedCrossSections:
    """Ribbon vertices in the brush's plane, two for each cross-section."""

    offsets: IntArray  # (stroke_count + 1,), in cross-sections
    origins: ComplexArray  # (stroke_count,)
    vertices: ComplexArray  # (2, row_count), relative to their stroke's origin
    point_indices: FloatArray  # (row_count,): fractional indices into the strokes' points


Unproject = Callable[[ProjectedCrossSections], FloatArray]  # Returns (3, 2, row_count).


class Projection(Protocol):
    def project_strokes(self, strokes: StrokeBatch) -> tuple[StrokeBatch, Unproject]:
        """Return the strokes in 2D, and the function that maps their ribbons back to 3D."""


@dataclass(frozen=True)
class PlanarProjection:
    """All ribbons share one normal."""

    normal: FloatArray

    def project_strokes(self, strokes: StrokeBatch) -> tuple[StrokeBatch, Unproject]:
        basis = self._basis
        points = strokes.points.astype(float, copy=False)
        depths = points @ basis[2]

        def unproject_vertices(rows: ProjectedCrossSections) -> FloatArray:
            return np.einsum("ij,isr->jsr", basis.astype(np.float32), _add_depths(rows, depths))

        return strokes.replace_points(points @ basis[:2].T), unproject_vertices

    @cached_property
    def _basis(self) -> FloatArray:
        return compute_orthonormal_bases(self.normal[None])[0]


@dataclass(frozen=True)
class BillboardProjection:
    """Each ribbon faces `eye` or, if that is None, lies in its stroke's best-fit plane."""

    eye: FloatArray | None
    up: FloatArray | None = None

    def project_strokes(self, strokes: StrokeBatch) -> tuple[StrokeBatch, Unproject]:
        bases = compute_orthonormal_bases(self._compute_normals(strokes), self.up)
        point_bases = np.repeat(bases, strokes.counts, axis=0)
        local_points = np.einsum("nij,nj->ni", point_bases, strokes.points)

        def unproject_vertices(rows: ProjectedCrossSections) -> FloatArray:
            row_bases = np.repeat(bases.T.astype(np.float32), np.diff(rows.offsets), axis=2)
            return np.einsum("jir,isr->jsr", row_bases, _add_depths(rows, local_points[:, 2]))

        return strokes.replace_points(local_points[:, :2]), unproject_vertices

    def _compute_normals(self, strokes: StrokeBatch) -> FloatArray:
        centroids = np.column_stack([strokes.compute_stroke_means(c) for c in strokes.points.T])
        if self.eye is not None:
            # The tiny term gives a stroke that is centered on the eye a normal.
            return normalize_vectors(self.eye - centroids + 1e-30 * FRONT_NORMAL)
        centered = strokes.points - np.repeat(centroids, strokes.counts, axis=0)
        scatters = np.add.reduceat(centered[:, :, None] * centered[:, None], strokes.offsets[:-1])
        return fit_scatter_normals(scatters, AXIS_NORMALS)


@dataclass(frozen=True)
class SurfaceProjection:
    """Ribbons lie `clearance` above a surface. Strokes are unrolled by parallel transport.

    `find_nearest` maps points to the surface's nearest points and their normals, all (n, 3).
    """

    find_nearest: Callable[[FloatArray], tuple[FloatArray, FloatArray]]
    clearance: float

    def project_strokes(self, strokes: StrokeBatch) -> tuple[StrokeBatch, Unproject]:
        points, normals = self.find_nearest(strokes.points)
        strokes = strokes.replace_points(points)
        frames = _compute_parallel_transport_frames(normals, strokes.offsets)
        segments = np.diff(points, axis=0, prepend=points[:1])
        steps = np.einsum("ij,ij->i", segments, (frames + np.roll(frames, 1, axis=0)) / 2)
        steps *= strokes.segment_lengths / np.maximum(np.abs(steps), 1e-300)
        unrolled = np.cumsum(steps)

        def unproject_vertices(rows: ProjectedCrossSections) -> FloatArray:
            origins = np.repeat(rows.origins, np.diff(rows.offsets))
            centers = interpolate_at_indices(unrolled, rows.point_indices)
            planar_offsets = (rows.vertices + origins - centers).T[..., None]
            row_frames = interpolate_at_indices(frames, rows.point_indices)
            tangent_offsets = (planar_offsets * row_frames.conj()[:, None]).real
            vertices = interpolate_at_indices(points, rows.point_indices)[:, None] + tangent_offsets
            return self._snap_to_surface(vertices).T

        planar_points = np.column_stack([unrolled.real, unrolled.imag])
        return strokes.replace_points(planar_points), unproject_vertices

    def _snap_to_surface(self, vertices: FloatArray) -> FloatArray:
        vertices = self.find_nearest(vertices.reshape(-1, 3))[0].reshape(-1, 2, 3)
        # A cross-section is a chord, so it must clear the surface at its midpoint.
        midpoints = vertices.mean(axis=1)
        surface_points, normals = self.find_nearest(midpoints)
        sagittas = np.einsum("ij,ij->i", surface_points - midpoints, normals).clip(0)
        displacements = normals * (sagittas + self.clearance)[:, None]
        return (vertices + displacements[:, None]).astype(np.float32)


def _compute_parallel_transport_frames(normals: FloatArray, offsets: IntArray) -> ComplexArray:
    """Return right + i * up at each point, rotation-minimizing along each stroke: (n, 3)."""
    bases = compute_orthonormal_bases(normals)
    frames = bases[:, 0] + 1j * bases[:, 1]
    twist_angles = np.angle(np.einsum("ij,ij->i", np.roll(frames, 1, axis=0), frames.conj()))
    corrections = np.cumsum(twist_angles)
    corrections -= np.repeat(corrections[offsets[:-1]], np.diff(offsets))
    return frames * np.exp(1j * corrections)[:, None]


def _add_depths(rows: ProjectedCrossSections, point_depths: FloatArray) -> FloatArray:
    """Return the vertices' right, up and depth coordinates, shape (3, 2, row_count)."""
    planar = rows.vertices + np.repeat(rows.origins.astype(np.complex64), np.diff(rows.offsets))
    local = np.empty((3, *planar.shape), np.float32)
    local[0] = planar.real
    local[1] = planar.imag
    if is_constant(point_depths):
        local[2] = point_depths[0]
    else:
        local[2] = interpolate_at_indices(point_depths, rows.point_indices)
    return local
