"""Normals of best-fit planes, and orthonormal bases around them."""

import numpy as np

from ..numeric.types import FloatArray

FLATNESS_TOLERANCE = 0.002  # RMS thickness of a planar point set, as a fraction of its RMS length.
MAX_PLANAR_THICKNESS = 0.02  # Peak-to-peak thickness of a planar drawing, over its size.
MAX_UP_ALIGNMENT = 0.98  # Past this cosine with the normal, `up` cannot define a basis.
AXIS_NORMALS = np.array([[0.0, -1, 0], [0, 0, 1], [1, 0, 0]])  # Toward Blender's standard views.
FRONT_NORMAL, TOP_NORMAL, SIDE_NORMAL = AXIS_NORMALS
# Resolves the sign of a normal. The unequal weights avoid ties on diagonal planes.
_PREFERRED_SIDE = FRONT_NORMAL + 0.9 * TOP_NORMAL + 0.8 * SIDE_NORMAL


def fit_plane_normal(points: FloatArray, preferred: FloatArray = AXIS_NORMALS) -> FloatArray:
    """Return the unit normal of the least-squares plane, shape (3,).

    Args:
        points: Shape (point_count, 3).
        preferred: Normals that resolve collinear or coincident points, in order of
            preference, shape (normal_count, 3).
    """
    centered = points - points.mean(axis=0)
    return fit_scatter_normals((centered.T @ centered)[None], preferred)[0]


def find_planar_normal(points: FloatArray, preferred: FloatArray) -> FloatArray | None:
    """Return `fit_plane_normal` if the points are planar, and otherwise None."""
    normal = fit_plane_normal(points, preferred)
    size = max(np.ptp(coordinates) for coordinates in points.T)
    depths = np.einsum("ij,j", points, normal)  # BLAS would wake its threads.
    return normal if np.ptp(depths) <= MAX_PLANAR_THICKNESS * size else None


def fit_scatter_normals(scatters: FloatArray, preferred: FloatArray) -> FloatArray:
    """Return the direction of least variance of each point set, by principal component analysis.

    Args:
        scatters: Scatter matrices, shape (set_count, 3, 3).
        preferred: As in `fit_plane_normal`.

    Returns:
        Unit normals, shape (set_count, 3).
    """
    eigenvalues, eigenvectors = np.linalg.eigh(scatters)
    major_axes = eigenvectors[..., 2]
    tolerances = FLATNESS_TOLERANCE**2 * eigenvalues[:, 2]

    # A straight line lies in many planes: take the one nearest to a preferred plane.
    nearest = preferred[np.abs(major_axes @ preferred.T).argmin(axis=1)]
    orthogonal = nearest - major_axes * np.einsum("ij,ij->i", nearest, major_axes)[:, None]
    is_collinear = eigenvalues[:, 1] <= tolerances
    normals = np.where(is_collinear[:, None], normalize_vectors(orthogonal), eigenvectors[..., 0])
    normals *= np.where(normals @ _PREFERRED_SIDE < 0, -1, 1)[:, None]
    for normal in preferred[::-1]:  # Reversed, so that the first match takes precedence.
        normals[normal @ scatters @ normal <= tolerances] = normal
    return normals


def normalize_vectors(vectors: FloatArray) -> FloatArray:
    """Scale vectors along the last axis to unit length. Zero vectors stay zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def compute_orthonormal_bases(normals: FloatArray, up: FloatArray | None = None) -> FloatArray:
    """Return a right-handed basis for each normal.

    Args:
        normals: Unit vectors, shape (normal_count, 3).
        up: The approximate up direction, shape (3,). The default is +Z.

    Returns:
        Matrices whose rows are right, up and the normal, shape (normal_count, 3, 3).
    """
    up = TOP_NORMAL if up is None else up
    is_usable = np.abs(normals @ up) < MAX_UP_ALIGNMENT
    up_vectors = np.where(is_usable[:, None], up, np.roll(up, -1))
    right_vectors = normalize_vectors(np.cross(up_vectors, normals))
    return np.stack([right_vectors, np.cross(normals, right_vectors), normals], axis=1)
