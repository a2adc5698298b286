"""Make ink independent of its source."""

from collections.abc import Iterable

import bpy
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ..scene.frame_sampler import FrameSampler
from ..scene.layers import get_animated_paths
from ..shading.generated_data import remove_unused_data
from .drivers import PropertyReference, get_driver_variables, get_drivers
from .ink_objects import FOLLOW_CONSTRAINT, mark_detached
from .keyframe_storage import split_keyframes
from .modifier_stack import get_object_inputs
from .object_links import get_ink_objects, set_ink_objects
from .property_links import get_sampled_frames


def detach_sources(sources: list[Object], scene: Scene) -> None:
    """Detach all the ink of `sources`, whose own lines stay hidden.

    Each keyframe becomes an object, except in ink that masks other ink, which needs them all.
    """
    for source in sources:
        source.blender_brush.live = False
    ink_objects = [ink for source in sources for ink in get_ink_objects(source)]
    detach_ink(ink_objects, scene)
    masks = {
        reference.get_value()
        for ink in ink_objects
        for modifier in ink.modifiers
        for reference in get_object_inputs(modifier)
    }
    for ink in ink_objects:
        if ink not in masks:
            split_keyframes(ink)
    remove_unused_data()


def detach_ink(ink_objects: list[Object], scene: Scene) -> None:
    """Make ink independent of its source, so that it plays unchanged even if that is deleted."""
    for ink in ink_objects:
        source = ink.blender_brush_part.source
        set_ink_objects(source, [each for each in get_ink_objects(source) if each != ink])
    _bake_source_links(ink_objects, scene)
    for ink in ink_objects:
        mark_detached(ink)


def _bake_source_links(ink_objects: list[Object], scene: Scene) -> None:
    """Replace each link of the ink to its source by the values that it has on every frame."""
    references = [
        PropertyReference.from_data_path(ink, fcurve.data_path, fcurve.array_index)
        for ink in ink_objects
        for fcurve in get_drivers(ink)
        if {each.owner for each in get_driver_variables(fcurve)} & _get_source_ids(ink)
        and not fcurve.data_path.startswith("delta_")
    ]
    source_ids = set().union(*map(_get_source_ids, ink_objects))
    sources = {ink.blender_brush_part.source for ink in ink_objects}
    is_animated = any(map(get_animated_paths, source_ids)) or any(
        each.constraints for each in sources
    )
    frames = get_sampled_frames(scene, source_ids) if is_animated else [scene.frame_current]
    # Where the source has a parent, its ink goes on following that.
    parents = [_get_outer_parent(ink) for ink in ink_objects]

    values = []
    matrices = []
    with FrameSampler(scene) as sampler:
        for ink in ink_objects:
            sampler.link_object(ink)
        for frame in frames:
            depsgraph = (
                sampler.evaluate_frame(frame)
                if is_animated
                else bpy.context.evaluated_depsgraph_get()
            )
            values.append([each.get_evaluated_value(depsgraph) for each in references])
            matrices.append(
                [
                    _get_relative_matrix(*pair, depsgraph)
                    for pair in zip(ink_objects, parents, strict=True)
                ]
            )
    for index, reference in enumerate(references):
        reference.set_samples(frames, [row[index] for row in values])
    for index, ink in enumerate(ink_objects):
        _set_transform_samples(ink, parents[index], frames, [row[index] for row in matrices])


def _get_source_ids(ink: Object) -> set[ID]:
    source = ink.blender_brush_part.source
    return {source, source.data, *(slot.material for slot in source.material_slots)} - {None}


def _get_outer_parent(ink: Object) -> Object | None:
    source = ink.blender_brush_part.source
    parent = source.parent if ink.parent in (source, None) else ink.parent
    return parent if parent and parent.type != "CURVE" else None


def _get_relative_matrix(
    ink: Object, parent: Object | None, depsgraph: bpy.types.Depsgraph
) -> Matrix:
    matrix = ink.evaluated_get(depsgraph).matrix_world
    if parent is None:
        return matrix.copy()
    return parent.evaluated_get(depsgraph).matrix_world.inverted_safe() @ matrix


def _set_transform_samples(
    ink: Object, parent: Object | None, frames: Iterable[int], matrices: list[Matrix]
) -> None:
    if constraint := ink.constraints.get(FOLLOW_CONSTRAINT):
        ink.constraints.remove(constraint)
    ink.parent = parent
    ink.parent_type = "OBJECT"
    ink.matrix_parent_inverse = Matrix()
    locations, quaternions, scales = zip(*(matrix.decompose() for matrix in matrices), strict=True)
    rotations = [quaternions[0].to_euler()]
    for quaternion in quaternions[1:]:
        rotations.append(quaternion.to_euler("XYZ", rotations[-1]))
    ink.rotation_mode = "XYZ"
    for name, samples, identity in (
        ("location", locations, 0.0),
        ("rotation_euler", rotations, 0.0),
        ("scale", scales, 1.0),
    ):
        for axis in range(3):
            PropertyReference(ink, f"delta_{name}", axis).set_constant(identity)
            PropertyReference(ink, name, axis).set_samples(
                list(frames), [each[axis] for each in samples]
            )
