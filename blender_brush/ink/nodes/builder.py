"""Build Geometry Nodes groups from Python expressions."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree

from ...shading.node_builder import OWNERSHIP_KEY, NodeTreeBuilder
from ...shading.node_group_cache import ensure_cached_group

NODES_VERSION = 7  # Increase it when any group changes, so that a repaint builds the new one.
GEOMETRY = {"Geometry": "Geometry"}
# The `data_type` of attribute nodes, and the `input_type` of a Switch, for each socket type.
_DATA_TYPES = {"VALUE": "FLOAT", "VECTOR": "FLOAT_VECTOR", "RGBA": "FLOAT_COLOR"}
_SWITCH_TYPES = {"VALUE": "FLOAT"}


class Field:
    """An output socket. Arithmetic on it adds Math or Vector Math nodes; booleans are 0 or 1."""

    def __init__(self, builder: "GeometryTreeBuilder", socket: NodeSocket) -> None:
        self.builder = builder
        self.socket = socket

    def __add__(self, other: Any) -> "Field":
        return self.builder.add_math("ADD", self, other)

    def __sub__(self, other: Any) -> "Field":
        return self.builder.add_math("SUBTRACT", self, other)

    def __rsub__(self, other: Any) -> "Field":
        return self.builder.add_math("SUBTRACT", other, self)

    def __mul__(self, other: Any) -> "Field":
        return self.builder.add_math("MULTIPLY", self, other)

    def __truediv__(self, other: Any) -> "Field":
        return self.builder.add_math("DIVIDE", self, other)

    def __lt__(self, other: Any) -> "Field":
        return self.builder.add_math("LESS_THAN", self, other)

    def __gt__(self, other: Any) -> "Field":
        return self.builder.add_math("GREATER_THAN", self, other)

    def split_components(self) -> list["Field"]:
        outputs = self.builder.add_node("ShaderNodeSeparateXYZ", self).node.outputs
        return [Field(self.builder, socket) for socket in outputs]


class NodeOutputs(Field):
    """A node. It stands for its first output, and gives the others by name."""

    def __init__(self, builder: "GeometryTreeBuilder", node: Any) -> None:
        self.builder = builder
        self.node = node

    @property
    def socket(self) -> NodeSocket:
        return next(socket for socket in self.node.outputs if socket.enabled)

    def __getitem__(self, name: str) -> Field:
        return Field(self.builder, _find_socket(self.node.outputs, name))


class GeometryTreeBuilder:
    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree
        self.inputs = self.add_node("NodeGroupInput")

    def add_node(self, node_type: str, *inputs: Any, **properties: Any) -> NodeOutputs:
        """Add a node. Inputs are positional, and a dict gives them by socket identifier."""
        node = self.tree.nodes.new(node_type)
        for name, value in properties.items():
            if getattr(node, name) != value:
                setattr(node, name, value)
        for index, value in enumerate(inputs):
            if isinstance(value, dict):
                for name, named_value in value.items():
                    self.connect_input(_find_socket(node.inputs, name), named_value)
            else:
                self.connect_input(node.inputs[index], value)
        return NodeOutputs(self, node)

    def connect_input(self, socket: NodeSocket, value: Any) -> None:
        if isinstance(value, Field):
            self.tree.links.new(value.socket, socket)
        elif socket.type == "VECTOR" and isinstance(value, int | float):
            socket.default_value = (value, value, value)
        elif value is not None:
            socket.default_value = value

    def add_group(self, tree: NodeTree, *inputs: Any) -> NodeOutputs:
        return self.add_node("GeometryNodeGroup", *inputs, node_tree=tree)

    def add_math(self, operation: str, *operands: Any) -> NodeOutputs:
        is_vector = any(_get_socket_type(operand) == "VECTOR" for operand in operands)
        node_type = "ShaderNodeVectorMath" if is_vector else "ShaderNodeMath"
        return self.add_node(node_type, *operands, operation=operation)

    def multiply_add(self, value: Any, factor: Any, addend: Any) -> Field:
        return self.add_math("MULTIPLY_ADD", value, factor, addend)

    def scale_vector(self, vector: Field, factor: Field) -> Field:
        """Unlike `vector * factor`, this does not first convert the factor to a vector."""
        return self.add_node("ShaderNodeVectorMath", vector, {"Scale": factor}, operation="SCALE")

    def add_integer_math(self, operation: str, *operands: Any) -> Field:
        """Add an Integer Math node, whose MODULO is several times as fast as a Math node's."""
        return self.add_node("FunctionNodeIntegerMath", *operands, operation=operation)

    def add_vector(self, *components: Any) -> Field:
        return self.add_node("ShaderNodeCombineXYZ", *components)

    def add_switch(self, condition: Field, if_false: Any, if_true: Any) -> Field:
        """Select a value. A Switch evaluates only the geometry that it selects."""
        socket_type = _get_socket_type(if_false if isinstance(if_false, Field) else if_true)
        input_type = _SWITCH_TYPES.get(socket_type, socket_type)
        return self.add_node(
            "GeometryNodeSwitch", condition, if_false, if_true, input_type=input_type
        )

    def add_join(self, *geometries: Field) -> Field:
        """Join geometries, keeping their order."""
        join = self.add_node("GeometryNodeJoinGeometry")
        for geometry in reversed(geometries):
            self.connect_input(join.node.inputs[0], geometry)
        return join

    def get_attribute(self, name: str, data_type: str = "FLOAT") -> NodeOutputs:
        return self.add_node("GeometryNodeInputNamedAttribute", name, data_type=data_type)

    def get_alpha(self) -> Field:
        color = self.get_attribute("Color", "FLOAT_COLOR")
        return self.add_node("FunctionNodeSeparateColor", color)["Alpha"]

    def store_attribute(
        self, geometry: Field, name: str, value: Field, domain: str = "POINT", data_type: str = ""
    ) -> Field:
        return self.add_node(
            "GeometryNodeStoreNamedAttribute",
            {"Geometry": geometry, "Name": name, "Value": value},
            domain=domain,
            data_type=data_type or _get_data_type(value),
        )

    def sample_index(
        self, geometry: Field, value: Field, index: Any, domain: str = "POINT"
    ) -> Field:
        data_type = _get_data_type(value)
        return self.add_node(
            "GeometryNodeSampleIndex", geometry, value, index, data_type=data_type, domain=domain
        )

    def evaluate_at_index(self, value: Field, index: Field) -> Field:
        inputs = {"Value": value, "Index": index}
        return self.add_node("GeometryNodeFieldAtIndex", inputs, data_type=_get_data_type(value))

    def evaluate_on_domain(self, value: Field, domain: str) -> Field:
        data_type = _get_data_type(value)
        return self.add_node("GeometryNodeFieldOnDomain", value, domain=domain, data_type=data_type)

    def store_fields(self, geometry: Field, fields: list[tuple[str, Field]]) -> list[Field]:
        """Evaluate fields, given with their socket types, on points. The geometry comes first."""
        capture = self.add_node("GeometryNodeCaptureAttribute", geometry)
        for index, (socket_type, value) in enumerate(fields):
            capture.node.capture_items.new(socket_type, f"Value {index}")
            self.connect_input(capture.node.inputs[f"Value {index}"], value)
        return [capture, *(capture[f"Value {index}"] for index in range(len(fields)))]

    def compute_statistics(self, geometry: Field, value: Field) -> NodeOutputs:
        inputs = {"Geometry": geometry, "Attribute": value}
        data_type = "FLOAT_VECTOR" if value.socket.type == "VECTOR" else "FLOAT"
        return self.add_node("GeometryNodeAttributeStatistic", inputs, data_type=data_type)

    def set_position(self, geometry: Field, **inputs: Field) -> Field:
        """Add a Set Position node. The keywords are `Selection`, `Position` and `Offset`."""
        return self.add_node("GeometryNodeSetPosition", geometry, inputs)

    def finish_tree(self, *outputs: Field) -> NodeTree:
        self.add_node("NodeGroupOutput", *outputs)
        NodeTreeBuilder(self.tree).arrange_nodes()
        return self.tree


