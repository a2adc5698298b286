"""Each operator is one complete undo step, in every mode."""

import bpy
import pytest

from helpers.blender import create_curve_source, create_source, flush_updates, get_world_vertices
from helpers.core import create_wave

ops = bpy.ops.blender_brush

OPERATOR_ARGUMENTS = {
    "paint": {"seed": 7},
    "bake": {"frame_start": 1, "frame_end": 2},
    "refit": {},
    "show_source": {},
    "detach": {},
    "remove_ink": {},
    "palette_brush": {"brush": "dry"},
    "use_brush": {"name": "dry"},
    "add_paper": {"kind": "WASHI"},
    "standard_view": {},
}
EDIT_MODE_OPERATOR_ARGUMENTS = OPERATOR_ARGUMENTS | {"reseed_strokes": {}, "reverse_strokes": {}}


def read_state():
    """Return what the operators change. Undo invalidates references, so it looks the source up."""
    flush_updates()
    source = bpy.context.view_layer.objects.active
    settings = source.blender_brush
    return {
        "mode": source.mode,
        "objects": sorted(bpy.context.scene.objects.keys()),
        "materials": sorted(bpy.data.materials.keys()),
        "vertices": get_world_vertices(source).round(5).tobytes(),
        "settings": (settings.brush, settings.width, settings.is_hidden, settings.use_bake),
        "view_transform": bpy.context.scene.view_settings.view_transform,
    }


def paint_and_enter_mode(source, mode):
    ops.paint(width=0.11)
    bpy.ops.ed.undo_push()
    bpy.ops.object.mode_set(mode=mode)
    if mode == "EDIT":
        module = bpy.ops.curve if source.type == "CURVE" else bpy.ops.grease_pencil
        module.select_all(action="SELECT")
    bpy.ops.ed.undo_push()


def assert_is_one_undo_step(name, arguments):
    initial_state = read_state()
    getattr(ops, name)("EXEC_DEFAULT", True, **arguments)
    final_state = read_state()
    assert final_state != initial_state
    bpy.ops.ed.undo()
    assert read_state() == initial_state
    bpy.ops.ed.redo()
    assert read_state() == final_state


@pytest.mark.parametrize("mode", ["OBJECT", "PAINT_GREASE_PENCIL"])
@pytest.mark.parametrize("name", OPERATOR_ARGUMENTS)
def test_operator_is_one_undo_step(name, mode):
    paint_and_enter_mode(create_source([create_wave()]), mode)
    assert_is_one_undo_step(name, OPERATOR_ARGUMENTS[name])


@pytest.mark.parametrize("name", EDIT_MODE_OPERATOR_ARGUMENTS)
def test_operator_is_one_undo_step_in_edit_mode(name):
    paint_and_enter_mode(create_source([create_wave()]), "EDIT")
    assert_is_one_undo_step(name, EDIT_MODE_OPERATOR_ARGUMENTS[name])


@pytest.mark.parametrize("name", ["paint", "palette_brush", "reseed_strokes", "reverse_strokes"])
def test_operator_is_one_undo_step_while_a_curve_is_edited(name):
    paint_and_enter_mode(create_curve_source("POLY", [(0, 0), (1, 1), (2, 0)]), "EDIT")
    assert_is_one_undo_step(name, EDIT_MODE_OPERATOR_ARGUMENTS[name])


def test_refit_paints_at_the_width_of_a_first_painting():
    source = create_source([create_wave()])
    ops.paint()
    expected_vertices = get_world_vertices(source)
    ops.paint(width=0.3)
    ops.refit()
    assert get_world_vertices(source) == pytest.approx(expected_vertices, abs=1e-5)
    assert source.blender_brush.effective_width > 0
