"""The node group that shades ink. Its formulas are in `brush_core.ink.shading_model`."""

from dataclasses import asdict
from functools import partial

import bpy
from bpy.types import NodeTree

from brush_core.ink.brush import Brush
from brush_core.ink.shader_backend import ShaderControls
from brush_core.ink.shader_variants import SHADERS

from .generated_data import mark_pristine
from .node_backend import NodeBackend, create_node_group
from .node_builder import NodeTreeBuilder
from .node_group_cache import ensure_cached_group

SHADER_VERSION = 5  # Increment it when the formulas change, so that a repaint rebuilds the nodes.


def ensure_ink_node_group(name: str, brush: Brush, variant: str, boils: bool) -> NodeTree:
    """Return the shader of a brush, which is built on first use.

    Its inputs are Color and then the fields of ShaderControls: Load, Dryness, Wetness, Bleed,
    Opacity, Clock and Boil. Its outputs are Color and Alpha.

    Args:
        name: The brush's name, for the group's.
        brush: The brush whose textures and parameters the group holds.
        variant: A key of SHADERS.
        boils: Whether the group has the Boil input, and the nodes that depend on it.
    """
    key = f"shader {SHADER_VERSION} {variant} {boils} {brush.digest}"
    group_name = f"Ink {bpy.path.basename(name)} {variant.title()}"
    return ensure_cached_group(key, partial(_build_group, group_name, key, brush, variant, boils))


def _build_group(name: str, key: str, brush: Brush, variant: str, boils: bool) -> NodeTree:
    defaults = {field.title(): value for field, value in asdict(ShaderControls()).items()}
    if not boils:
        del defaults["Boil"]
    tree = create_node_group(name, key, ["Color", *defaults], ["Color", "Alpha"])
    for socket_name, value in defaults.items():
        tree.interface.items_tree[socket_name].default_value = value

    builder = NodeTreeBuilder(tree)
    color, *controls = builder.add_node("NodeGroupInput")[: 1 + len(defaults)]
    pigment = SHADERS[variant](NodeBackend(builder), brush, ShaderControls(*controls))
    if pigment.gain != 1:
        color = builder.add_node(
            "ShaderNodeVectorMath", color, pigment.gain, pigment.lift, operation="MULTIPLY_ADD"
        )[0]
    builder.add_node("NodeGroupOutput", color, pigment.alpha)
    builder.arrange_nodes()
    mark_pristine(tree)
    return tree
