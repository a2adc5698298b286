"""Ink materials. They read the ink's attributes and custom properties, and need no add-on."""

from dataclasses import dataclass
from functools import partial

import bpy
from bpy.types import Material, Node

from brush_core.ink.brush import Brush
from brush_core.ink.keyframe_mesh import SlotKind
from brush_core.ink.shader_backend import ALL_DRAWN

from .generated_data import is_pristine, mark_pristine
from .ink_shader import SHADER_VERSION, ensure_ink_node_group
from .node_builder import NodeTreeBuilder
from .node_group_cache import ensure_cached_data
from .socket_expression import SocketExpression

MATERIAL_VERSION = 3  # Increase it when the nodes change, so that a repaint builds them again.
DEFAULT_CONTROL = 0.5  # Load, dryness and wetness are stored relative to it, as missing ones are 0.
VIEWPORT_COLOR = (0.02, 0.02, 0.02, 1)
# On objects and materials, OWNERSHIP_KEY is taken by the add-on's registered settings.
SPECIFICATION_KEY = "ink_specification"
_OPAQUE_KINDS = (SlotKind.OPAQUE_FLAT, SlotKind.OPAQUE_BRUSHED)
_NON_COLOR_SHADERS = {"ADD_SHADER", "BSDF_TRANSPARENT", "MIX_SHADER"}


@dataclass(frozen=True)
class MaterialSpecification:
    brush_name: str
    brush: Brush
    kind: SlotKind = SlotKind.RIBBON
    style_index: int = 0  # Selects the object's `ink_controls_N`.
    blend_mode: str = "REGULAR"  # As a Grease Pencil layer's.
    boils: bool = False
    is_masked: bool = False

    @property
    def variant(self) -> str:
        return self.kind.name.removeprefix("OPAQUE_")

    @property
    def name(self) -> str:
        suffix = "" if self.kind >= SlotKind.RIBBON else f" {self.variant.title()} Fill"
        return f"Ink {bpy.path.basename(self.brush_name)}{suffix}"

    @property
    def key(self) -> str:
        brush_digest = "" if self.variant == "FLAT" else self.brush.digest
        versions = f"{MATERIAL_VERSION} {SHADER_VERSION}"
        options = f"{self.style_index} {self.blend_mode} {self.boils} {self.is_masked}"
        return f"{versions} {self.kind.name} {brush_digest} {options}"


def ensure_ink_material(specification: MaterialSpecification) -> Material:
    """Return a material that the user has not changed, which is built if there is none."""
    return ensure_cached_data(
        f"{specification.name} {specification.key}",
        partial(_find_pristine_material, specification),
        partial(_build_ink_material, specification),
    )


def _find_pristine_material(specification: MaterialSpecification) -> Material | None:
    for material in bpy.data.materials:
        if (
            material.get(SPECIFICATION_KEY) == specification.key
            and not material.library
            # The cache may have brought an equal material that is named after another brush.
            and (material.users or material.name.startswith(specification.name))
            and is_pristine(material)
        ):
            return material
    return None


def _build_ink_material(specification: MaterialSpecification) -> Material:
    material = create_material(specification.name)
    builder = NodeTreeBuilder(material.node_tree)
    color, alpha = _add_ink_shader(builder, specification)
    if specification.blend_mode == "REGULAR":
        connect_unlit_output(builder, color, alpha)
        _set_render_method(material, specification.kind in _OPAQUE_KINDS)
    else:
        _connect_blended_output(builder, color, alpha, specification.blend_mode)
    material[SPECIFICATION_KEY] = specification.key
    mark_pristine(material)
    return material


def is_broken(material: Material) -> bool:
    """Return whether `material` came from an ink material, and no longer outputs any color."""
    if SPECIFICATION_KEY not in material:
        return False
    pending = [node for node in material.node_tree.nodes if node.type == "OUTPUT_MATERIAL"]
    while pending:
        for shader in _get_input_shaders(pending.pop()):
            is_tinted = shader.type == "BSDF_TRANSPARENT" and shader.inputs[0].is_linked
            if is_tinted or shader.type not in _NON_COLOR_SHADERS:
                return False
            pending.append(shader)
    return True


def create_material(name: str) -> Material:
    """Return an alpha-blended material that has no nodes and lights nothing."""
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    material.node_tree.nodes.clear()
    material.diffuse_color = VIEWPORT_COLOR
    material.surface_render_method = "BLENDED"
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"
    return material


def connect_unlit_output(
    builder: NodeTreeBuilder, color: SocketExpression, alpha: SocketExpression
) -> None:
    """Output `color` to camera rays only, in the form that the glTF exporter takes as unlit."""
    is_camera_ray = builder.add_node("ShaderNodeLightPath")[0]
    transparent = builder.add_node("ShaderNodeBsdfTransparent")[0]
    emission = builder.add_node("ShaderNodeEmission", color)[0]
    unlit = builder.add_node("ShaderNodeMixShader", is_camera_ray, transparent, emission)[0]
    surface = builder.add_node("ShaderNodeMixShader", alpha, transparent, unlit)[0]
    builder.add_node("ShaderNodeOutputMaterial", surface)
    builder.arrange_nodes()


