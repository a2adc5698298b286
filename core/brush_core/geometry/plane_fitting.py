"""The plane that a 3D sketch lies on, with the right and up axes that the artist sees."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..numeric.types import FloatArray
from .orientation import AXIS_NORMALS, fit_plane_normal, normalize_vectors

# The up direction on the plane of each of AXIS_NORMALS, in object coordinates.
AXIS_UP_VECTORS = np.array([[0, 0, 1], [0, 1, 0], [0, 0, 1]])
# The view's up direction replaces the object's where their cosine is below this.
MIN_UP_COSINE = np.cos(np.radians(30))
# Below this cosine between the normal and the view direction, the plane is seen edge-on.
MIN_FACING_COSINE = 0.3


@dataclass(frozen=True)
class DrawingPlane:
    """An orthonormal 2D coordinate system in 3D space.

    Attributes:
        origin: Shape (3,).
        axes: The right and the up direction, shape (2, 3).
    """

    origin: FloatArray
    axes: FloatArray

    @classmethod
    def fit_to_points(
        cls, points: FloatArray, object_axes: FloatArray, view_axes: FloatArray | None = None
    ) -> Self:
        """Return the least-squares plane through `points`.

        Args:
            points: Shape (point_count, 3).
            object_axes: The X, Y and Z axes of the points' object as rows, shape (3, 3).
            view_axes: The view's up direction and the direction toward the viewer, shape (2, 3).
                They decide the normal of collinear points, the front side, and the up direction
                of a drawing that is not upright in its object.
        """
        axis_normals = normalize_vectors(AXIS_NORMALS @ object_axes)
        preferred_normals = axis_normals
        if view_axes is not None:
            preferred_normals = np.vstack([view_axes[1], axis_normals])
        normal = fit_plane_normal(points, preferred_normals)

        axis_index = np.abs(axis_normals @ normal).argmax()
        up = _normalize_perpendicular_part(AXIS_UP_VECTORS[axis_index] @ object_axes, normal)
        front = axis_normals[axis_index]
        if view_axes is not None and abs(view_axes[1] @ normal) > MIN_FACING_COSINE:
            front = view_axes[1]
            view_up = _normalize_perpendicular_part(view_axes[0], normal)
            if view_up @ up < MIN_UP_COSINE:
                up = view_up
        right = np.cross(up, np.copysign(1, normal @ front) * normal)
        return cls(points.mean(axis=0), np.array([right, up]))

    def project_points(self, points: FloatArray) -> FloatArray:
        """Return the plane coordinates of 3D points: shape (n, 3) to (n, 2)."""
        return (points - self.origin) @ self.axes.T


def _normalize_perpendicular_part(vector: FloatArray, normal: FloatArray) -> FloatArray:
    """Return the unit vector along the part of `vector` that is perpendicular to `normal`."""
    return normalize_vectors(vector - (vector @ normal) * normal)
