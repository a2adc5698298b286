"""Store the keyframes of one ink object.

The object's own mesh holds one keyframe as ordinary geometry. The others are in pages, from
which the Ink Keyframes modifier selects by a timeline. Equal keyframes are stored once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from bpy.types import NodeTree, Object, Scene

from brush_core.ink.keyframe_mesh import (
    KeyframeMesh,
    TriangleMesh,
    compute_total_duration,
    create_ribbons,
)
from brush_core.ink.stroke_tracking import EMPTY_RECORDS
from brush_core.numeric.types import FloatArray, RecordArray

from ..scene.mesh_geometry import write_geometry
from .keyframe_pages import (
    MAX_PAGE_VERTEX_COUNT,
    PAGE_INDEX_DTYPE,
    KeyframePage,
    create_index_entry,
    create_storage_object,
)
from .mesh_io import (
    DABS_KEY,
    SLOTS_KEY,
    read_keyframe_mesh,
    read_records,
    write_bytes,
    write_keyframe_mesh,
)
from .modifier_stack import KEYFRAMES_MODIFIER
from .nodes import keyframes as keyframe_nodes

# Beyond Blender's own frame range:
EARLIEST_FRAME = -(2**20)
LATEST_FRAME = 2**20
EMPTY_MESH_ID = 0  # Of a keyframe that has no ink.
TIMELINE_DTYPE = np.dtype([("first_frame", "<i4"), ("end_frame", "<i4"), ("mesh_id", "<u8")])
_TIMELINE_KEY = "ink_timeline"
_MESH_ID_KEY = "ink_mesh_id"
_OWN_MESH = -1  # In place of a page index.


@dataclass(frozen=True)
class KeyframeSummary:
    """What the other modifiers and layers need to know about an ink object's keyframes."""

    tree: NodeTree | None  # The group of the Ink Keyframes modifier, if one is needed.
    duration: float  # Of the draw-on of the longest keyframe.
    top_level: float
    has_holdout: bool


class KeyframeStore:
    """A read-only view of an ink object's keyframes. Create a new one after writing."""

    def __init__(self, ink: Object | None) -> None:
        self.ink = ink
        mesh = ink.data if ink else {}
        self.timeline = np.frombuffer(mesh.get(_TIMELINE_KEY, b""), TIMELINE_DTYPE)
        self.own_mesh_id = int(mesh.get(_MESH_ID_KEY, "0"), 16)
        modifier = ink.modifiers.get(KEYFRAMES_MODIFIER) if ink else None
        self.tree: NodeTree | None = modifier and modifier.node_group
        self.pages = _get_pages(self.tree)
        # The page and the entry of each mesh id.
        self._locations = {
            mesh_id: (page_index, entry_index)
            for page_index, page in enumerate(self.pages)
            for entry_index, mesh_id in enumerate(page.index["mesh_id"].tolist())
        }
        if self.own_mesh_id:
            self._locations[self.own_mesh_id] = (_OWN_MESH, 0)

    def __contains__(self, mesh_id: int) -> bool:
        return mesh_id == EMPTY_MESH_ID or mesh_id in self._locations

    @cached_property
    def mesh_ids(self) -> dict[int, int]:
        """The id of each stored keyframe's mesh, by its first frame."""
        pairs = zip(
            self.timeline["first_frame"].tolist(), self.timeline["mesh_id"].tolist(), strict=True
        )
        return {frame: mesh_id for frame, mesh_id in pairs if mesh_id in self}

    @property
    def all_records(self) -> list[RecordArray]:
        return [self.get_records(self.own_mesh_id), *(page.records for page in self.pages)]

    def get_records(self, mesh_id: int) -> RecordArray:
        if self.ink is None or mesh_id == EMPTY_MESH_ID:
            return EMPTY_RECORDS
        page_index, entry_index = self._locations[mesh_id]
        if page_index == _OWN_MESH:
            return read_records(self.ink.data)
        return self.pages[page_index].get_records(entry_index)

    def read_mesh(self, mesh_id: int) -> KeyframeMesh:
        if self.ink is None or mesh_id == EMPTY_MESH_ID:
            return KeyframeMesh(
                EMPTY_RECORDS, create_ribbons(EMPTY_RECORDS, {}, False), TriangleMesh()
            )
        page_index, entry_index = self._locations[mesh_id]
        if page_index == _OWN_MESH:
            return read_keyframe_mesh(self.ink.data)
        return self.pages[page_index].read_mesh(entry_index)


