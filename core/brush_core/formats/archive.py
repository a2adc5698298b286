"""The container of brush and subject files: a NumPy .npz of plain arrays, with a JSON header."""

import io
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..errors import BrushError
from .atomic_write import write_atomically

MAX_UNPACKED_BYTES = 200_000_000

Model = TypeVar("Model")


class ArchiveContentError(ValueError):
    """An entry is invalid. `read_archive` shows the message, which names the entry and value."""


def write_archive(
    path: str | os.PathLike[str],
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, Any],
) -> None:
    """Write an archive atomically.

    Args:
        path: The output file.
        kind: The type of model, such as "brush".
        version: The version of that kind's format.
        header: Further JSON values.
        arrays: Numeric arrays by key.
    """
    header_json = json.dumps({"kind": kind, "version": version, **header})
    buffer = io.BytesIO()
    np.savez_compressed(buffer, header=np.frombuffer(header_json.encode(), np.uint8), **arrays)
    with write_atomically(Path(path)) as temporary_path:
        temporary_path.write_bytes(buffer.getvalue())


def read_archive(
    path: Path,
    kind: str,
    version: int,
    deserialize: Callable[[dict[str, Any], dict[str, Any]], Model],
) -> Model:
    """Read a model from an archive. Pickling is off, so no code runs.

    Args:
        path: The input file.
        kind: The expected type of model.
        version: The newest supported version of that kind's format.
        deserialize: Builds the model from the header and the arrays, and raises if they are
            invalid.

    Raises:
        BrushError: The file is missing, damaged, too large, too new or of another kind.
    """
    if not path.is_file():
        raise BrushError(f"There is no file {path}")
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise BrushError(f"{path.name} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB")
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        if header["kind"] != kind:
            raise BrushError(f"{path.name} is not a {kind} file")
        if header["version"] > version:
            raise BrushError(f"{path.name} is from a newer Blender Brush: upgrade the add-on")
        for key, array in arrays.items():
            if not np.isfinite(array).all():
                raise ArchiveContentError(f"{key} contains NaN or infinity")
        return deserialize(header, arrays)
    except BrushError:
        raise
    except ArchiveContentError as error:
        raise BrushError(f"{path.name} is damaged: {error}") from error
    except Exception as error:  # zipfile, zlib, json and numpy each raise their own types.
        raise BrushError(f"{path.name} is damaged, or is not a {kind} file") from error
