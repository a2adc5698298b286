"""What the panels learn from the stored settings."""

import bpy
import pytest

from blender_brush.ink.object_links import get_ink_objects
from helpers.blender import BAR, create_source, link_new_object

ops = bpy.ops.blender_brush


@pytest.mark.parametrize(
    ("name", "value", "needs_repaint"),
    [
        ("brush", "dry", True),
        ("taper", 0.9, True),
        ("boil", 2, True),
        ("facing", "CAMERA", True),
        ("bake_end", 3, True),
        ("width", 0.2, False),
        ("bleed", 0.3, False),
    ],
)
def test_only_a_setting_that_needs_a_repaint_is_unpainted(name, value, needs_repaint):
    settings = create_source([BAR]).blender_brush
    ops.paint(seed=3)
    assert not settings.has_unpainted_settings
    setattr(settings, name, value)
    assert settings.has_unpainted_settings == needs_repaint


def test_a_style_is_unpainted_when_it_is_changed_and_not_when_it_is_added():
    source = create_source([BAR])
    ops.paint()
    ops.palette_brush(brush="dry")
    assert not source.blender_brush.has_unpainted_settings
    source.active_material.blender_brush.taper = 0.9
    assert source.blender_brush.has_unpainted_settings


def test_ink_is_not_offered_as_a_surface():
    source = create_source([BAR])
    ops.paint()
    is_offered = type(source.blender_brush).__annotations__["surface"].keywords["poll"]
    assert not is_offered(source.blender_brush, get_ink_objects(source)[0])
    assert is_offered(source.blender_brush, link_new_object(bpy.data.meshes.new("Wall")))
