"""The plane of a sketch, and its up direction."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from brush_core.geometry.plane_fitting import DrawingPlane

FLAT_POINTS = np.random.default_rng(0).normal(size=(20, 2))


@pytest.mark.parametrize("axes", [[0, 2], [0, 1], [1, 2]], ids=["front", "top", "right"])
@given(rotation_vector=st.tuples(*[st.floats(-3, 3)] * 3))
def test_sketch_is_upright_on_each_plane_of_its_object(axes, rotation_vector):
    object_axes = Rotation.from_rotvec(rotation_vector).as_matrix()
    points = FLAT_POINTS @ object_axes[axes] + 5
    plane = DrawingPlane.fit_to_points(points, object_axes)
    assert plane.project_points(points) == pytest.approx(FLAT_POINTS - FLAT_POINTS.mean(axis=0))
    assert plane.project_points(points) @ plane.axes + plane.origin == pytest.approx(points)


def test_view_decides_the_plane_of_a_straight_line():
    line = np.array([[0.0, 0, 0], [1, 0, 0]])
    top_view = np.eye(3)[1:]
    assert DrawingPlane.fit_to_points(line, np.eye(3)).axes == pytest.approx(np.eye(3)[[0, 2]])
    assert DrawingPlane.fit_to_points(line, np.eye(3), top_view).axes == pytest.approx(
        np.eye(3)[:2]
    )


def test_rolled_view_decides_the_up_direction():
    rolled_view = np.array([[1.0, 0, 0], [0, 0, 1]])
    points = np.insert(FLAT_POINTS, 2, 0, axis=1)
    assert DrawingPlane.fit_to_points(points, np.eye(3), rolled_view).axes[1] == pytest.approx(
        [1, 0, 0]
    )
