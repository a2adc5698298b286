"""Read film of a brush's footprints, stored as one image sequence for each stroke."""

import re
from pathlib import Path

import numpy as np

from ..errors import BrushError
from ..formats.image import IMAGE_SUFFIXES, read_image
from ..geometry.polyline import compute_total_length
from ..numeric.types import FloatArray
from ..progress import ProgressCallback
from .brush_fitting import MIN_STROKE_LENGTH
from .footprint_measurement import MeasuredFootprints, measure_footprints

MAX_FRAME_SIDE = 1024  # In pixels. A larger frame is reduced.
MAX_FRAME_COUNT = 20_000
MIN_FOOTPRINT_COUNT = 5
MIN_CONTRAST = 0.3  # A frame with less has no footprint, so its noise is not amplified.


def measure_frame_sequences(
    directory: Path, progress: ProgressCallback
) -> list[MeasuredFootprints]:
    """Measure the stroke in each subdirectory, and return those long enough to train on."""
    sequences = [_list_frames(path) for path in sorted(directory.iterdir()) if path.is_dir()]
    frame_count = sum(map(len, sequences))
    if frame_count > MAX_FRAME_COUNT:
        raise BrushError(
            f"{directory.name} has {frame_count:,} frames; the limit is {MAX_FRAME_COUNT:,}. "
            "Supply fewer strokes"
        )
    strokes = []
    for index, frame_paths in enumerate(sequences):
        stroke = measure_footprints((_read_frame_darkness(path), 0j) for path in frame_paths)
        if len(stroke.footprints) >= MIN_FOOTPRINT_COUNT:
            length = compute_total_length([stroke.footprints[:, :2]])
            if length > MIN_STROKE_LENGTH * stroke.footprints[:, 3].mean():
                strokes.append(stroke)
        progress(index / len(sequences))
    return strokes


def _list_frames(directory: Path) -> list[Path]:
    """Return a directory's images in natural order, so that frame 2 precedes frame 10."""
    paths = [path for path in directory.glob("[!.]*") if path.suffix.lower() in IMAGE_SUFFIXES]
    return sorted(paths, key=lambda path: ([*map(int, re.findall(r"\d+", path.stem))], path.name))


def _read_frame_darkness(path: Path) -> FloatArray:
    """Return each pixel's contrast with the background, darker or brighter, bottom row first."""
    gray = read_image(path, MAX_FRAME_SIDE).mean(axis=2)[::-1]
    contrast = np.abs(gray - np.median(gray[::4, ::4]))
    return contrast / max(contrast.max(), MIN_CONTRAST)
