"""The settings that are stored on sources, on their materials, and on their ink objects."""

import math
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Material, Object, PropertyGroup

from ...ink.object_links import CLOCK_KEY, SOURCE_TYPES, get_ink_objects
from ...scene.change_tracking import mark_dirty
from ..icons import UNLISTED_BRUSH_VALUE, get_brush_index, get_brush_preview_items
from ..model_library import get_library

# Settings from 0 to 1: their labels, their defaults and their tooltips.
FACTORS = {
    "load": (
        "Ink Load",
        0.5,
        "How much ink the brush holds. A full one is darker, and lasts longer",
    ),
    "dryness": ("Dryness", 0.5, "How much paper shows between the bristles"),
    "wetness": ("Wetness", 0.5, "Water in the ink, which pales it, pools it and darkens its edge"),
    "bleed": ("Bleed", 0.0, "How far the ink feathers into the paper"),
    "taper": ("Taper", 0.5, "How long and how fine the entry and the exit are"),
    "variation": (
        "Variation",
        0.5,
        "How much the width wavers, and strokes differ from each other",
    ),
    "fill_fade": ("Fade", 0.0, "How much a wash fades toward one side"),
}
# The ink follows these without a repaint.
KEYABLE_SETTINGS = {"width", "use_colour", "colour", "load", "dryness", "wetness", "bleed"}
_WIDTH_RANGE = {"min": 0, "soft_max": 1, "step": 0.1, "precision": 3, "subtype": "DISTANCE"}


def search_brush_names(owner: Any, context: Context, typed_text: str) -> list[str]:
    return get_library("brush").list_names()


def copy_properties(properties: dict[str, Any], **arguments: Any) -> dict[str, Any]:
    """Return property definitions with some arguments replaced."""
    return {name: each.function(**each.keywords | arguments) for name, each in properties.items()}


_STYLE_PROPERTIES = {
    **{
        key: FloatProperty(
            name=label, description=tooltip, default=default, min=0, max=1, subtype="FACTOR"
        )
        for key, (label, default, tooltip) in FACTORS.items()
    },
    "fill_style": EnumProperty(
        name="Fills",
        description="How fills are painted",
        items=[
            ("AUTO", "Automatic", "Translucent fills are washes, and opaque ones are brushed"),
            ("WASH", "Wash", "Diluted ink, with a dried rim and uneven pooling"),
            ("BRUSHED", "Brushed", "Opaque, with visible strokes and a brushed edge"),
            ("FLAT", "Flat", "A solid color, as Grease Pencil renders it"),
        ],
    ),
    "fill_fade_angle": FloatProperty(
        name="Fade Direction",
        description="The side toward which a wash fades",
        default=-math.pi / 2,
        subtype="ANGLE",
    ),
}
_MATERIAL_PROPERTIES = _STYLE_PROPERTIES | {
    "brush": StringProperty(
        name="Brush",
        description="The brush's name or file. Empty uses the layer's or the object's",
        search=search_brush_names,
    ),
    "width": FloatProperty(
        name="Width", description="The ink's mean width. 0 uses the object's", **_WIDTH_RANGE
    ),
}
# The arguments of the Paint operator, which are stored on each source.
PAINT_PROPERTIES = _STYLE_PROPERTIES | {
    "brush": StringProperty(
        name="Brush",
        description="The brush's name or file",
        default="upright",
        search=search_brush_names,
    ),
    "width": FloatProperty(
        name="Width",
        description="The ink's mean width, which pressure modulates. 0 is automatic",
        **_WIDTH_RANGE,
    ),
    "use_colour": BoolProperty(
        name="Own Colour", description="Paint in one colour, and not in the lines' own"
    ),
    "colour": FloatVectorProperty(
        name="Colour",
        description="The ink's colour and opacity",
        size=4,
        default=(0, 0, 0, 1),
        min=0,
        max=1,
        subtype="COLOR",
    ),
    "seed": IntProperty(name="Seed", description="Another seed gives other ink"),
    "use_pressure": BoolProperty(
        name="Pressure", description="Follow the lines' radius", default=True
    ),
    "use_opacity": BoolProperty(
        name="Opacity", description="Follow the lines' opacity", default=True
    ),
    "dabs": BoolProperty(name="Dabs", description="Place every footprint as its own image"),
    "smoothing": EnumProperty(
        name="Smoothing",
        description="Which sparse lines become smooth curves",
        items=[
            ("AUTO", "Automatic", "Smooth drawn strokes. Poly curves and Line Art stay straight"),
            ("ALL", "All", "Smooth every line, except at its sharp corners"),
            ("NONE", "None", "Keep every segment straight"),
        ],
    ),
    "join_fragments": EnumProperty(
        name="Join",
        description="Paint touching fragments as one stroke, and drop specks",
        items=[
            ("AUTO", "Line Art", "Only on an object that has a Line Art modifier"),
            ("ALL", "Always", "Join fragments, unless the ink follows a rig"),
            ("NONE", "Never", "Paint each stroke as it is"),
        ],
    ),
}


