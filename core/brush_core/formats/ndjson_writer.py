"""Add strokes to the records of a Quick, Draw! file, and write it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..geometry.polyline import compute_arc_lengths, compute_total_length
from ..numeric.types import FloatArray
from .atomic_write import write_atomically

SIGNIFICANT_DIGITS = 7


def append_to_record(record: dict[str, Any], strokes: Sequence[FloatArray]) -> dict[str, Any]:
    """Return a copy of `record` with more strokes, each of shape (point_count, 2), y up.

    Where the record's strokes have a third row, so do the new ones. A row that never decreases is
    time, and continues at the drawing's mean speed. Any other, such as pressure, gets its mean.
    """
    drawing = record["drawing"]
    added = [[_trim_precision(stroke[:, 0]), _trim_precision(-stroke[:, 1])] for stroke in strokes]
    third_row = _read_third_row(drawing)
    if third_row is not None:
        drawn_length = compute_total_length([np.array(rows[:2], float).T for rows in drawing])
        for rows, values in zip(added, _extend_row(third_row, drawn_length, strokes), strict=True):
            rows.append(values)
    return record | {"drawing": [*drawing, *added]}


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("".join(json.dumps(record) + "\n" for record in records))


def _extend_row(
    values: FloatArray, drawn_length: float, strokes: Sequence[FloatArray]
) -> Iterator[list[float]]:
    is_time = np.ptp(values) > 0 and (np.diff(values) >= 0).all()
    is_integer = (values == values.round()).all()
    time_per_unit = np.ptp(values) / (drawn_length or 1)
    end_time = values[-1]
    for stroke in strokes:
        times = end_time + compute_arc_lengths(stroke) * time_per_unit
        end_time = times[-1]
        new_values = times if is_time else np.full(len(stroke), values.mean())
        yield list(map(round, new_values.tolist())) if is_integer else new_values.tolist()


def _read_third_row(drawing: list[Any]) -> FloatArray | None:
    """Return the concatenated third rows, if every stroke has one of finite numbers."""
    try:
        values = np.concatenate([np.array(rows[2], float) for rows in drawing])
    except (IndexError, TypeError, ValueError):
        return None
    return values if values.ndim == 1 and len(values) and np.isfinite(values).all() else None


def _trim_precision(values: FloatArray) -> list[float]:
    return [float(f"{value:.{SIGNIFICANT_DIGITS}g}") for value in values]
