"""Paint sources: read their strokes, diff them with their ink, generate meshes, and write those.

Start here. Only the last step changes the scene, so a failure or a cancellation changes nothing.
"""

from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Object

from brush_core import BrushError
from brush_core.ink.incremental_update import get_fill_mask

from ..shading.generated_data import remove_unused_data, restore_material_names
from ..shading.node_group_cache import use_node_cache
from .coplanar_order import assign_first_levels
from .in_front import update_front_ratio
from .object_links import get_ink_objects
from .paint_plan import PaintPlan
from .playback import Playback
from .resolved_settings import fit_automatic_widths
from .scene_update import MAX_TRANSPARENT_BOUNCES, apply_plan, raise_transparent_bounces
from .unsupported_features import find_unsupported_features


@dataclass(frozen=True)
class PaintReport:
    stroke_count: int = 0
    fill_count: int = 0
    notes: tuple[str, ...] = ()

    def format_message(self) -> str:
        counts = {"stroke": self.stroke_count, "fill": self.fill_count}
        phrases = [
            f"{count:,} {noun}{'' if count == 1 else 's'}"
            for noun, count in counts.items()
            if count
        ]
        return "; ".join([f"Painted {' and '.join(phrases) or '0 strokes'}", *self.notes])


def paint_sources(
    sources: list[Object],
    overrides: dict[str, Any],
    is_live: bool = False,
    reseeded: Iterable[int] = (),
) -> PaintReport:
    """Run `iterate_paint_steps` to its end."""
    steps = iterate_paint_steps(sources, overrides, is_live, reseeded)
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value


@contextmanager
def repaint_around_edit(source: Object) -> Iterator[None]:
    """Update a source's ink, if it has any, after an edit.

    It is also updated first, so that a source that cannot be painted fails before it is edited.
    """
    has_ink = bool(get_ink_objects(source))
    if has_ink:
        paint_sources([source], {})
    yield
    if has_ink:
        paint_sources([source], {})


def iterate_paint_steps(
    sources: list[Object],
    overrides: dict[str, Any],
    is_live: bool = False,
    reseeded: Iterable[int] = (),
) -> Generator[str, None, PaintReport]:
    """Paint `sources`, yielding a description of each step so that a caller can show and cancel.

    Args:
        sources: Grease Pencil, curve or Text objects of the current scene.
        overrides: Settings to store on every source, by their names in `blender_brush`.
        is_live: Whether to read only what drawing can have changed.
        reseeded: The seeds of strokes that are to get new ones.

    Raises:
        BrushError: Before anything in the scene has changed.
    """
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    _validate_sources(sources)
    plans = [PaintPlan(source, overrides, scene, is_live) for source in sources]

    for plan in plans:
        if is_live and plan.playback == Playback.BAKED:
            raise BrushError("Baked ink is not live; press Paint Strokes to update it")
        yield from plan.read_strokes()

    fit_automatic_widths({plan.settings: plan.get_fullest_frame() for plan in plans})
    for plan in plans:
        plan.stored.replace_seeds(set(reseeded))
        yield from plan.diff_layers()

    for plan in plans:
        yield from plan.generate_meshes()

    notes = [] if is_live else _describe_plans(plans)
    plans = [plan for plan in plans if is_live or _has_ink(plan) or get_ink_objects(plan.source)]
    if not plans:
        reason = f" ({', '.join(notes)})" if notes else ""
        raise BrushError(f"There are no lines to paint{reason}; draw some on a visible layer")
    with use_node_cache():
        for plan in plans:
            notes += apply_plan(plan)
    assign_first_levels([plan.source for plan in plans], scene)
    remove_unused_data()
    restore_material_names()
    if raise_transparent_bounces(scene):
        notes.append(f"raised Cycles' transparent bounces to {MAX_TRANSPARENT_BOUNCES}")
    update_front_ratio(scene)
    if not is_live and (features := find_unsupported_features(plans, scene)):
        notes.append(f"ink cannot reproduce {', '.join(features)}")

    drawings = [
        diff.strokes for plan in plans for layer in plan.layers for diff, _ in layer.diffs.values()
    ]
    return PaintReport(
        stroke_count=sum(int(strokes.show_stroke.sum()) for strokes in drawings),
        fill_count=sum(int(get_fill_mask(strokes).sum()) for strokes in drawings),
        notes=tuple(dict.fromkeys(notes)),
    )


def _validate_sources(sources: list[Object]) -> None:
    view_layer_objects = set(bpy.context.view_layer.objects)
    for source in sources:
        if not source.is_editable or source.override_library:
            raise BrushError(
                f"{source.name} comes from a library; paint it in its own file, or make it local"
            )
        if source not in view_layer_objects:
            raise BrushError(f"{source.name} is in an excluded collection; include that collection")


def _has_ink(plan: PaintPlan) -> bool:
    return any(layer.has_ink for layer in plan.layers)


def _describe_plans(plans: list[PaintPlan]) -> list[str]:
    """Return notes on what is skipped or baked."""
    notes = []
    drawings = (strokes for plan in plans for strokes in plan.read_drawings if len(strokes))
    if invalid_count := sum(int((~strokes.get_valid_mask()).sum()) for strokes in drawings):
        notes.append(f"skipped {invalid_count} with numbers that are not finite")
    for plan in plans:
        if plan.playback == Playback.BAKED:
            notes.append("baked frames {} to {}".format(*plan.bake_range))
    return notes