def write_keyframes(
    ink: Object,
    store: KeyframeStore,
    timeline: RecordArray,
    new_meshes: dict[int, KeyframeMesh],
    scene: Scene,
) -> KeyframeSummary:
    """Store the keyframes of `timeline`, and rewrite no more than what changed.

    Args:
        ink: The object to write to.
        store: Its keyframes until now.
        timeline: Rows of TIMELINE_DTYPE, in frame order.
        new_meshes: The meshes that are not in `store`, by id.
        scene: The keyframe that shows on its current frame goes to the object's own mesh.
    """

    def get_mesh(mesh_id: int) -> KeyframeMesh:
        return new_meshes[mesh_id] if mesh_id in new_meshes else store.read_mesh(mesh_id)

    own_id = _choose_own_mesh(timeline, scene.frame_current)
    paged_ids = dict.fromkeys(timeline["mesh_id"].tolist())
    for mesh_id in (own_id, EMPTY_MESH_ID):
        paged_ids.pop(mesh_id, None)
    pages = [
        page for page in store.pages if paged_ids.keys() >= set(page.index["mesh_id"].tolist())
    ]
    if sum(len(page.index) for page in pages) < len(paged_ids):
        pages = [page for page in pages if 2 * page.vertex_count > MAX_PAGE_VERTEX_COUNT]
        for page in pages:
            for mesh_id in page.index["mesh_id"].tolist():
                del paged_ids[mesh_id]
        groups = _group_meshes({mesh_id: get_mesh(mesh_id) for mesh_id in paged_ids})
        pages += [KeyframePage.from_meshes(ink.name, group) for group in groups]

    old_slot_codes = list(ink.data.get(SLOTS_KEY, ()))
    slot_codes = old_slot_codes
    if own_id != store.own_mesh_id or pages != store.pages or store.ink is None:
        own_mesh = get_mesh(own_id)
        slot_codes = sorted(own_mesh.slot_codes.union(*(page.slot_codes for page in pages)))
        if ink.data.users > 1:  # A linked duplicate keeps the old ink.
            ink.data = ink.data.copy()
        write_keyframe_mesh(ink.data, own_mesh, slot_codes)
        ink.data[_MESH_ID_KEY] = f"{own_id:x}"
    write_bytes(ink.data, _TIMELINE_KEY, timeline.tobytes())

    own_entry = create_index_entry(
        own_id, read_records(ink.data), "ink_holdout" in ink.data.attributes
    )
    indices = [
        create_index_entry(EMPTY_MESH_ID, EMPTY_RECORDS, False),
        own_entry,
        *(page.index for page in pages),
    ]
    entries = np.frombuffer(b"".join(index.tobytes() for index in indices), PAGE_INDEX_DTYPE)
    summary = KeyframeSummary(
        None,
        float(entries["duration"].max()),
        float(entries["top_level"].max()),
        bool(entries["has_holdout"].any()),
    )
    is_still = len(timeline) == 1 and timeline["first_frame"][0] <= scene.frame_start
    if not own_id or (is_still and timeline["end_frame"][0] == LATEST_FRAME):
        return summary
    tree = store.tree
    timeline_object = _get_unshared_timeline(tree)
    if timeline_object is None or pages != store.pages or slot_codes != old_slot_codes:
        timeline_object = create_storage_object(f"{ink.name} Timeline")
        tree = keyframe_nodes.create_keyframe_tree(
            f".{ink.name} Keyframes",
            timeline_object,
            [page.ribbon_object for page in pages],
            [page.fill_object for page in pages],
            {name: each for page in pages for name, each in page.column_types.items()},
            slot_codes,
            bool(ink.data[DABS_KEY]),
        )
    write_geometry(timeline_object.data, _build_timeline(timeline, entries, pages))
    timeline_object.data.update_tag()
    return replace(summary, tree=tree)


def split_keyframes(ink: Object) -> None:
    """Move each paged keyframe to a copy of `ink`, as an ordinary mesh that can be edited."""
    store = KeyframeStore(ink)
    if not store.pages:
        return
    slot_codes = list(ink.data[SLOTS_KEY])
    # Its duration keeps the pace of every keyframe's draw-on.
    empty_entry = create_index_entry(EMPTY_MESH_ID, EMPTY_RECORDS, False)
    durations = [page.index["duration"].max() for page in store.pages]
    empty_entry["duration"] = max(*durations, compute_total_duration(read_records(ink.data)))
    mesh_ids = set(store.mesh_ids.values()) - {EMPTY_MESH_ID, store.own_mesh_id}
    for mesh_id in [*sorted(mesh_ids), store.own_mesh_id]:
        timeline = store.timeline[store.timeline["mesh_id"] == np.uint64(mesh_id)]
        target = ink
        if mesh_id != store.own_mesh_id:
            target = ink.copy()
            target.name = f"{ink.name} {max(timeline['first_frame'][0], 0)}"
            target.data = ink.data.copy()
            write_keyframe_mesh(target.data, store.read_mesh(mesh_id), slot_codes)
            target.data[_MESH_ID_KEY] = f"{mesh_id:x}"
            for collection in ink.users_collection:
                collection.objects.link(target)
        write_bytes(target.data, _TIMELINE_KEY, timeline.tobytes())
        own_entry = create_index_entry(mesh_id, read_records(target.data), False)
        timeline_object = create_storage_object(f"{target.name} Timeline")
        write_geometry(
            timeline_object.data,
            _build_timeline(timeline, np.concatenate([empty_entry, own_entry]), []),
        )
        target.modifiers[KEYFRAMES_MODIFIER].node_group = keyframe_nodes.create_keyframe_tree(
            f".{target.name} Keyframes", timeline_object, [], [], {}, slot_codes, dabs=False
        )


