"""Paint the manual's pictures: python examples/pictures.py OUTPUT_DIRECTORY [NAME ...]"""

import sys
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw

import blender_brush
import brush_core
import figures
from blender_brush.cli.scene_input import select_objects
from blender_brush.cli.scene_output import save_scene
from blender_brush.scene.stroke_writer import create_object_from_strokes
from brush_core.geometry.stroke_batch import StrokeBatch

PICTURES = {
    "bamboo": figures.create_bamboo,
    "orchid": figures.create_orchid,
    "word": figures.create_word,
}
PEN_RADIUS = 0.01
LAYER_SPACING = 0.03
ROW_HEIGHT = 0.56
LABEL_COLOR = (150, 60, 50)


def paint_layers(layers):
    """Start an empty scene, and paint each (strokes, settings) as a Grease Pencil object."""
    bpy.ops.wm.read_homefile(use_empty=True)
    for index, (strokes, settings) in enumerate(layers):
        batch = StrokeBatch.from_strokes(
            [stroke[:, :2] for stroke in strokes], [stroke[:, 2] * PEN_RADIUS for stroke in strokes]
        )
        source = create_object_from_strokes(f"Layer {index}", batch)
        source.location.y = -LAYER_SPACING * index
        bpy.context.view_layer.update()
        select_objects([source])
        bpy.ops.blender_brush.paint(**{"seed": index, **settings})


def render_presets(path):
    """Render each brush on the same strokes, under its name."""
    names = ["upright", "side", "kaishu", "calligraphy", "dry", "wash", "liner"]
    names += [name for name in brush_core.brushes() if name not in names]
    layers = []
    for row, name in enumerate(names):
        offset = np.array([0, ROW_HEIGHT * row, 0])
        strokes = [stroke - offset for stroke in figures.create_sample_strokes()]
        layers.append((strokes, {"brush": name, "width": 0.02 if name == "liner" else 0.06}))
    paint_layers(layers)
    save_scene(path)
    camera = bpy.context.scene.camera
    with Image.open(path) as image:
        draw = ImageDraw.Draw(image)
        pixels_per_meter = max(image.size) / camera.data.ortho_scale
        for row, name in enumerate(names):
            y = image.height / 2 + (camera.location.z + ROW_HEIGHT * row - 0.15) * pixels_per_meter
            draw.text((8, y), name, LABEL_COLOR, font_size=17)
        image.convert("RGB").save(path)


def main(output_directory, *names):
    blender_brush.register()
    for name in names or ("presets", *PICTURES):
        path = Path(output_directory) / f"{name}.png"
        if name == "presets":
            render_presets(path)
        else:
            paint_layers(PICTURES[name]())
            save_scene(path, size=1400)
        print(path.resolve())


if __name__ == "__main__":
    main(*sys.argv[1:])
