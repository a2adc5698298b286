"""Name what Grease Pencil renders and a mesh cannot."""

from collections.abc import Iterator

from bpy.types import Object, Scene
from mathutils import Vector

from .coplanar_order import PLANE_KEY
from .in_front import find_instanced_front_sources
from .layer_placement import has_layer_order
from .object_links import get_ink_objects
from .paint_plan import PaintPlan

MIN_WHITE_WORLD = 0.75
MAX_UNLIT_BRIGHTNESS = 0.05  # Lights make no visible difference to a darker color.


def find_unsupported_features(plans: list[PaintPlan], scene: Scene) -> list[str]:
    """Return the name of each feature of the plans' sources that their ink lacks."""
    names = [name for plan in plans for name in _iterate_features(plan)]
    if find_instanced_front_sources(scene):
        names.append("In Front on an instanced object")
    return list(dict.fromkeys(names))


def _iterate_features(plan: PaintPlan) -> Iterator[str]:
    source = plan.source
    if source.type != "GREASEPENCIL":
        return
    for effect in source.shader_effects:
        if effect.show_render:
            yield f"the visual effect {effect.name}"
    drawings = [diff.strokes for layer in plan.layers for diff, _ in layer.diffs.values()]
    slot_indices = {index for strokes in drawings for index in strokes.material_indices.tolist()}
    for index, slot in enumerate(source.material_slots):
        style = slot.material and slot.material.grease_pencil
        if style and index in slot_indices and "TEXTURE" in (style.stroke_style, style.fill_style):
            yield f"the texture of {slot.material.name}"

    has_fills = any(strokes.fills[:, 3].any() for strokes in drawings)
    if (
        has_fills
        and has_layer_order(source)
        and any(each.placement.is_spatial for each in plan.layers)
    ):
        yield "the 2D depth order of fills that are not coplanar"
    colors = (array for strokes in drawings for array in (strokes.colors, strokes.fills))
    if _is_lit(source, plan) and any(array[:, :3].max() > MAX_UNLIT_BRIGHTNESS for array in colors):
        yield "lighting"
    if _has_reversed_instance(source, plan.scene):
        yield "the order of strokes in an instance that is seen from behind"


def _is_lit(source: Object, plan: PaintPlan) -> bool:
    uses_lights = source.use_grease_pencil_lights and any(
        each.use_lights for each in source.data.layers
    )
    world = plan.scene.world  # Its viewport color is Grease Pencil's ambient light.
    is_dim = world is not None and min(world.color) < MIN_WHITE_WORLD
    return uses_lights and (is_dim or any(obj.type == "LIGHT" for obj in plan.scene.objects))


def _has_reversed_instance(source: Object, scene: Scene) -> bool:
    """Return whether a collection instance turns a flat layer of `source` by over 90 degrees."""
    planes = [ink[PLANE_KEY] for ink in get_ink_objects(source) if PLANE_KEY in ink]
    normals = [source.matrix_world.to_3x3() @ Vector(plane[3:]) for plane in planes]
    return bool(normals) and any(
        normal.dot(obj.matrix_world.to_3x3() @ normal) < 0
        for obj in scene.objects
        if obj.instance_collection and source.name in obj.instance_collection.all_objects
        for normal in normals
    )
