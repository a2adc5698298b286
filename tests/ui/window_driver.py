"""Drive a Blender window with simulated events. This module runs inside Blender."""

import ast
import importlib
import os
import subprocess
import time
import types

import addon_utils
import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

TIMEOUT_SECONDS = 600
SIDEBAR_CATEGORY = "Brush"
BUTTON_KEY = "F19"  # Unused by Blender's keymaps.
VIEW_DISTANCE = 2.6


@types.coroutine
def wait_for_tick():
    """Let Blender's main loop run once: it handles the queued events, then redraws."""
    yield


def configure_preferences():
    """Turn off what would cover the view, animate it, or slow its redraws."""
    preferences = bpy.context.preferences
    preferences.view.show_splash = False
    preferences.view.smooth_view = 0
    preferences.view.show_tooltips = False
    preferences.system.viewport_aa = "FXAA"
    preferences.system.use_region_overlap = False


class WindowDriver:
    """The `window` argument of a test.

    A test starts in an empty scene with an empty user directory. The 3D view looks at the front
    plane, of which x in [-1.5, 1.5] and z in [-1, 1] are visible, and the sidebar shows the
    add-on's tab.
    """

    def __init__(self, package_name, screenshot_directory):
        self.package_name = package_name
        self.screenshot_directory = screenshot_directory
        self._panel_items = {}
        self._pointer = (0, 0)
        for panel in self.get_panel_classes():
            self._record_layout(panel)

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return next(area for area in self.window.screen.areas if area.type == "VIEW_3D")

    @property
    def active_object(self):
        """Undo invalidates references to Blender's data, so read this again after it."""
        return self.window.view_layer.objects.active

    def get_region(self, region_type="WINDOW"):
        return next(region for region in self.area.regions if region.type == region_type)

    def override_context(self):
        """Return a context manager under which `bpy.ops` act in the 3D view."""
        return bpy.context.temp_override(
            window=self.window, area=self.area, region=self.get_region()
        )

    def import_module(self, name):
        """Import a module of the add-on by its relative name, such as "sketch.session"."""
        return importlib.import_module(f"{self.package_name}.{name}")

    def get_panel_classes(self):
        classes = [getattr(bpy.types, name) for name in dir(bpy.types) if "_PT_" in name]
        return [panel for panel in classes if panel.__module__.startswith(self.package_name)]

    async def reset(self, expand_panels=False, app_template=""):
        """Load an empty file, or a template such as "2D_Animation" with its own view.

        With `expand_panels`, the panels that start closed are open too.
        """
        with bpy.context.temp_override(window=self.window):
            bpy.ops.wm.read_homefile(
                use_empty=not app_template, use_factory_startup=True, app_template=app_template
            )
        if not self.get_panel_classes():  # A change of template resets preferences and add-ons.
            configure_preferences()
            addon_utils.enable(self.package_name, default_set=True)
        self._register_panels(expand_panels)
        await wait_for_tick()
        space = self.area.spaces.active
        space.show_region_ui = True
        space.show_gizmo = False
        if not app_template:
            space.region_3d.view_perspective = "ORTHO"
            space.region_3d.view_rotation = Euler((np.pi / 2, 0, 0)).to_quaternion()
            space.region_3d.view_location = (0, 0, 0)
            space.region_3d.view_distance = VIEW_DISTANCE
        await self.redraw()
        self.get_region("UI").active_panel_category = SIDEBAR_CATEGORY
        await self.move_pointer((0, 0))
        await self.push_undo_step()

    async def add_grease_pencil(self, strokes=()):
        """Add an empty Grease Pencil object, enter Draw mode, and draw `strokes` with the mouse."""
        await self.invoke_operator("object.grease_pencil_add", type="EMPTY")
        await self.invoke_operator("object.mode_set", mode="PAINT_GREASE_PENCIL")
        for stroke in strokes:
            await self.draw_stroke(stroke)

    async def push_undo_step(self):
        """Make what a test built through the data API the state that Ctrl Z returns to."""
        with self.override_context():
            bpy.ops.ed.undo_push()
        await wait_for_tick()

    async def wait_until(self, predicate, timeout=TIMEOUT_SECONDS):
        """Run the main loop until `predicate()` is true, and return its value."""
        deadline = time.monotonic() + timeout
        while not (value := predicate()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The condition was still false after {timeout} s")
            await wait_for_tick()
        return value

    async def wait_for_operators(self):
        """Wait until no modal operator is running."""
        await self.wait_until(lambda: not self.window.modal_operators)

    async def redraw(self):
        self._panel_items.clear()
        self.area.tag_redraw()
        await wait_for_tick()

    async def move_pointer(self, point):
        """Move the pointer to (x, z) on the front plane."""
        self._pointer = self.project_point(point)
        await self._send_event("MOUSEMOVE", "NOTHING")

    def project_point(self, point):
        """Return the window pixel (x, y), y up, that shows (x, z) on the front plane."""
        region = self.get_region()
        position = (point[0], 0, point[1])
        x, y = location_3d_to_region_2d(region, self.area.spaces.active.region_3d, position)
        return region.x + round(x), region.y + round(y)

    async def press_key(self, key, **modifiers):
        """Press and release a key or mouse button. `modifiers` are shift, ctrl and alt."""
        self._queue_event(key, "PRESS", **modifiers)
        await self._send_event(key, "RELEASE", **modifiers)

    async def undo(self):
        await self.press_key("Z", ctrl=True)

    async def draw_stroke(self, points, **modifiers):
        """Drag the left mouse button through (x, z) points on the front plane."""
        self._pointer = self.project_point(points[0])
        self._queue_event("MOUSEMOVE", "NOTHING")
        self._queue_event("LEFTMOUSE", "PRESS", **modifiers)
        for point in points[1:]:
            self._pointer = self.project_point(point)
            self._queue_event("MOUSEMOVE", "NOTHING", **modifiers)
        await self._send_event("LEFTMOUSE", "RELEASE", **modifiers)

    async def invoke_operator(self, idname, **properties):
        """Invoke an operator from the event loop, with an undo step, as its button does."""
        keymaps = bpy.context.window_manager.keyconfigs.addon.keymaps
        keymap = keymaps.new("3D View Generic", space_type="VIEW_3D")
        item = keymap.keymap_items.new(idname, BUTTON_KEY, "PRESS")
        for name, value in properties.items():
            setattr(item.properties, name, value)
        bpy.context.window_manager.keyconfigs.update()
        try:
            await self.press_key(BUTTON_KEY)
        finally:
            keymap.keymap_items.remove(item)
        await self.redraw()  # A change of mode resizes the regions only after the next redraw.

    async def press_button(self, label):
        """Invoke the operator of the sidebar button with this label, with the button's arguments.

        Blender does not expose the position of a button, so this sends a key instead of a click.
        """
        items = await self.get_sidebar_items()
        buttons = {item["draw_string"]: item["operator"] for item in items if "operator" in item}
        assert label in buttons, f"No button {label!r} among {list(buttons)}"
        call = ast.parse(buttons[label], mode="eval").body
        properties = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        await self.invoke_operator(ast.unparse(call.func).removeprefix("bpy.ops."), **properties)

    async def wait_for_file_browser(self):
        """Return the file browser's window, once it is drawn."""
        windows = bpy.context.window_manager.windows
        browser = await self.wait_until(lambda: len(windows) > 1 and windows[-1])
        await wait_for_tick()
        return browser

    async def type_file_name(self, name):
        """Click the file browser's name field, and replace its text."""
        browser = await self.wait_for_file_browser()
        region = next(each for each in browser.screen.areas[0].regions if each.type == "EXECUTE")
        pointer = {"x": region.x + region.width // 4, "y": region.y + region.height // 2}
        browser.event_simulate("MOUSEMOVE", "NOTHING", **pointer)
        await wait_for_tick()
        keys = [("LEFTMOUSE", {}), ("A", {"ctrl": True})]
        keys += [("A", {"unicode": character}) for character in name]
        for key, arguments in [*keys, ("RET", {})]:
            browser.event_simulate(key, "PRESS", **pointer, **arguments)
            browser.event_simulate(key, "RELEASE", **pointer)
            await wait_for_tick()

    async def confirm_file_browser(self, directory=None):
        """Accept the path that the file browser shows, or its file name in `directory`."""
        windows = bpy.context.window_manager.windows
        browser = await self.wait_for_file_browser()
        if directory:
            browser.screen.areas[0].spaces.active.params.directory = os.fsencode(directory)
            await wait_for_tick()
        with bpy.context.temp_override(window=browser, area=browser.screen.areas[0]):
            bpy.ops.file.execute()
        await self.wait_until(lambda: len(windows) == 1)

    async def get_sidebar_items(self):
        """Redraw, and return the labels and controls of the open panels.

        Each is a dict from `UILayout.introspect` with "draw_string" and "tip", and with
        "operator" for a button or "rna" for a property.
        """
        await self.redraw()
        return [item for items in self._panel_items.values() for item in items]

    async def get_sidebar_text(self):
        return " ".join(item["draw_string"] for item in await self.get_sidebar_items())

    def get_drawn_panel_names(self):
        """Return the class names of the panels that the last `redraw` drew."""
        return set(self._panel_items)

    async def save_screenshot(self, name):
        """Write the window to `name`.png in the screenshot directory, and return the path."""
        await self.redraw()
        await self.redraw()  # A second frame, in case the first has not reached the screen.
        path = self.screenshot_directory / f"{name}.png"
        # Blender's own screenshot is black under software OpenGL.
        subprocess.run(["scrot", "--overwrite", path], check=True)
        return path

    async def read_pixels(self, name="pixels"):
        """Return the window as sRGB in [0, 1], shape (height, width, 3), bottom row first."""
        image = bpy.data.images.load(str(await self.save_screenshot(name)))
        width, height = image.size
        pixels = np.empty(height * width * 4, np.float32)
        image.pixels.foreach_get(pixels)
        bpy.data.images.remove(image)
        return pixels.reshape(height, width, 4)[..., :3]

    def _queue_event(self, event_type, value, **modifiers):
        x, y = self._pointer
        self.window.event_simulate(event_type, value, x=x, y=y, **modifiers)

    async def _send_event(self, event_type, value, **modifiers):
        self._queue_event(event_type, value, **modifiers)
        await wait_for_tick()

    def _record_layout(self, panel_class):
        # `Panel.append` would add to the `draw` of a base class that several panels share.
        draw_panel = panel_class.draw

        def draw(panel, context):
            draw_panel(panel, context)
            self._panel_items[panel_class.__name__] = list(_flatten(panel.layout.introspect()))

        panel_class.draw = draw
        panel_class.default_options = getattr(panel_class, "bl_options", set())

    def _register_panels(self, expand):
        """Register the panels again, because Blender reads `bl_options` only then."""
        panels = sorted(self.get_panel_classes(), key=_get_nesting_depth)
        for panel in reversed(panels):
            bpy.utils.unregister_class(panel)
        for panel in panels:
            panel.bl_options = panel.default_options - ({"DEFAULT_CLOSED"} if expand else set())
            bpy.utils.register_class(panel)


def _get_nesting_depth(panel):
    parent_name = getattr(panel, "bl_parent_id", "")
    return 1 + _get_nesting_depth(getattr(bpy.types, parent_name)) if parent_name else 0


def _flatten(items):
    for item in items:
        if "items" in item:
            yield from _flatten(item["items"])
        else:
            yield item
