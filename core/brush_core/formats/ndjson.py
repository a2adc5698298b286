"""Read drawings in the format of The Quick, Draw! Dataset: one JSON object on each line."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import BrushError
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.types import FloatArray

DRAWING_SIZE = 1.0  # Meters along the longer side of a drawing in a grid.
GRID_PITCH = 1.25  # In drawing sizes.
PEN_RADIUS = 0.01  # Meters
MAX_DRAWING_COUNT = 400  # In one grid.
MAX_ROW_COUNT = 3  # Of a stroke: x, y and, in the dataset's raw files, time.


def read_records(
    path: Path, errors: str = "replace"
) -> Iterator[tuple[dict[str, Any], list[FloatArray]]]:
    """Yield each line of an .ndjson or .ndjson.gz file as its JSON object and its strokes.

    A stroke has shape (point_count, 2), with y up.

    Args:
        path: A file in UTF-8, UTF-16 or UTF-32.
        errors: As for `open`. Use "strict" if the records' text is to be written again.
    """
    open_file = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with open_file(path, "rb") as binary_file:
            encoding = json.detect_encoding(binary_file.read(4))
        with open_file(path, "rt", encoding=encoding, errors=errors) as file:
            for line_number, line in enumerate(file, 1):
                if line.strip():
                    yield _parse_record(line, f"{path.name}, line {line_number}")
    except UnicodeDecodeError as error:
        raise BrushError(
            f"{path.name} has text that is not valid {error.encoding}: save it as UTF-8"
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise BrushError(f"Cannot read {path.name}: {error}") from error


def read_drawings(path: Path) -> Iterator[list[FloatArray]]:
    """Yield the strokes of each drawing, as `read_records` gives them."""
    for _, strokes in read_records(path):
        yield strokes


def _parse_record(line: str, location: str) -> tuple[dict[str, Any], list[FloatArray]]:
    try:
        record = json.loads(line)
        return record, [_parse_stroke(rows) for rows in record["drawing"]]
    except json.JSONDecodeError as error:
        raise BrushError(
            f"{location}, column {error.colno}: invalid JSON ({error.msg}). "
            "Each line must hold one complete JSON object."
        ) from error
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        expected = '{"drawing": [[xs, ys], ...]}'
        raise BrushError(
            f"{location}: expected {expected} on one line, where xs and ys list the x and the y "
            "coordinates of one stroke"
        ) from error


def _parse_stroke(rows: list[Any]) -> FloatArray:
    if len(rows) > MAX_ROW_COUNT:
        raise ValueError(f"a stroke has {len(rows)} rows, so it may be a list of points")
    xs, ys = np.array(rows[:2], float)
    return np.column_stack([xs, -ys]).reshape(len(xs), 2)


def read_drawing_grid(path: Path) -> StrokeBatch:
    """Return the file's drawings scaled to DRAWING_SIZE, in a square grid, row by row."""
    drawings = []
    for strokes in read_drawings(path):
        if any(np.isfinite(stroke).all(axis=1).any() for stroke in strokes):
            drawings.append([stroke for stroke in strokes if len(stroke)])
        if len(drawings) > MAX_DRAWING_COUNT:
            raise BrushError(
                f"{path.name} exceeds the limit of {MAX_DRAWING_COUNT} drawings. "
                "Split it into several files."
            )
    if not drawings:
        raise BrushError(f"{path.name} contains no drawing")

    column_count = int(np.ceil(np.sqrt(len(drawings))))
    grid_strokes = []
    for index, strokes in enumerate(drawings):
        points = np.concatenate(strokes)
        # Non-finite strokes stay in the batch, so that painting reports them as skipped.
        points = points[np.isfinite(points).all(axis=1)]
        center = (points.min(axis=0) + points.max(axis=0)) / 2
        size = np.ptp(points, axis=0).max() or 1
        row, column = divmod(index, column_count)
        offset = np.array([column, -row]) * GRID_PITCH
        grid_strokes += [((stroke - center) / size + offset) * DRAWING_SIZE for stroke in strokes]
    radii = [np.full(len(stroke), PEN_RADIUS) for stroke in grid_strokes]
    return StrokeBatch.from_strokes(grid_strokes, radii)
