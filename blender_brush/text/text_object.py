"""Read a Text object as strokes along the skeletons of its glyphs."""

from collections import defaultdict
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, VectorFont

from brush_core import BrushError
from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.numeric.types import FloatArray
from brush_core.text.clusters import check_character_count, is_invisible
from brush_core.text.outline_font import NONCHARACTER, describe_characters, find_font
from brush_core.text.outline_text import GlyphOutline, convert_outlines_to_strokes

from ..scene.attributes import read_attribute
from ..scene.stroke_reader import BLACK, get_slot_materials
from ..scene.temporary_data import remove_on_exit
from .fonts import get_bundled_fonts

BUILTIN_FONT_PATH = "<builtin>"
OUTLINE_TOLERANCE = 1e-4
# The modifiers that move points without needing faces or vertex groups.
DEFORM_MODIFIER_TYPES = {"CAST", "CURVE", "LATTICE", "SHRINKWRAP", "SIMPLE_DEFORM", "WARP", "WAVE"}


def read_text_object(obj: Object, depsgraph: Depsgraph | None = None) -> StrokeBatch:
    """Return the strokes of a Text object, in its local coordinates.

    The radii are half the width at which each glyph stays legible.

    Args:
        obj: The original object.
        depsgraph: The dependency graph that gives the frame. Defaults to the context's.

    Raises:
        BrushError: If the text exceeds the character limit, or its font lacks a character.
    """
    obj.update_from_editmode()
    check_character_count(obj.data.body)
    _check_font_coverage(obj)
    depsgraph = depsgraph or bpy.context.evaluated_depsgraph_get()
    outlines = _read_outlines(obj.evaluated_get(depsgraph), depsgraph)
    # Blender draws a placeholder for a blank character that the font lacks, such as U+2028.
    blank_indices = {index for index, each in enumerate(obj.data.body) if _is_blank(each)}
    glyphs = [outline for index, outline in outlines.items() if index not in blank_indices]
    strokes = convert_outlines_to_strokes(glyphs)
    points = np.insert(strokes.points, 2, 0, axis=1).astype(np.float32)
    if len(strokes) and any(each.type in DEFORM_MODIFIER_TYPES for each in obj.modifiers):
        points = _deform_points(obj, points, depsgraph)
    return strokes.replace_points(points)


def _is_blank(character: str) -> bool:
    return character.isspace() or is_invisible(character)


def _read_outlines(obj: Object, depsgraph: Depsgraph) -> dict[int, GlyphOutline]:
    """Return the outline of each visible character, by its index in the text."""
    contours = defaultdict(list)
    material_indices = {}
    for spline in obj.to_curve(depsgraph).splines:
        # An underline is a polygon, and is not part of a glyph.
        if spline.type == "BEZIER":
            contours[spline.character_index].append(_read_contour(spline))
            material_indices[spline.character_index] = spline.material_index
    obj.to_curve_clear()

    materials = get_slot_materials(obj)
    outlines = {}
    for index in sorted(contours):
        material = materials[min(material_indices[index], len(materials) - 1)]
        color = material.diffuse_color[:] if material else BLACK
        outlines[index] = GlyphOutline(contours[index], color)
    return outlines


def _read_contour(spline: Any) -> FloatArray:
    """Return a cyclic Bezier spline's control points, shape (3 * point_count + 1, 2)."""
    triples = np.empty((3, len(spline.bezier_points), 3), np.float32)
    for values, name in zip(triples, ("handle_left", "co", "handle_right"), strict=True):
        spline.bezier_points.foreach_get(name, values.ravel())
    control_points = triples.transpose(1, 0, 2).reshape(-1, 3)[:, :2]
    return np.vstack([control_points[1:], control_points[:2]]).astype(float)


def _check_font_coverage(obj: Object) -> None:
    """Raise a BrushError for the characters that Blender shows as a placeholder."""
    text = obj.data
    characters_by_font = defaultdict(list)
    for character, style in zip(text.body, text.body_format, strict=False):
        if not _is_blank(character):
            font_property = "font"
            font_property += "_bold" if style.use_bold else ""
            font_property += "_italic" if style.use_italic else ""
            characters_by_font[getattr(text, font_property) or text.font].append(character)

    for font, characters in characters_by_font.items():
        if missing := _find_missing_characters(font, "".join(dict.fromkeys(characters))):
            raise BrushError(
                f"The font of {obj.name} has no glyph for {describe_characters(missing)}. "
                "Remove it, or choose a font that has it."
            )


def _find_missing_characters(font: VectorFont | None, characters: str) -> list[str]:
    if font is None or font.filepath == BUILTIN_FONT_PATH:
        # Blender supplements its built-in font, and only that one, with its interface fonts.
        fonts = get_bundled_fonts()
        return [each for each in characters if find_font(each, fonts) is None]

    with remove_on_exit() as temporary_ids:
        probe_text = bpy.data.curves.new("Probe", "FONT")
        probe_text.font = font
        probe_text.body = "\n".join(NONCHARACTER + characters)
        probe_text.space_line = 0  # Every glyph is at the origin.
        probe = bpy.data.objects.new("Probe", probe_text)
        temporary_ids += [probe, probe_text]
        outlines = _read_outlines(probe, bpy.context.evaluated_depsgraph_get())
    placeholder = outlines.get(0)
    return [
        character
        for line_index, character in enumerate(characters, start=1)
        if _is_same_outline(outlines.get(2 * line_index), placeholder)
    ]


def _is_same_outline(first: GlyphOutline | None, second: GlyphOutline | None) -> bool:
    if first is None or second is None:
        return first is second
    first_points = np.concatenate(first.contours)
    second_points = np.concatenate(second.contours)
    return first_points.shape == second_points.shape and np.allclose(
        first_points, second_points, atol=OUTLINE_TOLERANCE
    )


def _deform_points(obj: Object, points: FloatArray, depsgraph: Depsgraph) -> FloatArray:
    """Move points, shape (point_count, 3), by the object's deform modifiers."""
    with remove_on_exit() as temporary_ids:
        curve = bpy.data.curves.new("Skeleton", "CURVE")
        curve.dimensions = "3D"
        spline = curve.splines.new("POLY")
        spline.points.add(len(points) - 1)
        spline.points.foreach_set("co", np.insert(points, 3, 1, axis=1).ravel())
        proxy = obj.copy()
        temporary_ids += [proxy, curve]
        proxy.data = curve
        proxy.hide_viewport = False
        # A new object is not animated until the frame changes, so it gets the evaluated values.
        proxy.animation_data_clear()
        for evaluated in obj.evaluated_get(depsgraph).modifiers:
            modifier = proxy.modifiers[evaluated.name]
            if evaluated.show_render and evaluated.type in DEFORM_MODIFIER_TYPES:
                _copy_float_properties(evaluated, modifier)
                modifier.show_viewport = True
            else:
                proxy.modifiers.remove(modifier)
        depsgraph.scene.collection.objects.link(proxy)
        depsgraph.update()
        return read_attribute(proxy.evaluated_get(depsgraph).to_mesh(), "position")


def _copy_float_properties(source: Any, target: Any) -> None:
    for definition in source.bl_rna.properties:
        if definition.type == "FLOAT" and not definition.is_readonly:
            setattr(target, definition.identifier, getattr(source, definition.identifier))