def _add_ink_shader(
    builder: NodeTreeBuilder, specification: MaterialSpecification
) -> list[SocketExpression]:
    """Feed the brush's group. Ink that lacks the object properties, as after a join, is whole."""
    color, _, _, opacity = builder.add_attribute("Color")
    opacity *= builder.add_node("ShaderNodeObjectInfo")[2]
    if specification.kind >= SlotKind.RIBBON:
        use_tint = builder.add_attribute("ink_use_tint", "OBJECT")[2]
        tint, _, _, tint_alpha = builder.add_attribute("ink_tint", "OBJECT")
        color = builder.add_node("ShaderNodeMixRGB", use_tint, color, tint)[0]
        opacity *= (tint_alpha - 1) * use_tint + 1
    if specification.is_masked:
        distance, lost, kept = builder.add_attribute("ink_mask")[1].split_components()
        opacity *= builder.add_math("GREATER_THAN", distance, 0) * (kept + lost - 1) + (1 - lost)

    _, offsets, _, bleed = builder.add_attribute(
        f"ink_controls_{specification.style_index}", "OBJECT"
    )
    defaults = (DEFAULT_CONTROL,) * 3
    controls = builder.add_node("ShaderNodeVectorMath", offsets, defaults)[0].split_components()
    time_scale, start, _ = builder.add_attribute("ink_clock", "OBJECT")[1].split_components()
    undrawn = builder.add_attribute("ink_undrawn", "OBJECT")[2]
    is_drawn = builder.add_math("LESS_THAN", undrawn, 1e-6)
    clock = is_drawn * ALL_DRAWN + (1 - (undrawn + start)) / time_scale
    boil = builder.add_attribute("ink_boil", "OBJECT")[2] if specification.boils else None
    group = ensure_ink_node_group(
        specification.brush_name, specification.brush, specification.variant, specification.boils
    )
    return builder.add_node(
        "ShaderNodeGroup", color, *controls, bleed, opacity, clock, boil, node_tree=group
    )


def _connect_blended_output(
    builder: NodeTreeBuilder, color: SocketExpression, alpha: SocketExpression, blend_mode: str
) -> None:
    """Output `background * transmission + emission`, with the terms of a layer's blend mode."""

    def add_math(
        operation: str, *operands: SocketExpression | tuple[float, ...]
    ) -> SocketExpression:
        return builder.add_node("ShaderNodeVectorMath", *operands, operation=operation)[0]

    white = (1.0, 1.0, 1.0)
    alpha = alpha * builder.add_node("ShaderNodeLightPath")[0]
    transmission = None
    emission = None
    if blend_mode == "MULTIPLY":
        transmission = add_math("MULTIPLY_ADD", add_math("SUBTRACT", color, white), alpha, white)
    elif blend_mode == "DIVIDE":
        divisor = add_math("SUBTRACT", white, add_math("MULTIPLY", color, alpha))
        transmission = add_math("DIVIDE", white, add_math("MAXIMUM", divisor, (1e-3,) * 3))
    elif blend_mode == "HARDLIGHT":
        signed = add_math("MULTIPLY_ADD", color, (2.0,) * 3, (-1.0,) * 3)
        transmission = add_math("MULTIPLY_ADD", add_math("ABSOLUTE", signed), alpha, white)
        darkening = add_math("MAXIMUM", add_math("SUBTRACT", (0.0,) * 3, signed), (0.0,) * 3)
        emission = builder.add_node("ShaderNodeEmission", darkening, alpha * -1)[0]
    else:
        emission = builder.add_node(
            "ShaderNodeEmission", color, alpha * (1 if blend_mode == "ADD" else -1)
        )[0]
    transparent = builder.add_node("ShaderNodeBsdfTransparent", transmission)[0]
    surface = builder.add_node("ShaderNodeAddShader", transparent, emission)[0]
    builder.add_node("ShaderNodeOutputMaterial", surface)
    builder.arrange_nodes()


def _set_render_method(material: Material, is_opaque: bool) -> None:
    """Choose between EEVEE's two kinds of transparency.

    Blended is exact, but writes no depth. Dithered does, so opaque fills use it to cover what is
    behind them, and all ink does while the camera has depth of field.
    """
    if is_opaque:
        material.surface_render_method = "DITHERED"
        return
    driver = material.driver_add("surface_render_method").driver
    variable = driver.variables.new()
    variable.name = "use_dof"
    variable.type = "CONTEXT_PROP"
    variable.targets[0].data_path = "camera.data.dof.use_dof"
    variable.targets[0].use_fallback_value = True
    driver.expression = "1 - use_dof"  # The enum's values are 0 for Dithered and 1 for Blended.


def _get_input_shaders(node: Node) -> list[Node]:
    return [link.from_node for each in node.inputs if each.type == "SHADER" for link in each.links]
