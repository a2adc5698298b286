"""Build shader node trees from arithmetic expressions."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from bpy.types import ID, NodeSocket, NodeTree

from .socket_expression import DeferredExpression, Operand, SocketExpression

OWNERSHIP_KEY = "blender_brush"  # The custom property that marks our materials, groups and images.
NESTED_GROUP = "nested"  # Its value on a group that only its parent uses.
NODES_PER_COLUMN = 10
NODE_SPACING = (220, -200)


def find_owned(data_blocks: Iterable[ID], key: str) -> Any:
    """Return the local data-block that we created under `key`, or None."""
    matches = (item for item in data_blocks if item.get(OWNERSHIP_KEY) == key and not item.library)
    return next(matches, None)


class NodeTreeBuilder:
    """Adds nodes to one tree. Sockets are addressed by index, since their names are translated."""

    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    def add_node(
        self, node_type: str, *inputs: "Operand | tuple[float, ...] | None", **properties: Any
    ) -> list[SocketExpression]:
        """Add a node and return its outputs. An input of None keeps its default."""
        sources = [getattr(operand, "socket", operand) for operand in inputs]
        node = self.tree.nodes.new(node_type)
        for name, value in properties.items():
            if getattr(node, name) != value:
                setattr(node, name, value)
        for socket, source in zip(node.inputs, sources, strict=False):
            self._connect_input(socket, source)
        return [SocketExpression(self, socket) for socket in node.outputs]

    def add_math(self, operation: str, *operands: Operand) -> SocketExpression:
        """Return the result of a Math node, which is added only if the result is used."""
        return DeferredExpression(self, partial(self._add_math_node, operation, *operands))

    def add_vector(self, *components: Operand) -> SocketExpression:
        return self.add_node("ShaderNodeCombineXYZ", *components)[0]

    def add_attribute(self, name: str, attribute_type: str = "GEOMETRY") -> list[SocketExpression]:
        """Return the attribute as a color, a vector, a scalar and an alpha."""
        return self.add_node(
            "ShaderNodeAttribute", attribute_name=name, attribute_type=attribute_type
        )

    def arrange_nodes(self) -> None:
        """Lay the nodes out on a grid, in the order of their creation."""
        locations = []
        for index in range(len(self.tree.nodes)):
            column, row = divmod(index, NODES_PER_COLUMN)
            locations += [NODE_SPACING[0] * column, NODE_SPACING[1] * row]
        self.tree.nodes.foreach_set("location", locations)

    def _add_math_node(self, operation: str, *operands: Operand) -> SocketExpression:
        links = [item if isinstance(item, SocketExpression) else None for item in operands]
        result = self.add_node("ShaderNodeMath", *links, operation=operation)[0]
        constants = [0 if isinstance(item, SocketExpression) else item for item in operands]
        # Unlike an assignment to each socket, this does not update the whole tree.
        result.socket.node.inputs.foreach_set("default_value", [*constants, 0, 0][:3])
        return result

    def _connect_input(self, socket: NodeSocket, source: Any) -> None:
        if isinstance(source, NodeSocket):
            self.tree.links.new(source, socket)
        elif source is not None:
            socket.default_value = source
