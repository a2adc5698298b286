"""Open a command's input as the scene, and select the objects that it acts on."""

from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Object

from brush_core import BrushError
from brush_core.formats.ndjson import read_drawing_grid

from .. import ui
from ..ink.object_links import get_ink_objects
from ..ink.resolved_settings import MOUSE_OPACITY
from ..scene.stroke_writer import create_object_from_strokes
from .console import call_operator, suppress_output
from .line_objects import get_line_objects

INPUT_SUFFIXES = (".svg", ".blend", ".ndjson")


def create_empty_scene() -> None:
    """Replace the open file with an empty one, in which the add-on is registered."""
    call_operator(bpy.ops.wm.read_homefile, use_empty=True, use_factory_startup=True)
    _ensure_registered()


def open_scene(path: Path | None, allow_scripts: bool = False) -> list[Object]:
    """Open a file, or with None keep the open one. Select and return its line objects."""
    if path is not None:
        _open_file(path, allow_scripts)
    _ensure_registered()

    if bpy.context.mode != "OBJECT":
        call_operator(bpy.ops.object.mode_set, mode="OBJECT")
    with suppress_output():
        bpy.context.view_layer.update()
    line_objects = get_line_objects()
    if not line_objects:
        raise BrushError(
            "The file has no local Grease Pencil object or curve that renders as a line. "
            "Curves with a bevel or a fill, and those used as paths, are left alone."
        )
    select_objects(line_objects)
    return line_objects


def _open_file(path: Path, allow_scripts: bool) -> None:
    if not path.is_file():
        raise BrushError(f"There is no file {path}")
    suffix = path.suffix.lower()
    if suffix == ".blend":
        filepath = str(path.resolve())
        call_operator(bpy.ops.wm.open_mainfile, filepath=filepath, use_scripts=allow_scripts)
    elif suffix == ".svg":
        _import_svg(path)
    elif suffix == ".ndjson":
        strokes = read_drawing_grid(path)
        create_empty_scene()
        create_object_from_strokes(path.stem, strokes)
    else:
        raise BrushError(f"Cannot read {path.name}: expected a {', '.join(INPUT_SUFFIXES)} file")


def _ensure_registered() -> None:
    if not hasattr(bpy.types.Object, "blender_brush"):
        ui.register()


def _import_svg(path: Path) -> None:
    from brush_core.formats.svg import read_svg  # Its libraries are slow to import.

    drawing = read_svg(path)
    if drawing.unsupported_features:
        print(f"{path.name}: not supported: {'; '.join(drawing.unsupported_features)}")
    # Painting takes MOUSE_OPACITY as full strength, and would darken translucent lines.
    colors = drawing.strokes.colors.copy()
    colors[colors[:, 3] < 1, 3] *= MOUSE_OPACITY
    create_empty_scene()
    source = create_object_from_strokes(path.stem, replace(drawing.strokes, colors=colors))
    source.blender_brush.smoothing = "NONE"


def validate_drivers() -> None:
    """Raise BrushError if Blender has refused to run a driver because scripts are off."""
    if not bpy.app.autoexec_fail:
        return
    for data_block in bpy.data.user_map():
        for owner in (data_block, getattr(data_block, "node_tree", None)):
            animation = getattr(owner, "animation_data", None)
            for curve in animation.drivers if animation else ():
                driver = curve.driver
                needs_python = driver.type == "SCRIPTED" and not driver.is_simple_expression
                if needs_python and not driver.is_valid and not curve.mute:
                    raise BrushError(
                        f"The driver of {curve.data_path} on {data_block.name} "
                        f"({driver.expression}) needs Python, and scripts are off. "
                        "If you trust the file, pass --allow-scripts."
                    )


def select_objects(objects: list[Object]) -> None:
    """Select only `objects` and their ink, and make one of `objects` active."""
    selected = {*objects, *(ink for obj in objects for ink in get_ink_objects(obj))}
    layer_objects = bpy.context.view_layer.objects
    for obj in layer_objects:
        obj.select_set(obj in selected)
    if layer_objects.active not in objects:
        layer_objects.active = next((obj for obj in objects if obj.name in layer_objects), None)
