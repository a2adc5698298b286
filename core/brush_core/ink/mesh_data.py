"""Ink as arrays in the layout of a Blender mesh."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..numeric.parallel import map_in_threads
from ..numeric.ragged import counts_to_offsets
from ..numeric.types import FloatArray, IntArray

REVEAL_EDGE_LAG = 0.9  # Widths by which the ink's edges trail its middle in a draw-on.
REVEAL_PAUSE = 0.5  # After each stroke, in the unit of the `timing` attribute.
UV_LENGTH = 8.0  # The widths of ink in one unit of U.
_QUAD_VERTEX_OFFSETS = (1, 3, 2, 0)  # From twice the index of the quad's first row.

# The components of a vertex attribute, each of shape (2, row_count), (row_count,) or ().
Columns: TypeAlias = Sequence[Any]


@dataclass(frozen=True)
class ColumnBatch:
    """The ink of some strokes, before its attributes are interleaved."""

    row_counts: IntArray  # Of each stroke.
    columns: dict[str, Columns]


@dataclass(frozen=True)
class StrokeMeshData:
    """Rows of two vertices, left and right. A quad joins a row to the next.

    Attributes:
        offsets: The first row of each stroke, then the row count.
        attributes: Vertex attributes by name, each of shape (row_count, 2, component_count).
        dabs: Whether rows are joined in pairs, instead of along their whole stroke.
    """

    offsets: IntArray
    attributes: dict[str, FloatArray]
    dabs: bool

    @classmethod
    def from_batches(cls, batches: Sequence[ColumnBatch], dabs: bool) -> Self:
        """Interleave the columns of batches that have the same attributes."""
        offsets = counts_to_offsets(np.concatenate([batch.row_counts for batch in batches]))
        starts = counts_to_offsets(np.array([batch.row_counts.sum() for batch in batches]))
        component_counts = {name: len(columns) for name, columns in batches[0].columns.items()}
        attributes = _allocate_attributes(starts[-1], component_counts)

        def copy_batch(index: int) -> None:
            for name, columns in batches[index].columns.items():
                _interleave_columns(columns, attributes[name][starts[index] : starts[index + 1]])

        map_in_threads(copy_batch, range(len(batches)))
        return cls(offsets, attributes, dabs)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def compute_durations(self) -> FloatArray:
        """Return the draw-on time of each stroke, including the pause after it."""
        _, times, time_per_width = self.attributes["timing"].reshape(-1, 3).T
        first_vertices = 2 * self.offsets[:-1]
        edge_lags = time_per_width[first_vertices] * REVEAL_EDGE_LAG
        return np.maximum.reduceat(times, first_vertices) + edge_lags + REVEAL_PAUSE

    def slice_strokes(self, start: int, stop: int) -> Self:
        """Return the strokes from `start` up to `stop`, as views of this mesh's arrays."""
        rows = slice(self.offsets[start], self.offsets[stop])
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        return type(self)(self.offsets[start : stop + 1] - rows.start, attributes, self.dabs)

    def get_quad_start_rows(self) -> IntArray:
        rows = np.arange(self.offsets[-1], dtype=np.int32)
        return rows[::2] if self.dabs else np.delete(rows, self.offsets[1:] - 1)

    def build_topology(self) -> tuple[IntArray, IntArray, IntArray]:
        """Return the edges (edge_count, 2), and each quad's vertices and edges (quad_count, 4)."""
        rows = self.get_quad_start_rows()
        row_count = int(self.offsets[-1])
        edges = np.empty((row_count + 2 * len(rows), 2), np.int32)
        edges[:row_count] = np.arange(2 * row_count, dtype=np.int32).reshape(-1, 2)
        # Read in pairs, a quad's vertices are also its two lengthwise edges.
        quad_vertices = edges[row_count:].reshape(-1, 4)
        for column, vertex_offset in enumerate(_QUAD_VERTEX_OFFSETS):
            quad_vertices[:, column] = 2 * rows + vertex_offset
        right_edges = np.arange(row_count, len(edges), 2, dtype=np.int32)
        quad_edges = np.column_stack([right_edges, rows + 1, right_edges + 1, rows])
        return edges, quad_vertices, quad_edges

    def compute_uvs(self) -> FloatArray:
        """Return shape (vertex_count, 2). U runs along a ribbon or dab, V from right to left."""
        row_count = self.offsets[-1]
        if self.dabs:
            u = np.arange(row_count) % 2
        else:
            u = self.attributes["bristles"][:, 0, 2] / np.float32(UV_LENGTH)
        uvs = np.empty((row_count, 2, 2), np.float32)
        _interleave_columns([u, np.array([[1], [0]])], uvs)
        return uvs.reshape(-1, 2)


def concatenate_attributes(parts: Sequence[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    """Concatenate along the first axis. An attribute is 0 in the parts that lack it."""
    parts = [part for part in parts if part]
    if len(parts) == 1:
        return parts[0]
    lengths = [len(next(iter(part.values()))) for part in parts]  # Equal within a part.
    starts = counts_to_offsets(np.array(lengths, int))
    result: dict[str, NDArray[Any]] = {}
    for index, part in enumerate(parts):
        for name, values in part.items():
            if name not in result:
                result[name] = np.zeros((starts[-1], *values.shape[1:]), values.dtype)
            result[name][starts[index] : starts[index + 1]] = values
    return result


def _allocate_attributes(row_count: int, component_counts: dict[str, int]) -> dict[str, FloatArray]:
    """Return uninitialized rows. They share one buffer, which causes fewer page faults."""
    ends = np.cumsum(list(component_counts.values())) * 2 * row_count
    parts = np.split(np.empty(ends[-1], np.float32), ends[:-1])
    return {
        name: part.reshape(row_count, 2, count)
        for (name, count), part in zip(component_counts.items(), parts, strict=True)
    }


def _interleave_columns(columns: Columns, rows: FloatArray) -> None:
    """Copy the columns to `rows`, which has shape (row_count, 2, len(columns))."""
    for index, column in enumerate(columns):
        left, right = column if np.ndim(column) == 2 else (column, column)
        rows[:, 0, index] = left
        rows[:, 1, index] = right
