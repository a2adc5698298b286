"""Convert the settings of a source, its layers and its materials into the core's styles."""

from statistics import fmean
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Material, Object

from brush_core import BrushError
from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.ink.automatic_width import compute_automatic_width
from brush_core.ink.brush import Brush
from brush_core.ink.footprint_modulation import clamp_pressure_spikes
from brush_core.ink.ink_style import InkStyle
from brush_core.ink.paint_settings import PaintSettings
from brush_core.ink.paint_space import decompose_scale
from brush_core.ink.wet_crossings import is_wet
from brush_core.library import BRUSHES

from ..scene.layers import find_layer, get_animated_paths, iterate_fcurves
from ..scene.stroke_reader import get_layer_world_matrix
from .layer_brushes import find_layer_brush
from .object_links import get_ink_objects, has_version_1_layout
from .property_links import get_styled_materials

MOUSE_OPACITY = 0.6  # Blender's default pencil draws at this, which is to give full-strength ink.
_SMOOTH_FLAGS = {"AUTO": None, "ALL": True, "NONE": False}


class ResolvedSettings:
    """A source's stored settings under `overrides`, which are stored only if painting succeeds."""

    def __init__(self, source: Object, overrides: dict[str, Any]) -> None:
        self.source = source
        self.overrides = dict(overrides)
        if has_version_1_layout(source) and not source.blender_brush.is_property_set("fill_style"):
            self.overrides.setdefault("fill_style", "FLAT")
        self.scale = get_layer_scale(source, "")[0]
        self._brushes: dict[str, Brush] = {}

    def __getitem__(self, name: str) -> Any:
        return self.overrides.get(name, getattr(self.source.blender_brush, name))

    @property
    def has_own_width(self) -> bool:
        """Whether Width is set on every frame, so that the automatic width is not used."""
        return min(self._get_key_values(None, "width")) > 0

    def store_overrides(self) -> None:
        settings = self.source.blender_brush
        for name, value in self.overrides.items():
            if getattr(settings, name) != value or not settings.is_property_set(name):
                setattr(settings, name, value)

    def get_brush_name(self, layer_name: str, material: Material | None = None) -> str:
        """A material's brush takes precedence over its layer's, and that over the object's."""
        layer_brush = find_layer_brush(self.source, layer_name)
        return (
            (material and material.blender_brush.brush)
            or (layer_brush and layer_brush.brush)
            or self["brush"]
        )

    def load_brush(self, name: str) -> Brush:
        if name not in self._brushes:
            self._brushes[name] = load_brush(name)
        return self._brushes[name]

    def get_world_width(self, material: Material | None = None) -> float:
        """Return the width at which ribbons are generated. A modifier scales a keyed width."""
        own_width = fmean(self._get_key_values(material, "width")) if material else 0
        object_width = fmean(self._get_key_values(None, "width"))
        return own_width or object_width or self["automatic_width"] * self.scale

    def resolve_styles(self, layer_name: str) -> dict[int, InkStyle]:
        """Return the layer's default style at key 0, and that of material slot n at key n + 1."""
        materials = {0: None} | get_styled_materials(self.source)
        return {index: self._resolve_style(layer_name, each) for index, each in materials.items()}

    def _resolve_style(self, layer_name: str, material: Material | None) -> InkStyle:
        def get_value(name: str) -> Any:
            return getattr(material.blender_brush, name) if material else self[name]

        brush = self.load_brush(self.get_brush_name(layer_name, material))
        width = self.get_world_width(material) / get_layer_scale(self.source, layer_name)[0]
        full_opacity = MOUSE_OPACITY if self.source.type == "GREASEPENCIL" else 1.0
        # The material applies the color too, so the vertices need not hold a keyed one.
        color_paths = {"blender_brush.colour", "blender_brush.use_colour"}
        has_fixed_color = self["use_colour"] and not color_paths & get_animated_paths(self.source)
        wetness, bleed = (
            max(self._get_key_values(material, name)) for name in ("wetness", "bleed")
        )
        return InkStyle(
            brush=brush,
            settings=PaintSettings(
                # Rounded, so that noise in a moving object's matrix does not count as a change.
                width=float(f"{width:.5g}"),
                seed=self["seed"],
                dabs=self["dabs"],
                recorded_pace=self["pace"] == "RECORDED",
                taper=get_value("taper"),
                variation=get_value("variation"),
            ),
            reference_radius=self["usual_radius"] if self["use_pressure"] else 0.0,
            reference_opacity=full_opacity if self["use_opacity"] else 0.0,
            color=tuple(self["colour"][:3]) if has_fixed_color else None,
            smooth=_SMOOTH_FLAGS[self["smoothing"]],
            is_wet=bool(is_wet(brush, wetness, bleed)),
            fill_style=get_value("fill_style"),
            fill_fade=get_value("fill_fade"),
            fill_fade_angle=get_value("fill_fade_angle"),
        )

    def _get_key_values(self, material: Material | None, name: str) -> list[float]:
        """Return the values of a setting's keys, which do not depend on the current frame."""
        owner: ID = material or self.source
        fcurves = (
            each for each in iterate_fcurves(owner) if each.data_path == f"blender_brush.{name}"
        )
        values = [key.co.y for each in fcurves if not each.driver for key in each.keyframe_points]
        return values or [getattr(material.blender_brush, name) if material else self[name]]


