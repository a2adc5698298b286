"""Plan a source's new ink. Nothing here changes the scene, so a failure leaves it as it was."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.ink.incremental_update import (
    KeyframeDiff,
    diff_keyframe,
    get_paintable_mask,
    validate_row_count,
)
from brush_core.ink.ink_style import InkStyle, hash_values
from brush_core.ink.keyframe_generation import generate_keyframe_meshes, group_diffs
from brush_core.ink.keyframe_mesh import KeyframeMesh
from brush_core.ink.stroke_joining import join_fragments
from brush_core.numeric.types import FloatArray, RecordArray

from ..scene.layers import find_layer
from ..scene.property_values import get_property_values
from .keyframe_reader import LayerKeyframes, read_baked_frames, read_keyframes
from .keyframe_storage import EMPTY_MESH_ID, LATEST_FRAME, TIMELINE_DTYPE
from .layer_placement import LayerPlacement, OrientedDrawing, compute_placement, flatten_drawing
from .paint_space import LayerGeometry, find_drawing_normal
from .playback import Playback, choose_playback, get_render_modifiers
from .resolved_settings import ResolvedSettings
from .stored_ink import StoredInk, StoredLayer

SETTINGS_DIGEST_KEY = "ink_settings_digest"  # On an ink mesh.


@dataclass
class LayerUpdate:
    name: str
    stored: StoredLayer
    styles: dict[int, InkStyle]
    settings_digest: str
    placement: LayerPlacement
    timeline: RecordArray = field(default_factory=lambda: np.empty(0, TIMELINE_DTYPE))
    # By mesh id: each diff of a keyframe that was read, and the id of its stored mesh.
    diffs: dict[int, tuple[KeyframeDiff, int]] = field(default_factory=dict)
    new_meshes: dict[int, KeyframeMesh] = field(default_factory=dict)

    @property
    def has_ink(self) -> bool:
        return bool((self.timeline["mesh_id"] != EMPTY_MESH_ID).any())

    def read_reused_mesh(self, diff: KeyframeDiff) -> KeyframeMesh | None:
        """Return the stored mesh of a keyframe, unless `diff` reuses none of it."""
        _, stored_id = self.diffs[diff.mesh_id]
        return self.stored.store.read_mesh(stored_id) if (diff.reused_indices >= 0).any() else None


class PaintPlan:
    """The state of one source as it passes through the read, diff and generate steps."""

    def __init__(
        self, source: Object, overrides: dict[str, Any], scene: Scene, is_live: bool
    ) -> None:
        """A live plan reads only the keyframes that drawing can have changed."""
        self.source = source
        self.scene = scene
        self.is_live = is_live
        self.settings = ResolvedSettings(source, overrides)
        self.settings.load_brush(self.settings["brush"])
        self.playback = (
            Playback.BAKED if self.settings["use_bake"] else choose_playback(source, scene)
        )
        self.stored = StoredInk(source)
        self.keyframes: LayerKeyframes = {}
        self.read_drawings: list[StrokeBatch] = []
        self.layers: list[LayerUpdate] = []
        self._geometries: dict[str, LayerGeometry] = {}

    @property
    def bake_range(self) -> tuple[int, int]:
        if self.settings["use_bake"]:
            return self.settings["bake_start"], self.settings["bake_end"]
        return self.scene.frame_start, self.scene.frame_end

    @property
    def is_partial(self) -> bool:
        return len(self.read_drawings) < sum(map(len, self.keyframes.values()))

    def read_strokes(self) -> Iterator[str]:
        if self.playback == Playback.BAKED:
            self.keyframes = yield from read_baked_frames(self.source, self.scene, *self.bake_range)
        else:
            self.keyframes = yield from read_keyframes(
                self.source, self.scene, self.playback, self._select_keyframes
            )
        keyframes = (keyframe for layer in self.keyframes.values() for keyframe in layer)
        self.read_drawings = [each.strokes for each in keyframes if each.strokes is not None]

    def get_fullest_frame(self) -> dict[str, StrokeBatch]:
        """Return the paintable strokes of each layer, on the frame of the largest keyframe."""
        drawn = [
            (name, first_frame, end_frame, strokes)
            for name, keyframes in self.keyframes.items()
            for first_frame, end_frame, strokes, _ in keyframes
            if strokes is not None and len(strokes)
        ]
        if not drawn:
            return {}
        frame = max(drawn, key=lambda each: len(each[3].points))[2] - 1
        shown = {
            name: _select_paintable(strokes)
            for name, first, end, strokes in drawn
            if first <= frame < end
        }
        return {name: strokes for name, strokes in shown.items() if len(strokes)}

    def diff_layers(self) -> Iterator[str]:
        """Compare each keyframe that was read with its stored ink, and check the total size."""
        drawing_normal = None
        if len(self.keyframes) > 1:
            drawing_normal = find_drawing_normal(self.source, self.get_fullest_frame())
        row_count = 0.0
        for name, keyframes in self.keyframes.items():
            styles = self.settings.resolve_styles(name)
            drawings = self._prepare_drawings(name, styles[0].settings.width, drawing_normal)
            stored = self.stored.layers.get(name, StoredLayer())
            is_complete = all(keyframe.strokes is not None for keyframe in keyframes)
            placement = compute_placement(
                self.source,
                name,
                self._get_geometry(name),
                list(drawings.values()),
                lower_layers=[layer.placement for layer in self.layers if layer.has_ink],
                stored=None if is_complete else LayerPlacement.from_ink(stored.store.ink),
            )
            layer = LayerUpdate(
                name, stored, styles, self._compute_settings_digest(name), placement
            )
            yield from self._diff_keyframes(layer, drawings)
            self.layers.append(layer)
            row_count += sum(diff.estimated_row_count for diff, _ in layer.diffs.values())
            validate_row_count(row_count)

    def generate_meshes(self) -> Iterator[str]:
        for layer in self.layers:
            store = layer.stored.store
            diffs = [diff for diff, _ in layer.diffs.values() if diff.mesh_id not in store]
            for group in group_diffs(diffs):
                stored_meshes = [layer.read_reused_mesh(diff) for diff in group]
                meshes = generate_keyframe_meshes(group, stored_meshes)
                layer.new_meshes.update(zip((diff.mesh_id for diff in group), meshes, strict=True))
                yield f"Painting drawing {len(layer.new_meshes)} of {len(diffs)}"

    def _prepare_drawings(
        self, name: str, width: float, drawing_normal: FloatArray | None
    ) -> dict[int, OrientedDrawing]:
        """Return each keyframe of a layer that was read and has something to paint, by frame."""
        geometry = self._get_geometry(name)
        drawings = {}
        for first_frame, _, strokes, camera in self.keyframes[name]:
            if strokes is None or not len(strokes):
                continue
            paintable = _select_paintable(strokes)
            if self._should_join_fragments():
                paintable = join_fragments(paintable, width)
                strokes = paintable
            if len(paintable):
                orientation = geometry.choose_orientation(paintable, camera, drawing_normal, width)
                drawing = OrientedDrawing(strokes, orientation, paintable.points[0])
                if self.playback != Playback.DEFORMED:
                    drawing = flatten_drawing(self.source, drawing, geometry)
                drawings[first_frame] = drawing
        return drawings

    def _diff_keyframes(
        self, layer: LayerUpdate, drawings: dict[int, OrientedDrawing]
    ) -> Iterator[str]:
        """Fill in the `timeline` and the `diffs` of `layer`."""
        stored_ids = layer.stored.store.mesh_ids
        geometry = self._get_geometry(layer.name)
        new_records: dict[int, RecordArray] = {}
        preceding_frame = LATEST_FRAME  # Of the last keyframe that has ink. None starts here.
        rows = []
        for first_frame, end_frame, strokes, _ in self.keyframes[layer.name]:
            stored_id = stored_ids.get(first_frame, EMPTY_MESH_ID)
            mesh_id = stored_id if strokes is None else EMPTY_MESH_ID
            if drawing := drawings.get(first_frame):
                diff = diff_keyframe(
                    drawing.strokes,
                    layer.styles,
                    geometry.create_space(
                        drawing.orientation, layer.placement.origin, self.playback
                    ),
                    layer.stored.get_records(first_frame),
                    new_records.get(preceding_frame, layer.stored.get_records(preceding_frame)),
                    self.stored.tracker,
                )
                mesh_id = diff.mesh_id
                layer.diffs.setdefault(mesh_id, (diff, stored_id))
                new_records[first_frame] = diff.records
                yield f"Comparing frame {max(first_frame, self.scene.frame_start)}"
            if mesh_id != EMPTY_MESH_ID:
                preceding_frame = first_frame
            rows.append((first_frame, end_frame, mesh_id))
        layer.timeline = np.array(rows, TIMELINE_DTYPE)

    def _select_keyframes(self, layer: Any, frame_numbers: list[int]) -> set[int]:
        """Select the current keyframe and its instances if that suffices, and otherwise all."""
        stored = self.stored.layers.get(layer.name)
        is_multi_frame = self.scene.tool_settings.use_grease_pencil_multi_frame_editing
        if not self.is_live or is_multi_frame or stored is None or stored.store.ink is None:
            return set(frame_numbers)
        mesh_ids = stored.store.mesh_ids
        current = layer.current_frame()
        selected = {current.frame_number} if current else set()
        if mesh_ids.keys() | selected != set(frame_numbers) or stored.store.ink.data.get(
            SETTINGS_DIGEST_KEY
        ) != self._compute_settings_digest(layer.name):
            return set(frame_numbers)
        if current and current.drawing and current.drawing.user_count > 1:
            mesh_id = mesh_ids.get(current.frame_number)
            selected |= {frame for frame, other_id in mesh_ids.items() if other_id == mesh_id}
        return selected

    def _compute_settings_digest(self, layer_name: str) -> str:
        """Hash what all keyframes of a layer depend on, so that Live knows when to read them."""
        layer = find_layer(self.source, layer_name)
        materials = [
            slot.material.grease_pencil for slot in self.source.material_slots if slot.material
        ]
        digest = hash_values(
            {
                index: each.serialize_values()
                for index, each in self.settings.resolve_styles(layer_name).items()
            },
            self._get_geometry(layer_name).identity,
            self.playback.name,
            self._should_join_fragments(),
            [
                get_property_values(each)
                for each in (*materials, *get_render_modifiers(self.source))
                if each
            ],
            layer and (layer.radius_offset, layer.tint_factor, layer.tint_color[:]),
        )
        return f"{digest:x}"

    def _should_join_fragments(self) -> bool:
        if self.playback == Playback.DEFORMED:  # Ink follows the points by their indices.
            return False
        if self.settings["join_fragments"] == "AUTO":
            return any(modifier.type == "LINEART" for modifier in self.source.modifiers)
        return self.settings["join_fragments"] == "ALL"

    def _get_geometry(self, layer_name: str) -> LayerGeometry:
        if layer_name not in self._geometries:
            self._geometries[layer_name] = LayerGeometry(
                self.source, layer_name, self.settings["facing"]
            )
        return self._geometries[layer_name]


def _select_paintable(strokes: StrokeBatch) -> StrokeBatch:
    is_paintable = get_paintable_mask(strokes)
    return strokes if is_paintable.all() else strokes.select_strokes(np.flatnonzero(is_paintable))
