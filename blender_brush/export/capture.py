"""Record what renders on each frame, from evaluated geometry. Repeated geometry is stored once."""

import hashlib
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from bpy.types import ID, Context, Depsgraph, Mesh, Object
from mathutils import Matrix

from brush_core import BrushError
from brush_core.numeric.types import FloatArray

from ..ink.object_links import get_ink_objects
from ..scene.attributes import read_attribute
from ..scene.render_evaluation import open_render_view_layer
from ..scene.temporary_data import remove_on_exit
from .ink_drawing import InkDrawing, is_baked_mesh, read_draw_on, read_ink_drawing

MAX_VERTEX_COUNT = 30_000_000  # In all distinct shapes: a .glb file must stay under 4 GB.
SHEAR_TOLERANCE = 1e-5
UNSUPPORTED_TYPES = {"GREASEPENCIL", "CURVES", "POINTCLOUD", "VOLUME"}


@dataclass(frozen=True, eq=False)
class InkShape:
    drawing_index: int
    positions: FloatArray  # (vertex_count, 3), in the object's coordinates


@dataclass(frozen=True)
class ObjectState:
    matrix: Matrix  # To world space, with no shear.
    shape: InkShape | ID  # Ink, or a mesh, camera or light data-block.
    draw_on: float = 1.0
    opacity: float = 1.0


@dataclass
class ObjectTrack:
    """One object or instance, on the frames on which it renders."""

    name: str
    states: dict[int, ObjectState] = field(default_factory=dict)  # By index into the frames.


@dataclass
class Shot:
    frame_count: int
    tracks: dict[tuple[Any, ...], ObjectTrack] = field(default_factory=dict)
    drawings: list[InkDrawing] = field(default_factory=list)
    skipped_names: set[str] = field(default_factory=set)


class ShotRecorder(ExitStack):
    """Records a shot, whose meshes are temporary copies. Leaving the context removes them.

    Args:
        frames: The frames to evaluate.
        is_animated: If True, each state holds its ink's draw-on and opacity, so that keying them
            needs no further baking. If False, they are part of the drawing's look.
    """

    def __init__(self, frames: range, is_animated: bool) -> None:
        super().__init__()
        self.shot = Shot(len(frames))
        self._frames = frames
        self._is_animated = is_animated
        self._temporary_ids = self.enter_context(remove_on_exit())
        self._drawing_indices: dict[bytes, int] = {}
        self._shapes: dict[bytes, InkShape | Mesh] = {}
        self._vertex_count = 0

    def record_frames(self, context: Context) -> Generator[str, None, Shot]:
        """Record the context's scene and view layer, yielding a description of each step."""
        with open_render_view_layer(context) as view_layer:
            for frame_index, frame in enumerate(self._frames):
                yield f"Reading frame {frame_index + 1} of {len(self._frames)}"
                view_layer.id_data.frame_set(frame)
                self._record_frame(view_layer.depsgraph, frame_index)
        return self.shot

    def _record_frame(self, depsgraph: Depsgraph, frame_index: int) -> None:
        frame_shapes: dict[tuple[Any, ...], InkShape | Mesh] = {}  # Instances share their shape.
        for instance in depsgraph.object_instances:
            obj = instance.object
            owner = instance.parent if instance.is_instance else obj
            if obj.original != depsgraph.scene.camera and not _is_rendered(instance):
                continue
            if obj.type in {"CAMERA", "LIGHT"}:
                state = ObjectState(instance.matrix_world.normalized(), obj.original.data)
            elif obj.type == "MESH" and len(obj.data.polygons):
                matrix, shear = _split_shear(instance.matrix_world)
                key = (obj.original, obj.data.as_pointer(), shear and shear.copy().freeze())
                if key not in frame_shapes:
                    frame_shapes[key] = self._record_shape(obj, instance.matrix_world, shear)
                state = ObjectState(matrix, frame_shapes[key])
                if self._is_animated and isinstance(state.shape, InkShape):
                    state = replace(state, draw_on=read_draw_on(obj), opacity=obj.color[3])
            else:
                if obj.type in UNSUPPORTED_TYPES and obj.original.type in UNSUPPORTED_TYPES:
                    self.shot.skipped_names.add(obj.name)
                continue
            instance_id = tuple(instance.persistent_id) if instance.is_instance else ()
            track_key = (owner.original, obj.original, instance_id)
            track = self.shot.tracks.setdefault(track_key, ObjectTrack(obj.original.name))
            track.states[frame_index] = state

    def _record_shape(
        self, obj: Object, world_matrix: Matrix, shear: Matrix | None
    ) -> InkShape | Mesh:
        positions = read_attribute(obj.data, "position")
        if not np.isfinite(positions).all():
            raise BrushError(f"{obj.name} has vertices that are not finite. Hide it from renders.")
        if shear:
            positions = positions @ np.array(shear, np.float32).T
        drawing_index = self._record_drawing(obj, world_matrix) if is_baked_mesh(obj) else None
        digest = hashlib.blake2b(positions.tobytes())
        if drawing_index is None:
            digest.update(read_attribute(obj.data, ".corner_vert").tobytes())
        digest.update(f"{obj.original.session_uid} {drawing_index}".encode())
        key = digest.digest()
        if key not in self._shapes:
            self._count_vertices(len(positions))
            if drawing_index is None:
                self._shapes[key] = self._copy_mesh(obj, shear)
            else:
                self._shapes[key] = InkShape(drawing_index, positions)
        return self._shapes[key]

    def _record_drawing(self, obj: Object, world_matrix: Matrix) -> int:
        drawing = read_ink_drawing(obj, world_matrix, self._is_animated)
        digest = drawing.compute_digest()
        if digest not in self._drawing_indices:
            self._drawing_indices[digest] = len(self.shot.drawings)
            self.shot.drawings.append(drawing)
        return self._drawing_indices[digest]

    def _copy_mesh(self, obj: Object, shear: Matrix | None) -> Mesh:
        mesh = obj.data.copy()
        self._temporary_ids.append(mesh)
        for index, slot in enumerate(obj.material_slots[: len(mesh.materials)]):
            mesh.materials[index] = slot.material and slot.material.original
        if shear:
            mesh.transform(shear.to_4x4())
            if shear.is_negative:
                mesh.flip_normals()
        return mesh

    def _count_vertices(self, count: int) -> None:
        self._vertex_count += count
        if self._vertex_count > MAX_VERTEX_COUNT:
            raise BrushError(
                f"The export needs over {MAX_VERTEX_COUNT:,} vertices, counting each frame on "
                "which a mesh deforms. Shorten the frame range, or hide some objects from renders."
            )


def _is_rendered(instance: Any) -> bool:
    obj = instance.object
    owner = instance.parent if instance.is_instance else obj
    for each in (obj, owner):
        if each.hide_render or not each.visible_camera or get_ink_objects(each.original):
            return False
    is_hidden_instancer = obj.instance_type != "NONE" and not obj.show_instancer_for_render
    return instance.is_instance or not is_hidden_instancer


def _split_shear(matrix: Matrix) -> tuple[Matrix, Matrix | None]:
    """Return a matrix that an exported node can hold, and any 3x3 rest to apply to vertices."""
    rebuilt = Matrix.LocRotScale(*matrix.decompose())
    linear = np.array(matrix)[:3, :3]
    if np.abs(np.array(rebuilt)[:3, :3] - linear).max() <= SHEAR_TOLERANCE * np.abs(linear).max():
        return rebuilt, None
    return Matrix.Translation(matrix.translation), matrix.to_3x3()
