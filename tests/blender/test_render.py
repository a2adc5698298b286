"""How ink renders: overlaps, depth, and lines in space."""

import bpy
import numpy as np
import pytest

from brush_core.numeric.color import srgb_to_linear
from helpers.blender import (
    BAR,
    EEVEE,
    add_front_camera,
    create_emission_material,
    create_source,
    get_cross_section_widths,
    get_world_vertices,
    render_darkness,
    render_pixels,
)

ops = bpy.ops.blender_brush


def show_depth_pass(scene):
    """Make renders show the depth in meters, divided by 20."""
    scene.view_layers[0].use_pass_z = True
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
        tree = scene.node_tree
        output = next(node for node in tree.nodes if node.type == "COMPOSITE")
    else:
        tree = bpy.data.node_groups.new("Compositing", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        output = tree.nodes.new("NodeGroupOutput")
        scene.compositing_node_group = tree
    divide = tree.nodes.new("ShaderNodeMath")
    divide.operation = "DIVIDE"
    divide.inputs[1].default_value = 20
    tree.links.new(tree.nodes.new("CompositorNodeRLayers").outputs["Depth"], divide.inputs[0])
    tree.links.new(divide.outputs[0], output.inputs[0])


def test_mouse_line_is_full_strength_and_brushed():
    create_source([BAR])
    add_front_camera(size=200)
    ops.paint(width=0.12)
    middle = render_darkness()[97:103]
    assert middle[:, 25:45].mean() > 0.85
    assert middle[:, 110:150].std() > 0.03


@pytest.mark.parametrize("engine", ["CYCLES", EEVEE])
def test_thirty_crossing_strokes_on_a_coplanar_sheet_keep_all_their_ink(scene, engine):
    add_front_camera()
    scene.render.engine = engine
    scene.eevee.taa_render_samples = 4
    angles = np.linspace(0, np.pi, 30, endpoint=False)
    strokes = [np.outer([-0.9, 0.9], [np.cos(angle), np.sin(angle)]) for angle in angles]
    create_source(strokes, color=(1, 0, 0, 0.03))
    ops.paint(brush="liner", width=0.2, dryness=0, load=1)
    bpy.ops.mesh.primitive_plane_add(size=4, rotation=(np.pi / 2, 0, 0))
    bpy.context.object.data.materials.append(create_emission_material((1, 1, 1, 1)))
    red, green, _ = srgb_to_linear(render_pixels()[46:50, 46:50]).mean(axis=(0, 1))
    assert red > 0.95
    assert green == pytest.approx(0.95**30, abs=0.03)


def test_translucent_loop_has_no_dark_patch_where_it_overlaps_itself():
    square = np.array([[-0.6, -0.6], [0.6, -0.6], [0.6, 0.6], [-0.6, 0.6]])
    create_source([square], color=(0, 0, 0, 0.3), cyclic=np.array([True]))
    add_front_camera(size=200)
    ops.paint(brush="liner", width=0.15, dryness=0)
    transmission = srgb_to_linear(render_pixels()[..., 0])
    assert transmission.min() > 0.47
    assert transmission[40:161:120, 40:161].max() < 0.55


def test_streaks_of_a_long_line_do_not_repeat(scene):
    create_source([BAR / 0.8])
    add_front_camera()
    scene.render.resolution_x = 2400
    scene.render.resolution_y = 16
    ops.paint(brush="dry", width=0.01, variation=0)
    streaks = render_darkness()[4:12, 300:2300]
    streaks -= streaks.mean(axis=1, keepdims=True)
    correlations = [np.mean(streaks[:, lag:] * streaks[:, :-lag]) for lag in range(120, 1000)]
    assert max(correlations) < 0.3 * streaks.var()


def test_scanned_brush_renders_alike_in_eevee_and_cycles(scene):
    create_source([BAR])
    add_front_camera(size=128)
    ops.paint(brush="flat", width=0.3, bleed=0.5)
    expected = render_darkness()
    scene.render.engine = EEVEE
    scene.eevee.taa_render_samples = 4
    assert expected.mean() > 0.05
    assert np.abs(render_darkness() - expected).sum() < 0.12 * expected.sum()


def test_ink_in_focus_is_sharp_in_eevee(scene):
    create_source([BAR])
    camera = add_front_camera(size=64)
    camera.data.type = "PERSP"
    camera.data.lens = 180
    scene.render.engine = EEVEE
    scene.eevee.taa_render_samples = 4
    ops.paint(brush="liner", width=0.12, dryness=0, load=1)
    camera.data.dof.use_dof = True
    camera.data.dof.focus_distance = 10
    camera.data.dof.aperture_fstop = 0.3
    assert render_darkness()[31:33, 20:44].mean() > 0.8


@pytest.mark.filterwarnings("ignore:.Scene.compositing_node_group")
@pytest.mark.parametrize("hide_render", [False, True])
def test_depth_pass_of_cycles_has_the_scene(scene, hide_render):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 2.5, 0.5))
    source = create_source([BAR - [0, 0.5]])
    add_front_camera(size=32)
    ops.paint()
    source.hide_render = hide_render
    show_depth_pass(scene)
    assert 20 * srgb_to_linear(render_pixels()[8, 16, 0]) == pytest.approx(12, abs=0.3)


def test_ribbon_of_a_space_curve_faces_the_camera_without_twisting():
    angles = np.linspace(0, 9, 120)
    source = create_source([np.column_stack([np.cos(angles), np.sin(angles), angles / 3])])
    add_front_camera().data.type = "PERSP"
    ops.paint(width=0.05)
    rows = get_world_vertices(source).reshape(-1, 2, 3)
    to_camera = np.array([0, -10, 0]) - rows.mean(axis=(0, 1))
    normals = np.cross(rows[1:, 1] - rows[:-1, 1], rows[:-1, 0] - rows[:-1, 1])
    assert np.abs((rows[:, 0] - rows[:, 1]) @ to_camera).max() < 0.01
    assert (normals @ to_camera).min() > -0.05 * np.median(normals @ to_camera)


def test_ink_lies_just_above_a_chosen_surface():
    center = np.array([1, 2, 3])
    bpy.ops.mesh.primitive_uv_sphere_add(segments=64, ring_count=32, location=center)
    sphere = bpy.context.object
    angles = np.linspace(0, 9, 60)
    line = np.column_stack([np.cos(angles), np.sin(angles), angles / 5 - 0.9])
    source = create_source([line / np.linalg.norm(line, axis=1, keepdims=True) + center])
    source.blender_brush.facing = "SURFACE"
    source.blender_brush.surface = sphere
    ops.paint(width=0.1)
    rows = get_world_vertices(source).reshape(-1, 2, 3) - center
    radii = np.linalg.norm([rows[:, 0], rows.mean(axis=1), rows[:, 1]], axis=2)
    assert 1 < radii.min() < radii.max() < 1.03
    assert np.median(get_cross_section_widths(source)) == pytest.approx(0.1, rel=0.15)
