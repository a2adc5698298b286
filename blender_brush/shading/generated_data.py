"""Tell generated data-blocks from those that the user has edited, and remove the unused ones."""

import re
import zlib

import bpy
from bpy.types import Material, Node, NodeTree

from .node_builder import NESTED_GROUP, OWNERSHIP_KEY

STORAGE_KEY = "ink_storage"  # Marks the objects and meshes that only modifiers refer to.
_FINGERPRINT_KEY = "ink_fingerprint"
_MATERIAL_SETTINGS = ("pass_index", "use_backface_culling", "use_transparency_overlap")
_NODE_SETTINGS = (
    *("name", "mute", "operation", "blend_type", "use_clamp"),
    *("attribute_name", "interpolation", "extension"),
)


def mark_pristine(data_block: Material | NodeTree) -> None:
    data_block[_FINGERPRINT_KEY] = _compute_fingerprint(data_block)


def is_pristine(data_block: Material | NodeTree) -> bool:
    """Return whether `data_block` was generated, and has been neither edited nor renamed."""
    fingerprint = data_block.get(_FINGERPRINT_KEY)
    return fingerprint is not None and fingerprint == _compute_fingerprint(data_block)


def has_edited_nodes(material: Material) -> bool:
    """Return whether `material` or its shader group is the user's. The group is slow to check."""
    if not is_pristine(material):
        return True
    groups = (getattr(node, "node_tree", None) for node in material.node_tree.nodes)
    return any(map(_is_edited_group, filter(None, groups)))


def _is_edited_group(group: NodeTree) -> bool:
    return _FINGERPRINT_KEY in group and not is_pristine(group)


def remove_unused_data() -> None:
    """Remove the generated data-blocks that nothing uses, and then those that only they used.

    A shader group that the user has edited stays in the file, and its brush uses it again.
    """
    data = bpy.data
    while True:
        for group in data.node_groups:
            if not group.users and _is_edited_group(group):
                group.use_fake_user = True
        marked = [each for each in (*data.objects, *data.meshes) if STORAGE_KEY in each]
        marked += [each for each in (*data.node_groups, *data.images) if OWNERSHIP_KEY in each]
        unused = [each for each in marked if not each.users]
        unused += [each for each in data.materials if not each.users and is_pristine(each)]
        if not unused:
            return
        data.batch_remove(unused)


def restore_material_names() -> None:
    """Drop the numeric suffix of a generated material once its own name is free."""
    for material in list(bpy.data.materials):
        name = _get_base_name(material)
        if name not in bpy.data.materials and material.is_editable and is_pristine(material):
            material.name = name


def _get_base_name(data_block: Material | NodeTree) -> str:
    """Return the name without the suffix, such as ".001", that Blender adds to a duplicate."""
    return re.sub(r"\.\d{3}$", "", data_block.name)


def _compute_fingerprint(data_block: Material | NodeTree) -> int:
    """Hash what a user may edit, using only what every Blender version stores identically."""
    tree = getattr(data_block, "node_tree", data_block)
    viewport_color = getattr(data_block, "diffuse_color", ())[:]
    is_animated = tree.animation_data is not None
    settings = [getattr(data_block, name, None) for name in _MATERIAL_SETTINGS]
    values: list[object] = [(_get_base_name(data_block), viewport_color, is_animated, settings)]
    values += map(_get_node_values, tree.nodes)
    for link in tree.links:
        source = (link.from_node.name, link.from_socket.identifier)
        target = (link.to_node.name, link.to_socket.identifier)
        values.append((source, target, link.is_muted))
    return zlib.crc32(repr(sorted(map(repr, values))).encode()) >> 1


def _get_node_values(node: Node) -> list[object]:
    """Return the settings of a node, its group or image, and the values of its unlinked inputs."""
    values: list[object] = [getattr(node, name, None) for name in _NODE_SETTINGS]
    if node.type == "OUTPUT_MATERIAL":
        return values
    if data_block := getattr(node, "node_tree", None) or getattr(node, "image", None):
        key = data_block.get(OWNERSHIP_KEY)
        values.append(_compute_fingerprint(data_block) if key == NESTED_GROUP else key)
    for socket in node.inputs:
        if socket.enabled and not socket.is_linked:
            if socket.type == "VALUE":
                values.append(socket.default_value)
            elif socket.type in {"VECTOR", "RGBA"}:
                values.append(socket.default_value[:])
    return values
