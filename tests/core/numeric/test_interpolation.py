import numpy as np
import pytest

from brush_core.numeric.interpolation import vectors_to_angles, wrap_angles


@pytest.mark.parametrize("length", [1e-12, 1, 1e12])
def test_angles_agree_with_numpy(length):
    vectors = (length * np.exp(1j * np.linspace(-np.pi, np.pi, 10_001))).astype(np.complex64)
    assert np.abs(wrap_angles(vectors_to_angles(vectors) - np.angle(vectors))).max() < 1e-6


def test_zero_vector_has_the_angle_zero():
    assert vectors_to_angles(np.zeros(1, np.complex64)) == pytest.approx(0, abs=1e-6)
