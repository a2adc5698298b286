"""Record, complete and accept, on real drawings."""

import bpy
import numpy as np
import pytest
from mathutils import Euler

import blender_brush
from blender_brush.scene import change_tracking
from blender_brush.scene.attributes import write_attribute
from blender_brush.scene.stroke_reader import read_evaluated_layers
from blender_brush.scene.stroke_writer import ensure_current_drawing
from blender_brush.sketch.layer_strokes import read_styled_strokes, read_visible_layers
from blender_brush.ui.sketch_controller import controller
from helpers.blender import flush_updates
from helpers.sketch_figures import (
    create_arc,
    create_character,
    create_half_cat,
    create_posts,
    create_vase,
    measure_deviation,
)
from helpers.sketch_scene import (
    activate_layer,
    count_figure_strokes,
    create_active_object,
    draw_fill,
    draw_strokes,
    get_ghost,
    read_front_strokes,
    read_strokes,
    read_values,
    start_recording,
)

ops = bpy.ops.blender_brush
POSTS = create_posts(4)
VASE_HALF, VASE_REST = create_vase()
CAT = create_half_cat()
DIAGONAL_LINE = np.linspace([-1, -1], [0.5, 0.7], 9)


def shift_strokes(strokes, x):
    return [stroke + np.array([x, 0]) for stroke in strokes]


def add_keyframe(obj, frame_number):
    bpy.context.scene.frame_set(frame_number)
    obj.data.layers.active.frames.new(frame_number)


def test_record_creates_one_object_and_enters_draw_mode():
    bpy.ops.mesh.primitive_cube_add(enter_editmode=True)
    ops.record()
    assert bpy.context.mode == "PAINT_GREASE_PENCIL"
    ops.record()
    assert sorted(obj.type for obj in bpy.data.objects) == ["GREASEPENCIL", "MESH"]


def test_recording_ignores_older_strokes_and_changes_no_data():
    obj = draw_strokes(create_active_object(), [DIAGONAL_LINE])
    ops.record()
    draw_strokes(obj, VASE_HALF)
    assert count_figure_strokes() == len(VASE_HALF)
    assert get_ghost().source == "symmetry"
    assert len(read_strokes(obj)) == 1 + len(VASE_HALF)


def test_remnant_of_an_erased_old_stroke_stays_old():
    obj = draw_strokes(create_active_object(), [DIAGONAL_LINE])
    ops.record()
    draw_strokes(obj, CAT)
    ensure_current_drawing(obj).remove_strokes(indices=[0, 3])
    draw_strokes(obj, [np.vstack([DIAGONAL_LINE[:4], [-0.4, -0.3]])])
    assert count_figure_strokes() == 2
    ensure_current_drawing(obj).remove_strokes(indices=[0, 1])
    obj.data.update_tag()
    flush_updates()
    assert count_figure_strokes() == 0
    assert get_ghost() is None


def test_ghost_below_min_confidence_shows_only_after_complete(scene):
    scene.blender_brush_completion.min_confidence = 100
    draw_strokes(start_recording(), CAT)
    confidence = controller.session.state.suggestion.confidence
    assert get_ghost() is None
    scene.blender_brush_completion.min_confidence = int(100 * confidence)
    assert get_ghost()
    scene.blender_brush_completion.min_confidence = 100
    ops.complete()
    assert get_ghost()


def test_complete_reports_source_and_confidence(capsys):
    draw_strokes(create_active_object(), POSTS)
    ops.complete()
    assert f"Repetition, {get_ghost().confidence:.0%} sure" in capsys.readouterr().out


def test_stroke_after_accept_all_starts_a_new_figure():
    obj = draw_strokes(start_recording(), VASE_HALF)
    ops.accept()
    flush_updates()
    assert get_ghost() is None
    draw_strokes(obj, shift_strokes(CAT[:1], 1.2))
    assert count_figure_strokes() == 1


def test_stroke_elsewhere_starts_a_new_figure_and_returning_resumes_the_old():
    obj = draw_strokes(start_recording(), CAT)
    draw_strokes(obj, shift_strokes(CAT[:2], 6))
    assert count_figure_strokes() == 2
    draw_strokes(obj, [create_arc((0.2, 0.1), 0.05)])
    assert count_figure_strokes() == len(CAT) + 1


