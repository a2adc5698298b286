"""Enabling and disabling the add-on, and its independence of the interface language."""

import bpy
import numpy as np

import blender_brush
from blender_brush.scene.change_tracking import dispatch_changes
from helpers.blender import BAR, add_front_camera, create_source, render_darkness, run_python
from helpers.core import create_wave

ops = bpy.ops.blender_brush

# bpy imports NumPy itself, so it is removed from the cache. A later import then adds it again.
LIST_IMPORTED_PACKAGES = """
import sys
import bpy
for name in [name for name in sys.modules if name.partition(".")[0] == "numpy"]:
    del sys.modules[name]
initial_modules = set(sys.modules)
import blender_brush
blender_brush.register()
print(*{name.partition(".")[0] for name in set(sys.modules) - initial_modules})
"""


def get_add_on_handlers():
    handlers = []
    for name in dir(bpy.app.handlers):
        value = getattr(bpy.app.handlers, name)
        if isinstance(value, list):
            handlers += [handler for handler in value if "blender_brush" in handler.__module__]
    return handlers


def test_disabling_removes_handlers_timers_and_classes():
    create_source([BAR]).blender_brush.live = True
    ops.record()
    assert get_add_on_handlers()
    assert bpy.app.timers.is_registered(dispatch_changes)
    blender_brush.unregister()
    try:
        assert not get_add_on_handlers()
        assert not bpy.app.timers.is_registered(dispatch_changes)
        assert not [name for name in dir(bpy.types) if name.startswith("BLENDER_BRUSH")]
    finally:
        blender_brush.register()


def test_script_exits_normally_without_unregistering():
    run_python("import blender_brush; blender_brush.register(); raise SystemExit")


def test_script_exits_after_loading_a_file_while_a_change_is_queued():
    run_python(
        "import bpy, blender_brush; blender_brush.register();"
        "bpy.ops.curve.primitive_bezier_circle_add(); bpy.ops.wm.read_homefile(use_empty=True);"
        "raise SystemExit"
    )


def test_every_operator_and_visible_property_has_a_tooltip():
    """The window tests check what the panels draw. This also covers dialogs and redo panels."""
    structs = [getattr(ops, name).get_rna_type() for name in dir(ops)]
    assert len(structs) > 20
    assert [struct.identifier for struct in structs if not struct.description] == []
    for owner in (bpy.types.Object, bpy.types.Material, bpy.types.Scene, bpy.types.WindowManager):
        for name, pointer in owner.bl_rna.properties.items():
            is_settings = name.startswith("blender_brush") and name != "blender_brush_part"
            if is_settings and pointer.type == "POINTER":
                structs.append(pointer.fixed_type)
    controls = [
        (struct.identifier, each)
        for struct in structs
        for each in struct.properties
        if each.is_runtime and not each.is_hidden and each.type != "COLLECTION"
    ]
    assert len(controls) > 80
    assert [(name, each.identifier) for name, each in controls if not each.description] == []
    enums = [each for _, each in controls if each.type == "ENUM"]
    assert [item.name for each in enums for item in each.enum_items if not item.description] == []


def test_enabling_imports_neither_numpy_nor_the_core():
    packages = set(run_python(LIST_IMPORTED_PACKAGES).split())
    assert "blender_brush" in packages
    assert not packages & {"numpy", "scipy", "PIL", "brush_core", "subprocess", "tempfile"}


def test_nodes_and_layers_are_not_looked_up_by_english_name(tmp_path):
    """A translated interface names new data in its language. The wheels have no translations."""
    source = create_source([create_wave()])
    source.data.layers[0].name = "レイヤー"
    add_front_camera()
    ops.paint()
    expected = render_darkness()
    trees = [owner.node_tree for owner in (*bpy.data.materials, *bpy.data.worlds)]
    for tree in filter(None, [*trees, *bpy.data.node_groups]):
        for node in tree.nodes:
            node.name = "ノード"
    ops.export(filepath=str(tmp_path / "墨.glb"))
    ops.paint()
    assert (tmp_path / "墨.glb").stat().st_size > 1000
    assert expected.max() > 0.5
    assert np.abs(render_darkness() - expected).max() < 0.01
