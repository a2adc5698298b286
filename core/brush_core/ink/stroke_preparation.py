"""Convert a layer's strokes into the input of the brush."""

import numpy as np

from ..geometry.stroke_batch import StrokeBatch
from .ink_style import InkStyle
from .paint_space import PaintSpace, apply_stretch


def prepare_strokes(strokes: StrokeBatch, style: InkStyle, space: PaintSpace) -> StrokeBatch:
    """Return the strokes in paint space, with pressures as radii and the ink's colors."""
    colors = strokes.colors.copy()
    if style.reference_opacity > 0:
        colors[:, 3] = (colors[:, 3] / style.reference_opacity).clip(0, 1)
    else:
        colors[:, 3] = 1
    if style.color is not None:
        colors[:, :3] = style.color

    return prepare_geometry(strokes, style, space).replace_fields(
        colors=colors,
        times=_make_times_increase(strokes),
        smooth=strokes.smooth if style.smooth is None else np.full(len(strokes), style.smooth),
    )


def prepare_geometry(strokes: StrokeBatch, style: InkStyle, space: PaintSpace) -> StrokeBatch:
    """Convert only the points and the radii, which decide the amount of ink."""
    if style.reference_radius > 0:
        pressures = strokes.radii / np.float32(style.reference_radius)
    else:
        pressures = np.ones_like(strokes.radii)
    points = apply_stretch(strokes.points, space.stretch)
    return strokes.replace_fields(points=points, radii=pressures)


def _make_times_increase(strokes: StrokeBatch) -> np.ndarray:
    """Switching a stroke's direction in Blender reverses its times together with its points."""
    first_times = strokes.times[strokes.offsets[:-1]]
    is_reversed = first_times > strokes.times[strokes.offsets[1:] - 1]
    if not is_reversed.any():
        return strokes.times
    reflected = np.repeat(first_times, strokes.counts) - strokes.times
    return np.where(np.repeat(is_reversed, strokes.counts), reflected, strokes.times)