@pytest.mark.parametrize(("setting", "value"), [("lock", True), ("opacity", 0.3)])
def test_guide_layer_does_not_count(setting, value):
    obj = start_recording()
    guide_layer = activate_layer(obj, "Guide")
    draw_strokes(obj, [DIAGONAL_LINE])
    setattr(guide_layer, setting, value)
    activate_layer(obj, "Lines")
    draw_strokes(obj, CAT)
    assert count_figure_strokes() == len(CAT)


def test_requested_subject_lasts_for_one_figure():
    obj = draw_strokes(start_recording(), CAT[:1])
    ops.complete(subject="pig")
    draw_strokes(obj, CAT[1:])
    assert controller.session.state.suggestion.subject == "pig"
    draw_strokes(obj, shift_strokes(POSTS, 9))
    assert get_ghost().source == "repetition"


def test_undo_of_accept_restores_the_same_ghost():
    ops.record()
    draw_strokes(bpy.context.object, CAT)
    ops.complete(subject="cat")
    ops.cycle()
    ghost = get_ghost()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    ops.accept("EXEC_DEFAULT", True)
    flush_updates()
    assert get_ghost() is None
    bpy.ops.ed.undo()
    controller.session.obj.data.update_tag()
    flush_updates()
    assert len(read_strokes(controller.session.obj)) == len(CAT)
    assert get_ghost() is ghost


@pytest.mark.parametrize("domain", ["CURVE", "POINT"])
def test_selected_strokes_count_without_a_recording(domain):
    obj = draw_strokes(create_active_object(), [DIAGONAL_LINE, *VASE_HALF])
    is_selected = np.arange(1 + len(VASE_HALF)) > 0
    if domain == "POINT":
        is_selected = is_selected.repeat(read_strokes(obj).counts)
    write_attribute(ensure_current_drawing(obj), ".selection", "BOOLEAN", domain, is_selected)
    ops.complete()
    ops.accept()
    assert measure_deviation(read_front_strokes(obj)[1 + len(VASE_HALF) :], VASE_REST) < 0.02


@pytest.mark.parametrize("axes", [(0, 2), (0, 1), (1, 2)], ids=["front", "top", "right"])
def test_accepted_strokes_lie_on_the_figures_layer_and_plane(axes):
    axes = np.eye(3)[list(axes)]
    obj = draw_strokes(create_active_object(), [DIAGONAL_LINE])
    activate_layer(obj, "Mine").translation = (1, 2, 3)
    obj.scale = (40, 40, 40)
    obj.rotation_euler = Euler((1, 2, 0.5))
    draw_strokes(obj, VASE_HALF, axes)
    ops.complete()
    ops.accept(index=0)
    strokes = read_strokes(obj).split_points()
    expected = [stroke @ axes for stroke in VASE_REST]
    assert measure_deviation(strokes[len(VASE_HALF) :], expected) < 0.02
    assert len(read_strokes(obj, "Lines")) == 1


@pytest.mark.parametrize("is_cyclic", [False, True])
@pytest.mark.parametrize("curve_type", ["BEZIER", "CATMULL_ROM"])
def test_spline_is_read_as_the_line_that_blender_draws(curve_type, is_cyclic):
    obj = draw_strokes(create_active_object(), [create_arc((0, 0), 1, 0, 270, point_count=7)])
    drawing = ensure_current_drawing(obj)
    drawing.set_types(type=curve_type)
    drawing.strokes[0].cyclic = is_cyclic
    if curve_type == "BEZIER":
        points = read_strokes(obj).points
        for name, offset in (("handle_left", -0.2), ("handle_right", 0.2)):
            write_attribute(
                drawing, name, "FLOAT_VECTOR", "POINT", points + np.array([offset, 0, 0])
            )
    obj.data.update_tag()
    expected = read_evaluated_layers(obj)["Lines"].points
    [layer_strokes] = read_visible_layers(obj, frame_number=1)
    [stroke] = read_styled_strokes(obj, layer_strokes, np.array([0]))
    points = stroke.points[:-1] if is_cyclic else stroke.points
    assert points == pytest.approx(expected, abs=1e-4)