def create_tree(name: str, inputs: dict[str, str], outputs: dict[str, str] = GEOMETRY) -> NodeTree:
    """Return an empty group. `inputs` and `outputs` map names to socket types, such as "Float"."""
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree[OWNERSHIP_KEY] = "geometry"
    for direction, sockets in (("INPUT", inputs), ("OUTPUT", outputs)):
        for socket_name, socket_type in sockets.items():
            tree.interface.new_socket(
                socket_name, in_out=direction, socket_type=f"NodeSocket{socket_type}"
            )
    return tree


def ensure_tree(
    name: str,
    inputs: dict[str, str],
    outputs: dict[str, str],
    build: Callable[[GeometryTreeBuilder], Any],
) -> NodeTree:
    """Return the local group called `name`, which `build` fills and gives the outputs of."""
    key = f"{name} v{NODES_VERSION}"

    def build_tree() -> NodeTree:
        builder = GeometryTreeBuilder(create_tree(name, inputs, outputs))
        builder.tree[OWNERSHIP_KEY] = key
        results = build(builder)
        return builder.finish_tree(*(results if isinstance(results, tuple) else (results,)))

    return ensure_cached_group(key, build_tree)


def cache_group(
    name: str, inputs: dict[str, str], outputs: dict[str, str] = GEOMETRY
) -> Callable[[Callable[[GeometryTreeBuilder], Any]], Callable[[], NodeTree]]:
    """Turn a build function into one that returns the shared group, and builds it at most once."""

    def decorate(build: Callable[[GeometryTreeBuilder], Any]) -> Callable[[], NodeTree]:
        return wraps(build)(lambda: ensure_tree(name, inputs, outputs, build))

    return decorate


def _find_socket(sockets: Any, name: str) -> NodeSocket:
    """Find a built-in socket by identifier, as names are translated, or a group's by name."""
    matches = (socket for socket in sockets if socket.identifier == name)
    return next(matches, None) or sockets[name]


def _get_socket_type(value: Any) -> str:
    if isinstance(value, Field):
        return value.socket.type
    return "VECTOR" if isinstance(value, tuple) else "VALUE"


def _get_data_type(value: Field) -> str:
    return _DATA_TYPES.get(value.socket.type, value.socket.type)
