"""Everything that is registered with Blender. No module listed here imports NumPy or the core."""

from ..ink import handlers, live_update
from ..scene import change_tracking
from . import icons, keymap, sketch_controller, suggestion_overlay
from .operators import background, export, learn, library, paint, paper, teach
from .operators import ink as ink_operators
from .operators import sketch as sketch_operators
from .operators import text as text_operators
from .panels import brushes as brush_panels
from .panels import ink as ink_panels
from .panels import output as output_panels
from .panels import sketch as sketch_panels
from .panels import text as text_panels
from .properties import ink as ink_properties
from .properties import sketch as sketch_properties
from .properties import text as text_properties

# In order of registration. A module with nothing to set up has only `unregister`.
MODULES = (
    change_tracking,
    background,
    library,
    icons,
    ink_properties,
    handlers,
    live_update,
    paint,
    ink_operators,
    export,
    paper,
    ink_panels,
    output_panels,
    text_properties,
    text_operators,
    text_panels,
    learn,
    brush_panels,
    sketch_controller,
    sketch_properties,
    suggestion_overlay,
    sketch_operators,
    keymap,
    teach,
    sketch_panels,
)


def register() -> None:
    for module in MODULES:
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in reversed(MODULES):
        module.unregister()