def _choose_own_mesh(timeline: RecordArray, current_frame: int) -> int:
    inked = timeline[timeline["mesh_id"] != EMPTY_MESH_ID]
    if not len(inked):
        return EMPTY_MESH_ID
    index = inked["first_frame"].searchsorted(current_frame, "right") - 1
    return int(inked["mesh_id"][max(index, 0)])


def _group_meshes(meshes: dict[int, KeyframeMesh]) -> Iterator[dict[int, KeyframeMesh]]:
    group: dict[int, KeyframeMesh] = {}
    vertex_count = 0
    for mesh_id, mesh in meshes.items():
        if group and vertex_count + mesh.vertex_count > MAX_PAGE_VERTEX_COUNT:
            yield group
            group = {}
            vertex_count = 0
        group[mesh_id] = mesh
        vertex_count += mesh.vertex_count
    if group:
        yield group


def _build_timeline(
    timeline: RecordArray, entries: RecordArray, pages: list[KeyframePage]
) -> dict[str, FloatArray]:
    """Return the attributes that nodes/keyframes.py reads.

    `entries` are the index rows of the empty keyframe, the own mesh, and then each page.
    """
    page_indices = np.repeat(np.arange(len(pages)), [len(page.index) for page in pages])
    page_indices = np.concatenate(
        [[keyframe_nodes.NO_PAGE, keyframe_nodes.OWN_MESH_PAGE], page_indices]
    )

    # Each gap between keyframes, and the time before the first, gets an empty keyframe.
    gap_frames = np.setdiff1d(
        np.append(timeline["end_frame"], np.int32(EARLIEST_FRAME)),
        np.append(timeline["first_frame"], np.int32(LATEST_FRAME)),
    )
    frames = np.concatenate([timeline["first_frame"], gap_frames])
    mesh_ids = np.concatenate([timeline["mesh_id"], np.zeros(len(gap_frames), np.uint64)])
    order = np.argsort(frames)
    id_order = np.argsort(entries["mesh_id"], kind="stable")
    entry_indices = id_order[entries["mesh_id"].searchsorted(mesh_ids[order], sorter=id_order)]
    entries = entries[entry_indices]

    # Every keyframe takes the whole of its layer's share of the draw-on.
    duration = float(entries["duration"].max())
    time_scales = np.divide(
        duration, entries["duration"], out=np.ones(len(frames)), where=entries["duration"] > 1e-6
    )
    first_rows, end_rows = entries["rows"].T
    padding = np.zeros(len(frames))
    return {
        "position": np.column_stack([frames[order], page_indices[entry_indices], time_scales]),
        "rows": np.column_stack([first_rows, end_rows - first_rows, padding]),
        "fills": np.column_stack([entries["fills"], padding]),
    }


def _get_pages(tree: NodeTree | None) -> list[KeyframePage]:
    def get_objects(node_name: str) -> list[Object | None]:
        node = tree.nodes.get(node_name) if tree else None
        return [each.default_value for each in node.inputs if each.type == "OBJECT"] if node else []

    ribbon_objects = get_objects(keyframe_nodes.RIBBON_PAGES_NODE)
    fill_objects = get_objects(keyframe_nodes.FILL_PAGES_NODE) or [None] * len(ribbon_objects)
    return [
        KeyframePage(*objects)
        for objects in zip(ribbon_objects, fill_objects, strict=True)
        if objects[0]
    ]


def _get_unshared_timeline(tree: NodeTree | None) -> Object | None:
    """Return the timeline object of `tree`, unless a duplicate of the ink uses either of them."""
    if tree is None or tree.users > 1 or keyframe_nodes.TIMELINE_NODE not in tree.nodes:
        return None
    timeline_object = tree.nodes[keyframe_nodes.TIMELINE_NODE].inputs[0].default_value
    return timeline_object if timeline_object and timeline_object.users <= 1 else None
