"""Add, update and remove the Geometry Nodes modifiers that the add-on owns."""

from typing import Any, NamedTuple

from bpy.types import Modifier, NodesModifier, NodeTree, Object

from ..scene.render_evaluation import HIDING_MODIFIER
from ..shading.node_builder import OWNERSHIP_KEY
from .drivers import PropertyReference, get_drivers

KEYFRAMES_MODIFIER = "Ink Keyframes"
DEFORM_MODIFIER = "Ink Deform"
ORIENT_MODIFIER = "Ink Orient"
WIDTH_MODIFIER = "Ink Width"
MASK_MODIFIER = "Ink Mask"
DEPTH_MODIFIER = "Ink Depth"


class ModifierSpecification(NamedTuple):
    name: str
    tree: NodeTree
    inputs: dict[str, Any]


def is_generated_modifier(modifier: Modifier) -> bool:
    if modifier.name == HIDING_MODIFIER:
        return True
    tree = modifier.node_group if modifier.type == "NODES" else None
    return tree is not None and OWNERSHIP_KEY in tree


def get_user_modifiers(obj: Object) -> list[Modifier]:
    return [modifier for modifier in obj.modifiers if not is_generated_modifier(modifier)]


def get_width_modifier_name(style_index: int) -> str:
    return f"{WIDTH_MODIFIER} {style_index}" if style_index else WIDTH_MODIFIER


def ensure_modifier(obj: Object, specification: ModifierSpecification) -> NodesModifier:
    modifier = obj.modifiers.get(specification.name)
    if modifier is None:
        modifier = obj.modifiers.new(specification.name, "NODES")
        modifier.show_expanded = False
    if modifier.node_group != specification.tree:
        modifier.node_group = specification.tree
    for name, value in specification.inputs.items():
        PropertyReference.from_modifier_input(modifier, name).set_value(value)
    return modifier


def replace_ink_modifiers(ink: Object, specifications: list[ModifierSpecification]) -> None:
    """Make these the generated modifiers. The user's own stay, just before the last of them."""
    names = {specification.name for specification in specifications}
    for modifier in list(ink.modifiers):
        if modifier.name not in names and is_generated_modifier(modifier):
            remove_modifier(ink, modifier)
    for index, specification in enumerate(specifications):
        modifier = ensure_modifier(ink, specification)
        if index == len(specifications) - 1:
            move_to_last(modifier)
        elif ink.modifiers.find(modifier.name) != index:
            ink.modifiers.move(ink.modifiers.find(modifier.name), index)


def move_to_last(modifier: Modifier) -> None:
    modifiers = modifier.id_data.modifiers
    if not modifier.use_pin_to_last:
        modifiers.move(modifiers.find(modifier.name), len(modifiers) - 1)
        modifier.use_pin_to_last = True


def remove_modifier(obj: Object, modifier: Modifier) -> None:
    for fcurve in get_drivers(obj):
        if fcurve.data_path.startswith(modifier.path_from_id()):
            obj.animation_data.drivers.remove(fcurve)
    # Blender 5.3 does not release the objects that a removed modifier used.
    for reference in get_object_inputs(modifier):
        reference.set_value(None)
    obj.modifiers.remove(modifier)


def get_object_inputs(modifier: Modifier) -> list[PropertyReference]:
    if modifier.type != "NODES" or modifier.node_group is None:
        return []
    return [
        PropertyReference.from_modifier_input(modifier, socket.name)
        for socket in modifier.node_group.interface.items_tree
        if getattr(socket, "socket_type", "") == "NodeSocketObject" and socket.in_out == "INPUT"
    ]