def _create_stored_properties(properties: dict[str, Any]) -> dict[str, Any]:
    keyable = {name: each for name, each in properties.items() if name in KEYABLE_SETTINGS}
    return copy_properties(properties, **_REPAINTED) | copy_properties(
        keyable, update=_update_setting
    )


def _find_affected_sources(settings: PropertyGroup) -> list[Object]:
    owner = settings.id_data
    if not isinstance(owner, Material):
        return [owner]
    candidates = (obj for obj in bpy.data.objects if obj.type in SOURCE_TYPES)
    return [obj for obj in candidates if owner.name in obj.material_slots]


def _update_repainted_setting(settings: PropertyGroup, context: Context) -> None:
    """Note that the ink needs a repaint to follow a setting."""
    for source in _find_affected_sources(settings):
        source.blender_brush.has_unpainted_settings = True
        _propagate_settings(source)


def _update_setting(settings: PropertyGroup, context: Context) -> None:
    for source in _find_affected_sources(settings):
        _propagate_settings(source)


def _propagate_settings(source: Object) -> None:
    """Queue `source` for Live, and pass its keyable settings to its ink."""
    mark_dirty(source)
    if get_ink_objects(source):
        from ...ink.life_cycle import sync_source

        sync_source(source)


def _update_live(settings: PropertyGroup, context: Context) -> None:
    if settings.live:
        from ...ink.source_visibility import show_ink_in_viewports

        show_ink_in_viewports()
        mark_dirty(settings.id_data)
    elif settings.is_hidden and not settings.parts:
        from ...ink.source_visibility import show_source

        show_source(settings.id_data)


def _set_previewed_brush(settings: PropertyGroup, index: int) -> None:
    if index != UNLISTED_BRUSH_VALUE:
        settings.brush = get_library("brush").list_names()[index]


def _get_effective_width(settings: PropertyGroup) -> float:
    return settings.width or settings.automatic_width * max(
        map(abs, settings.id_data.matrix_world.to_scale())
    )


_REPAINTED = {"update": _update_repainted_setting, "options": set()}


class LayerBrushSettings(PropertyGroup):
    """A layer that has its own brush."""

    brush: StringProperty(
        name="Brush",
        description="The layer's brush. Empty uses the object's",
        search=search_brush_names,
        **_REPAINTED,
    )
    layer_id: IntProperty(options={"HIDDEN"})  # See ink/layer_brushes.py.


class InkObjectLink(PropertyGroup):
    ink: PointerProperty(type=Object)


