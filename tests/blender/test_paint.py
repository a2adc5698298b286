"""Paint on one frame: sources, settings, failures."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from scipy.spatial import KDTree

from blender_brush.cli.scene_input import select_objects
from blender_brush.ink import paint_plan
from blender_brush.ink.object_links import get_ink_objects
from blender_brush.scene.attributes import read_attribute, write_attribute
from blender_brush.scene.stroke_writer import create_grease_pencil_object, ensure_current_drawing
from helpers.blender import (
    BAR,
    add_front_camera,
    count_data_blocks,
    create_curve_source,
    create_source,
    draw_fill,
    draw_strokes,
    get_attribute_by_stroke,
    get_centerline_points,
    get_cross_section_widths,
    get_world_vertices,
    link_new_object,
    render_darkness,
)
from helpers.core import PRESETS, create_circle, create_wave

ops = bpy.ops.blender_brush


def get_median_width(source):
    return np.median(get_cross_section_widths(source))


@pytest.mark.parametrize("brush", PRESETS)
def test_paint_creates_one_valid_mesh_and_leaves_the_strokes_unchanged(brush, scene):
    source = create_source([create_wave(), BAR])
    expected_points = read_attribute(ensure_current_drawing(source), "position")
    assert ops.paint(brush=brush, width=0.05) == {"FINISHED"}
    (ink,) = get_ink_objects(source)
    assert set(scene.objects) == {source, ink}
    assert not ink.data.validate()
    assert {"Color", "bristles", "paper", "flow", "timing", "stroke_id", "UVMap"} <= set(
        ink.data.attributes.keys()
    )
    assert all(image.packed_file for image in bpy.data.images)
    assert get_median_width(source) == pytest.approx(0.05, rel=0.3)
    assert np.array_equal(
        read_attribute(ensure_current_drawing(source), "position"), expected_points
    )


def test_repaint_replaces_the_ink_and_leaves_no_orphans():
    source = create_source([create_wave()])
    ops.paint(seed=3)
    expected_vertices = get_world_vertices(source)
    expected_counts = count_data_blocks()
    ops.paint(brush="dry", seed=4, dabs=True)
    ops.paint(brush="upright", seed=3, dabs=False)
    assert count_data_blocks() == expected_counts
    assert np.array_equal(get_world_vertices(source), expected_vertices)


def test_settings_that_are_not_given_stay():
    source = create_source([create_wave()])
    ops.paint(brush="side", width=0.07)
    ops.paint(seed=2)
    assert source.blender_brush.brush == "side"
    assert source.blender_brush.width == pytest.approx(0.07)


def test_automatic_width_is_shown_and_kept():
    source = create_source([create_wave()], radius=0.001)
    source.scale = (3, 3, 3)
    ops.paint(brush="liner")
    assert source.blender_brush.width == 0
    assert source.blender_brush.effective_width == pytest.approx(get_median_width(source), rel=0.2)
    expected = get_attribute_by_stroke(source)[0]
    draw_strokes(source, [BAR * 5], radius=0.004)
    ops.paint()
    assert np.array_equal(get_attribute_by_stroke(source)[0], expected)


def test_automatic_width_is_measured_once_width_is_cleared():
    source = create_source([create_wave()], radius=0.001)
    ops.paint(brush="liner", width=0.1)
    assert source.blender_brush.automatic_width == 0
    expected = get_attribute_by_stroke(source)[0]
    draw_strokes(source, [BAR], radius=0.004)
    ops.paint()
    assert np.array_equal(get_attribute_by_stroke(source)[0], expected)
    ops.paint(width=0)
    assert 0 < source.blender_brush.effective_width < 0.05


def test_cached_node_groups_leave_no_duplicates_or_unused_data():
    create_source([BAR])
    ops.paint(brush="liner")
    expected = count_data_blocks()
    for brush in ("sumi", "liner", "sumi"):
        ops.remove_ink()
        ops.paint(brush=brush)
    ops.paint(brush="liner")
    assert count_data_blocks() == expected
    assert not bpy.data.libraries


def test_material_has_no_suffix_from_an_unused_one_that_the_cache_brought():
    source = create_source([BAR])
    ops.paint(brush="streaky", dabs=True)
    ops.remove_ink()
    ops.paint(brush="streaky", dabs=False)
    assert get_ink_objects(source)[0].active_material.name == "Ink streaky"


def test_cached_material_is_named_after_the_current_brush():
    source = create_source([BAR])
    draw_fill(source, create_circle(0.3), (1, 0, 0, 1))
    for brush in ("liner", "sumi", "liner"):
        ops.paint(brush=brush, fill_style="FLAT")
        (ink,) = get_ink_objects(source)
        names = {material.name for material in ink.data.materials}
        assert names == {f"Ink {brush}", f"Ink {brush} Flat Fill"}
        ops.remove_ink()


def test_sources_painted_together_get_one_width():
    long_curve = create_curve_source("POLY", BAR * 5)
    short_curve = create_curve_source("POLY", BAR * 0.5 + 1)
    short_curve.scale = (2, 2, 2)
    select_objects([long_curve, short_curve])
    ops.paint(brush="liner", variation=0)
    expected = long_curve.blender_brush.effective_width
    assert short_curve.blender_brush.effective_width == pytest.approx(expected)
    assert get_median_width(long_curve) == pytest.approx(expected, rel=0.2)


def test_pressure_opacity_and_color_carry_over_unless_overridden():
    source = create_source([BAR], color=(1, 0, 0, 0.6))
    draw_strokes(source, [BAR + 1], radius=0.03, color=(0, 0, 1, 0.3))

    def get_width_ratio():
        thin, thick = (np.ptp(points[:, 2]) for points in get_attribute_by_stroke(source).values())
        return thick / thin

    ops.paint(brush="liner", variation=0)
    colors = [values[0].tolist() for values in get_attribute_by_stroke(source, "Color").values()]
    assert colors == [[1, 0, 0, 1], [0, 0, 1, 0.5]]
    assert get_width_ratio() == pytest.approx(3, rel=0.25)
    ops.paint(colour=(0, 1, 0, 1), use_pressure=False, use_opacity=False)
    for values in get_attribute_by_stroke(source, "Color").values():
        assert (values == [0, 1, 0, 1]).all()
    assert get_width_ratio() == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize("scale", [(1, 1, 1), (3, 1, 0.4), (-2, 2, 2), (1, 0, 1)])
def test_any_transform_keeps_the_ink_on_the_line_at_its_width(scale):
    source = create_source([create_circle(1, 200)])
    source.matrix_world = Matrix.LocRotScale((5, -3, 2), Euler((0.4, 1.1, 2)), scale)
    ops.paint(brush="liner", width=0.03, variation=0)
    matrix = np.array(source.matrix_world)
    line = np.insert(create_circle(1, 5000), 1, 0, axis=1) @ matrix[:3, :3].T + matrix[:3, 3]
    assert KDTree(line).query(get_centerline_points(source))[0].max() < 0.03
    assert get_median_width(source) == pytest.approx(0.031, rel=0.15)


def test_ink_lies_in_the_plane_of_a_slanted_drawing():
    axes = np.array(Euler((0.5, 0.9, 0.2)).to_matrix())
    source = create_source([create_wave() @ axes[:2], (BAR + 0.5) @ axes[:2]])
    ops.paint(width=0.05)
    assert np.ptp(get_world_vertices(source) @ axes[2]) < 0.001


def test_straight_line_on_its_own_layer_lies_in_the_plane_of_the_drawing():
    source = create_source([np.insert(create_wave(), 2, 0, axis=1)])
    draw_strokes(source, [np.insert(BAR, 2, 0, axis=1)], layer="Horizon")
    ops.paint(width=0.05)
    assert np.ptp(get_world_vertices(source)[:, 2]) < 0.002


@pytest.mark.parametrize(
    ("spline_type", "radius"), [("POLY", 0.96), ("BEZIER", 0.99), ("NURBS", 0.91)]
)
@pytest.mark.parametrize("bevel_depth", [0, 0.1])
def test_legacy_curves(spline_type, radius, bevel_depth):
    source = create_curve_source(spline_type, create_circle(1, 8), cyclic=True)
    source.data.bevel_depth = bevel_depth
    expected_counts = count_data_blocks()
    ops.paint(width=0.02)
    assert np.linalg.norm(get_centerline_points(source), axis=1) == pytest.approx(radius, abs=0.05)
    assert np.ptp(get_world_vertices(source)[:, 2]) < 0.001
    ops.remove_ink()
    assert count_data_blocks() == expected_counts
    assert source.data.bevel_depth == pytest.approx(bevel_depth)


@pytest.mark.parametrize(("smoothing", "is_straight"), [("AUTO", True), ("ALL", False)])
def test_poly_curve_stays_straight_unless_smoothed(smoothing, is_straight):
    source = create_curve_source("POLY", [(-1, 0), (0, 0.17), (1, 0)])
    ops.paint(brush="liner", width=0.01, smoothing=smoothing)
    xs, ys, _ = get_centerline_points(source).T
    assert (np.abs(ys - 0.17 * (1 - np.abs(xs))).max() < 0.01) == is_straight


def test_mirrored_curve_is_painted_on_both_sides():
    source = create_curve_source("POLY", create_wave(12) + 1)
    source.modifiers.new("Mirror", "MIRROR")
    ops.paint()
    assert get_world_vertices(source)[:, 0].min() < -1.9


def test_curves_object_is_painted_with_its_radii_and_does_not_render():
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([4])
    write_attribute(curves, "position", "FLOAT_VECTOR", "POINT", np.outer(range(4), [1, 0, 0]))
    write_attribute(curves, "radius", "FLOAT", "POINT", np.array([1, 1, 3, 3]) / 4)
    source = link_new_object(curves)
    ops.paint(brush="liner", width=0.02)
    widths = np.interp(
        [0.6, 2.3], get_centerline_points(source)[:, 0], get_cross_section_widths(source)
    )
    assert widths[1] > 2.2 * widths[0]
    add_front_camera()
    assert render_darkness()[:44].max() == 0


def test_text_object_is_painted_along_its_skeleton_and_does_not_render():
    bpy.ops.object.text_add(rotation=(np.pi / 2, 0, 0))
    source = bpy.context.object
    source.data.body = "l"
    add_front_camera()
    ops.paint(brush="liner")
    assert len(get_attribute_by_stroke(source)) == 1
    assert render_darkness().max() > 0.5
    source["draw_on"] = 0.0
    source.update_tag()
    assert render_darkness().max() == 0


def test_bezier_strokes_are_followed_between_their_control_points():
    source = create_source([np.array([[0.0, 0], [1, 0]])])
    drawing = ensure_current_drawing(source)
    drawing.set_types(type="BEZIER")
    handles = np.array([[0, 0, 1], [1, 0, 1]])
    for side in ("left", "right"):
        write_attribute(drawing, f"handle_type_{side}", "INT8", "POINT", np.zeros(2))
        write_attribute(drawing, f"handle_{side}", "FLOAT_VECTOR", "POINT", handles)
    ops.paint(width=0.02)
    assert get_centerline_points(source)[:, 2].max() == pytest.approx(0.75, abs=0.015)


def test_modifiers_apply_and_hidden_layers_do_not():
    source = create_source([BAR + 1])
    draw_strokes(source, [BAR + 9], layer="Hidden")
    source.data.layers["Hidden"].hide = True
    source.modifiers.new("Mirror", "GREASE_PENCIL_MIRROR")
    for _ in range(2):
        ops.paint()
        assert len(get_attribute_by_stroke(source)) == 2
    assert np.abs(get_world_vertices(source)).max() < 2


def test_report_counts_strokes_fills_and_skipped_strokes(capfd):
    source = create_source([BAR, BAR + np.nan])
    draw_fill(source, create_circle(0.3), (1, 0, 0, 1))
    source.data.layers.new("Empty")
    ops.paint()
    expected = "Painted 1 stroke and 1 fill; skipped 1 with numbers that are not finite"
    assert expected in capfd.readouterr().out
    assert np.isfinite(get_world_vertices(source)).all()


@pytest.mark.parametrize("fill_style", ["AUTO", "WASH", "BRUSHED", "FLAT"])
def test_drawing_of_fills_only_is_painted(fill_style):
    source = create_source([BAR])
    ensure_current_drawing(source).remove_strokes()
    draw_fill(source, create_circle(0.5), (0, 0, 0, 1))
    add_front_camera(size=32)
    ops.paint(fill_style=fill_style)
    darkness = render_darkness()
    assert darkness[12:20, 12:20].mean() > 0.3
    assert darkness[:4].max() == 0


def test_report_names_what_a_mesh_cannot_do(capfd):
    source = create_source([BAR])
    source.shader_effects.new("Halo", "FX_GLOW")
    draw_fill(source, create_circle(0.3), (1, 0, 0, 1))
    source.data.layers[0].use_lights = True
    bpy.context.scene.world = bpy.data.worlds.new("Dark")
    instance = link_new_object(None, "Instance")
    instance.rotation_euler.z = np.pi
    instance.instance_collection = bpy.data.collections.new("Instanced")
    instance.instance_collection.objects.link(source)
    select_objects([source])
    ops.paint()
    expected = "ink cannot reproduce the visual effect Halo, lighting, the order of strokes"
    assert expected in capfd.readouterr().out


def test_touching_fragments_are_joined_and_specks_dropped():
    fragments = [BAR / 2 - [0.4, 0], (BAR / 2 + [0.4, 0])[::-1], BAR / 200 + 0.5]
    source = create_source(fragments)
    ops.paint(width=0.02)
    assert len(get_attribute_by_stroke(source)) == 3
    ops.paint(join_fragments="ALL")
    (vertices,) = get_attribute_by_stroke(source).values()
    assert np.ptp(vertices[:, 0]) > 1.55


def test_error_says_what_to_select():
    with pytest.raises(RuntimeError, match="Select a Grease Pencil or curve"):
        ops.paint()


def test_drawing_with_no_keyframe_is_refused():
    link_new_object(create_grease_pencil_object("Empty").data)
    with pytest.raises(RuntimeError, match="no lines to paint"):
        ops.paint()


@pytest.mark.parametrize(
    ("options", "offset", "scale", "message"),
    [
        ({"brush": "mop"}, 0, 1, "mop"),
        ({"width": 1e-9}, 0, 1, "wider"),
        ({"seed": 1}, 1e9, 1, "origin"),
        ({"seed": 1}, 0, 0, "scaled to nothing"),
    ],
)
def test_failure_leaves_every_source_unchanged(options, offset, scale, message):
    painted = create_source([create_wave()])
    ops.paint(width=0.02)
    invalid = create_source([create_wave() + offset])
    invalid.scale = (scale,) * 3
    invalid.blender_brush.width = 0.02
    select_objects([painted, invalid])
    expected_vertices = get_world_vertices(painted)
    expected_counts = count_data_blocks()
    with pytest.raises(RuntimeError, match=message):
        ops.paint(**options)
    assert count_data_blocks() == expected_counts
    assert np.array_equal(get_world_vertices(painted), expected_vertices)
    assert (painted.blender_brush.brush, painted.blender_brush.seed) == ("upright", 0)
    assert not invalid.modifiers


def test_row_limit_is_enforced_before_any_ink_is_generated(monkeypatch):
    source = create_source([BAR])
    for frame in range(2, 12):
        draw_strokes(source, [BAR + frame / 100] * 10, frame=frame)
    monkeypatch.setattr(paint_plan, "generate_keyframe_meshes", pytest.fail)
    with pytest.raises(RuntimeError, match="the limit is 12,000,000"):
        ops.paint(width=2e-5)


def test_row_limit_counts_the_vertices_of_fills(monkeypatch):
    source = create_source([])
    draw_fill(source, create_circle(0.5), (0, 0, 1, 0.5))
    monkeypatch.setattr("brush_core.ink.incremental_update.MAX_ROW_COUNT", 1000)
    ops.paint(width=0.1)
    monkeypatch.setattr(paint_plan, "generate_keyframe_meshes", pytest.fail)
    with pytest.raises(RuntimeError, match="the limit is 1,000"):
        ops.paint(width=0.001)


def test_paint_is_one_undo_step():
    create_source([create_wave()])
    bpy.ops.ed.undo_push()
    ops.paint("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert not bpy.data.meshes
    assert not bpy.data.objects["Drawing"].modifiers


def test_source_in_an_excluded_collection_is_refused(scene):
    source = create_source([BAR])
    excluded = bpy.data.collections.new("Excluded")
    scene.collection.children.link(excluded)
    excluded.objects.link(source)
    scene.collection.objects.unlink(source)
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    with (
        bpy.context.temp_override(selected_objects=[source]),
        pytest.raises(RuntimeError, match="excluded"),
    ):
        ops.paint()


def test_brush_path_relative_to_the_file_is_found(tmp_path):
    ops.export_model(kind="brush", name="dry", filepath=str(tmp_path / "own.brush"))
    source = create_source([BAR])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    ops.paint(brush="//own.brush")
    assert get_ink_objects(source)
