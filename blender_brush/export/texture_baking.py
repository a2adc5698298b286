"""Bake materials to an image with Cycles, for many objects in one pass.

Cycles bakes one object at a time, so the objects are joined. What their materials read from each
object, such as a custom property, becomes a vertex attribute that copies of the materials read.
"""

import io
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Mesh, NodeTree, Scene

from brush_core import BrushError
from brush_core.numeric.types import FloatArray, IntArray

from ..scene.attributes import write_attribute
from ..scene.mesh_geometry import create_triangle_mesh
from ..scene.temporary_data import remove_on_exit
from ..shading.node_builder import NodeTreeBuilder, SocketExpression
from ..shading.paper_material import OBJECT_COORDINATES_OUTPUT
from .shader_inputs import (
    DEFAULT_UV_MAP,
    LOCAL_POSITION,
    OBJECT_COLOR,
    is_local_position_input,
    is_object_input,
    iterate_nodes,
)

OBJECT_PREFIX = "object:"  # Of the vertex attribute that stands for an object's property.
TEXEL_COORDINATES = "bake:texel"  # The vertex attribute that gives the position in the image.
ATTRIBUTE_TYPES = {1: "FLOAT", 2: "FLOAT2", 3: "FLOAT_VECTOR", 4: "FLOAT_COLOR"}
HUE_CHROMA_RANGE = (0.3, 0.45)  # Over which a Multiply layer goes from gray to its hue.
JITTER_SCALE = 2e-6  # Relative to the largest coordinate: about 16 float32 steps.


@dataclass(frozen=True)
class BakeMesh:
    positions: FloatArray  # (vertex_count, 3), in world space
    attributes: dict[str, FloatArray]  # Each (vertex_count, n). One is TEXEL_COORDINATES.
    triangles: IntArray  # (triangle_count, 3)
    material_indices: IntArray  # (triangle_count,)


def _replace_outputs(tree: NodeTree, node: Any, name: str, output_indices: dict[int, int]) -> None:
    """Move the links of a node's outputs to the mapped outputs of a new Attribute node."""
    attribute = tree.nodes.new("ShaderNodeAttribute")
    attribute.attribute_name = OBJECT_PREFIX + name
    for old_index, new_index in output_indices.items():
        for socket in [link.to_socket for link in node.outputs[old_index].links]:
            tree.links.new(attribute.outputs[new_index], socket)


def _convert_tint_to_emission(tree: NodeTree, transparent: Any) -> None:
    """Approximate a tinted Transparent BSDF, as of a Multiply layer, by alpha blending.

    Alpha blending transmits all channels equally, and can add a hue only by emitting it, which
    lightens what is dark. So a pale tint, such as a cel shadow, becomes a neutral gray. A
    saturated one keeps its hue, and is exact over white.
    """
    builder = NodeTreeBuilder(tree)
    tint = SocketExpression(builder, transparent.inputs[0].links[0].from_socket)
    red, green, blue = tint.split_components()
    least = builder.add_math("MINIMUM", builder.add_math("MINIMUM", red, green), blue)
    greatest = builder.add_math("MAXIMUM", builder.add_math("MAXIMUM", red, green), blue)
    hue_weight = builder.add_node("ShaderNodeMapRange", greatest - least, *HUE_CHROMA_RANGE)[0]
    rest = builder.add_node("ShaderNodeVectorMath", tint, least, operation="SUBTRACT")[0]
    transmission = rest * (1 - hue_weight) + least  # Math nodes take the mean of a vector.
    replacement = builder.add_node(
        "ShaderNodeAddShader",
        builder.add_node("ShaderNodeBsdfTransparent", transmission)[0],
        builder.add_node("ShaderNodeEmission", rest, hue_weight)[0],
    )[0]
    for socket in [link.to_socket for link in transparent.outputs[0].links]:
        tree.links.new(replacement.socket, socket)


