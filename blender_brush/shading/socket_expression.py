"""Arithmetic on node sockets, which adds as few Math nodes as it can.

Cycles interprets every node for every sample, and Blender updates a whole tree for every new node.
So a constant factor or term gets no node until a socket is needed, and neither does an unused
result.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from bpy.types import NodeSocket

if TYPE_CHECKING:
    from .node_builder import NodeTreeBuilder

Operand: TypeAlias = "SocketExpression | float"


class SocketExpression:
    """An output socket. The result of arithmetic is a number if it depends on no socket."""

    def __init__(self, builder: "NodeTreeBuilder", socket: NodeSocket) -> None:
        self.builder = builder
        self.socket = socket

    def __add__(self, other: Operand) -> Any:
        if not isinstance(other, SocketExpression):
            return apply_affine(self, 1, other)
        first, first_scale, first_offset = self.split_affine()
        second, second_scale, second_offset = other.split_affine()
        total, scale = _add_scaled(first, first_scale, second, second_scale)
        return apply_affine(total, scale, first_offset + second_offset)

    def __mul__(self, other: Operand) -> Any:
        if not isinstance(other, SocketExpression):
            return apply_affine(self, other, 0)
        first, first_scale = self._split_scale()
        second, second_scale = other._split_scale()
        return apply_affine(_Product(first, second), first_scale * second_scale, 0)

    def __sub__(self, other: Operand) -> Any:
        return self + other * -1

    def __rsub__(self, other: float) -> Any:
        return apply_affine(self, -1, other)

    def __truediv__(self, other: Operand) -> Any:
        if not isinstance(other, SocketExpression):
            return self * (1 / other)
        return self.builder.add_math("DIVIDE", self, other)

    def __pow__(self, other: Operand) -> "SocketExpression":
        return self.builder.add_math("POWER", self, other)

    def __abs__(self) -> "SocketExpression":
        return self.builder.add_math("ABSOLUTE", self)

    __radd__ = __add__
    __rmul__ = __mul__

    def split_affine(self) -> tuple["SocketExpression", float, float]:
        """Return `base`, `scale` and `offset`, such that this is `base * scale + offset`."""
        return self, 1, 0

    def split_components(self) -> list["SocketExpression"]:
        return self.builder.add_node("ShaderNodeSeparateXYZ", self)

    def _split_scale(self) -> tuple["SocketExpression", float]:
        base, scale, offset = self.split_affine()
        return (self, 1) if offset else (base, scale)


class DeferredExpression(SocketExpression):
    """An expression whose nodes `build` adds when its socket is first needed."""

    def __init__(self, builder: "NodeTreeBuilder", build: Callable[[], SocketExpression]) -> None:
        self.builder = builder
        self._build = build

    @cached_property
    def socket(self) -> NodeSocket:
        return self._build().socket


class _Product(DeferredExpression):
    """A product of two sockets, which a sum fuses into Multiply Add."""

    def __init__(self, first: SocketExpression, second: SocketExpression) -> None:
        super().__init__(first.builder, lambda: first.builder.add_math("MULTIPLY", first, second))
        self.factors = (first, second)


class _AffineExpression(DeferredExpression):
    def __init__(self, base: SocketExpression, scale: float, offset: float) -> None:
        super().__init__(base.builder, lambda: _add_multiply_add(base, scale, offset))
        self._terms = (base, scale, offset)

    def split_affine(self) -> tuple[SocketExpression, float, float]:
        return self._terms


def apply_affine(value: SocketExpression, scale: float, offset: float) -> Operand:
    """Return `value * scale + offset`, folded with the constants that `value` already has."""
    base, base_scale, base_offset = value.split_affine()
    offset += base_offset * scale
    scale *= base_scale
    if scale == 0:
        return offset
    if scale == 1 and offset == 0:
        return base
    return _AffineExpression(base, scale, offset)


def _add_scaled(
    first: SocketExpression, first_scale: float, second: SocketExpression, second_scale: float
) -> tuple[SocketExpression, float]:
    """Return the weighted sum as one node's result, and a factor that remains to be applied."""
    if first_scale == second_scale and isinstance(second, _Product):
        return _add_multiply_add(second, 1, first), first_scale
    if first_scale == 1 and second_scale != 1:
        return _add_multiply_add(second, second_scale, first), 1
    return _add_multiply_add(first, first_scale / second_scale, second), second_scale


def _add_multiply_add(value: SocketExpression, scale: float, addend: Operand) -> SocketExpression:
    factors = value.factors if isinstance(value, _Product) and scale == 1 else (value, scale)
    return value.builder.add_math("MULTIPLY_ADD", *factors, addend)
