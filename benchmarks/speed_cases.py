"""The cases of speed.py. They use documented names alone, so that they run on any release.

Each `prepare_*` function takes the interface, and returns the function to time and one that resets
its effect. The reset is None if the case can run only once in a process.
"""

import gzip
import itertools
import json
import os
import subprocess
import sys
import textwrap
from functools import partial
from pathlib import Path

import numpy as np

from drawings import (
    create_blobs,
    create_scribbles,
    create_short_strokes,
    create_sine_waves,
    create_spiral,
)

WIDTH = 0.02
PEN_RADIUS = 0.01
INTERFACES = ("library", "operator", "command")


def get_output_path(name):
    return Path(os.environ["BLENDER_BRUSH_HOME"]) / name


def read_sketches(data_directory, subject, count):
    (path,) = data_directory.glob(f"sketches/{subject}.ndjson*")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        records = [json.loads(line) for line in itertools.islice(file, count)]
    return [[np.array(stroke).T * [1, -1] / 255 for stroke in r["drawing"]] for r in records]


def read_sketch_grid(data_directory):
    strokes = []
    for index, drawing in enumerate(read_sketches(data_directory, "cat", 300)):
        strokes += [0.64 * stroke + divmod(index, 20) for stroke in drawing]
    return strokes


def read_half_cat(data_directory):
    drawing = max(read_sketches(data_directory, "cat", 5), key=len)
    return drawing[: len(drawing) // 2]


def add_source(keyframes):
    """Add and select a Grease Pencil object with a keyframe for each list of strokes."""
    import bpy

    selection = bpy.context.selected_objects
    bpy.ops.object.grease_pencil_add(type="EMPTY", use_in_front=False)
    source = bpy.context.object
    for obj in selection:
        obj.select_set(True)
    layer = source.data.layers[0]
    for frame_number, strokes in enumerate(keyframes, 1):
        frame = layer.frames[0] if frame_number == 1 else layer.frames.new(frame_number)
        frame.drawing.add_strokes([len(stroke) for stroke in strokes])
        points = np.insert(np.concatenate(strokes), 1, 0, axis=1).astype(np.float32)
        attributes = frame.drawing.attributes
        attributes["position"].data.foreach_set("vector", points.ravel())
        for name, value in (("radius", PEN_RADIUS), ("opacity", 1)):
            attribute = attributes.get(name) or attributes.new(name, "FLOAT", "POINT")
            attribute.data.foreach_set("value", np.full(len(points), value, np.float32))
    source.data.update_tag()
    bpy.context.view_layer.update()


def create_scene(*keyframes):
    """Start an empty scene with one source, and return the add-on's operators."""
    import bpy

    import blender_brush

    bpy.ops.wm.read_homefile(use_empty=True)
    if not hasattr(bpy.types.Object, "blender_brush"):
        blender_brush.register()
    add_source(keyframes)
    return bpy.ops.blender_brush


def save_input_file(strokes):
    import bpy

    create_scene(strokes)
    bpy.ops.wm.save_as_mainfile(filepath=str(get_output_path("input.blend")))
    return get_output_path("input.blend")


def prepare_command(*arguments):
    command = [Path(sys.executable).with_name("blender-brush"), *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True), None


def paint_and_update():
    import bpy

    bpy.ops.blender_brush.paint(width=WIDTH)
    bpy.context.view_layer.update()


def prepare_paint(create_strokes, interface):
    import brush_core

    strokes = create_strokes()
    if interface == "library":
        return partial(brush_core.footprints, strokes), lambda: None
    if interface == "command":
        output_path = get_output_path("output.blend")
        input_path = save_input_file(strokes)
        return prepare_command("paint", input_path, "-o", output_path, "--width", WIDTH)
    return paint_and_update, create_scene(strokes).remove_ink


def prepare_repaint(interface):
    """Paint every stroke anew, in a file that has the ink's nodes and material already."""
    import bpy

    create_scene(create_sine_waves())
    paint_and_update()

    def change_seed():
        bpy.context.object.blender_brush.seed += 1

    change_seed()
    return paint_and_update, change_seed


def prepare_keyframes(keyframe_count, interface):
    strokes = create_scribbles(30)
    scales = 1 + np.arange(keyframe_count) / 500
    operators = create_scene(*[[stroke * scale for stroke in strokes] for scale in scales])
    return paint_and_update, operators.remove_ink


def prepare_fills(fill_style, fill_count, interface):
    """Paint fills that have no line."""
    import bpy

    outlines = create_blobs(fill_count)
    operators = create_scene(outlines)
    source = bpy.context.object
    source.blender_brush.fill_style = fill_style
    style = source.active_material.grease_pencil
    style.fill_color = (0.1, 0.2, 0.5, 0.6 if fill_style == "WASH" else 1)
    if bpy.app.version < (5, 0):
        style.show_fill = True
        style.show_stroke = False
    else:
        attributes = source.data.layers[0].frames[0].drawing.attributes
        fill_ids = np.arange(len(outlines), dtype=np.int32) + 1
        attributes.new("fill_id", "INT", "CURVE").data.foreach_set("value", fill_ids)
        attributes.new("hide_stroke", "BOOLEAN", "CURVE").data.foreach_set("value", fill_ids > 0)
    source.data.update_tag()
    bpy.context.view_layer.update()
    return paint_and_update, operators.remove_ink


def prepare_text(character_count, interface):
    """Write different kanji, in lines of 20."""
    import bpy

    # Level 1 of JIS X 0208, in its EUC-JP rows of 94.
    codes = (divmod(index, 94) for index in range(character_count))
    characters = b"".join(bytes([0xB0 + row, 0xA1 + cell]) for row, cell in codes).decode("euc_jp")
    text = "\n".join(textwrap.wrap(characters, 20))

    def write_and_update():
        bpy.ops.blender_brush.write_text(text=text)
        bpy.context.view_layer.update()

    create_scene()
    return write_and_update, create_scene


def prepare_export(stroke_count, interface):
    operators = create_scene(create_scribbles(stroke_count))
    paint_and_update()
    return partial(operators.export, filepath=str(get_output_path("output.glb"))), None


def create_render_scene(stroke_count):
    """Frame a selected source with an orthographic camera, 512 pixels square with 16 samples."""
    import bpy

    strokes = create_short_strokes(stroke_count)
    create_scene(strokes)
    scene = bpy.context.scene
    size = float(np.concatenate(strokes).max())
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location = (size / 2, -10, size / 2)
    scene.camera.rotation_euler = (np.pi / 2, 0, 0)
    scene.camera.data.type = "ORTHO"
    scene.camera.data.ortho_scale = size
    scene.render.resolution_x = scene.render.resolution_y = 512
    scene.cycles.samples = scene.eevee.taa_render_samples = 16
    scene.cycles.use_denoising = False
    return scene


def prepare_eevee(is_engine_warm, interface):
    """Render ink once. A render of the unpainted scene first compiles Blender's own shaders."""
    import bpy

    create_render_scene(30)
    if is_engine_warm:
        bpy.ops.render.render()
    paint_and_update()
    return bpy.ops.render.render, None


def prepare_cycles(interface):
    import bpy

    create_render_scene(10_000).render.engine = "CYCLES"
    paint_and_update()
    return bpy.ops.render.render, lambda: None


def prepare_completion(data_directory, subject, interface):
    import brush_core

    strokes = read_half_cat(data_directory)
    if interface == "library":
        return partial(brush_core.complete, strokes, subject or None), lambda: None
    if interface == "command":
        output_path = get_output_path("output.blend")
        input_path = save_input_file(strokes)
        return prepare_command("complete", input_path, "-o", output_path, f"--subject={subject}")
    return partial(create_scene(strokes).complete, subject=subject), partial(create_scene, strokes)


def prepare_teach(data_directory, interface):
    import brush_core

    houses = read_sketches(data_directory, "house", 20)
    if interface == "library":
        return partial(brush_core.teach, houses), None
    return partial(create_scene(*houses).teach, name="Mine"), None


def prepare_learn(data_directory, interface):
    scan_path = data_directory / "scans" / "flat-brush.jpg"
    if interface == "command":
        return prepare_command("train-brush", scan_path)
    operators = create_scene(create_sine_waves(1))
    return partial(operators.learn, source="SCAN", filepath=str(scan_path)), None


def prepare_enable(interface):
    import bpy  # noqa: F401

    return lambda: __import__("blender_brush").register(), None


def get_cases(data_directory):
    """Return each case's `prepare` function and its interfaces, by name."""
    drawings = {
        "one stroke": partial(create_sine_waves, 1),
        "1,000 sine waves": create_sine_waves,
        "1,000 short strokes": partial(create_short_strokes, 1000),
        "10,000 short strokes": partial(create_short_strokes, 10_000),
        "a line of 100,000 points": partial(create_spiral, 100_000),
        "a line of a million points": partial(create_spiral, 1_000_000),
        "300 real sketches": partial(read_sketch_grid, data_directory),
    }
    operator_only = ("operator",)
    cases = {"enable the add-on": (prepare_enable, operator_only)}
    for name, create_strokes in drawings.items():
        cases[f"paint {name}"] = (partial(prepare_paint, create_strokes), INTERFACES)
    cases["repaint 1,000 sine waves with another seed"] = (prepare_repaint, operator_only)
    for count in (25, 250):
        name = f"paint {count} keyframes of 30 strokes"
        cases[name] = (partial(prepare_keyframes, count), operator_only)
    for fill_style, count in itertools.product(("WASH", "BRUSHED"), (30, 300)):
        prepare = partial(prepare_fills, fill_style, count)
        cases[f"paint {count} {fill_style.lower()} fills"] = (prepare, operator_only)
    for count in (100, 1000):
        cases[f"write {count:,} characters"] = (partial(prepare_text, count), operator_only)
    for count in (30, 300, 3000):
        cases[f"export {count:,} strokes"] = (partial(prepare_export, count), operator_only)
    return cases | {
        "render the first frame with ink in EEVEE": (partial(prepare_eevee, True), operator_only),
        "start EEVEE and render that frame": (partial(prepare_eevee, False), operator_only),
        "render 10,000 strokes in Cycles": (prepare_cycles, operator_only),
        "complete a cat": (partial(prepare_completion, data_directory, "cat"), INTERFACES),
        "complete, guessing": (partial(prepare_completion, data_directory, ""), INTERFACES),
        "teach from 20 drawings": (partial(prepare_teach, data_directory), INTERFACES[:2]),
        "learn from 20 scanned strokes": (partial(prepare_learn, data_directory), INTERFACES[1:]),
    }
