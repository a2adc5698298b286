"""Unwrap captured drawings, and bake their look to shared textures."""

import io
from collections.abc import Generator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from bpy.types import Material
from PIL import Image
from scipy import ndimage

from brush_core.ink.mesh_data import concatenate_attributes
from brush_core.ink.uv_atlas import Atlas, UnwrappedMesh, pack_atlases, unwrap_mesh
from brush_core.numeric.color import linear_to_srgb
from brush_core.numeric.ragged import counts_to_offsets, get_segment_ids
from brush_core.numeric.types import FloatArray, IntArray

from .ink_drawing import InkDrawing
from .texture_baking import OBJECT_PREFIX, TEXEL_COORDINATES, BakeMesh, TextureBaker

BAKE_BATCH_SIZE = 2_500_000  # Texels. Baking needs about 120 bytes for each.
MIN_COLORED_ALPHA = 0.5 / 255
COLOR_BLEED_SIZE = 5  # Texels


@dataclass(frozen=True)
class TexturedDrawing:
    """A drawing as triangles, with its vertices split at the seams of the texture."""

    vertex_indices: IntArray  # (vertex_count,): each vertex's index in the captured mesh
    uvs: FloatArray  # (vertex_count, 2), v up
    reveal_times: FloatArray  # (vertex_count,)
    triangles: IntArray  # (triangle_count, 3)
    component_indices: IntArray  # (triangle_count,): increases with each stroke or fill
    face_indices: IntArray  # (triangle_count,): each triangle's face in the captured mesh
    texture_index: int
    is_opaque: bool


@dataclass(frozen=True)
class BakedInk:
    drawings: list[TexturedDrawing]
    textures: list[bytes]  # PNG files: sRGB with straight alpha.


def bake_drawings(drawings: list[InkDrawing]) -> Generator[str, None, BakedInk]:
    """Unwrap and bake `drawings`, yielding a description of each step."""
    meshes = []
    for number, drawing in enumerate(drawings, 1):
        yield f"Unwrapping drawing {number} of {len(drawings)}"
        meshes.append(_unwrap_drawing(drawing))
    atlases = pack_atlases(meshes)

    materials = list(dict.fromkeys(each for drawing in drawings for each in drawing.materials))
    textures = []
    textured_drawings = []
    with TextureBaker(materials) as baker:
        for texture_index, atlas in enumerate(atlases):
            parts = [
                (drawings[index], meshes[index], coordinates)
                for index, coordinates in atlas.texel_coordinates.items()
            ]
            textured_drawings += [
                _apply_texture(drawing, mesh, coordinates / atlas.size, texture_index)
                for drawing, mesh, coordinates in parts
            ]
            description = f"Baking texture {texture_index + 1} of {len(atlases)}"
            textures.append((yield from _bake_atlas(baker, atlas, parts, materials, description)))
    return BakedInk(textured_drawings, textures)


def _unwrap_drawing(drawing: InkDrawing) -> UnwrappedMesh:
    return unwrap_mesh(
        drawing.world_positions,
        drawing.face_offsets,
        drawing.corner_vertices,
        drawing.triangle_corners,
        use_strips=not drawing.is_paper,
    )


def _apply_texture(
    drawing: InkDrawing, mesh: UnwrappedMesh, uvs: FloatArray, texture_index: int
) -> TexturedDrawing:
    vertex_indices = drawing.corner_vertices[mesh.corner_indices]
    # A viewer blends triangles in their order, so that has to be the order in depth.
    z_orders = drawing.z_orders[vertex_indices[mesh.triangles[mesh.component_indices, 0]]]
    order = np.lexsort([mesh.component_indices, z_orders])
    starts_component = np.diff(mesh.component_indices[order], prepend=-1) != 0
    return TexturedDrawing(
        vertex_indices,
        uvs,
        drawing.reveal_times[vertex_indices],
        mesh.triangles[order],
        np.cumsum(starts_component),
        get_segment_ids(drawing.face_offsets)[drawing.triangle_corners[order, 0]],
        texture_index,
        is_opaque=drawing.is_paper,
    )


