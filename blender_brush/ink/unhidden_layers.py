"""Read an object's strokes as they would be if it were not painted."""

import bpy
from bpy.types import Object

from brush_core.geometry.stroke_batch import StrokeBatch

from ..scene.frame_sampler import FrameSampler
from ..scene.render_evaluation import HIDING_MODIFIER
from ..scene.stroke_reader import read_evaluated_layers
from .modifier_stack import remove_modifier


def read_unhidden_layers(obj: Object) -> dict[str, StrokeBatch]:
    """Read a painted source through a copy, since its modifier hides and rescales its strokes."""
    if HIDING_MODIFIER not in obj.modifiers:
        return read_evaluated_layers(obj)
    scene = bpy.context.scene
    with FrameSampler(scene) as sampler:
        proxy = sampler.add_temporary(obj.copy())
        remove_modifier(proxy, proxy.modifiers[HIDING_MODIFIER])
        sampler.link_object(proxy)
        return read_evaluated_layers(proxy, sampler.evaluate_frame(scene.frame_current))
