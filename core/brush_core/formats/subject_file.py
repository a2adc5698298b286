"""The .subject file: its keys and their validation. See docs/subject-format.md."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..numeric.types import FloatArray, IntArray
from ..sketch.mtrnn import CHANNEL_COUNT, Configuration, Network
from ..sketch.primitives import StepKind
from ..sketch.validation import has_line
from .archive import ArchiveContentError, read_archive, write_archive
from .drawing_arrays import decode_drawings, encode_drawings

ARCHIVE_KIND = "subject"
ARCHIVE_VERSION = 2
MAX_SEQUENCE_COUNT = 2000
MAX_STEP_COUNT = 600
MAX_UNIT_COUNT = 1024
MAX_TIME_CONSTANT = 1e6

# The fields of Configuration, by their keys in the header's `configuration`.
CONFIGURATION_KEYS = {
    "fast": "fast_unit_count",
    "slow": "slow_unit_count",
    "steps": "step_count",
    "time_constants": "time_constants",
    "sigmoid": "use_sigmoid",
    "closed_loop": "is_closed_loop",
}
SEQUENCE_SCALES = np.array([250, 250, 1], np.float32)  # From x, y and the pen to int8.
_ABSENT = np.zeros((0, 0), np.int8)


def quantize_sequences(sequences: FloatArray) -> IntArray:
    """Return sequences of shape (..., 3) as int8: the scaled x and y, and the pen's sign."""
    quantized = np.rint(sequences * SEQUENCE_SCALES).clip(-127, 127)
    quantized[..., 2] = np.where(sequences[..., 2] > 0, 1, -1)
    return quantized.astype(np.int8)


def write_subject_fields(path: str | os.PathLike[str], fields: Mapping[str, Any]) -> None:
    """Write the fields of a Subject atomically."""
    network = fields["network"]
    header = {
        "configuration": {
            key: getattr(network.configuration, name) for key, name in CONFIGURATION_KEYS.items()
        },
        "credit": fields["credit"],
        "designs": fields["design_count"],
    }
    arrays = {
        "weights": network.weights.astype(np.float16),
        "starts": fields["initial_states"].astype(np.float16),
        "recalled": _encode_sequences(fields["generated_sequences"]),
        "examples": _encode_sequences(fields["examples"]),
        "step_kinds": fields["step_kinds"].astype(np.int8),
        "landmark_strokes": fields["landmark_strokes"].astype(np.int16),
        **encode_drawings(fields["drawings"]),
    }
    write_archive(path, ARCHIVE_KIND, ARCHIVE_VERSION, header, arrays)


def read_subject_fields(path: Path) -> dict[str, Any]:
    """Return the fields of a Subject, except its name, from a file of version 1 or 2.

    Raises:
        BrushError: The file is missing, damaged, too large or too new.
    """
    return read_archive(path, ARCHIVE_KIND, ARCHIVE_VERSION, _deserialize_fields)


def _deserialize_fields(header: dict[str, Any], arrays: dict[str, Any]) -> dict[str, Any]:
    configuration = _deserialize_configuration(header["configuration"])
    unit_count = configuration.unit_count
    step_count = configuration.step_count
    sequence_count = len(arrays["starts"])
    _validate_integer("the length of starts", sequence_count, 1, MAX_SEQUENCE_COUNT)
    weights = _get_array(arrays, "weights", np.float16, (unit_count + 1, unit_count))
    states = _get_array(
        arrays, "starts", np.float16, (sequence_count, configuration.slow_unit_count)
    )
    differences = _get_array(
        arrays, "recalled", np.int8, (CHANNEL_COUNT, step_count, sequence_count)
    )
    try:
        drawings = decode_drawings(arrays)
    except ValueError as error:
        raise ArchiveContentError(str(error)) from error
    if not all(map(has_line, drawings)):
        raise ArchiveContentError("points has a drawing with no line")
    _validate_integer("the number of drawings", len(drawings), 0, sequence_count)

    # Version 1 lacks these entries.
    design_count = header.get("designs", 0)
    _validate_integer("designs", design_count, 0, sequence_count)
    step_kinds = landmark_strokes = _ABSENT
    if arrays.get("step_kinds", _ABSENT).size:
        step_kinds = _get_array(arrays, "step_kinds", np.int8, (sequence_count, step_count))
        if not np.isin(step_kinds, list(StepKind)).all():
            raise ArchiveContentError(f"step_kinds has values outside 0 to {max(StepKind):d}")
    examples = np.zeros((CHANNEL_COUNT, 0, 0), np.int8)
    if arrays.get("examples", _ABSENT).size:
        example_count = arrays["examples"].shape[-1]
        _validate_integer("the number of examples", example_count, 1, MAX_SEQUENCE_COUNT)
        shape = (CHANNEL_COUNT, step_count, example_count)
        examples = _get_array(arrays, "examples", np.int8, shape)
    if arrays.get("landmark_strokes", _ABSENT).size:
        landmark_strokes = _get_array(
            arrays, "landmark_strokes", np.int16, (len(drawings), step_count)
        )
        stroke_counts = arrays["stroke_counts"][:, None]
        if ((landmark_strokes < -1) | (landmark_strokes >= stroke_counts)).any():
            raise ArchiveContentError("landmark_strokes has an index that is not a stroke's")
    return {
        "network": Network(configuration, weights.astype(np.float32)),
        "initial_states": states.astype(np.float32),
        "generated_sequences": _decode_sequences(differences),
        "drawings": drawings,
        "credit": str(header["credit"]),
        "design_count": design_count,
        "step_kinds": step_kinds,
        "examples": _decode_sequences(examples),
        "landmark_strokes": landmark_strokes,
    }


def _encode_sequences(sequences: FloatArray) -> IntArray:
    """Return differences, which compress better. They overflow, and so does their sum."""
    quantized = quantize_sequences(sequences).T
    return np.concatenate([quantized[:, :1], quantized[:, 1:] - quantized[:, :-1]], axis=1)


def _decode_sequences(differences: IntArray) -> FloatArray:
    return differences.cumsum(1, np.int8).T / SEQUENCE_SCALES


def _deserialize_configuration(stored: Mapping[str, Any]) -> Configuration:
    _validate_integer("fast", stored["fast"], 1, MAX_UNIT_COUNT)
    _validate_integer("slow", stored["slow"], 1, MAX_UNIT_COUNT - CHANNEL_COUNT - stored["fast"])
    _validate_integer("steps", stored["steps"], 2, MAX_STEP_COUNT)
    time_constants = tuple(stored["time_constants"])
    if len(time_constants) != 4 or not all(1 <= tau <= MAX_TIME_CONSTANT for tau in time_constants):
        raise ArchiveContentError(
            f"time_constants is {time_constants}; expected 4 values from 1 to {MAX_TIME_CONSTANT:g}"
        )
    fields = {name: stored[key] for key, name in CONFIGURATION_KEYS.items()}
    fields["time_constants"] = time_constants
    return Configuration(**fields)


def _validate_integer(name: str, value: Any, minimum: int, maximum: int) -> None:
    if type(value) is not int or not minimum <= value <= maximum:
        raise ArchiveContentError(
            f"{name} is {value!r}; expected an integer from {minimum} to {maximum}"
        )


def _get_array(
    arrays: Mapping[str, Any], key: str, dtype: DTypeLike, shape: tuple[int, ...]
) -> NDArray[Any]:
    array = arrays[key]
    if array.dtype != dtype or array.shape != shape:
        raise ArchiveContentError(
            f"{key} is {array.dtype} of shape {array.shape}; "
            f"expected {np.dtype(dtype)} of shape {shape}"
        )
    return array
