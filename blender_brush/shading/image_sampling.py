"""The nodes that sample a packed image."""

import io
import zlib

import bpy
import PIL.Image
from bpy.types import Image

from brush_core.ink.shader_backend import FilterMode

from .node_builder import OWNERSHIP_KEY, find_owned
from .socket_expression import SocketExpression


def sample_image(
    data: bytes, u: SocketExpression, v: SocketExpression, mode: FilterMode
) -> SocketExpression:
    """Return the color of an encoded, repeating image at (u, v)."""
    if mode == FilterMode.BILINEAR:
        return _sample_bilinear(data, u, v)
    u, u_scale, u_offset = u.split_affine()
    v, v_scale, v_offset = v.split_affine()
    position = u.builder.add_vector(u, v)
    interpolation = "Closest" if mode == FilterMode.NEAREST else "Linear"
    return _add_image_node(data, position, (u_scale, v_scale), (u_offset, v_offset), interpolation)


def _sample_bilinear(data: bytes, u: SocketExpression, v: SocketExpression) -> SocketExpression:
    builder = u.builder
    width, height = PIL.Image.open(io.BytesIO(data)).size  # Unlike Blender, it decodes no pixel.
    texel = builder.add_vector(u * width - 0.5, v * height - 0.5)
    corner = builder.add_node("ShaderNodeVectorMath", texel, operation="FLOOR")[0]
    fractions = builder.add_node("ShaderNodeVectorMath", texel, operation="FRACTION")[0]
    x_fraction, y_fraction, _ = fractions.split_components()
    scale = (1 / width, 1 / height)
    row_colors = []
    for row in (0.5, 1.5):
        left, right = (
            _add_image_node(data, corner, scale, (column / width, row / height), "Closest")
            for column in (0.5, 1.5)
        )
        row_colors.append(builder.add_node("ShaderNodeMixRGB", x_fraction, left, right)[0])
    return builder.add_node("ShaderNodeMixRGB", y_fraction, *row_colors)[0]


def _add_image_node(
    data: bytes,
    position: SocketExpression,
    scale: tuple[float, float],
    offset: tuple[float, float],
    interpolation: str,
) -> SocketExpression:
    """Sample at `position * scale + offset`, which the node's own mapping computes."""
    color = position.builder.add_node(
        "ShaderNodeTexImage", position, image=_ensure_image(data), interpolation=interpolation
    )[0]
    mapping = color.socket.node.texture_mapping
    mapping.scale = (*scale, 1)
    mapping.translation = (*offset, 0)
    return color


def _ensure_image(data: bytes) -> Image:
    """Return a packed, non-color image of an encoded file. Materials share it."""
    key = f"image {zlib.crc32(data)}"
    if image := find_owned(bpy.data.images, key):
        return image
    image = bpy.data.images.new("Ink Texture", 1, 1)
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    image.colorspace_settings.is_data = True
    image[OWNERSHIP_KEY] = key
    return image
