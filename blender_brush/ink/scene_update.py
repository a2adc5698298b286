"""The write step of painting: apply a plan to a source's ink objects."""

from dataclasses import dataclass

import bpy
from bpy.types import Material, Object, Scene
from mathutils import Matrix, Vector

from brush_core.ink.keyframe_generation import LEVEL_STRIDE
from brush_core.ink.keyframe_mesh import SlotKind, decode_slot
from brush_core.ink.shading_model import BLEED_SPREAD_TIME

from ..scene.layers import can_be_visible, find_layer
from ..scene.render_setup import MIN_TRANSPARENT_BOUNCES
from ..shading.generated_data import has_edited_nodes
from ..shading.material import (
    SPECIFICATION_KEY,
    MaterialSpecification,
    ensure_ink_material,
    is_broken,
)
from .coplanar_order import LEVEL_COUNT_KEY, PLANE_KEY
from .detaching import detach_ink
from .drivers import PropertyReference
from .ink_objects import attach_ink, create_ink_object, delete_ink_objects, remove_unused_blocks
from .keyframe_storage import KeyframeSummary, write_keyframes
from .layer_brushes import update_layer_brush_names
from .layer_masks import create_mask_modifiers
from .mesh_io import SLOTS_KEY
from .migration import (
    find_version_1_materials,
    get_user_material,
    merge_version_1_ink,
    restore_version_1_source,
)
from .modifier_stack import (
    DEFORM_MODIFIER,
    DEPTH_MODIFIER,
    KEYFRAMES_MODIFIER,
    ORIENT_MODIFIER,
    ModifierSpecification,
    get_user_modifiers,
    get_width_modifier_name,
    replace_ink_modifiers,
)
from .nodes.camera import ensure_depth_group
from .nodes.motion import ensure_deform_group, ensure_orient_group
from .nodes.width import ensure_width_group
from .object_links import (
    CLOCK_KEY,
    DRAW_ON,
    LAYOUT_VERSION,
    get_ink_objects,
    has_version_1_layout,
    set_ink_objects,
)
from .paint_plan import SETTINGS_DIGEST_KEY, LayerUpdate, PaintPlan
from .playback import Playback
from .property_links import (
    ORIGIN_KEY,
    SORT_OFFSET_KEY,
    get_styled_materials,
    link_ink_properties,
    set_styles,
)
from .source_visibility import hide_source, mark_strokes_painted, show_source, update_stroke_preview
from .transform_tracking import is_transform_applied, store_curve_transform

MAX_TRANSPARENT_BOUNCES = 1024  # Cycles' maximum. Past its limit, overlapping ink renders black.
RIBBON_CLEARANCE = 1.2  # In widths. Lines in space often lie on a model, which would bury them.
MAX_SPREAD_FRACTION = 0.03
SORT_OFFSET_PER_LAYER = 2e-5


@dataclass
class _WrittenLayer:
    update: LayerUpdate
    ink: Object
    keyframes: KeyframeSummary
    previous_materials: dict[int, Material | None]  # By slot code.
    extra_materials: list[Material | None]  # The user's slots, after the generated ones.


def apply_plan(plan: PaintPlan) -> list[str]:
    """Write the plan's ink, and return notes on anything that the user should know."""
    source = plan.source
    notes = []
    if retained_objects := plan.stored.edited_objects + _find_customized_orphans(plan):
        detach_ink(retained_objects, plan.scene)
        names = ", ".join(ink.name for ink in retained_objects)
        notes.append(f"kept your edits to {names} as detached ink")
    if has_version_1_layout(source):
        restore_version_1_source(source)
    plan.settings.store_overrides()
    source.blender_brush.has_unpainted_settings = False
    source.blender_brush.layout_version = LAYOUT_VERSION
    update_layer_brush_names(source)
    _ensure_draw_on(source)
    is_scene_range = plan.playback == Playback.BAKED and not plan.settings["use_bake"]
    source.blender_brush.baked_range = plan.bake_range if is_scene_range else (0, -1)

    previous_objects = get_ink_objects(source)
    old_materials = {each.name for each in find_version_1_materials(previous_objects)}
    layers = [
        _write_layer(plan, each)
        for each in plan.layers
        if each.has_ink or _has_user_data(each.stored.store.ink)
    ]
    # The ink of a hidden layer is hidden with it, and is still right when the layer shows again.
    hidden_objects = [
        stored.store.ink
        for name, stored in plan.stored.layers.items()
        if stored.store.ink and not can_be_visible(find_layer(source, name))
    ]
    ink_objects = [layer.ink for layer in layers] + hidden_objects
    set_ink_objects(source, ink_objects)
    notes += _configure_layers(plan, layers)
    store_curve_transform(source)
    if obsolete_objects := [ink for ink in previous_objects if ink not in ink_objects]:
        delete_ink_objects(obsolete_objects, new_parent=ink_objects[0] if ink_objects else source)
    remove_unused_blocks(filter(None, map(bpy.data.materials.get, old_materials)))

    if not ink_objects and not source.blender_brush.live:
        show_source(source)
    elif source.blender_brush.is_hidden or not plan.is_live or not previous_objects:
        hide_source(source)
        if source.type == "GREASEPENCIL":
            mark_strokes_painted(source, plan.read_drawings, replace=not plan.is_partial)
            update_stroke_preview(plan.settings)
    return notes


