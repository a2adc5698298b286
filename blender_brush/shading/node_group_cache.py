"""Build each node group and material once in a process, and append it from a file after that.

Blender updates a whole tree after each edit from Python, so building a tree takes ten times as
long as appending it. Opening a file takes as long as appending several trees, so those that are
built together share one.
"""

import atexit
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import bpy
from bpy.types import ID, NodeTree

from .node_builder import NESTED_GROUP, OWNERSHIP_KEY


@dataclass
class _CacheState:
    paths: dict[str, Path] = field(default_factory=dict)  # The file of each data-block, by key.
    built: dict[str, ID] | None = None  # By key. It is None outside `use_node_cache`.


_state = _CacheState()


@contextmanager
def use_node_cache() -> Iterator[None]:
    """Let `ensure_cached_data` read and write the cache.

    A file may bring more data-blocks than are needed, so call `remove_unused_data` afterward.
    """
    # The user may have changed what was in the file before, such as the paper's grain.
    preexisting = set(_get_shared_data().values())
    built: dict[str, ID] = {}
    _state.built = built
    try:
        yield
    finally:
        _state.built = None
    keys = [key for key in built if preexisting.isdisjoint(_iterate_dependencies(built[key]))]
    if keys:
        path = Path(_get_directory().name) / f"{hash(tuple(keys)):x}.blend"
        bpy.data.libraries.write(str(path), {built[key] for key in keys})
        _state.paths |= dict.fromkeys(keys, path)


def ensure_cached_data(key: str, find: Callable[[], ID | None], build: Callable[[], ID]) -> ID:
    """Return a node group or a material of the current file, which is added if it is missing.

    Args:
        key: Identifies the data-block in the cache.
        find: Returns it if the current file has it.
        build: Creates it.
    """
    if data_block := find():
        return data_block
    if _state.built is None:
        return build()
    if key in _state.paths and _state.paths[key].exists():
        _append_file(_state.paths[key])
        if data_block := find():
            return data_block
    _state.built[key] = build()
    return _state.built[key]


def ensure_cached_group(key: str, build: Callable[[], NodeTree]) -> NodeTree:
    """Return the local group whose OWNERSHIP_KEY is `key`, which `build` creates if need be."""
    return ensure_cached_data(key, lambda: _get_shared_data().get(key), build)


@cache
def _get_directory() -> tempfile.TemporaryDirectory[str]:
    directory = tempfile.TemporaryDirectory(prefix="blender_brush_")
    atexit.register(directory.cleanup)
    return directory


def _get_shared_data() -> dict[str, ID]:
    """Return the generated groups and images by key. Of equal keys, the first name wins."""
    data_blocks = reversed([*bpy.data.node_groups, *bpy.data.images])
    owned = {each.get(OWNERSHIP_KEY): each for each in data_blocks if not each.library}
    return {key: each for key, each in owned.items() if key not in (None, NESTED_GROUP)}


def _append_file(path: Path) -> None:
    """Append all of a file, but keep using the groups and images that the current one has."""
    existing = _get_shared_data()
    libraries = set(bpy.data.libraries)
    with bpy.data.libraries.load(str(path)) as (stored, loaded):
        loaded.node_groups = stored.node_groups
        loaded.images = stored.images
        loaded.materials = stored.materials
    appended = [*loaded.node_groups, *loaded.images]
    duplicates = [each for each in appended if each[OWNERSHIP_KEY] in existing]
    for duplicate in duplicates:
        duplicate.user_remap(existing[duplicate[OWNERSHIP_KEY]])
    bpy.data.batch_remove([*duplicates, *set(bpy.data.libraries) - libraries])


def _iterate_dependencies(data_block: ID) -> Iterator[ID]:
    tree = getattr(data_block, "node_tree", data_block)
    for node in tree.nodes:
        if image := getattr(node, "image", None):
            yield image
        if nested := getattr(node, "node_tree", None):
            yield nested
            yield from _iterate_dependencies(nested)
