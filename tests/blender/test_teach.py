"""Teach from recordings, objects and keyframes, and the child processes behind the panels."""

import pkgutil
import shutil
from concurrent.futures import Future
from dataclasses import replace

import bpy
import pytest

from blender_brush.cli.scene_input import select_objects
from blender_brush.sketch.completion_process import CompletionProcess
from blender_brush.sketch.session import CompletionSession
from blender_brush.training.subprocess_job import SubprocessJob
from blender_brush.ui.operators.background import running_jobs
from blender_brush.ui.sketch_controller import controller
from brush_core import BrushError
from brush_core.library import BRUSHES, SUBJECTS
from brush_core.sketch.completion_request import CompletionRequest, compute_response
from brush_core.sketch.styled_stroke import StyledStroke
from helpers.blender import link_new_object
from helpers.sketch_figures import create_character, create_posts, measure_deviation
from helpers.sketch_scene import (
    activate_layer,
    create_active_object,
    draw_fill,
    draw_strokes,
    get_ghost,
    read_front_strokes,
    read_strokes,
    start_recording,
)

ops = bpy.ops.blender_brush
POSES = [create_character(lean) for lean in (-0.2, -0.1, 0.05, 0.2)]


@pytest.fixture
def job_arguments(monkeypatch):
    """Capture the arguments of Teach's job instead of training."""
    captured = {}

    class CapturingJob:
        def __init__(self, function_name, arguments):
            assert pkgutil.resolve_name(function_name)
            captured.update(arguments)

        def wait_for_result(self):
            return len(captured["drawings"])

    monkeypatch.setattr("blender_brush.training.subprocess_job.SubprocessJob", CapturingJob)
    return captured