def test_generated_strokes_take_the_artists_pressure_profile_and_pen():
    obj = create_active_object()
    obj.data.materials.append(obj.data.materials[0].copy())
    obj.data.materials[1].grease_pencil.color = (1, 0, 0, 1)
    pen = {"material_index": 1, "softness": 0.4, "opacity": 0.7, "vertex_color": (0, 0, 0, 1)}
    draw_strokes(obj, CAT, radius=lambda t: 0.005 + 0.03 * np.sin(np.pi * t), **pen)
    ops.complete(subject="cat")
    ops.accept()
    strokes = read_strokes(obj)
    assert len(strokes) > len(CAT)
    for radii in np.split(strokes.radii, strokes.offsets[1:-1])[len(CAT) :]:
        assert [radii[0], radii.max(), radii[-1]] == pytest.approx([0.005, 0.035, 0.005], abs=2e-3)
    for name, value in pen.items():
        assert np.allclose(read_values(obj, name), value), name


def test_lines_accepted_after_a_fill_are_lines():
    obj = draw_strokes(start_recording(), CAT)
    draw_fill(obj, CAT[0][:-1])
    ops.complete(subject="cat")
    ops.accept()
    added = read_strokes(obj).slice_strokes(len(CAT) + 1, len(read_strokes(obj)))
    assert len(added) and added.show_stroke.all()
    assert not added.fills[:, 3].any()


def test_single_strokes_are_accepted_in_order_or_by_index():
    obj = draw_strokes(start_recording(), VASE_HALF)
    point_counts = [len(stroke) for stroke in get_ghost().strokes]
    ops.accept(stroke=len(point_counts) - 1)
    for _ in point_counts[1:]:
        flush_updates()
        ops.accept(one_stroke=True)
    assert list(read_strokes(obj).counts[len(VASE_HALF) :]) == [
        point_counts[-1],
        *point_counts[:-1],
    ]
    assert get_ghost() is None


def test_extend_adds_copies_before_and_after_accepting():
    obj = draw_strokes(start_recording(), POSTS)
    first_count = len(get_ghost().strokes)
    ops.extend()
    assert len(get_ghost().strokes) > first_count
    ops.accept()
    ops.extend()
    ops.accept()
    left_edges = [stroke[:, 0].min() for stroke in read_front_strokes(obj)]
    assert len(left_edges) >= len(POSTS) + first_count + 2
    assert np.diff(left_edges) == pytest.approx(0.25, abs=0.02)


def test_dismiss_lasts_until_the_next_stroke_and_stop_ends_the_recording():
    posts = create_posts(6)
    obj = draw_strokes(start_recording(), posts[:4])
    ops.dismiss()
    flush_updates()
    assert get_ghost() is None
    draw_strokes(obj, posts[4:5])
    assert get_ghost()
    ops.stop_recording()
    draw_strokes(obj, posts[5:])
    assert not ops.accept.poll()


def test_ghost_shows_only_on_its_keyframe(scene):
    obj = draw_strokes(create_active_object(), POSTS)
    obj.data.layers[0].frames.new(5)
    ops.complete()
    scene.frame_set(5)
    assert get_ghost() is None
    scene.frame_set(4)
    assert get_ghost()


@pytest.mark.parametrize("use_auto_keying", [True, False])
def test_accept_on_a_later_frame_follows_auto_keying(scene, use_auto_keying):
    scene.tool_settings.use_keyframe_insert_auto = use_auto_keying
    obj = draw_strokes(start_recording(), VASE_HALF)
    scene.frame_set(10)
    ops.accept(one_stroke=True)
    flush_updates()
    ops.accept()
    whole_count = len(VASE_HALF) + len(VASE_REST)
    assert len(read_strokes(obj, frame_number=10)) == whole_count
    first_count = len(read_strokes(obj, frame_number=1))
    assert first_count == (len(VASE_HALF) if use_auto_keying else whole_count)