class TextureBaker(ExitStack):
    """A temporary scene for baking. Leaving the context removes all that it created."""

    def __init__(self, materials: Sequence[Material]) -> None:
        super().__init__()
        if not hasattr(bpy.context.scene, "cycles"):
            raise BrushError("Export needs Cycles. Enable it under Preferences > Add-ons.")
        self._source_materials = materials
        self._temporary_ids = self.enter_context(remove_on_exit())
        self._group_copies: dict[NodeTree, NodeTree] = {}

    def bake_mesh(self, mesh: BakeMesh, size: tuple[int, int], margin: int) -> FloatArray:
        """Return premultiplied linear RGBA, bottom row first, shape (height, width, 4).

        Each chart's edge is extended by `margin` texels.
        """
        if not self._temporary_ids:
            self._scene = self._create_scene()
            self._image = self._track_data_block(
                bpy.data.images.new("Bake", 1, 1, alpha=True, float_buffer=True)
            )
            self._materials = [self._copy_material(each) for each in self._source_materials]
        self._image.scale(*size)
        obj = self._track_data_block(bpy.data.objects.new("Bake", self._create_mesh(mesh, size)))
        # A ray that passes through a texel must not hit other ink.
        obj.visible_camera = obj.visible_diffuse = obj.visible_glossy = obj.visible_shadow = False
        self._scene.collection.objects.link(obj)
        view_layer = self._scene.view_layers[0]
        obj.select_set(True, view_layer=view_layer)
        bake_context = bpy.context.temp_override(
            scene=self._scene,
            view_layer=view_layer,
            object=obj,
            active_object=obj,
            selected_objects=[obj],
        )
        # The operator prints advice to save the image, which is only temporary.
        with bake_context, redirect_stdout(io.StringIO()):
            bpy.ops.object.bake(
                type="COMBINED",
                pass_filter={"EMIT", "DIRECT", "DIFFUSE"},
                uv_layer=obj.data.uv_layers[-1].name,
                margin=margin,
                margin_type="EXTEND",
                use_clear=True,
            )
        self._scene.collection.objects.unlink(obj)
        obj.data.clear_geometry()
        pixels = np.empty((size[1], size[0], 4), np.float32)
        self._image.pixels.foreach_get(pixels.ravel())
        return pixels

    def _track_data_block(self, data_block: Any) -> Any:
        self._temporary_ids.append(data_block)
        return data_block

    def _create_scene(self) -> Scene:
        scene = self._track_data_block(bpy.data.scenes.new("Bake"))
        scene.render.engine = "CYCLES"
        scene.cycles.samples = 1
        scene.cycles.use_denoising = False
        scene.cycles.use_adaptive_sampling = False
        # Under an even white sky, a lit material that the user assigned bakes to its base color.
        scene.world = self._track_data_block(bpy.data.worlds.new("Bake"))
        scene.world.color = (1, 1, 1)
        for node in iterate_nodes(scene.world.node_tree):
            if node.type == "BACKGROUND":
                node.inputs[0].default_value = (1, 1, 1, 1)
        return scene

    def _create_mesh(self, source: BakeMesh, size: tuple[int, int]) -> Mesh:
        attributes = dict(source.attributes)
        uv_maps = {"Bake": attributes.pop(TEXEL_COORDINATES) / size}
        if LOCAL_POSITION in attributes:
            attributes[OBJECT_PREFIX + LOCAL_POSITION] = attributes.pop(LOCAL_POSITION)
        if DEFAULT_UV_MAP in attributes:
            uv_maps = {DEFAULT_UV_MAP: attributes.pop(DEFAULT_UV_MAP), **uv_maps}
        # Cycles bakes a triangle with no area as opaque black, which would bleed into its
        # neighbors. Ribbons have such triangles at their caps and joins.
        jitter = np.random.default_rng(0).uniform(-1, 1, source.positions.shape)
        positions = source.positions + jitter * JITTER_SCALE * np.abs(source.positions).max()
        mesh = self._track_data_block(
            create_triangle_mesh("Bake", positions, source.triangles, uv_maps)
        )
        for name, values in attributes.items():
            write_attribute(mesh, name, ATTRIBUTE_TYPES[values.shape[1]], "POINT", values)
        mesh.color_attributes.default_color_name = "Color"
        write_attribute(mesh, "material_index", "INT", "FACE", source.material_indices)
        for material in self._materials:
            mesh.materials.append(material)
        return mesh

    def _copy_material(self, source: Material) -> Material:
        material = self._track_data_block(source.copy())
        material.animation_data_clear()
        tree = material.node_tree
        self._replace_object_inputs(tree)
        for node in list(tree.nodes):
            if node.type == "BSDF_TRANSPARENT" and node.inputs[0].is_linked:
                _convert_tint_to_emission(tree, node)
        target = tree.nodes.new("ShaderNodeTexImage")
        target.image = self._image
        target.select = True
        tree.nodes.active = target
        return material

    def _replace_object_inputs(self, tree: NodeTree) -> None:
        """Make `tree`, which is a copy, read each object property from a vertex attribute."""
        for node in list(tree.nodes):
            if node.type == "GROUP" and any(map(is_object_input, iterate_nodes(node.node_tree))):
                if node.node_tree not in self._group_copies:
                    self._group_copies[node.node_tree] = self._track_data_block(
                        node.node_tree.copy()
                    )
                    self._replace_object_inputs(self._group_copies[node.node_tree])
                node.node_tree = self._group_copies[node.node_tree]
            elif node.type == "OBJECT_INFO":
                _replace_outputs(tree, node, OBJECT_COLOR, {1: 0, 2: 3})  # Color and Alpha.
            elif is_local_position_input(node):
                _replace_outputs(tree, node, LOCAL_POSITION, {OBJECT_COORDINATES_OUTPUT: 1})
            elif is_object_input(node):
                node.attribute_type = "GEOMETRY"
                node.attribute_name = OBJECT_PREFIX + node.attribute_name
