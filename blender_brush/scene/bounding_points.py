"""Points that bound an evaluated object, to which a camera or a sheet of paper is fitted."""

from typing import Any

import numpy as np
from bpy.types import Object

from brush_core.geometry.affine import transform_points
from brush_core.numeric.types import FloatArray

from .attributes import read_attribute
from .stroke_reader import get_layer_world_matrix, is_layer_visible


def is_ink_mesh(obj: Object) -> bool:
    """Return whether an evaluated object has ink as its geometry, even if joined or instanced."""
    return obj.type == "MESH" and "timing" in obj.data.attributes


def read_bounding_points(instance: Any) -> FloatArray | None:
    """Return the points of ink or of lines, or the bounding box corners of any other object.

    Args:
        instance: An item of `Depsgraph.object_instances`.

    Returns:
        World positions of shape (point_count, 3), or None if the object has no extent.
    """
    obj = instance.object
    points = _read_local_points(obj)
    if not len(points) or not np.ptp(points, axis=0).any():
        return None
    return transform_points(points, np.array(instance.matrix_world, np.float32))


def _read_local_points(obj: Object) -> FloatArray:
    """A bounding box would not do for lines: that of a tilted drawing is not flat."""
    if is_ink_mesh(obj) or (obj.type == "CURVES" and obj.data.points):
        return read_attribute(obj.data, "position")
    if obj.type == "CURVE":
        mesh = obj.to_mesh()
        points = read_attribute(mesh, "position") if mesh and mesh.vertices else np.empty((0, 3))
        obj.to_mesh_clear()
        return points
    if obj.type != "GREASEPENCIL":
        return np.array(obj.bound_box)
    parts = [np.empty((0, 3))]
    for layer in filter(is_layer_visible, obj.data.layers):
        frame = layer.current_frame()
        if frame and frame.drawing and frame.drawing.strokes:
            matrix = obj.matrix_world.inverted_safe() @ get_layer_world_matrix(obj, layer)
            points = read_attribute(frame.drawing, "position")
            parts.append(transform_points(points, np.array(matrix)))
    points = np.concatenate(parts)
    return points[np.isfinite(points).all(axis=1)]
