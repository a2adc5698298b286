"""The source-versus-ink oracle: a painted scene renders as the unpainted one does."""

import os
from pathlib import Path

import bpy
import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from blender_brush.cli.scene_input import select_objects
from helpers.blender import add_front_camera, create_source, draw_strokes, render_pixels

LINE_RADIUS = 0.09
SOLID_BRUSH = {
    "brush": "liner",
    "width": 2 * LINE_RADIUS,
    "load": 1,
    "dryness": 0,
    "wetness": 0,
    "taper": 0,
    "variation": 0,
    "fill_style": "FLAT",
}
IMAGE_SIZE = 96
EDGE_WINDOW_SIZE = 5  # Pixels this close to an edge differ by the brush's shape.
MAX_GRADIENT = 0.2
MAX_COLOR_ERROR = 0.12
MAX_MISMATCH_COUNT = 6
RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)
YELLOW, BLACK = (1, 1, 0, 1), (0, 0, 0, 1)


def create_square(half_size, x=0.0, z=0.0):
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half_size + [x, z]


def create_line(start, end):
    return np.linspace(start, end, 12)


def set_up_oracle(engine="CYCLES"):
    camera = add_front_camera(size=IMAGE_SIZE)
    scene = bpy.context.scene
    scene.render.engine = engine
    scene.cycles.samples = 4
    scene.view_layers[0].use_pass_z = True  # Without it, no mesh hides Grease Pencil in Cycles.
    scene.eevee.taa_render_samples = 4
    return camera


def create_unlit_source():
    """Create an empty Grease Pencil object that renders in its own colors."""
    source = create_source([create_line((-1, 0), (1, 0))])
    source.data.layers[0].current_frame().drawing.remove_strokes()
    source.use_grease_pencil_lights = False
    return source


def draw_line(source, start, end, color=BLACK, **options):
    draw_strokes(source, [create_line(start, end)], radius=LINE_RADIUS, color=color, **options)


def paint_solid(sources):
    select_objects(sources)
    bpy.ops.blender_brush.paint(**SOLID_BRUSH)


def assert_images_match(actual, expected):
    """Compare coverage, color and depth order, away from the edges in `expected`."""
    window = (EDGE_WINDOW_SIZE, EDGE_WINDOW_SIZE, 1)
    ranges = maximum_filter(expected, window) - minimum_filter(expected, window)
    is_interior = ranges.max(axis=2) < MAX_GRADIENT
    is_wrong = is_interior & (np.abs(actual - expected).max(axis=2) > MAX_COLOR_ERROR)
    mismatch_count = int(is_wrong.sum())
    if mismatch_count > MAX_MISMATCH_COUNT and (directory := os.environ.get("ORACLE_IMAGES")):
        name = bpy.path.clean_name(os.environ["PYTEST_CURRENT_TEST"].split("::")[-1])
        image = np.hstack([expected, actual, np.repeat(is_wrong[..., None], 3, axis=2)])
        Image.fromarray((255 * image).astype(np.uint8)).save(Path(directory) / f"{name}.png")
    assert mismatch_count <= MAX_MISMATCH_COUNT


def assert_ink_matches_source(sources, frames=(1,)):
    """Render `frames`, paint `sources` on the first of them, and render again."""
    expected = [render_pixels(frame) for frame in frames]
    assert any(image.min() < 0.9 for image in expected), "The scene is blank"
    bpy.context.scene.frame_set(frames[0])
    paint_solid(sources)
    for frame, image in zip(frames, expected, strict=True):
        assert_images_match(render_pixels(frame), image)
