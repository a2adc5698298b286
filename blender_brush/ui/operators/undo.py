"""Make an operator's undo step complete in Edit Mode."""

import bpy
from bpy.types import Context


def include_all_data_in_undo_step(context: Context) -> None:
    """Make the running operator's undo step store every data-block.

    In Edit Mode a step holds only the edited drawing or curve, so undo would leave the ink and
    the settings changed. Blender adds a global step if a data-block was created since the last.
    """
    if context.mode.startswith("EDIT"):
        bpy.data.texts.remove(bpy.data.texts.new("Undo"))
