"""Read the pen strokes that a brush can be trained on."""

import numpy as np
from bpy.types import Object

from brush_core.geometry.orientation import fit_plane_normal
from brush_core.ink.projection import PlanarProjection

from ..ink.unhidden_layers import read_unhidden_layers


def read_pen_strokes(objects: list[Object]) -> list[list[list[float]]]:
    """Return this frame's visible strokes, as rows of x, y and radius in each layer's plane."""
    strokes = []
    for obj in objects:
        for layer in read_unhidden_layers(obj).values():
            batch = layer.select_strokes(np.flatnonzero(layer.get_valid_mask() & layer.show_stroke))
            if batch:
                projection = PlanarProjection(fit_plane_normal(batch.points.astype(float)))
                flat_batch, _ = projection.project_strokes(batch)
                rows = np.column_stack([flat_batch.points, batch.radii])
                strokes += [stroke.tolist() for stroke in np.split(rows, batch.offsets[1:-1])]
    return strokes