@pytest.mark.parametrize("reference_frame", [1, 9], ids=["previous", "next"])
def test_neighboring_keyframe_completes_a_pose_with_its_attributes(scene, reference_frame):
    scene.frame_set(reference_frame)
    obj = draw_strokes(create_active_object(), create_character(), radius=0.03, softness=0.5)
    add_keyframe(obj, 5)
    ops.record()
    pose = shift_strokes(create_character(lean=0.15), 0.4)
    draw_strokes(obj, pose[:4], radius=0.01)
    assert get_ghost().source == "reference"
    ops.accept()
    assert measure_deviation(read_front_strokes(obj)[4:], pose[4:]) < 0.04
    assert read_strokes(obj).radii[-1] == pytest.approx(0.03)
    assert read_values(obj, "softness")[4:] == pytest.approx(0.5)


def test_pose_carries_its_fills_to_a_new_keyframe_but_not_the_background():
    obj = start_recording()
    activate_layer(obj, "Background")
    draw_strokes(obj, [np.linspace([-4, -0.8], [4, -0.8], 9)])
    activate_layer(obj, "Fills")
    draw_fill(obj, create_character()[0])
    activate_layer(obj, "Lines")
    draw_strokes(obj, create_character())
    add_keyframe(obj, 5)
    pose = shift_strokes(create_character(), 0.5)
    draw_strokes(obj, pose[:4])
    assert count_figure_strokes() == 4
    ops.accept()
    keyframe_counts = {layer.name: len(layer.frames) for layer in obj.data.layers}
    assert keyframe_counts == {"Lines": 2, "Background": 1, "Fills": 2}
    assert len(read_strokes(obj, "Fills", 1)) == 1
    fill = read_strokes(obj, "Fills")
    assert fill.fills.tolist() == [pytest.approx([1, 0.8, 0, 1])]
    assert not fill.show_stroke.any()
    assert measure_deviation(read_front_strokes(obj, "Fills"), pose[:1]) < 0.04


def test_fill_on_the_same_layer_goes_under_the_lines():
    obj = create_active_object()
    ensure_current_drawing(obj)
    draw_fill(obj, create_character()[0])
    draw_strokes(obj, create_character())
    add_keyframe(obj, 5)
    draw_strokes(obj, create_character(lean=0.1)[:4])
    ops.complete()
    ops.accept()
    assert list(read_strokes(obj).show_stroke) == [False] + [True] * 9


@pytest.mark.parametrize(
    ("strokes", "message"),
    [([], "empty"), ([np.zeros((1, 2))], "dot|length"), ([np.eye(2)] * 10_000, "10,000")],
    ids=["empty", "dot", "too_many"],
)
def test_invalid_figure_is_refused(strokes, message):
    obj = create_active_object()
    if strokes:
        draw_strokes(obj, strokes)
    with pytest.raises(RuntimeError, match=message):
        ops.complete()


def test_refused_accept_leaves_the_drawing_unchanged():
    obj = draw_strokes(create_active_object(), CAT)
    ops.complete(subject="cat")
    with pytest.raises(RuntimeError, match="from 0 to 2"):
        ops.accept(index=3)
    with pytest.raises(RuntimeError, match="stroke is 99"):
        ops.accept(stroke=99)
    layer = obj.data.layers[0]
    group = obj.data.layer_groups.new("Group")
    obj.data.layers.move_to_layer_group(layer, group)
    for node in (layer, group):
        node.lock = True
        with pytest.raises(RuntimeError, match="locked"):
            ops.accept()
        node.lock = False
    layer.current_frame().drawing.remove_strokes(indices=[1])
    with pytest.raises(RuntimeError, match="changed"):
        ops.accept()
    assert len(read_strokes(obj, "Lines")) == len(CAT) - 1


def test_opening_a_file_ends_the_recording(tmp_path):
    draw_strokes(start_recording(), POSTS)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "fence.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "fence.blend"))
    [obj] = bpy.data.objects
    assert len(read_strokes(obj)) == len(POSTS)
    assert controller.session is None


def test_recording_survives_renaming_and_ends_on_deletion():
    obj = draw_strokes(start_recording(), POSTS)
    obj.name = "Renamed"
    assert get_ghost()
    bpy.data.objects.remove(obj)
    change_tracking.dispatch_changes()
    assert not controller.is_recording
    assert get_ghost() is None


def test_disabling_ends_the_recording():
    draw_strokes(start_recording(), POSTS)
    blender_brush.unregister()
    blender_brush.register()
    assert controller.session is None