def load_brush(name: str) -> Brush:
    """Return a brush by its name, or by a path that may be relative to the .blend file."""
    return BRUSHES.load_model(bpy.path.abspath(name))


def get_layer_scale(source: Object, layer_name: str) -> tuple[float, np.ndarray]:
    """Return `decompose_scale` of a layer's world matrix."""
    matrix = np.array(get_layer_world_matrix(source, find_layer(source, layer_name)))
    if not np.isfinite(matrix).all() or not matrix[:3, :3].any():
        raise BrushError(f"{source.name} is scaled to nothing; give it a scale other than 0")
    return decompose_scale(matrix)


def fit_automatic_widths(drawings: dict[ResolvedSettings, dict[str, StrokeBatch]]) -> None:
    """Set `automatic_width` and `usual_radius` in the overrides of sources that have none.

    Sources that are painted together get one width in the world. A Text object's comes from its
    font size instead, and is fitted each time. The width is not measured while Width is set.

    Args:
        drawings: For each source, the paintable strokes of each layer on one frame.
    """
    known_widths = []
    unfitted = {}
    for settings, layers in drawings.items():
        is_text = settings.source.type == "FONT"
        if settings["automatic_width"] and not is_text:
            known_widths.append(settings["automatic_width"] * settings.scale)
        elif layers:
            if is_text or not settings.has_own_width or not get_ink_objects(settings.source):
                radius = _compute_mean_radius(list(layers.values()))
                settings.overrides["usual_radius"] = float(np.float32(radius))
            if is_text:
                settings.overrides["automatic_width"] = float(np.float32(2 * radius))
            elif not settings.has_own_width:
                unfitted[settings] = layers
    if not unfitted:
        return
    if known_widths:
        width = float(np.median(known_widths))
    else:
        width = compute_automatic_width(
            [
                _convert_to_world(settings.source, name, strokes)
                for settings, layers in unfitted.items()
                for name, strokes in layers.items()
            ]
        )
    for settings in unfitted:
        settings.overrides["automatic_width"] = float(np.float32(width / settings.scale))


def _compute_mean_radius(layers: list[StrokeBatch]) -> float:
    """Return the mean radius of the visible lines, weighted by length."""
    radii = [each.compute_stroke_means(clamp_pressure_spikes(each).radii) for each in layers]
    weights = [each.lengths * each.show_stroke + 1e-30 for each in layers]
    return float(np.average(np.concatenate(radii), weights=np.concatenate(weights)))


def _convert_to_world(source: Object, layer_name: str, strokes: StrokeBatch) -> StrokeBatch:
    if source.type != "GREASEPENCIL":  # A curve's radius is a factor, and not a pen's size.
        strokes = strokes.replace_radii(np.zeros_like(strokes.radii))
    matrix = get_layer_world_matrix(source, find_layer(source, layer_name))
    return strokes if matrix.is_identity else strokes.transform(matrix)
