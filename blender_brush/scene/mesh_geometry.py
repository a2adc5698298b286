"""Write the vertices and faces of a mesh from arrays."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh
from numpy.typing import NDArray

from brush_core.numeric.ragged import counts_to_offsets
from brush_core.numeric.types import FloatArray, IntArray

from .attributes import write_attribute

_FLOAT_DATA_TYPES = {1: "FLOAT", 3: "FLOAT_VECTOR", 4: "FLOAT_COLOR"}


def write_geometry(
    mesh: Mesh, attributes: dict[str, NDArray[Any]], faces: Iterable[IntArray] = ()
) -> None:
    """Replace the vertices and faces of `mesh`, and leave it without edges.

    Args:
        mesh: The mesh, which keeps its materials and custom properties.
        attributes: Point attributes, including "position".
        faces: Arrays of vertex indices, each of shape (face_count, corner_count).
    """
    mesh.clear_geometry()
    mesh.vertices.add(len(attributes.get("position", ())))
    if faces := [group for group in faces if len(group)]:
        starts = counts_to_offsets(np.array([group.size for group in faces]))
        # The property is unsigned. Blender converts any other dtype one element at a time.
        loop_starts = [
            np.arange(start, stop, group.shape[1], np.uint32)
            for group, (start, stop) in zip(faces, pairwise(starts), strict=True)
        ]
        corners = np.concatenate(faces, axis=None) if len(faces) > 1 else faces[0]
        mesh.loops.add(corners.size)
        mesh.polygons.add(sum(map(len, faces)))
        mesh.polygons.foreach_set("loop_start", np.concatenate(loop_starts))
        write_attribute(mesh, ".corner_vert", "INT", "CORNER", corners)
    for name, values in attributes.items():
        write_attribute(mesh, name, get_data_type(values), "POINT", values)
    if "Color" in attributes:
        mesh.color_attributes.active_color_name = "Color"
        mesh.color_attributes.default_color_name = "Color"


def get_data_type(values: NDArray[Any]) -> str:
    """Return the attribute type for values of shape (element_count, component_count)."""
    return "INT" if values.dtype.kind == "i" else _FLOAT_DATA_TYPES[values.shape[1]]


def create_triangle_mesh(
    name: str, positions: FloatArray, triangles: IntArray, uv_maps: dict[str, FloatArray]
) -> Mesh:
    """Return a new mesh. Each UV map has shape (vertex_count, 2); the first is the active one."""
    mesh = bpy.data.meshes.new(name)
    write_geometry(mesh, {"position": positions}, [triangles])
    for uv_name, uvs in uv_maps.items():
        write_attribute(mesh, uv_name, "FLOAT2", "CORNER", uvs[triangles])
    mesh.uv_layers.active_index = 0
    mesh.uv_layers[0].active_render = True
    mesh.update(calc_edges=True)
    return mesh