def raise_transparent_bounces(scene: Scene) -> bool:
    """Let Cycles see through any amount of ink, and return whether that took a change."""
    cycles = getattr(scene, "cycles", None)
    if cycles is not None and cycles.min_transparent_bounces < MIN_TRANSPARENT_BOUNCES:
        cycles.min_transparent_bounces = MIN_TRANSPARENT_BOUNCES
    is_low = cycles is not None and cycles.transparent_max_bounces < MAX_TRANSPARENT_BOUNCES
    if is_low:
        scene.cycles.transparent_max_bounces = MAX_TRANSPARENT_BOUNCES
    return is_low


def _ensure_draw_on(source: Object) -> None:
    if DRAW_ON not in source:
        source[DRAW_ON] = 1.0
        description = "How much of the ink has been drawn. Key it to draw the strokes on"
        source.id_properties_ui(DRAW_ON).update(
            min=0, max=1, subtype="FACTOR", description=description
        )


def _find_customized_orphans(plan: PaintPlan) -> list[Object]:
    """Return the ink whose layer has been deleted, and to which the user has added something."""
    return [
        stored.store.ink
        for name, stored in plan.stored.layers.items()
        if name not in plan.keyframes
        and not find_layer(plan.source, name)
        and _has_user_data(stored.store.ink)
    ]


def _has_user_data(ink: Object | None) -> bool:
    if ink is None:
        return False
    has_material = any(each and has_edited_nodes(each) for each in ink.data.materials)
    return bool(has_material or get_user_modifiers(ink) or ink.children)


def _write_layer(plan: PaintPlan, update: LayerUpdate) -> _WrittenLayer:
    source = plan.source
    store = update.stored.store
    is_only_layer = sum(layer.has_ink for layer in plan.layers) <= 1
    name = f"{source.name} Ink" if is_only_layer else f"{source.name} {update.name} Ink"
    materials: dict[int, Material | None] = {}
    extra_materials = []
    if store.ink:
        ink = store.ink
        slot_codes = list(ink.data[SLOTS_KEY])
        materials = dict(zip(slot_codes, ink.data.materials, strict=False))
        extra_materials = ink.data.materials[len(slot_codes) :]
    elif old_objects := update.stored.version_1_objects:
        line_objects = [each for each in old_objects if each.blender_brush_part.number >= 0]
        if material := next(filter(None, map(get_user_material, line_objects)), None):
            materials = {
                code: material
                for mesh in update.new_meshes.values()
                for code in mesh.ribbon_slot_codes.tolist()
            }
        ink = merge_version_1_ink(old_objects)
        ink.name = name
    else:
        ink = create_ink_object(source, name)
    attach_ink(ink, update.name, reset_transform=not store.ink or is_transform_applied(ink, update))
    keyframes = write_keyframes(ink, store, update.timeline, update.new_meshes, plan.scene)
    ink.data[SETTINGS_DIGEST_KEY] = update.settings_digest
    update.placement.store_on_ink(ink)
    return _WrittenLayer(update, ink, keyframes, materials, extra_materials)


def _configure_layers(plan: PaintPlan, layers: list[_WrittenLayer]) -> list[str]:
    """Set the modifiers, materials and drivers, some of which depend on the other layers."""
    ink_objects = {layer.update.name: layer.ink for layer in layers}
    holdout_layers = {layer.update.name for layer in layers if layer.keyframes.has_holdout}
    mask_modifiers, notes = create_mask_modifiers(plan.source, ink_objects, holdout_layers)
    total_duration = sum(layer.keyframes.duration for layer in layers)
    # Reserved whatever Bleed is, so that changing it does not retime the draw-on.
    total_duration += min(BLEED_SPREAD_TIME, MAX_SPREAD_FRACTION * total_duration)
    time_scale = 1 / max(total_duration, 1e-9)
    start_time = 0.0
    for index, layer in enumerate(layers):
        ink = layer.ink
        placement = layer.update.placement
        masks = mask_modifiers[layer.update.name]
        replace_ink_modifiers(ink, _list_modifiers(plan, layer, masks))
        notes += _assign_materials(plan, layer, is_masked=bool(masks))
        PropertyReference(ink, CLOCK_KEY, is_custom=True).set_value(
            [time_scale, start_time * time_scale, 0.0]
        )
        ink[ORIGIN_KEY] = placement.origin.tolist()
        ink[SORT_OFFSET_KEY] = (placement.normal * (SORT_OFFSET_PER_LAYER * index)).tolist()
        set_styles(ink, {decode_slot(code)[1] for code in ink.data[SLOTS_KEY]})
        link_ink_properties(ink)
        start_time += layer.keyframes.duration
        _store_depth_extent(layer)
    return notes


