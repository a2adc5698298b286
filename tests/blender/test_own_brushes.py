import time

import bpy
import pytest

import brush_core
from blender_brush.training.pen_samples import read_pen_strokes
from blender_brush.training.subprocess_job import SubprocessJob
from blender_brush.ui.icons import get_brush_enum_items
from brush_core.formats.png import decode_png
from brush_core.library import BRUSHES
from helpers.blender import (
    BAR,
    count_data_blocks,
    create_source,
    draw_strokes,
    get_cross_section_widths,
)
from helpers.training_data import create_widening_strokes

ops = bpy.ops.blender_brush


@pytest.fixture
def cycles_disabled():
    import addon_utils  # Importable only after bpy.

    addon_utils.disable("cycles")
    yield
    addon_utils.enable("cycles")


def test_brush_is_learned_without_cycles_and_paints_mouse_lines(cycles_disabled, tmp_path):
    pen = create_source([BAR * 0.001])
    for stroke in create_widening_strokes():
        draw_strokes(pen, [stroke[:, :2]], radius=stroke[:, 2])
    before = count_data_blocks()
    ops.learn(source="STROKES", name="Mine")
    assert count_data_blocks() == before
    assert decode_png(BRUSHES.load_model("Mine").previews["stroke"], "L").min() < 0.2

    mouse = create_source([BAR])
    ops.paint(brush="Mine", width=0.1)
    widths = get_cross_section_widths(mouse)
    assert widths[len(widths) * 2 // 3] > 1.3 * widths[len(widths) // 3]

    ops.rename_model(kind="brush", name="Mine", new_name="Ours")
    assert mouse.blender_brush.brush == "Ours"
    ops.export_model(kind="brush", name="Ours", filepath=str(tmp_path / "Shared"))
    ops.remove_model(kind="brush", name="Ours")
    ops.import_model(kind="brush", filepath=str(tmp_path / "Shared.brush"))
    assert list(BRUSHES.list_user_files()) == ["Shared"]


def test_painting_does_not_change_the_pen_strokes_that_are_learned():
    pen = create_source([BAR])
    for stroke in create_widening_strokes():
        draw_strokes(pen, [stroke[:, :2]], radius=stroke[:, 2])
    expected = read_pen_strokes([pen])
    ops.paint(width=0.2)
    expected_counts = count_data_blocks()
    assert read_pen_strokes([pen]) == expected
    assert count_data_blocks() == expected_counts


def test_too_few_strokes_are_refused_with_advice():
    create_source([BAR])
    with pytest.raises(RuntimeError, match=r"Found 1 strokes.*Draw some"):
        ops.learn(source="STROKES")
    assert not BRUSHES.list_user_files()


def test_training_killed_midway_saves_nothing(user_directory):
    strokes = [stroke.tolist() for stroke in create_widening_strokes()]
    arguments = {"path": str(BRUSHES.get_unused_path("Mine")), "source": strokes}
    job = SubprocessJob("brush_core.learning.pipeline:train_brush_file", arguments)
    while job.poll_progress() and job.progress < 0.2:
        time.sleep(0.02)
    job.process.kill()
    with pytest.raises(brush_core.BrushError, match="Nothing was saved"):
        job.wait_for_result()
    assert job.progress >= 0.2
    assert not [path for path in user_directory.rglob("*") if path.is_file()]


def test_preview_of_an_unlisted_brush_is_a_placeholder():
    settings = create_source([BAR]).blender_brush
    assert settings.previewed_brush == "upright"
    settings.brush = "//shared/theirs.brush"
    assert settings.previewed_brush == " "
    settings.previewed_brush = " "
    assert settings.brush == "//shared/theirs.brush"
    settings.previewed_brush = "dry"
    assert settings.brush == "dry"


def test_damaged_brush_does_not_break_the_list(user_directory):
    (user_directory / "brushes").mkdir(parents=True)
    (user_directory / "brushes" / "bad.brush").write_text("junk")
    assert [item[0] for item in get_brush_enum_items(None, None)] == brush_core.brushes()
    assert all(
        "stroke" in BRUSHES.load_model(name).previews for name in BRUSHES.list_builtin_files()
    )
