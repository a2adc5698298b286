"""Compile the core's shaders to Blender's nodes."""

import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

import bpy
from bpy.types import NodeTree

from brush_core.ink.paper_texture import DEFAULT_PAPER, TILE_WIDTHS, read_paper_tile, sample_grain
from brush_core.ink.shader_backend import FilterMode, PaperGrain

from .image_sampling import sample_image
from .node_builder import NESTED_GROUP, OWNERSHIP_KEY, NodeTreeBuilder, find_owned
from .socket_expression import DeferredExpression, Operand, SocketExpression

PAPER_GRAIN_KEY = "paper grain 1"


class NodeBackend:
    """A ShaderBackend whose values are sockets of the tree that `builder` edits, or numbers."""

    def __init__(self, builder: NodeTreeBuilder) -> None:
        self._builder = builder

    def get_vector(self, name: str) -> list[SocketExpression]:
        return self._builder.add_attribute(name)[1].split_components()

    def get_scalar(self, name: str) -> SocketExpression:
        return self._builder.add_attribute(name)[2]

    def sample_gray(
        self, image: bytes, u: SocketExpression, v: SocketExpression, mode: FilterMode
    ) -> SocketExpression:
        return sample_image(image, u, v, mode)

    def sample_rgb(
        self, image: bytes, u: SocketExpression, v: SocketExpression, mode: FilterMode
    ) -> list[SocketExpression]:
        return sample_image(image, u, v, mode).split_components()

    def sample_paper(self, x: Operand, y: Operand) -> PaperGrain:
        group = ensure_paper_grain_group()
        return PaperGrain(*self._builder.add_node("ShaderNodeGroup", x, y, node_tree=group))

    def exp(self, value: Operand) -> SocketExpression:
        return self._builder.add_math("EXPONENT", value)

    def sin(self, value: Operand) -> Operand:
        if not isinstance(value, SocketExpression):
            return math.sin(value)
        return self._builder.add_math("SINE", value)

    def floor(self, value: Operand) -> SocketExpression:
        return self._builder.add_math("FLOOR", value)

    def maximum(self, value: SocketExpression, low: float) -> Operand:
        base, scale, offset = value.split_affine()
        operation = "MAXIMUM" if scale > 0 else "MINIMUM"
        return self._builder.add_math(operation, base, (low - offset) / scale) * scale + offset

    def clip(self, value: Operand, low: float, high: float) -> Operand:
        if not isinstance(value, SocketExpression):
            return min(max(value, low), high)
        base, scale, offset = value.split_affine()
        limits = sorted((limit - offset) / scale for limit in (low, high))
        return self._builder.add_node("ShaderNodeClamp", base, *limits)[0] * scale + offset

    def smoothstep(self, value: SocketExpression, start: float, end: Operand) -> SocketExpression:
        if not isinstance(end, SocketExpression):
            value, scale, offset = value.split_affine()
            start, end = ((limit - offset) / scale for limit in (start, end))
        # The result is within its range already, and in Cycles `clamp` is a second node.
        return self._builder.add_node(
            "ShaderNodeMapRange", value, start, end, interpolation_type="SMOOTHSTEP", clamp=False
        )[0]

    def call_function(self, function: Callable[..., Any], *arguments: Any) -> Operand:
        """Build a nested group: each edit updates its whole tree, so small trees build faster."""
        name = function.__name__.strip("_").replace("_", " ").title()
        group = _NestedGroup(f".Ink {name}")
        result = function(NodeBackend(group.builder), *map(group.convert_argument, arguments))
        base, scale, offset = result.split_affine()
        group.builder.add_node("NodeGroupOutput", base)
        group.builder.arrange_nodes()
        outputs = self._builder.add_node(
            "ShaderNodeGroup", *group.inputs, node_tree=group.builder.tree
        )
        return outputs[0] * scale + offset


class _NestedGroup:
    """A group that gets an input for each socket of its parent's tree that it uses."""

    def __init__(self, name: str) -> None:
        self.builder = NodeTreeBuilder(create_node_group(name, NESTED_GROUP, [], ["Value"]))
        self.inputs: dict[SocketExpression, SocketExpression] = {}  # By the parent's socket.
        self._input_node = self.builder.tree.nodes.new("NodeGroupInput")

    def convert_argument(self, argument: Any) -> Any:
        """Replace each socket in an argument, or in its fields, by an input of the group."""
        if isinstance(argument, SocketExpression):
            base, scale, offset = argument.split_affine()
            group_input = DeferredExpression(self.builder, partial(self._ensure_input, base))
            return group_input * scale + offset
        if is_dataclass(argument) and not isinstance(argument, type):
            sockets = {
                name: self.convert_argument(value)
                for name, value in vars(argument).items()
                if isinstance(value, SocketExpression)
            }
            return replace(argument, **sockets) if sockets else argument
        return argument

    def _ensure_input(self, source: SocketExpression) -> SocketExpression:
        if source not in self.inputs:
            index = len(self.inputs)
            interface = self.builder.tree.interface
            interface.new_socket(f"Input {index + 1}", socket_type="NodeSocketFloat")
            self.inputs[source] = SocketExpression(self.builder, self._input_node.outputs[index])
        return self.inputs[source]


def create_node_group(name: str, key: str, inputs: list[str], outputs: list[str]) -> NodeTree:
    """Return an empty shader group. A socket named "Color" is a color, and the others floats."""
    tree = bpy.data.node_groups.new(name, "ShaderNodeTree")
    tree[OWNERSHIP_KEY] = key
    for direction, names in (("INPUT", inputs), ("OUTPUT", outputs)):
        for socket_name in names:
            socket_type = "NodeSocketColor" if socket_name == "Color" else "NodeSocketFloat"
            tree.interface.new_socket(socket_name, in_out=direction, socket_type=socket_type)
    return tree


def ensure_paper_grain_group() -> NodeTree:
    """Return the group through which every ink material and the sheet sample the paper."""
    if tree := find_owned(bpy.data.node_groups, PAPER_GRAIN_KEY):
        return tree
    outputs = [field.name.title() for field in fields(PaperGrain)]
    tree = create_node_group(".Paper Grain", PAPER_GRAIN_KEY, ["X", "Y"], outputs)
    build_paper_grain(tree, DEFAULT_PAPER)
    return tree


def build_paper_grain(tree: NodeTree, kind: str, sheet: bpy.types.Object | None = None) -> None:
    """Replace the nodes of the paper's group.

    Args:
        tree: The group.
        kind: A key of PAPERS.
        sheet: If given, the grain is projected along this object's Z axis, one tile to each of its
            local units. Otherwise it follows the group's inputs, which each stroke provides.
    """
    tree.nodes.clear()
    builder = NodeTreeBuilder(tree)
    if sheet:
        u, v, _ = builder.add_node("ShaderNodeTexCoord", object=sheet)[3].split_components()
    else:
        u, v = (value * (1 / TILE_WIDTHS) for value in builder.add_node("NodeGroupInput")[:2])
    grain = sample_grain(NodeBackend(builder), read_paper_tile(kind), u, v)
    builder.add_node("NodeGroupOutput", *vars(grain).values())
    builder.arrange_nodes()