def _store_depth_extent(layer: _WrittenLayer) -> None:
    """Store what coplanar_order.py needs."""
    ink = layer.ink
    ink[LEVEL_COUNT_KEY] = LEVEL_STRIDE * (layer.keyframes.top_level + 1)
    placement = layer.update.placement
    has_fills = any(decode_slot(code)[0] < SlotKind.RIBBON for code in ink.data[SLOTS_KEY])
    if has_fills and placement.world_plane is not None:
        source_layer = find_layer(ink.blender_brush_part.source, layer.update.name)
        matrix = source_layer.matrix_local if source_layer else Matrix()
        ink[PLANE_KEY] = [
            *matrix @ Vector(placement.origin),
            *matrix.to_quaternion() @ Vector(placement.normal),
        ]
    else:
        ink.pop(PLANE_KEY, None)


def _list_modifiers(
    plan: PaintPlan, layer: _WrittenLayer, masks: list[ModifierSpecification]
) -> list[ModifierSpecification]:
    """Return the ink's modifiers, in the order in which they apply."""
    placement = layer.update.placement
    normal = {"Normal": placement.normal.tolist()}
    modifiers = []
    if layer.keyframes.tree:
        modifiers.append(ModifierSpecification(KEYFRAMES_MODIFIER, layer.keyframes.tree, {}))
    if plan.playback == Playback.DEFORMED:
        inputs = {
            "Source": plan.source,
            "Layer": layer.update.name,
            "Origin": placement.origin.tolist(),
        }
        modifiers.append(ModifierSpecification(DEFORM_MODIFIER, ensure_deform_group(), inputs))
    if plan.playback == Playback.DEFORMED or (
        placement.faces_camera and plan.playback != Playback.BAKED
    ):
        inputs = normal | {"Face Camera": placement.faces_camera}
        modifiers.append(ModifierSpecification(ORIENT_MODIFIER, ensure_orient_group(), inputs))

    materials = get_styled_materials(plan.source)
    for material_index, slot_code in enumerate(layer.ink.data[SLOTS_KEY]):
        kind, style_index = decode_slot(slot_code)
        if kind >= SlotKind.RIBBON:
            painted_width = plan.settings.get_world_width(materials.get(style_index))
            inputs = {
                "Painted Width": painted_width,
                "Default Width": plan.settings["automatic_width"] * plan.settings.scale
                or painted_width,
                "Material Index": material_index,
                "Dabs": kind == SlotKind.DABS,
            }
            modifiers.append(
                ModifierSpecification(
                    get_width_modifier_name(style_index), ensure_width_group(), inputs
                )
            )

    modifiers += [mask._replace(inputs=mask.inputs | normal) for mask in masks]
    inputs = normal | {
        "Clearance": placement.clearance,
        "Ribbon Clearance": RIBBON_CLEARANCE
        * plan.settings.get_world_width()
        * placement.is_spatial,
    }
    return [*modifiers, ModifierSpecification(DEPTH_MODIFIER, ensure_depth_group(), inputs)]


def _assign_materials(plan: PaintPlan, layer: _WrittenLayer, is_masked: bool) -> list[str]:
    """Fill the ink's slots. A material that the user assigned or edited stays, unless broken."""
    source_layer = find_layer(plan.source, layer.update.name)
    styled_materials = get_styled_materials(plan.source)
    notes = []
    materials = []
    for slot_code in layer.ink.data[SLOTS_KEY]:
        kind, style_index = decode_slot(slot_code)
        brush_name = plan.settings.get_brush_name(
            layer.update.name, styled_materials.get(style_index)
        )
        specification = MaterialSpecification(
            brush_name=brush_name,
            brush=plan.settings.load_brush(brush_name),
            kind=kind,
            style_index=style_index,
            blend_mode=source_layer.blend_mode if source_layer else "REGULAR",
            boils=plan.settings["boil"] > 0,
            is_masked=is_masked,
        )
        material = layer.previous_materials.get(slot_code)
        if material is None or is_broken(material):
            material = ensure_ink_material(specification)
        elif material.get(SPECIFICATION_KEY) != specification.key:
            if has_edited_nodes(material):
                notes.append(f"kept your material {material.name}")
            else:
                material = ensure_ink_material(specification)
        materials.append(material)
    materials += layer.extra_materials

    slots = layer.ink.data.materials
    for material in set(slots) - {None, *materials}:
        if has_edited_nodes(material) and not is_broken(material):
            material.use_fake_user = True  # Its slot is gone, and saving would discard it.
    while len(slots) > len(materials):
        slots.pop()
    for index, material in enumerate(materials):
        if index == len(slots):
            slots.append(material)
        elif slots[index] != material:
            slots[index] = material
    return notes
