"""Read all that decides the look of an evaluated ink mesh."""

import hashlib
from dataclasses import dataclass

import numpy as np
from bpy.types import Material, Mesh, Object
from mathutils import Matrix

from brush_core import BrushError
from brush_core.geometry.affine import transform_points
from brush_core.numeric.types import FloatArray, IntArray

from ..ink.object_links import CLOCK_KEY
from ..ink.paper_sheet import is_paper_sheet
from ..scene.attributes import read_attribute, read_optional_attribute
from ..scene.bounding_points import is_ink_mesh
from ..scene.stroke_reader import get_slot_materials
from .shader_inputs import OBJECT_COLOR, list_shader_inputs, read_object_property

UNDRAWN_PROPERTY = "ink_undrawn"  # 1 minus the draw-on's progress.


@dataclass(frozen=True)
class InkDrawing:
    """An ink mesh with one look. It can take several shapes, and be shown by several objects."""

    is_paper: bool
    world_positions: FloatArray  # (vertex_count, 3): where it was first seen, and is baked
    face_offsets: IntArray
    corner_vertices: IntArray
    triangle_corners: IntArray  # (triangle_count, 3)
    material_indices: IntArray  # (face_count,)
    materials: list[Material]
    attributes: dict[str, tuple[str, FloatArray]]  # The domain and the values of each.
    properties: dict[str, tuple[float, ...]]  # The object's, as RGBA.
    z_orders: FloatArray  # (vertex_count,): a stroke or fill covers those with lower values
    reveal_times: FloatArray  # (vertex_count,): the draw-on progress at which each vertex shows

    def compute_digest(self) -> bytes:
        """Return a hash of everything but the positions."""
        digest = hashlib.blake2b(repr((self.materials, self.properties)).encode())
        arrays = [self.face_offsets, self.corner_vertices, self.material_indices, self.reveal_times]
        for values in arrays + [values for _, values in self.attributes.values()]:
            digest.update(values.tobytes())
        return digest.digest()


def is_baked_mesh(obj: Object) -> bool:
    """Return whether an evaluated mesh object is ink or paper, whose look has to be baked."""
    return is_ink_mesh(obj) or is_paper_sheet(obj)


def read_draw_on(obj: Object) -> float:
    return 1 - read_object_property(obj, UNDRAWN_PROPERTY)[0]


def read_ink_drawing(obj: Object, world_matrix: Matrix, is_animated: bool) -> InkDrawing:
    """Read an evaluated ink object. If `is_animated`, it is taken as opaque and fully drawn."""
    mesh = obj.data
    slots = read_optional_attribute(mesh, "material_index", 0, len(mesh.polygons))
    materials, material_indices = _get_used_materials(obj, slots)
    attribute_names: set[str] = set()
    property_names: set[str] = set()
    for material in materials:
        material_attributes, material_properties = list_shader_inputs(material)
        attribute_names |= material_attributes
        property_names |= material_properties
    properties = {name: read_object_property(obj, name) for name in sorted(property_names)}
    if is_animated:
        properties[OBJECT_COLOR] = (*obj.color[:3], 1)
        properties[UNDRAWN_PROPERTY] = (0, 0, 0, 1)
    attributes = {
        name: (mesh.attributes[name].domain, read_attribute(mesh, name))
        for name in sorted(attribute_names)
        if name in mesh.attributes and mesh.attributes[name].domain != "EDGE"
    }

    face_offsets = np.full(len(mesh.polygons) + 1, len(mesh.loops), np.int32)
    mesh.polygons.foreach_get("loop_start", face_offsets[:-1].view(np.uint32))
    matrix = np.array(world_matrix, np.float32)
    return InkDrawing(
        is_paper=is_paper_sheet(obj),
        world_positions=transform_points(read_attribute(mesh, "position"), matrix),
        face_offsets=face_offsets,
        corner_vertices=read_attribute(mesh, ".corner_vert"),
        triangle_corners=_read_triangle_corners(mesh),
        material_indices=material_indices,
        materials=materials,
        attributes=attributes,
        properties=properties,
        z_orders=read_optional_attribute(mesh, "ink_level", 0.0, len(mesh.vertices)),
        reveal_times=_read_reveal_times(obj),
    )


def _get_used_materials(obj: Object, slots: IntArray) -> tuple[list[Material], IntArray]:
    """Return the materials that faces use, and each face's index into them."""
    slot_materials = get_slot_materials(obj)
    used_slots, indices = np.unique(slots.clip(0, len(slot_materials) - 1), return_inverse=True)
    materials = [slot_materials[slot] for slot in used_slots]
    if not all(material and material.node_tree for material in materials):
        raise BrushError(
            f"{obj.name} has faces with no node material. Assign one, or paint its source again."
        )
    return [material.original for material in materials], indices


def _read_triangle_corners(mesh: Mesh) -> IntArray:
    corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("loops", corners.ravel())
    return corners


def _read_reveal_times(obj: Object) -> FloatArray:
    if not is_ink_mesh(obj):
        return np.zeros(len(obj.data.vertices), np.float32)
    scale, offset, *_ = read_object_property(obj, CLOCK_KEY)
    timing = read_attribute(obj.data, "timing")
    return ((timing[:, 0] + timing[:, 1]) * np.float32(scale) + np.float32(offset)).clip(0, 1)
