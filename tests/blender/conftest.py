import pytest

bpy = pytest.importorskip("bpy")

import blender_brush  # noqa: E402


@pytest.fixture(autouse=True)
def scene():
    """An empty scene, with the add-on enabled."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    blender_brush.register()
    yield bpy.context.scene
    blender_brush.unregister()