class SourceSettings(PropertyGroup):
    previewed_brush: EnumProperty(
        name="Brush",
        description="The brush of every stroke whose layer and material have none",
        items=get_brush_preview_items,
        get=lambda self: get_brush_index(self.brush),
        set=_set_previewed_brush,
        options=set(),
    )
    effective_width: FloatProperty(
        name="Width (Auto)",
        description="The width that was chosen for this drawing. Set another, or 0 for automatic",
        get=_get_effective_width,
        set=lambda self, width: setattr(self, "width", width),
        options=set(),
        **_WIDTH_RANGE,
    )
    layers: CollectionProperty(type=LayerBrushSettings)
    facing: EnumProperty(
        name="Facing",
        description="The direction that the ink faces",
        items=[
            ("AUTO", "Automatic", "Lie in the drawing's plane or, if it has none, face the camera"),
            ("CAMERA", "Camera", "Face the camera"),
            ("SURFACE", "Surface", "Lie on a mesh"),
        ],
        **_REPAINTED,
    )
    surface: PointerProperty(
        name="Surface",
        description="The mesh that the ink lies on",
        type=Object,
        poll=lambda self, obj: obj.type == "MESH" and CLOCK_KEY not in obj,
        update=_update_repainted_setting,
    )
    pace: EnumProperty(
        name="Pace",
        description="The speed of the draw-on along each stroke",
        items=[
            ("EVEN", "Even", "Draw on at one speed"),
            ("RECORDED", "Recorded", "Draw on at the speed of the hand that drew the lines"),
        ],
        **_REPAINTED,
    )
    boil: IntProperty(
        name="Boil",
        description="Change the ink's texture and edges every so many frames. 0 holds them still",
        min=0,
        soft_max=12,
        **_REPAINTED,
    )
    use_bake: BoolProperty(
        name="Bake Frames",
        description="Paint every frame of a range, even where the ink could follow its source",
        **_REPAINTED,
    )
    bake_start: IntProperty(
        name="Start", description="The first baked frame", default=1, **_REPAINTED
    )
    bake_end: IntProperty(name="End", description="The last baked frame", default=250, **_REPAINTED)
    live: BoolProperty(
        name="Live",
        description="Paint each stroke when the pen lifts, and follow every change",
        update=_update_live,
        options=set(),
    )

    # Fitted at the first painting and then kept, so that new strokes do not change the old ones.
    automatic_width: FloatProperty(options={"HIDDEN"})  # In the source's own units.
    usual_radius: FloatProperty(options={"HIDDEN"})  # The radius that means a pressure of 1.
    parts: CollectionProperty(type=InkObjectLink)
    is_hidden: BoolProperty(options={"HIDDEN"})  # Whether the ink hides the source's own lines.
    # The scene's range when Paint baked it by itself, or an empty range.
    baked_range: IntVectorProperty(size=2, default=(0, -1), options={"HIDDEN"})
    # Whether a setting that needs a repaint has changed since the last one.
    has_unpainted_settings: BoolProperty(options={"HIDDEN"})
    layout_version: IntProperty(options={"HIDDEN"})
    display_type: StringProperty(options={"HIDDEN"})  # Layout 1: the type that Wire replaced.


class MaterialStyleSettings(PropertyGroup):
    use_style: BoolProperty(
        name="Own Style",
        description="Paint this material's strokes with its own brush and settings",
        **_REPAINTED,
    )


class InkObjectProperties(PropertyGroup):
    source: PointerProperty(type=Object)
    layer: StringProperty()
    is_attached: BoolProperty()  # Tells a deleted source from none. False in layout 1.
    # Layout 1 had several objects for a layer:
    first_frame: IntProperty()
    number: IntProperty()  # From 0 in the order of its strokes, and -1 for the fills.


SourceSettings.__annotations__.update(_create_stored_properties(PAINT_PROPERTIES))
MaterialStyleSettings.__annotations__.update(_create_stored_properties(_MATERIAL_PROPERTIES))
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (LayerBrushSettings, InkObjectLink, SourceSettings, MaterialStyleSettings, InkObjectProperties)
)


def register() -> None:
    _register_classes()
    Object.blender_brush = PointerProperty(type=SourceSettings)
    Object.blender_brush_part = PointerProperty(type=InkObjectProperties)
    Material.blender_brush = PointerProperty(type=MaterialStyleSettings)


def unregister() -> None:
    del Object.blender_brush, Object.blender_brush_part, Material.blender_brush
    _unregister_classes()
