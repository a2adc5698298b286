"""Find the mesh attributes and the object properties that a material's nodes read."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Material, NodeTree, Object

from ..shading.paper_material import OBJECT_COORDINATES_OUTPUT

OBJECT_COLOR = "color"
LOCAL_POSITION = "position"
DEFAULT_UV_MAP = "UVMap"


def list_shader_inputs(material: Material) -> tuple[set[str], set[str]]:
    """Return the names of the mesh attributes, and of the object properties, that it reads."""
    attribute_names = {DEFAULT_UV_MAP}
    property_names: set[str] = set()
    for node in iterate_nodes(material.node_tree):
        if node.type == "ATTRIBUTE":
            is_geometry = node.attribute_type == "GEOMETRY"
            (attribute_names if is_geometry else property_names).add(node.attribute_name)
        elif node.type == "VERTEX_COLOR":
            attribute_names.add(node.layer_name or "Color")
        elif node.type == "OBJECT_INFO":
            property_names.add(OBJECT_COLOR)
        elif is_local_position_input(node):
            attribute_names.add(LOCAL_POSITION)
    return attribute_names, property_names


def read_object_property(obj: Object, name: str) -> tuple[float, ...]:
    """Return a property as RGBA, as an Attribute node of type Object gives it."""
    try:
        values = np.array(obj[name] if name in obj else obj.path_resolve(name), float).ravel()
    except (ValueError, TypeError):
        return (0, 0, 0, 0)
    if len(values) == 1:
        return (*values.repeat(3), 1)
    return (*values, *(0, 0, 0, 1)[len(values) :])[:4]


def iterate_nodes(tree: NodeTree | None) -> Iterator[Any]:
    for node in tree.nodes if tree else ():
        yield node
        if node.type == "GROUP":
            yield from iterate_nodes(node.node_tree)


def is_local_position_input(node: Any) -> bool:
    if node.type != "TEX_COORD" or node.object is not None:
        return False
    return node.outputs[OBJECT_COORDINATES_OUTPUT].is_linked


def is_object_input(node: Any) -> bool:
    if node.type == "ATTRIBUTE":
        return node.attribute_type != "GEOMETRY"
    return node.type == "OBJECT_INFO" or is_local_position_input(node)
