"""Pages: meshes outside every scene, each of which stores the ink of several keyframes.

Playback time grows with the number of objects that a modifier refers to, and a rewrite with the
size of one, so keyframes are grouped into pages of limited size.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import bpy
import numpy as np
from bpy.types import Object

from brush_core.ink.column_encoding import decode_columns, encode_columns
from brush_core.ink.keyframe_mesh import (
    KeyframeMesh,
    TriangleMesh,
    compute_total_duration,
    create_ribbons,
)
from brush_core.ink.mesh_data import StrokeMeshData, concatenate_attributes
from brush_core.numeric.ragged import counts_to_offsets, get_segment_ids
from brush_core.numeric.types import RecordArray

from ..scene.attributes import read_attribute, write_attribute
from ..scene.mesh_geometry import get_data_type, write_geometry
from ..shading.generated_data import STORAGE_KEY
from .mesh_io import (
    DABS_KEY,
    RECORDS_KEY,
    SLOTS_KEY,
    read_point_attributes,
    read_records,
)

MAX_PAGE_VERTEX_COUNT = 100_000  # Unless one keyframe has more.
_INDEX_KEY = "ink_page_index"
# A row for each keyframe mesh of a page, with its ranges of records, ribbon rows and fill vertices.
PAGE_INDEX_DTYPE = np.dtype(
    [
        ("mesh_id", "<u8"),
        ("records", "<i4", 2),
        ("rows", "<i4", 2),
        ("fills", "<i4", 2),
        ("duration", "<f4"),
        ("top_level", "<f4"),
        ("has_holdout", "?"),
    ]
)


@dataclass(frozen=True)
class KeyframePage:
    ribbon_object: Object  # One vertex for each row, and one edge for each stroke.
    fill_object: Object | None  # Ordinary triangles.

    @classmethod
    def from_meshes(cls, name: str, meshes: dict[int, KeyframeMesh]) -> Self:
        """Create the objects of a page that holds `meshes`, which are keyed by their ids."""
        keyframes = list(meshes.values())
        index = np.concatenate(
            [
                create_index_entry(key, each.records, each.has_holdout)
                for key, each in meshes.items()
            ]
        )
        for field, counts in (
            ("records", [len(each.records) for each in keyframes]),
            ("rows", [each.ribbons.offsets[-1] for each in keyframes]),
            ("fills", [each.fills.vertex_count for each in keyframes]),
        ):
            offsets = counts_to_offsets(np.array(counts))
            index[field] = np.column_stack([offsets[:-1], offsets[1:]])

        ribbon_object = create_storage_object(f"{name} Ribbons")
        mesh = ribbon_object.data
        _write_ribbons(mesh, keyframes)
        mesh[_INDEX_KEY] = index.tobytes()
        mesh[RECORDS_KEY] = b"".join(each.records.tobytes() for each in keyframes)
        mesh[DABS_KEY] = keyframes[0].ribbons.dabs
        mesh[SLOTS_KEY] = sorted(set().union(*(each.slot_codes for each in keyframes)))

        fills = TriangleMesh.concatenate_meshes([each.fills for each in keyframes])
        if not fills.vertex_count:
            return cls(ribbon_object, None)
        fill_object = create_storage_object(f"{name} Fills")
        write_geometry(fill_object.data, fills.attributes, [fills.triangles])
        fill_object.data.update(calc_edges=True)
        write_attribute(fill_object.data, "ink_slot", "INT", "FACE", fills.slot_codes)
        return cls(ribbon_object, fill_object)

    @cached_property
    def index(self) -> RecordArray:
        return np.frombuffer(self.ribbon_object.data[_INDEX_KEY], PAGE_INDEX_DTYPE)

    @cached_property
    def records(self) -> RecordArray:
        return read_records(self.ribbon_object.data)

    @property
    def column_types(self) -> dict[str, str]:
        """The Blender data type of each ribbon column, by name."""
        attributes = self.ribbon_object.data.attributes
        return {each.name: each.data_type for each in attributes if "." in each.name[1:]}

    @property
    def slot_codes(self) -> list[int]:
        return list(self.ribbon_object.data[SLOTS_KEY])

    @property
    def vertex_count(self) -> int:
        return int(2 * self.index["rows"][-1, 1] + self.index["fills"][-1, 1])

    def get_records(self, entry_index: int) -> RecordArray:
        return self.records[slice(*self.index["records"][entry_index])]

    def read_mesh(self, entry_index: int) -> KeyframeMesh:
        entry = self.index[entry_index]
        records = self.get_records(entry_index)
        rows = slice(*entry["rows"])
        attributes = {name: values[rows] for name, values in self._ribbon_attributes.items()}
        ribbons = create_ribbons(records, attributes, bool(self.ribbon_object.data[DABS_KEY]))
        return KeyframeMesh(records, ribbons, self._fills.slice_vertices(*entry["fills"]))

    @cached_property
    def _ribbon_attributes(self) -> dict[str, np.ndarray]:
        mesh = self.ribbon_object.data
        if not mesh.vertices:
            return {}
        offsets = counts_to_offsets(self.records["rows"][self.records["rows"] > 0])
        columns = {
            name: read_attribute(mesh, name).reshape(len(mesh.attributes[name].data), -1)
            for name, data_type in self.column_types.items()
            if data_type != "INT"  # Those repeat the records.
        }
        attributes = decode_columns(columns, offsets)
        sides = [read_attribute(mesh, name) for name in ("position", "right_position")]
        return attributes | {"position": np.stack(sides, axis=1)}

    @cached_property
    def _fills(self) -> TriangleMesh:
        if self.fill_object is None:
            return TriangleMesh()
        mesh = self.fill_object.data
        names = [
            each.name for each in mesh.attributes if each.domain == "POINT" and each.name[0] != "."
        ]
        triangles = read_attribute(mesh, ".corner_vert").reshape(-1, 3)
        return TriangleMesh(
            read_point_attributes(mesh, names), triangles, read_attribute(mesh, "ink_slot")
        )


def create_index_entry(mesh_id: int, records: RecordArray, has_holdout: bool) -> RecordArray:
    """Return a row of PAGE_INDEX_DTYPE whose ranges are empty, shape (1,)."""
    entry = np.zeros(1, PAGE_INDEX_DTYPE)
    entry["mesh_id"] = np.uint64(mesh_id)
    entry["duration"] = compute_total_duration(records)
    entry["top_level"] = records["level"].max(initial=0)
    entry["has_holdout"] = has_holdout
    return entry


def create_storage_object(name: str) -> Object:
    """Return an empty mesh object. The leading dot hides it from Blender's menus."""
    obj = bpy.data.objects.new(f".{name}", bpy.data.meshes.new(f".{name}"))
    obj[STORAGE_KEY] = True
    obj.data[STORAGE_KEY] = True
    return obj


def _write_ribbons(mesh: bpy.types.Mesh, keyframes: list[KeyframeMesh]) -> None:
    attributes = dict(concatenate_attributes([each.ribbons.attributes for each in keyframes]))
    if not attributes:
        return
    records = np.concatenate([each.ribbon_records for each in keyframes])
    offsets = counts_to_offsets(records["rows"])
    positions = attributes.pop("position")
    columns = encode_columns(StrokeMeshData(offsets, attributes, keyframes[0].ribbons.dabs))
    columns["stroke_id.stroke"] = records["seed"][:, None]
    columns["ink_slot.stroke"] = np.concatenate([each.ribbon_slot_codes for each in keyframes])[
        :, None
    ]

    rows = {
        "position": positions[:, 0],
        "right_position": positions[:, 1],
        "stroke_index": get_segment_ids(offsets)[:, None],
    }
    write_geometry(mesh, rows)
    mesh.edges.add(len(records))
    write_attribute(mesh, ".edge_verts", "INT32_2D", "EDGE", offsets[:-1, None] + np.arange(2))
    for name, values in columns.items():
        domain = "EDGE" if name.endswith(".stroke") else "POINT"
        write_attribute(mesh, name, get_data_type(values), domain, values)
