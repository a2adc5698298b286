"""Write a keyframe's ink to a Blender mesh, read it back, and detect edits to it."""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from brush_core.ink.keyframe_mesh import (
    Attributes,
    KeyframeMesh,
    TriangleMesh,
    create_ribbons,
    flatten_rows,
)
from brush_core.ink.mesh_data import concatenate_attributes
from brush_core.ink.stroke_tracking import EMPTY_RECORDS, RECORD_DTYPE
from brush_core.numeric.types import IntArray, RecordArray

from ..scene.attributes import (
    READABLE_DATA_TYPES,
    read_attribute,
    read_optional_attribute,
    write_attribute,
)
from ..scene.mesh_geometry import write_geometry

# Custom properties of a mesh:
RECORDS_KEY = "ink_records"
DABS_KEY = "ink_dabs"
CHECKSUM_KEY = "ink_checksum"
SLOTS_KEY = "ink_slots"  # The slot code of each material slot.

_FILL_NAMES_KEY = "ink_fill_attributes"
_RIBBON_NAMES_KEY = "ink_ribbon_attributes"


def write_keyframe_mesh(mesh: Mesh, keyframe: KeyframeMesh, slot_codes: list[int]) -> None:
    """Replace the geometry of `mesh`: first the ribbons' vertices and quads, then the fills'."""
    ribbons = keyframe.ribbons
    fills = keyframe.fills
    ribbon_attributes = flatten_rows(ribbons)
    if ribbon_attributes:
        seeds = keyframe.ribbon_records["seed"]
        ribbon_attributes["stroke_id"] = np.repeat(seeds, 2 * np.diff(ribbons.offsets))[:, None]
    attributes = concatenate_attributes([ribbon_attributes, fills.attributes])
    face_attributes = _write_elements(mesh, keyframe, attributes, slot_codes)
    mesh.update_tag()

    write_bytes(mesh, RECORDS_KEY, keyframe.records.tobytes())
    mesh[DABS_KEY] = ribbons.dabs
    mesh[SLOTS_KEY] = slot_codes
    mesh[_RIBBON_NAMES_KEY] = " ".join(ribbons.attributes)
    mesh[_FILL_NAMES_KEY] = " ".join(fills.attributes)
    mesh[CHECKSUM_KEY] = _compute_checksum(mesh, attributes | face_attributes)


def _write_elements(
    mesh: Mesh, keyframe: KeyframeMesh, attributes: Attributes, slot_codes: list[int]
) -> Attributes:
    """Write the vertices, edges and faces, and return the faces' and the corners' attributes."""
    ribbons = keyframe.ribbons
    fills = keyframe.fills
    uvs = np.zeros((fills.triangles.size, 2), np.float32)
    quads: IntArray = np.empty((0, 4), np.int32)
    if len(ribbons):
        edges, quads, quad_edges = ribbons.build_topology()
        ribbon_uvs = ribbons.compute_uvs().take(quads.ravel(), axis=0)
        uvs = np.concatenate([ribbon_uvs, uvs]) if len(uvs) else ribbon_uvs

    write_geometry(mesh, attributes, [quads, fills.triangles + 2 * ribbons.offsets[-1]])
    if fills.vertex_count:
        mesh.update(calc_edges=True)
    elif len(ribbons):  # Known edges save the time of finding them.
        mesh.edges.add(len(edges))
        write_attribute(mesh, ".edge_verts", "INT32_2D", "EDGE", edges)
        write_attribute(mesh, ".corner_edge", "INT", "CORNER", quad_edges)
    if attributes:
        write_uvs(mesh, uvs)
    if len(slot_codes) <= 1:
        return {"UVMap": uvs}
    row_counts = np.diff(ribbons.offsets)
    quad_counts = row_counts // 2 if ribbons.dabs else row_counts - 1
    face_slots = np.append(np.repeat(keyframe.ribbon_slot_codes, quad_counts), fills.slot_codes)
    material_indices = np.searchsorted(slot_codes, face_slots).astype(np.int32)
    write_attribute(mesh, "material_index", "INT", "FACE", material_indices)
    return {"UVMap": uvs, "material_index": material_indices}


def read_keyframe_mesh(mesh: Mesh) -> KeyframeMesh:
    """Invert `write_keyframe_mesh`, for a mesh that has not been edited."""
    records = read_records(mesh)
    ribbon_vertex_count = 2 * int(records["rows"].sum())
    ribbon_names = mesh[_RIBBON_NAMES_KEY].split()
    fill_names = mesh[_FILL_NAMES_KEY].split()
    attributes = read_point_attributes(mesh, {*ribbon_names, *fill_names})
    ribbon_attributes = {name: attributes[name][:ribbon_vertex_count] for name in ribbon_names}
    ribbons = create_ribbons(records, ribbon_attributes, bool(mesh[DABS_KEY]))
    if not fill_names:
        return KeyframeMesh(records, ribbons, TriangleMesh())

    corners = read_attribute(mesh, ".corner_vert")
    triangles = corners[corners >= ribbon_vertex_count].reshape(-1, 3) - ribbon_vertex_count
    material_indices = read_optional_attribute(mesh, "material_index", 0, len(mesh.polygons))
    fills = TriangleMesh(
        {name: attributes[name][ribbon_vertex_count:] for name in fill_names},
        triangles,
        np.array(mesh[SLOTS_KEY])[material_indices[-len(triangles) :]],
    )
    return KeyframeMesh(records, ribbons, fills)


def read_records(mesh: Mesh) -> RecordArray:
    return (
        np.frombuffer(mesh[RECORDS_KEY], RECORD_DTYPE) if mesh.get(RECORDS_KEY) else EMPTY_RECORDS
    )


def is_ink_edited(ink: Object) -> bool:
    """Return whether the mesh differs from what was written, or has what a rewrite would lose."""
    mesh = ink.data
    if ink.vertex_groups or mesh.shape_keys:
        return True
    attributes = {}
    for attribute in list(mesh.attributes):
        if not attribute.name.startswith((".", "sharp_")):
            if attribute.data_type not in READABLE_DATA_TYPES:
                return True
            attributes[attribute.name] = read_attribute(mesh, attribute.name)
    return mesh.get(CHECKSUM_KEY) != _compute_checksum(mesh, attributes)


def read_point_attributes(mesh: Mesh, names: Iterable[str]) -> Attributes:
    return {name: read_attribute(mesh, name).reshape(len(mesh.vertices), -1) for name in names}


def write_bytes(mesh: Mesh, key: str, data: bytes) -> None:
    """Set a custom property. Blender 4.5 corrupts the length of one that is overwritten."""
    mesh.pop(key, None)
    mesh[key] = data


def write_uvs(mesh: Mesh, uvs: NDArray[Any]) -> None:
    write_attribute(mesh, "UVMap", "FLOAT2", "CORNER", uvs)
    mesh.uv_layers.active_index = 0
    mesh.uv_layers[0].active_render = True


def _compute_checksum(mesh: Mesh, attributes: Attributes) -> int:
    """Add the corner count, a CRC of the positions, and a faster sum of the others' bits."""
    checksum = len(mesh.loops)
    for name, values in attributes.items():
        if values.dtype.kind == "f":
            values = np.ascontiguousarray(values, np.float32).view(np.int32)
        if name == "position":
            checksum += zlib.crc32(values.data)
        else:
            checksum += int(values.sum(dtype=np.int32))
    return checksum % 2**31