def _bake_atlas(
    baker: TextureBaker,
    atlas: Atlas,
    parts: list[tuple[InkDrawing, UnwrappedMesh, FloatArray]],
    materials: list[Material],
    description: str,
) -> Generator[str, None, bytes]:
    """Return an atlas as a PNG file. A large one is baked in bands of whole shelves."""
    width, height = atlas.size
    band_indices = atlas.shelf_offsets[:-1] // max(BAKE_BATCH_SIZE // width, 1)
    band_starts = atlas.shelf_offsets[np.unique(band_indices, return_index=True)[1]]
    bands = []
    for rows in pairwise([*band_starts.tolist(), height]):
        yield f"{description}: {rows[0] / height:.0%}"
        mesh = _join_meshes([_select_band(*part, rows, materials) for part in parts])
        pixels = baker.bake_mesh(mesh, (width, rows[1] - rows[0]), atlas.margin)
        bands.append(_convert_to_straight_srgb(pixels))
    buffer = io.BytesIO()
    Image.fromarray(np.concatenate(bands)[::-1]).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def _select_band(
    drawing: InkDrawing,
    mesh: UnwrappedMesh,
    texel_coordinates: FloatArray,
    rows: tuple[int, int],
    materials: list[Material],
) -> BakeMesh:
    """Return the part of a drawing within `rows` of the atlas, with attributes on its vertices."""
    is_selected = (texel_coordinates[:, 1] >= rows[0]) & (texel_coordinates[:, 1] < rows[1])
    is_triangle_selected = is_selected[mesh.triangles[:, 0]]
    corner_faces = get_segment_ids(drawing.face_offsets)
    corners = mesh.corner_indices[is_selected]
    domain_indices = {
        "POINT": drawing.corner_vertices[corners],
        "CORNER": corners,
        "FACE": corner_faces[corners],
    }
    attributes = {
        name: values.reshape(len(values), -1)[domain_indices[domain]].astype(np.float32)
        for name, (domain, values) in drawing.attributes.items()
    }
    for name, value in drawing.properties.items():
        attributes[OBJECT_PREFIX + name] = np.tile(np.array(value, np.float32), (len(corners), 1))
    attributes[TEXEL_COORDINATES] = texel_coordinates[is_selected] - (0, rows[0])
    faces = corner_faces[drawing.triangle_corners[is_triangle_selected, 0]]
    slots = np.array([materials.index(material) for material in drawing.materials])
    return BakeMesh(
        drawing.world_positions[domain_indices["POINT"]],
        attributes,
        (np.cumsum(is_selected) - 1)[mesh.triangles[is_triangle_selected]],
        slots[drawing.material_indices[faces]],
    )


def _join_meshes(meshes: list[BakeMesh]) -> BakeMesh:
    """Concatenate meshes. An attribute that one lacks is 0 there, as it is to a shader."""
    vertex_offsets = counts_to_offsets(np.array([len(mesh.positions) for mesh in meshes]))
    triangles = [
        mesh.triangles + start for mesh, start in zip(meshes, vertex_offsets, strict=False)
    ]
    return BakeMesh(
        np.concatenate([mesh.positions for mesh in meshes]),
        concatenate_attributes([mesh.attributes for mesh in meshes]),
        np.concatenate(triangles),
        np.concatenate([mesh.material_indices for mesh in meshes]),
    )


def _convert_to_straight_srgb(pixels: FloatArray) -> IntArray:
    """Convert premultiplied linear RGBA to 8-bit sRGB with straight alpha.

    Transparent texels take their neighbors' color, or filtering would give the ink dark fringes.
    """
    # An Add layer emits without covering, which straight alpha can only approximate.
    red, green, blue, alpha = np.moveaxis(pixels, 2, 0)
    alpha = np.maximum.reduce([red, green, blue, alpha]).clip(0, 1)
    pixels = np.dstack([red, green, blue, alpha])
    blurred = ndimage.uniform_filter(pixels, (COLOR_BLEED_SIZE, COLOR_BLEED_SIZE, 0))
    source = np.where(pixels[..., 3:] > MIN_COLORED_ALPHA, pixels, blurred)
    is_far_from_ink = source[..., 3] < MIN_COLORED_ALPHA / COLOR_BLEED_SIZE**2
    source[is_far_from_ink] = pixels.sum(axis=0).sum(axis=0)  # The mean color, once divided.
    colors = linear_to_srgb(source[..., :3] / source[..., 3:].clip(1e-9))
    rgba = np.dstack([colors, alpha])
    return np.rint(rgba * 255).astype(np.uint8)
