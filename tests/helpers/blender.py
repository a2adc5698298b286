"""Build scenes, read their ink, and render them."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from blender_brush.cli.scene_input import select_objects
from blender_brush.ink.object_links import get_ink_objects
from blender_brush.scene.attributes import read_attribute
from blender_brush.scene.change_tracking import dispatch_changes
from blender_brush.scene.render_setup import configure_cycles, create_paper_world, render_image
from blender_brush.scene.stroke_writer import (
    append_strokes,
    create_object_from_strokes,
    create_stroke_material,
)
from brush_core.geometry.stroke_batch import StrokeBatch

BAR = np.array([[-0.8, 0], [0.8, 0]])
EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
DATA_COLLECTIONS = ("objects", "meshes", "materials", "images", "node_groups", "curves", "scenes")
SUBPROCESS_TIMEOUT_SECONDS = 300


def create_pencil_strokes(strokes, radius=0.01, color=(0, 0, 0, 0.6), **fields):
    """Return a batch with 2D strokes on the front plane. The defaults are a mouse line's."""
    strokes = [np.insert(s, 1, 0, axis=1) if s.shape[1] == 2 else s for s in strokes]
    colors = np.tile(np.float32(color), (sum(map(len, strokes)), 1))
    radii = [np.broadcast_to(radius, len(stroke)) for stroke in strokes]
    return StrokeBatch.from_strokes(strokes, radii, colors=colors, **fields)


def create_source(strokes, **options):
    """Create and select a Grease Pencil object. `options` go to `create_pencil_strokes`."""
    source = create_object_from_strokes("Drawing", create_pencil_strokes(strokes, **options))
    bpy.context.view_layer.update()
    select_objects([source])
    return source


def create_curve_source(spline_type, points, cyclic=False):
    """Create and select a legacy curve through 2D `points` in the XY plane."""
    curve = bpy.data.curves.new("Curve", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new(spline_type)
    spline.use_cyclic_u = cyclic
    controls = spline.bezier_points if spline_type == "BEZIER" else spline.points
    controls.add(len(points) - 1)
    for control, (x, y) in zip(controls, points, strict=True):
        control.co = (x, y, 0, 1)[: len(control.co)]
        if spline_type == "BEZIER":
            control.handle_left_type = "AUTO"
            control.handle_right_type = "AUTO"
    return link_new_object(curve)


def link_new_object(data, name="Lines"):
    obj = bpy.data.objects.new(name, data)
    bpy.context.collection.objects.link(obj)
    bpy.context.view_layer.update()
    select_objects([obj])
    return obj


def ensure_drawing(source, layer=None, frame=None):
    """Return the current drawing of a layer, or that of a new keyframe at `frame`."""
    layers = source.data.layers
    target = (layers.get(layer) or layers.new(layer)) if layer else layers[0]
    keyframe = target.frames.new(frame) if frame else target.current_frame() or target.frames.new(1)
    return keyframe.drawing


def draw_strokes(source, strokes, layer=None, frame=None, material_index=0, **options):
    """Add strokes to the current drawing, or to a new layer or keyframe."""
    batch = create_pencil_strokes(strokes, **options)
    append_strokes(source, ensure_drawing(source, layer, frame), batch, material_index)


def draw_fill(source, outline, color, layer=None, frame=None):
    """Add a fill with no line, and return its new material."""
    material = create_stroke_material("Fill", show_stroke=False, show_fill=True)
    source.data.materials.append(material)
    material_index = len(source.data.materials) - 1
    draw_strokes(
        source,
        [outline],
        layer,
        frame,
        material_index,
        cyclic=np.array([True]),
        show_stroke=np.array([False]),
        fills=np.float32([color]),
        fill_groups=np.array([material_index]),
    )
    return material


def insert_keys(owner, name, values_by_frame):
    for frame, value in values_by_frame.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def flush_updates():
    """Do what Blender does after an edit: evaluate the scene, and run the timer."""
    bpy.context.view_layer.update()
    dispatch_changes()


def get_rendered_ink_objects(source):
    """Return the evaluated ink objects that show anything on the current frame."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    ink_objects = [ink.evaluated_get(depsgraph) for ink in get_ink_objects(source)]
    return [ink for ink in ink_objects if not ink.hide_render and ink.data.vertices]


def get_world_vertices(source):
    """Return the vertices of the ink that shows on the current frame, shape (vertex_count, 3)."""
    parts = [np.empty((0, 3))]
    for ink in get_rendered_ink_objects(source):
        matrix = np.array(ink.matrix_world)
        parts.append(read_attribute(ink.data, "position") @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate(parts)


def get_attribute_by_stroke(source, name="position"):
    """Return an attribute of the ink that shows, by stroke id."""
    values_by_stroke = {}
    for ink in get_rendered_ink_objects(source):
        stroke_ids = read_attribute(ink.data, "stroke_id")
        values = read_attribute(ink.data, name)
        values_by_stroke |= {each: values[stroke_ids == each] for each in np.unique(stroke_ids)}
    return values_by_stroke


def get_centerline_points(source):
    return get_world_vertices(source).reshape(-1, 2, 3).mean(axis=1)


def get_cross_section_widths(source):
    rows = get_world_vertices(source).reshape(-1, 2, 3)
    return np.linalg.norm(rows[:, 0] - rows[:, 1], axis=1)


def count_data_blocks():
    return {name: len(getattr(bpy.data, name)) for name in DATA_COLLECTIONS}


def add_front_camera(scale=2.0, size=96):
    """Add an orthographic camera that looks along +Y at a white world."""
    scene = bpy.context.scene
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.type = "ORTHO"
    camera.data.ortho_scale = scale
    camera.location = (0, -10, 0)
    camera.rotation_euler = (np.pi / 2, 0, 0)
    scene.collection.objects.link(camera)
    scene.camera = camera
    scene.render.resolution_x = size
    scene.render.resolution_y = size
    create_paper_world(scene)
    configure_cycles(scene)
    background = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    background.inputs[0].default_value = (1, 1, 1, 1)
    bpy.context.view_layer.update()
    return camera


def create_emission_material(color):
    material = bpy.data.materials.new("Emission")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree = material.node_tree
    output = next(node for node in tree.nodes if node.type == "OUTPUT_MATERIAL")
    emission = tree.nodes.new("ShaderNodeEmission")
    emission.inputs[0].default_value = color
    tree.links.new(emission.outputs[0], output.inputs[0])
    return material


def read_pixels(path):
    return np.asarray(Image.open(path).convert("RGBA")) / 255


def render_pixels(frame=None):
    """Return sRGB values, top row first, shape (height, width, 3)."""
    if frame is not None:
        bpy.context.scene.frame_set(frame)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "render.png"
        render_image(bpy.context.scene, path)
        return read_pixels(path)[..., :3]


def render_darkness(frame=None):
    return 1 - render_pixels(frame).mean(axis=2)


def run_python(script, *arguments, python=sys.executable, **environment):
    """Run `script` in a new process, and return its standard output."""
    exit_statement = "\nimport os, sys; sys.stdout.flush(); os._exit(0)"
    process = subprocess.run(
        [python, "-P", "-c", script + exit_statement, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=SUBPROCESS_TIMEOUT_SECONDS,
        env=os.environ | environment,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout
