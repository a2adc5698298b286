"""Interpolation of values and angles."""

from typing import TypeVar

import numpy as np

from .types import ComplexArray, FloatArray

InexactArray = TypeVar("InexactArray", FloatArray, ComplexArray)
# Of t¹³, t¹¹, ... t in the minimax polynomial of arctan(t) on [-1, 1] that is exact at both ends.
_ARCTAN_COEFFICIENTS = (
    0.006662472,
    -0.033159283,
    0.079118551,
    -0.13206134,
    0.198007941,
    -0.333166059,
    0.999995881,
)


def is_constant(values: FloatArray) -> bool:
    """Return whether all values are equal, in which case callers can skip interpolation."""
    return bool((values == values[0]).all())


def wrap_angles(angles: FloatArray) -> FloatArray:
    """Return the equivalent angles in [-pi, pi], in radians."""
    return angles - np.rint(angles * (0.5 / np.pi)) * (2 * np.pi)


def combine_components(real: FloatArray, imaginary: FloatArray) -> ComplexArray:
    """Return `real + 1j * imaginary` as complex64, without the temporary arrays of that form."""
    vectors = np.empty(real.shape, np.complex64)
    vectors.real = real
    vectors.imag = imaginary
    return vectors


def angles_to_unit_vectors(angles: FloatArray) -> ComplexArray:
    """Return exp(i * angles) as complex64. Float32 sine and cosine are much faster than exp."""
    if angles.dtype != np.float32:
        angles = wrap_angles(angles).astype(np.float32)
    return combine_components(np.cos(angles), np.sin(angles))


def vectors_to_angles(vectors: ComplexArray) -> FloatArray:
    """Return `np.angle(vectors)` within 1e-6 radians.

    NumPy's arctangent uses no SIMD on most processors, and takes three to six times as long.
    """
    x = np.abs(vectors.real) + np.float32(1e-30)  # A zero vector has the angle 0.
    y = np.abs(vectors.imag)
    tangents = (x - y) / (x + y)  # Of the angle to the first quadrant's diagonal.
    squares = tangents * tangents
    angles = squares * _ARCTAN_COEFFICIENTS[0]
    for coefficient in _ARCTAN_COEFFICIENTS[1:-1]:  # Horner's method.
        angles += coefficient
        angles *= squares
    angles += _ARCTAN_COEFFICIENTS[-1]
    angles *= tangents
    angles += np.pi / 4  # Now the angle to the y axis.
    return np.copysign(np.pi / 2 - np.copysign(angles, vectors.real), vectors.imag)


def apply_smoothstep(values: FloatArray) -> FloatArray:
    """Return the cubic smoothstep of the values, which are first clamped to [0, 1]."""
    t = np.clip(values, 0, 1)
    return t * t * (3 - 2 * t)


def interpolate_at_indices(values: InexactArray, fractional_indices: FloatArray) -> InexactArray:
    """Interpolate linearly along the first axis.

    Args:
        values: Shape (value_count, ...).
        fractional_indices: In [0, value_count - 1], shape (sample_count,).

    Returns:
        Shape (sample_count, ...).
    """
    floors = np.trunc(fractional_indices)
    lower_indices = floors.astype(np.intp)
    t = (fractional_indices - floors).astype(values.real.dtype, copy=False)
    t = t.reshape(t.shape + (1,) * (values.ndim - 1))
    lower = values.take(lower_indices, axis=0)
    upper = values.take(lower_indices + 1, axis=0, mode="clip")
    return lower + (upper - lower) * t
