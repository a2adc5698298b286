"""The scene camera, as other groups see it, and the group that orders ink in depth."""

import math

from ..drivers import DriverVariable, add_driver
from ..in_front import FRONT_RATIO_KEY
from .builder import GEOMETRY, Field, GeometryTreeBuilder, cache_group

DEFAULT_VIEW_DISTANCE = 10.0  # Of the orthographic camera that stands in for a missing one.
ORTHOGRAPHIC = 1  # Camera.type, as a driver reads it.

# Ink moves toward the camera by this fraction of its depth:
#     BASE_LIFT + LEVEL_LIFT * log(1 + level / LEVEL_SCALE)
# Cycles skips faces that are less than about 1e-6 of the depth apart, so the first levels are
# 2e-6 apart. The logarithm keeps 1,000 strokes within 8 mm of their plane at 10 m.
BASE_LIFT = 1e-4
LEVEL_LIFT = 2e-4
LEVEL_SCALE = 100.0


@cache_group(
    ".Ink Camera",
    {"Normal": "Vector"},
    {
        "View Position": "Vector",
        "Eye Offset": "Vector",
        "Depth": "Float",
        "Clip Start": "Float",
        "Is Perspective": "Bool",
    },
)
def ensure_camera_group(builder: GeometryTreeBuilder) -> tuple[Field, ...]:
    """Describe each point as the camera sees it or, with no camera, as seen along `Normal`.

    View Position is in camera space. Eye Offset leads along the view ray to the camera's plane,
    in the object's space.
    """
    camera_type = _add_scene_value(builder, "camera.data.type", fallback=-1)
    exists = camera_type > -0.5
    is_perspective = exists - builder.add_math("COMPARE", camera_type, ORTHOGRAPHIC, 0)

    camera = builder.add_node(
        "GeometryNodeObjectInfo", builder.add_node("GeometryNodeInputActiveCamera")
    )
    camera_to_world = builder.add_node(
        "FunctionNodeCombineTransform", camera["Location"], camera["Rotation"]
    )
    own_info = builder.add_node(
        "GeometryNodeObjectInfo", builder.add_node("GeometryNodeSelfObject")
    )
    world_to_local = builder.add_node("FunctionNodeInvertMatrix", own_info["Transform"])
    normal = builder.inputs["Normal"]
    default_view = builder.add_node(
        "FunctionNodeCombineTransform",
        normal * DEFAULT_VIEW_DISTANCE,
        builder.add_node("FunctionNodeAlignRotationToVector", {"Vector": normal}),
    )
    view_to_local = builder.add_switch(
        exists,
        default_view,
        builder.add_node("FunctionNodeMatrixMultiply", world_to_local, camera_to_world),
    )
    local_to_view = builder.add_node("FunctionNodeInvertMatrix", view_to_local)

    position = builder.add_node("GeometryNodeInputPosition")
    view_position = builder.add_node("FunctionNodeTransformPoint", position, local_to_view)
    clip_start = _add_scene_value(builder, "camera.data.clip_start", fallback=0.1)

    # These need few operations for each vertex, as the camera's own terms are single values.
    eye = builder.add_node("FunctionNodeTransformPoint", None, view_to_local)
    backward = builder.add_node("FunctionNodeTransformDirection", (0, 0, 1), view_to_local)
    view_to_normal = builder.add_node("FunctionNodeTransposeMatrix", local_to_view)
    depth_axis = builder.add_node("FunctionNodeTransformDirection", (0, 0, 1), view_to_normal)
    to_eye = eye - position
    depth = builder.add_math("DOT_PRODUCT", to_eye, depth_axis)
    depth = builder.add_math("MAXIMUM", depth, clip_start)
    eye_offset = builder.add_switch(is_perspective, builder.scale_vector(backward, depth), to_eye)
    return view_position, eye_offset, depth, clip_start, is_perspective


@cache_group(
    "Ink Depth",
    GEOMETRY
    | {
        "Normal": "Vector",
        "First Level": "Float",
        "Clearance": "Float",
        "Ribbon Clearance": "Float",
        "In Front": "Bool",
    },
)
def ensure_depth_group(builder: GeometryTreeBuilder) -> Field:
    """Move each vertex along its view ray, which changes its depth order and not its pixel."""
    inputs = builder.inputs
    camera = builder.add_group(ensure_camera_group(), inputs["Normal"])
    base_factor = math.exp(BASE_LIFT / LEVEL_LIFT)  # It adds BASE_LIFT through the logarithm.
    level_factor = base_factor / LEVEL_SCALE
    first_level = builder.multiply_add(inputs["First Level"], level_factor, base_factor)
    level = builder.multiply_add(builder.get_attribute("ink_level"), level_factor, first_level)
    log_level = builder.add_math("LOGARITHM", level, math.e)
    is_ribbon = builder.get_attribute("ink_point") > -0.5
    clearance = builder.multiply_add(is_ribbon, inputs["Ribbon Clearance"], inputs["Clearance"])
    lift = builder.multiply_add(log_level, LEVEL_LIFT, clearance / camera["Depth"])

    # A viewport is not seen from the camera, so only renders move the ink in front of the scene.
    is_pulled = inputs["In Front"] > builder.add_node("GeometryNodeIsViewport")
    front_ratio = _add_scene_value(builder, f'["{FRONT_RATIO_KEY}"]', fallback=1)
    pull = (1 - front_ratio) * (1 - camera["Clip Start"] / camera["Depth"])
    fraction = builder.add_switch(is_pulled, lift, builder.multiply_add(lift, front_ratio, pull))
    offset = builder.scale_vector(camera["Eye Offset"], fraction)
    moved = builder.set_position(inputs["Geometry"], Offset=offset)

    # EEVEE blends objects in the order of their origins, so an instance moves the origin too.
    origin = builder.add_node("GeometryNodePoints", 1)
    shift = builder.sample_index(origin, camera["Eye Offset"] * pull, 0)
    instance: Field = builder.add_node(
        "GeometryNodeGeometryToInstance", builder.set_position(moved, Offset=shift * -1)
    )
    instance = builder.set_position(instance, Offset=shift)
    return builder.add_switch(is_pulled * (front_ratio < 1), moved, instance)


def _add_scene_value(builder: GeometryTreeBuilder, data_path: str, fallback: float) -> Field:
    """Add a Value node that a property of the active scene drives."""
    value = builder.add_node("ShaderNodeValue")
    variable = DriverVariable("ACTIVE_SCENE", data_path, fallback)
    add_driver(builder.tree, value.socket.path_from_id("default_value"), "{0}", [variable])
    return value
