"""PNG images that show the artist what training found in their samples."""

import math
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

from ..formats.png import encode_png
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.types import FloatArray
from .stroke_rectification import ScannedStroke

PREVIEW_SIDE = 384  # In pixels.
MARKER_COLOR = (230, 40, 40)
MARGIN_FRACTION = 0.05  # Of a grid cell, on each side.
MAX_STROKE_COUNT = 36
SUPERSAMPLING = 2


def draw_scan_preview(scan: FloatArray, strokes: list[ScannedStroke]) -> bytes:
    """Draw each stroke's centerline on the scan, with a dot at its entry."""
    rgb = np.broadcast_to(scan, (*scan.shape[:2], 3))
    image = Image.fromarray((rgb * 255).astype(np.uint8))
    draw = ImageDraw.Draw(image)
    thickness = max(image.size) // 200 + 1
    for stroke in strokes:
        points = [(center.real, center.imag) for center in stroke.centers]
        draw.line(points, MARKER_COLOR, thickness)
        draw.circle(points[0], 2 * thickness, MARKER_COLOR)
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    return encode_png(np.asarray(image) / 255)


def draw_strokes_preview(strokes: StrokeBatch) -> bytes:
    """Draw 2D strokes, y up, whose radii are half widths.

    Each stroke has its own cell of a grid, because samples can overlap: takes that were filmed
    with a fixed camera do.
    """
    side = SUPERSAMPLING * PREVIEW_SIDE
    strokes = strokes.slice_strokes(0, min(len(strokes), MAX_STROKE_COUNT))
    strokes = _arrange_in_grid(strokes, side)
    points = strokes.points
    image = Image.new("L", (side, side), 255)
    draw = ImageDraw.Draw(image)
    for index in np.flatnonzero(strokes.segment_lengths):
        thickness = int(2 * strokes.radii[index]) + 1
        draw.line(points[index - 1 : index + 1].ravel().tolist(), 0, thickness)
        draw.circle(points[index].tolist(), thickness / 2, 0)
    return encode_png(np.asarray(image.reduce(SUPERSAMPLING)) / 255)


def _arrange_in_grid(strokes: StrokeBatch, side: int) -> StrokeBatch:
    """Scale each stroke to fit one cell of a square image, in pixels with y down."""
    column_count = math.ceil(math.sqrt(len(strokes)))
    cell_side = side / column_count
    points = []
    radii = []
    for index, (start, stop) in enumerate(pairwise(strokes.offsets)):
        stroke = strokes.points[start:stop] * (1, -1)
        stroke_radii = strokes.radii[start:stop]
        extent = np.ptp(stroke, axis=0).max() + 2 * stroke_radii.max()
        scale = (1 - 2 * MARGIN_FRACTION) * cell_side / extent
        center = (stroke.min(axis=0) + stroke.max(axis=0)) / 2
        row, column = divmod(index, column_count)
        points.append((stroke - center) * scale + (np.array([column, row]) + 0.5) * cell_side)
        radii.append(stroke_radii * scale)
    return StrokeBatch.from_strokes(points, radii)