def test_taught_subject_carries_pressure_materials_layers_and_fills_to_another_file(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", "/nonexistent")
    obj = start_recording()
    obj.data.layers.move_bottom(activate_layer(obj, "Color"))
    for index, pose in enumerate(POSES):
        pose = [stroke + 5 * index for stroke in pose]
        activate_layer(obj, "Lines")
        draw_strokes(obj, pose, radius=lambda t: 0.04 * (1 - 0.75 * t))
        activate_layer(obj, "Color")
        draw_fill(obj, pose[0])
        ops.keep_drawing()
    ops.teach(name="鳥")
    assert controller.kept_drawings == []
    assert running_jobs == {}
    ops.rename_model(kind="subject", name="鳥", new_name="Walker")
    assert bpy.context.window_manager.blender_brush_sketch.subject == "Walker"

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    obj = create_active_object()
    activate_layer(obj, "Pencil")
    pose = create_character()
    draw_strokes(obj, pose[:4], radius=lambda t: 0.02 * (1 - 0.75 * t))
    ops.complete(subject="Walker")
    ops.accept()
    assert [layer.name for layer in obj.data.layers] == ["Color", "Pencil"]
    assert obj.data.layers.active.name == "Pencil"
    assert measure_deviation(read_front_strokes(obj)[4:], pose[4:]) < 0.05
    lines = read_strokes(obj)
    assert lines.radii[[lines.offsets[-2], -1]] == pytest.approx([0.02, 0.005], rel=0.1)
    fill = read_strokes(obj, "Color")
    assert fill.fills.tolist() == [pytest.approx([1, 0.8, 0, 1])]
    assert not fill.show_stroke.any()
    assert list(obj.data.materials.keys()) == ["Black", "Paint"]


def test_teach_reads_selected_objects(job_arguments):
    for pose in POSES[:2]:
        draw_strokes(create_active_object(), pose)
    bpy.ops.curve.primitive_bezier_circle_add()
    bpy.ops.object.select_all(action="SELECT")
    ops.teach(name="objects")
    assert sorted(map(len, job_arguments["drawings"])) == [1, 9, 9]


def test_teach_reads_painted_curves_as_it_reads_unpainted_ones(job_arguments):
    for pose in POSES[:2]:
        draw_strokes(create_active_object(), pose)
    curves = bpy.data.hair_curves.new("Curves")
    curves.add_curves([3])
    curves.position_data.foreach_set("vector", [0, 0, 0, 1, 0, 1, 2, 0, 0])
    painted = link_new_object(curves)
    sources = list(bpy.context.scene.objects)
    select_objects(sources)
    ops.teach(name="unpainted")
    expected = job_arguments["drawings"]
    select_objects([painted])
    ops.paint()
    select_objects(sources)
    ops.teach(name="painted")
    assert job_arguments["drawings"] == expected


def test_teach_reads_selected_keyframes(job_arguments, scene):
    obj = create_active_object()
    layer = activate_layer(obj, "Lines")
    for frame_number in range(1, 6):
        scene.frame_set(frame_number)
        layer.frames.new(frame_number).select = frame_number > 2
        draw_strokes(obj, POSES[0][:frame_number])
    ops.teach(name="keyframes")
    assert list(map(len, job_arguments["drawings"])) == [3, 4, 5]


def test_refused_teach_preserves_the_kept_drawings():
    with pytest.raises(RuntimeError, match=r"\b0\b"):
        ops.teach(name="nothing")
    obj = start_recording()
    for pose in POSES:
        draw_strokes(obj, pose)
        ops.keep_drawing()
    ops.drop_drawing()
    with pytest.raises(RuntimeError, match="already a subject"):
        ops.teach(name="cat")
    assert len(controller.kept_drawings) == 3


def test_ghosts_pause_after_keep_drawing_and_resume_after_stop():
    obj = draw_strokes(start_recording(), POSES[0])
    ops.keep_drawing()
    draw_strokes(obj, [post + 5 for post in create_posts(4)])
    assert get_ghost() is None
    ops.stop_recording()
    ops.record()
    draw_strokes(obj, [post + 9 for post in create_posts(4)])
    assert get_ghost()
    assert len(controller.kept_drawings) == 1


@pytest.mark.parametrize(
    "attributes",
    [{"material": 3}, {"material": {"name": "x"}}, {"softness": "soft"}, {"fill_color": [1]}],
)
def test_invalid_attribute_of_a_shared_subject_changes_nothing(attributes):
    obj = draw_strokes(create_active_object(), create_posts(4))
    ops.complete()
    strokes = get_ghost().styled_strokes
    strokes[-1] = replace(strokes[-1], stroke_attributes=attributes)
    with pytest.raises(RuntimeError, match="invalid stroke attribute"):
        ops.accept()
    assert len(read_strokes(obj)) == 4


def test_model_paths_may_be_relative_to_the_blend_file(tmp_path):
    draw_strokes(create_active_object(), POSES[0][:3])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    shutil.copy(BRUSHES.get_path("liner"), tmp_path / "b.brush")
    shutil.copy(SUBJECTS.get_path("bird"), tmp_path / "s.subject")
    ops.export_model(kind="brush", name="//b.brush", filepath="//copy.brush")
    ops.import_model(kind="brush", filepath="//copy.brush")
    assert list(BRUSHES.list_user_files()) == ["copy"]
    ops.complete(subject="//s.subject")
    assert get_ghost().source == "subject"


def test_objects_and_materials_follow_a_renamed_brush():
    ops.import_model(kind="brush", filepath=str(BRUSHES.get_path("liner")))
    [name] = BRUSHES.list_user_files()
    obj = create_active_object()
    all_settings = [
        obj.blender_brush,
        obj.blender_brush.layers.add(),
        obj.data.materials[0].blender_brush,
    ]
    for settings in all_settings:
        settings.brush = name
    ops.rename_model(kind="brush", name=name, new_name="Mine")
    assert [settings.brush for settings in all_settings] == ["Mine"] * 3


def test_job_reports_the_cause_of_a_crash():
    job = SubprocessJob("brush_core:no_such_function", {})
    with pytest.raises(BrushError, match=r"Nothing was saved.*no_such_function"):
        job.wait_for_result()


def test_completion_process_returns_responses_and_errors():
    process = CompletionProcess()
    try:
        posts = [StyledStroke(post) for post in create_posts(4)]
        failing = process.submit_request(CompletionRequest(posts, "griffin", [], []))
        succeeding = process.submit_request(CompletionRequest(posts, "", [], []))
        with pytest.raises(BrushError, match="griffin"):
            failing.result()
        assert succeeding.result().suggestions[0].source == "repetition"
    finally:
        process.stop_process()
    assert not process.is_running


def test_stale_response_is_dropped():
    futures = []

    def submit_request(request):
        futures.append((Future(), request))
        return futures[-1][0]

    obj = create_active_object()
    session = CompletionSession(obj, is_recording=True)
    posts = create_posts(5)
    for strokes in (posts[:4], posts[4:]):
        draw_strokes(obj, strokes)
        session.sync_with_drawing("", submit_request)
    (stale_future, _), (latest_future, latest_request) = futures
    assert stale_future.cancelled()
    assert session.is_computing and not session.state.suggestions
    latest_future.set_result(compute_response(latest_request))
    session.collect_response()
    assert session.state.suggestions and not session.is_computing
