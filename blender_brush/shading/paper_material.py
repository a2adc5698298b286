"""The material of a sheet of paper."""

import bpy
from bpy.types import Material, Object

from brush_core.ink.paper_texture import PAPERS, compute_paper_brightness

from .generated_data import is_pristine, mark_pristine
from .node_backend import NodeBackend, build_paper_grain, ensure_paper_grain_group
from .node_builder import NodeTreeBuilder

OBJECT_COORDINATES_OUTPUT = 3  # Of the Texture Coordinate node.


def assign_paper_material(sheet: Object, kind: str, keep_current: bool) -> None:
    """Give `sheet` a material of PAPERS[kind], and give all ink the grain of `sheet`.

    With `keep_current`, a material that the sheet has stays on it. Otherwise it stays in the
    file if the user has edited it.
    """
    build_paper_grain(ensure_paper_grain_group(), kind, sheet)
    current = sheet.active_material
    if current and keep_current:
        return
    sheet.active_material = _create_paper_material(kind)
    if current and not current.users:
        if is_pristine(current):
            bpy.data.materials.remove(current)
        else:
            current.use_fake_user = True


def _create_paper_material(kind: str) -> Material:
    material = bpy.data.materials.new(f"Paper {kind.replace('_', ' ').title()}")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"
    material.diffuse_color = (*PAPERS[kind].color, 1)

    material.node_tree.nodes.clear()
    builder = NodeTreeBuilder(material.node_tree)
    u, v, _ = builder.add_node("ShaderNodeTexCoord")[OBJECT_COORDINATES_OUTPUT].split_components()
    brightness = compute_paper_brightness(NodeBackend(builder), kind, u, v)
    emission = builder.add_node("ShaderNodeEmission", None, brightness)[0]
    emission.socket.node.inputs[0].default_value = material.diffuse_color
    builder.add_node("ShaderNodeOutputMaterial", emission)
    builder.arrange_nodes()
    mark_pristine(material)
    return material
