"""The nodes that formulas compile to, rendered in Cycles."""

import bpy
import numpy as np
import pytest

from blender_brush.shading.material import create_material
from blender_brush.shading.node_backend import NodeBackend
from blender_brush.shading.node_builder import NodeTreeBuilder
from brush_core.ink.software_shading import ArrayBackend
from brush_core.numeric.color import srgb_to_linear
from helpers.blender import add_front_camera, render_pixels

IMAGE_SIDE = 16


def compute_nested_value(backend, first, second, unused, constant):
    return backend.maximum(first, 0.2) * second * 0.2 + (backend.sin(constant) * first + 0.5)


FORMULAS = {
    "sums": lambda backend, x, y: (x * 0.3 + 1) - (2 - y * 0.4) / 4 + (x * y * 0.1 - y * x * 0.2),
    "products": lambda backend, x, y: (x * -0.5) * (y * 0.6 + 0.2) * 0.7 + abs(x * y - 0.5) / 2,
    "maximum": lambda backend, x, y: (backend.maximum(x * -2, 0.4) + backend.maximum(y + 1, 1)) / 5,
    "clip": lambda backend, x, y: backend.clip(x * -0.8 + 0.3, 0.1, 0.7) * backend.clip(2, 0, 0.9),
    "smoothstep": lambda backend, x, y: (
        backend.smoothstep(x * -2 + 0.3, -1, 0.8) * backend.smoothstep(y * 2, -1, x + 2)
    ),
    "function": lambda backend, x, y: (
        backend.call_function(compute_nested_value, x * -0.5 + 0.1, y * 2, x * y, 0.3) * 0.8
    ),
}


def create_builder():
    material = create_material("Formula")
    builder = NodeTreeBuilder(material.node_tree)
    x, _, y = builder.add_node("ShaderNodeNewGeometry")[0].split_components()
    return material, builder, x, y


@pytest.mark.parametrize("name", FORMULAS)
def test_nodes_compute_the_same_as_numpy(scene, name):
    material, builder, x, y = create_builder()
    emission = builder.add_node("ShaderNodeEmission", FORMULAS[name](NodeBackend(builder), x, y))[0]
    builder.add_node("ShaderNodeOutputMaterial", emission)
    bpy.ops.mesh.primitive_plane_add(size=3, rotation=(np.pi / 2, 0, 0))
    bpy.context.object.data.materials.append(material)
    add_front_camera(size=IMAGE_SIDE)
    scene.cycles.filter_width = 0.01

    centers = (np.arange(IMAGE_SIDE) + 0.5) * 2 / IMAGE_SIDE - 1
    expected = FORMULAS[name](ArrayBackend({}), *np.meshgrid(centers, centers[::-1]))
    assert expected.std() > 0.05
    assert srgb_to_linear(render_pixels()[..., 1]) == pytest.approx(expected.clip(0, 1), abs=0.015)


def test_constants_and_unused_results_add_no_nodes():
    material, builder, x, y = create_builder()
    value = (x * 2 + 1) * 3 - (y - 4) * 0.5 + abs(y) * 0
    builder.add_node("ShaderNodeEmission", NodeBackend(builder).smoothstep(value, 0, 1))
    assert [node.type for node in material.node_tree.nodes].count("MATH") == 1
