"""Add a sheet of paper behind a drawing, or across the camera's view."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from brush_core import BrushError
from brush_core.geometry.orientation import compute_orthonormal_bases, fit_plane_normal
from brush_core.ink.paper_texture import DEFAULT_PAPER
from brush_core.numeric.types import FloatArray

from ..scene.bounding_points import is_ink_mesh, read_bounding_points
from ..shading.paper_material import assign_paper_material
from .object_links import SOURCE_TYPES

SHEET_KEY = "blender_brush_paper"  # The custom property that marks a sheet, and holds its kind.
TILES_PER_SHEET = 4.0  # Along the longer side of the drawing or the view.
# As fractions of that side:
DRAWING_MARGIN = 0.12
VIEW_MARGIN = 0.02
CLEARANCE = 0.005  # Behind the farthest object.
MIN_FACING_COSINE = 0.99
GEOMETRY_TYPES = {"MESH", "SURFACE", "META", "POINTCLOUD", *SOURCE_TYPES}


@dataclass(frozen=True)
class _Placement:
    """A rectangle in the XY plane of `matrix`, which has no scale."""

    matrix: Matrix
    low: FloatArray  # (2,)
    high: FloatArray  # (2,)
    tile_size: float
    parent: Object | None = None


def is_paper_sheet(obj: Object) -> bool:
    return SHEET_KEY in obj


def add_paper_sheet(scene: Scene, kind: str = DEFAULT_PAPER, fit: str = "AUTO") -> Object:
    """Add the scene's sheet, or refit the one that it has. All ink takes its grain.

    Args:
        scene: The context's scene.
        kind: A key of PAPERS.
        fit: "DRAWING", "CAMERA", or "AUTO" for the camera if the scene has one.

    Raises:
        BrushError: The scene has nothing to fit the sheet to.
    """
    drawing_points, scene_points = _read_points()
    has_camera = scene.camera is not None and scene.camera.type == "CAMERA"
    if fit == "CAMERA" and not has_camera:
        raise BrushError("The scene has no camera to fit the paper to: add one, or fit the drawing")
    if has_camera and fit != "DRAWING":
        placement = _fit_to_camera(scene, drawing_points, scene_points)
    elif len(drawing_points) and np.ptp(drawing_points, axis=0).any():
        placement = _fit_to_drawing(drawing_points, scene.camera)
    else:
        raise BrushError("The scene has no drawing to fit the paper to: draw one, or add a camera")

    sheets = [obj for obj in scene.objects if is_paper_sheet(obj) and obj.is_editable]
    sheet = sheets[0] if sheets else _create_sheet(scene)
    sheet.parent = placement.parent
    sheet.matrix_parent_inverse = (
        placement.parent.matrix_world.inverted_safe() if placement.parent else Matrix()
    )
    sheet.matrix_basis = placement.matrix @ Matrix.Scale(placement.tile_size, 4)
    left, bottom = placement.low / placement.tile_size
    right, top = placement.high / placement.tile_size
    corners = [(left, bottom, 0), (right, bottom, 0), (right, top, 0), (left, top, 0)]
    sheet.data.clear_geometry()
    sheet.data.from_pydata(corners, [], [range(len(corners))])
    assign_paper_material(sheet, kind, keep_current=sheet.get(SHEET_KEY) == kind)
    sheet[SHEET_KEY] = kind
    return sheet


def _create_sheet(scene: Scene) -> Object:
    """The sheet is a backdrop: it neither lights nor shades the scene, and has no Line Art."""
    sheet = bpy.data.objects.new("Paper", bpy.data.meshes.new("Paper"))
    scene.collection.objects.link(sheet)
    sheet.lineart.usage = "EXCLUDE"
    for ray_type in ("diffuse", "glossy", "shadow", "volume_scatter"):
        setattr(sheet, f"visible_{ray_type}", False)
    return sheet


def _read_points() -> tuple[FloatArray, FloatArray]:
    """Return world points (n, 3) that bound the ink and lines, and all geometry, at this frame."""
    drawing_points = [np.empty((0, 3))]
    other_points: list[FloatArray] = []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        obj = instance.object
        if obj.type not in GEOMETRY_TYPES or is_paper_sheet(obj.original):
            continue
        points = read_bounding_points(instance)
        if points is not None:
            is_drawing = is_ink_mesh(obj) or obj.type in SOURCE_TYPES
            (drawing_points if is_drawing else other_points).append(points)
    return np.concatenate(drawing_points), np.concatenate(drawing_points + other_points)


def _fit_to_drawing(points: FloatArray, camera: Object | None) -> _Placement:
    normal = fit_plane_normal(points)
    if camera and normal @ (np.array(camera.matrix_world.translation) - points[0]) < 0:
        normal = -normal
    axes = compute_orthonormal_bases(normal[None])[0]
    local_points = points @ axes.T
    size = float(np.ptp(local_points, axis=0).max())
    low = local_points.min(axis=0)
    high = local_points.max(axis=0)
    matrix = Matrix(axes.T).to_4x4() @ Matrix.Translation((0, 0, low[2] - CLEARANCE * size))
    margin = DRAWING_MARGIN * size
    return _Placement(matrix, low[:2] - margin, high[:2] + margin, size / TILES_PER_SHEET)


def _fit_to_camera(scene: Scene, drawing: FloatArray, geometry: FloatArray) -> _Placement:
    """Fill the view behind everything.

    The sheet stays with a drawing that faces the camera, which can then pan across it. In any
    other scene it is parented to the camera.
    """
    camera = scene.camera
    matrix = camera.matrix_world.normalized()
    rotation = np.array(matrix)[:3, :3]
    eye = np.array(matrix.translation)
    drawing = (drawing - eye) @ rotation
    distances = (eye - geometry) @ rotation[:, 2]
    # An empty scene is going to be drawn at the 3D cursor.
    cursor_distance = (eye - scene.cursor.location) @ rotation[:, 2]
    distance = max(distances.max() if len(distances) else cursor_distance, camera.data.clip_start)

    frame = np.array(camera.data.view_frame(scene=scene))
    is_orthographic = camera.data.type == "ORTHO"
    size = np.ptp(frame, axis=0).max() * (1 if is_orthographic else distance / -frame[0, 2])
    distance = min(distance + CLEARANCE * size, 0.999 * camera.data.clip_end)
    view = frame[:, :2] * (1 if is_orthographic else distance / -frame[0, 2])
    low = view.min(axis=0) - VIEW_MARGIN * size
    high = view.max(axis=0) + VIEW_MARGIN * size
    matrix @= Matrix.Translation((0, 0, -distance))

    if len(drawing) == 0 or abs(fit_plane_normal(drawing)[2]) < MIN_FACING_COSINE:
        return _Placement(matrix, low, high, size / TILES_PER_SHEET, camera)
    if camera.animation_data or camera.data.animation_data or camera.parent or camera.constraints:
        low = np.minimum(low, drawing[:, :2].min(axis=0)) - size
        high = np.maximum(high, drawing[:, :2].max(axis=0)) + size
    return _Placement(matrix, low, high, size / TILES_PER_SHEET)
