"""Read the outlined strokes from which `calligraphy` and `kaishu` are trained."""

import json
import zlib
from pathlib import Path

import numpy as np
import shapely
import svgelements
from PIL import Image

from ..errors import BrushError
from ..geometry.polyline import compute_total_length
from ..numeric.types import FloatArray
from .outline_fitting import OutlinedStroke

KOUZAN_INDEX = "centrelines.json"
KOUZAN_DOT_DIRECTORY = "dots"
TEST_SPLIT_MODULUS = 8
POINTS_PER_SEGMENT = 6


def read_kouzan_centerlines(directory: Path) -> dict[str, dict[str, FloatArray]]:
    """Return rows of x, y and half width in pixels with y down, by font and by mask path."""
    fonts: dict[str, dict[str, FloatArray]] = {}
    try:
        for name, rows in json.loads((directory / KOUZAN_INDEX).read_bytes()).items():
            font, filename = name.split("/")
            if font == KOUZAN_DOT_DIRECTORY:
                font = filename.split("_")[0]
            fonts.setdefault(font, {})[name] = np.array(rows, float).reshape(-1, 3)
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise BrushError(f"Cannot read {KOUZAN_INDEX} in {directory}: {error}") from error
    return fonts


def read_kouzan_strokes(directory: Path) -> dict[str, list[OutlinedStroke]]:
    """Return the strokes and dots of each font, traced from their masks."""
    return {
        font: [_read_masked_stroke(directory / name, rows) for name, rows in centerlines.items()]
        for font, centerlines in read_kouzan_centerlines(directory).items()
    }


def _read_masked_stroke(path: Path, rows: FloatArray) -> OutlinedStroke:
    try:
        with Image.open(path) as image:
            mask = np.asarray(image.convert("L")) < 128
    except OSError as error:
        raise BrushError(f"Cannot read the mask {path}: {error}") from error
    return OutlinedStroke.from_mask(mask, rows[:, :2], 2 * rows[:, 2].mean())


def list_hanzi_files(directory: Path, test_split: bool) -> list[Path]:
    """Return hanzi-writer-data's files of the training split, or of the test split.

    A character is in the test split if the CRC-32 of its UTF-8 bytes is divisible by 8.
    """
    paths = sorted(directory.glob("?.json"))
    if not paths:
        raise BrushError(f"{directory} has no character files: give hanzi-writer-data's directory")
    return [
        path
        for path in paths
        if (zlib.crc32(path.stem.encode()) % TEST_SPLIT_MODULUS == 0) == test_split
    ]


def read_hanzi_strokes(path: Path) -> list[OutlinedStroke]:
    """Return a character's strokes. Each width is that of a round-capped ribbon of equal area."""
    try:
        character = json.loads(path.read_bytes())
        strokes = []
        for path_data, median in zip(character["strokes"], character["medians"], strict=True):
            centerline = np.array(median, float)
            outline = _flatten_path(path_data)
            strokes.append(
                OutlinedStroke(centerline, outline, _compute_ribbon_width(centerline, outline))
            )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BrushError(f"Cannot read the character {path}: {error}") from error
    return strokes


def _flatten_path(path_data: str) -> FloatArray:
    t = np.linspace(0, 1, POINTS_PER_SEGMENT, endpoint=False)
    segments = svgelements.Path(path_data)
    return np.concatenate([each.npoint(t) for each in segments if each.start is not None])


def _compute_ribbon_width(centerline: FloatArray, outline: FloatArray) -> float:
    """Solve length * width + pi * width² / 4 = area."""
    area = shapely.Polygon(outline).area
    length = compute_total_length([centerline])
    return float((np.sqrt(length**2 + np.pi * area) - length) * 2 / np.pi)
