"""Evaluate the ink's shaders in NumPy, for previews and measurements that need no renderer."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ..formats.png import decode_png
from ..geometry.orientation import TOP_NORMAL
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.interpolation import apply_smoothstep
from ..numeric.ragged import counts_to_offsets, get_local_indices, get_segment_ids
from ..numeric.types import FloatArray, IntArray
from .brush import Brush
from .paint_settings import PaintSettings
from .paper_texture import DEFAULT_PAPER, TILE_WIDTHS, read_paper_tile, sample_grain
from .pipeline import paint_strokes
from .projection import PlanarProjection
from .shader_backend import FilterMode, PaperGrain, Pigment, Scalar, ShaderControls
from .shader_variants import SHADERS
from .shading_model import BLEED_DILATION
from .wet_crossings import compute_contact, is_wet

NEUTRAL_CONTROLS = ShaderControls()


class ArrayBackend:
    """A ShaderBackend whose values are arrays of shape (pixel_count,)."""

    exp = staticmethod(np.exp)
    sin = staticmethod(np.sin)
    floor = staticmethod(np.floor)
    maximum = staticmethod(np.maximum)
    clip = staticmethod(np.clip)

    def __init__(self, attributes: dict[str, FloatArray]) -> None:
        """`attributes` are interpolated to pixels, each of shape (pixel_count, component_count)."""
        self._attributes = attributes

    def get_vector(self, name: str) -> list[Scalar]:
        components = list(self._attributes[name].T) if name in self._attributes else []
        return [*components, 0.0, 0.0, 0.0][:3]

    def get_scalar(self, name: str) -> Scalar:
        return self.get_vector(name)[0]

    def sample_gray(self, image: bytes, u: Scalar, v: Scalar, mode: FilterMode) -> Scalar:
        return _sample_texture(_decode_texture(image, "L"), u, v, mode)[0]

    def sample_rgb(self, image: bytes, u: Scalar, v: Scalar, mode: FilterMode) -> list[Scalar]:
        return list(_sample_texture(_decode_texture(image, "RGB"), u, v, mode))

    def sample_paper(self, x: Scalar, y: Scalar) -> PaperGrain:
        return sample_grain(self, read_paper_tile(DEFAULT_PAPER), x / TILE_WIDTHS, y / TILE_WIDTHS)

    def smoothstep(self, value: Scalar, start: float, end: Scalar) -> Scalar:
        return apply_smoothstep((value - start) / (end - start))

    def call_function(self, function: Callable[..., Scalar], *arguments: Any) -> Scalar:
        return function(self, *arguments)


def evaluate_shader(
    brush: Brush,
    variant: str,
    attributes: dict[str, FloatArray],
    controls: ShaderControls = NEUTRAL_CONTROLS,
) -> Pigment:
    """Run SHADERS[variant] on attributes of shape (pixel_count, component_count)."""
    # As in Blender's nodes, a division by a zero width gives no ink.
    with np.errstate(all="ignore"):
        pigment = SHADERS[variant](ArrayBackend(attributes), brush, controls)
    return Pigment(np.nan_to_num(pigment.alpha), pigment.gain, pigment.lift)


def render_strokes(
    strokes: StrokeBatch,
    brush: Brush,
    settings: PaintSettings,
    shape: tuple[int, int],
    controls: ShaderControls = NEUTRAL_CONTROLS,
) -> FloatArray:
    """Paint 2D strokes whose points are in pixels, and return the alpha of `render_triangles`."""
    strokes = strokes.replace_points(np.insert(strokes.points, 2, 0, axis=1))
    indices = np.arange(len(strokes))
    mesh = paint_strokes(
        strokes, brush, settings, PlanarProjection(TOP_NORMAL), indices, indices + 1.0
    )
    attributes = dict(mesh.attributes)
    positions = attributes.pop("position")
    if is_wet(brush, controls.wetness, controls.bleed):
        attributes["contact"] = compute_contact(positions, mesh.offsets)
    centers = positions.mean(axis=1, keepdims=True)
    positions = centers + (positions - centers) * (1 + BLEED_DILATION * controls.bleed)

    _, quads, _ = mesh.build_topology()
    return render_triangles(
        brush,
        "RIBBON",
        positions.reshape(-1, 3)[:, :2],
        quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3),
        {name: values.reshape(-1, values.shape[-1]) for name, values in attributes.items()},
        shape,
        controls,
    )


def render_triangles(
    brush: Brush,
    variant: str,
    points: FloatArray,
    triangles: IntArray,
    attributes: dict[str, FloatArray],
    shape: tuple[int, int],
    controls: ShaderControls = NEUTRAL_CONTROLS,
) -> FloatArray:
    """Rasterize and shade flat ink, with one sample at the center of each pixel.

    Args:
        brush: The brush whose textures the shader samples.
        variant: A key of SHADERS.
        points: The vertices' x and y in pixels, shape (vertex_count, 2).
        triangles: Vertex indices, shape (triangle_count, 3).
        attributes: Vertex attributes, each of shape (vertex_count, component_count).
        shape: The rows and columns of the image.
        controls: The shader's settings.

    Returns:
        The alpha of all the ink, with row 0 at y = 0.
    """
    pixel_indices, triangle_indices, weights = _rasterize_triangles(points[triangles], shape)
    corners = triangles[triangle_indices]
    fragments = {
        name: np.einsum("ij,ijk->ik", weights, values.take(corners, axis=0))
        for name, values in attributes.items()
    }
    alpha = evaluate_shader(brush, variant, fragments, controls).alpha
    densities = -np.log1p(-alpha.clip(0, 1 - 1e-6))
    return -np.expm1(-np.bincount(pixel_indices, densities, shape[0] * shape[1])).reshape(shape)


def _rasterize_triangles(
    corners: FloatArray, shape: tuple[int, int]
) -> tuple[IntArray, IntArray, FloatArray]:
    """Test the pixels in the bounding box of each triangle, shape (triangle_count, 3, 2).

    Returns:
        For each fragment: its flat pixel index, its triangle, and its three barycentric weights.
    """
    # An irrational offset keeps pixel centers off the edges that triangles share.
    corners = corners.astype(np.float64) - 0.5 + np.array([np.pi, np.e]) * 1e-4
    box_starts = np.ceil(corners.min(axis=1)).clip(0, shape[::-1]).astype(np.intp)
    box_sizes = np.ceil(corners.max(axis=1)).clip(0, shape[::-1]).astype(np.intp) - box_starts
    edges = corners[:, 1:] - corners[:, :1]
    is_valid = np.abs(np.linalg.det(edges)) > 1e-9
    inverses = np.linalg.inv(np.where(is_valid[:, None, None], edges, np.eye(2)))

    offsets = counts_to_offsets(box_sizes.prod(axis=1) * is_valid)
    triangle_indices = get_segment_ids(offsets)
    rows, columns = np.divmod(get_local_indices(offsets), box_sizes[triangle_indices, 0])
    pixels = box_starts[triangle_indices] + np.column_stack([columns, rows])
    relative = pixels - corners[triangle_indices, 0]
    weights = np.einsum("ij,ijk->ik", relative, inverses[triangle_indices])
    weights = np.column_stack([1 - weights.sum(axis=1), weights])
    inside = (weights >= 0).all(axis=1)
    return (
        pixels[inside] @ [1, shape[1]],
        triangle_indices[inside],
        weights[inside].astype(np.float32),
    )


@lru_cache(maxsize=8)
def _decode_texture(image: bytes, mode: str) -> FloatArray:
    """Return shape (channels, rows, columns), bottom row first."""
    return np.ascontiguousarray(np.atleast_3d(decode_png(image, mode))[::-1].transpose(2, 0, 1))


def _sample_texture(
    texture: FloatArray, u: FloatArray, v: FloatArray, mode: FilterMode
) -> FloatArray:
    if mode == FilterMode.NEAREST:
        return _sample_nearest(texture, u, v)
    return _sample_bilinear(texture, u, v)


def _sample_nearest(texture: FloatArray, u: FloatArray, v: FloatArray) -> FloatArray:
    """Return the texel of a repeating texture, shape (channels, rows, columns), at each (u, v)."""
    _, row_count, column_count = texture.shape
    columns = np.floor(np.nan_to_num(u * column_count)).astype(np.intp) % column_count
    rows = np.floor(np.nan_to_num(v * row_count)).astype(np.intp) % row_count
    return texture[:, rows, columns]


def _sample_bilinear(texture: FloatArray, u: FloatArray, v: FloatArray) -> FloatArray:
    """Sample a repeating texture, shape (channels, rows, columns), at each (u, v)."""
    channel_count, row_count, column_count = texture.shape
    x = np.nan_to_num(u * column_count - 0.5)
    y = np.nan_to_num(v * row_count - 0.5)
    left = np.floor(x)
    bottom = np.floor(y)
    columns = [(left.astype(np.intp) + step) % column_count for step in (0, 1)]
    texels = texture.reshape(channel_count, -1)
    row_samples = []
    for step in (0, 1):
        row_starts = (bottom.astype(np.intp) + step) % row_count * column_count
        first, second = (texels.take(row_starts + column, axis=1) for column in columns)
        row_samples.append(first + (second - first) * (x - left))
    return row_samples[0] + (row_samples[1] - row_samples[0]) * (y - bottom)
