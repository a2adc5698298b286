"""The diff and generate steps of painting, and the storage encoding, without Blender."""

from dataclasses import fields, replace

import numpy as np
import pytest

from brush_core import BrushError
from brush_core.geometry.orientation import TOP_NORMAL
from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.ink.column_encoding import decode_columns, encode_columns
from brush_core.ink.incremental_update import diff_keyframe, validate_row_count
from brush_core.ink.ink_style import CacheKey, InkStyle
from brush_core.ink.keyframe_generation import generate_keyframe_meshes, group_diffs
from brush_core.ink.paint_settings import PaintSettings
from brush_core.ink.paint_space import PaintSpace
from brush_core.ink.projection import PlanarProjection
from brush_core.ink.stroke_joining import join_fragments
from brush_core.ink.stroke_tracking import EMPTY_RECORDS, StrokeTracker
from brush_core.library import BRUSHES
from helpers.core import create_circle, create_wave

SPACE = PaintSpace(np.eye(3), np.zeros(3), PlanarProjection(TOP_NORMAL), "top", TOP_NORMAL)
STYLE = InkStyle(BRUSHES.load_model("upright"), PaintSettings(width=0.05))
WAVES = [create_wave(20, 1 + index / 2) + np.array([0, index / 4]) for index in range(4)]


def create_batch(strokes, **options):
    return StrokeBatch.from_strokes([np.insert(each, 2, 0, axis=1) for each in strokes], **options)


def diff_strokes(strokes, stored=None, styles=None):
    records = stored.records if stored else EMPTY_RECORDS
    tracker = StrokeTracker([records])
    return diff_keyframe(strokes, styles or {0: STYLE}, SPACE, records, EMPTY_RECORDS, tracker)


def generate_keyframe_mesh(diff, stored):
    return generate_keyframe_meshes([diff], [stored])[0]


def test_keyframes_that_are_painted_together_equal_those_painted_alone():
    styles = {0: STYLE, 2: replace(STYLE, settings=PaintSettings(width=0.02))}
    stored = generate_keyframe_mesh(diff_strokes(create_batch(WAVES[:2]), styles=styles), None)
    drawings = [
        (create_batch(WAVES[1:], material_indices=np.array([1, 0, 1])), None),
        (create_batch(WAVES[:3]), stored),
        (create_batch(WAVES[2:], stroke_holdout=np.array([True, False])), None),
    ]
    diffs = [diff_strokes(strokes, mesh, styles) for strokes, mesh in drawings]
    stored_meshes = [mesh for _, mesh in drawings]
    meshes = generate_keyframe_meshes(diffs, stored_meshes)
    for diff, stored_mesh, mesh in zip(diffs, stored_meshes, meshes, strict=True):
        expected = generate_keyframe_mesh(diff, stored_mesh).ribbons
        assert mesh.ribbons.attributes.keys() == expected.attributes.keys()
        for name, values in expected.attributes.items():
            np.testing.assert_allclose(mesh.ribbons.attributes[name], values, atol=1e-3)


def test_group_of_diffs_has_one_projection_and_a_limited_size(monkeypatch):
    diff = diff_strokes(create_batch(WAVES))
    other = replace(diff, space=replace(SPACE, projection_id="other"))
    limit = 2.5 * diff.estimated_row_count
    monkeypatch.setattr("brush_core.ink.keyframe_generation.MAX_GROUP_ROW_COUNT", limit)
    assert [len(group) for group in group_diffs([diff, diff, diff, other, diff])] == [2, 1, 1, 1]


def create_fills(outlines):
    count = len(outlines)
    fills = np.ones((count, 4), np.float32)
    return create_batch(outlines, show_stroke=np.zeros(count, bool), fills=fills)


@pytest.mark.parametrize("fill_style", ["FLAT", "WASH"])
@pytest.mark.parametrize("radius", [0.01, 0.3, 5])
def test_fill_size_is_estimated_within_a_factor_of_three(fill_style, radius):
    styles = {0: replace(STYLE, fill_style=fill_style)}
    diff = diff_strokes(create_fills([create_circle(radius)]), styles=styles)
    row_count = generate_keyframe_mesh(diff, None).fills.vertex_count / 2
    assert row_count / 3 < diff.estimated_row_count < 3 * row_count


def test_estimate_refuses_a_fill_far_from_the_origin():
    diff = diff_strokes(create_fills([create_circle(1) + 1e6]))
    with pytest.raises(BrushError, match="widths from its object's origin"):
        validate_row_count(diff.estimated_row_count)


def test_unchanged_keyframe_has_the_same_mesh_id_and_reuses_every_stroke():
    first = diff_strokes(create_batch(WAVES))
    second = diff_strokes(create_batch(WAVES), generate_keyframe_mesh(first, None))
    assert second.mesh_id == first.mesh_id
    assert second.reused_indices.tolist() == [0, 1, 2, 3]


def test_incremental_result_equals_a_full_one():
    stored = generate_keyframe_mesh(diff_strokes(create_batch(WAVES[:2])), None)
    incremental = generate_keyframe_mesh(diff_strokes(create_batch(WAVES), stored), stored)
    expected = generate_keyframe_mesh(diff_strokes(create_batch(WAVES)), None)
    for name, values in expected.ribbons.attributes.items():
        assert incremental.ribbons.attributes[name] == pytest.approx(values, rel=1e-4, abs=1e-3)


def test_style_of_a_material_invalidates_only_its_own_strokes():
    strokes = create_batch(WAVES, material_indices=np.array([0, 1, 0, 1]))
    stored = generate_keyframe_mesh(diff_strokes(strokes), None)
    styles = {0: STYLE, 2: replace(STYLE, settings=PaintSettings(width=0.1))}
    assert diff_strokes(strokes, stored, styles).reused_indices.tolist() == [0, -1, 2, -1]


def test_fills_are_reused_until_one_of_them_changes():
    def create_drawing(stroke_count, alpha):
        fills = np.zeros((stroke_count + 1, 4), np.float32)
        fills[0, 3] = alpha
        return create_batch([create_circle(0.5), *WAVES[:stroke_count]], fills=fills)

    stored = generate_keyframe_mesh(diff_strokes(create_drawing(1, 0.5)), None)
    extended = generate_keyframe_mesh(diff_strokes(create_drawing(2, 0.5), stored), stored)
    assert extended.fills.triangles is stored.fills.triangles
    recolored = generate_keyframe_mesh(diff_strokes(create_drawing(1, 0.25), stored), stored)
    assert recolored.fills.attributes["Color"][:, 3].max() == 0.25


def test_every_field_of_a_style_changes_the_cache_key():
    values = {"brush": BRUSHES.load_model("dry"), "settings": PaintSettings(width=0.06)}
    digests = {CacheKey(STYLE, SPACE).compute_digest()}
    for field in fields(InkStyle):
        style = replace(STYLE, **{field.name: values.get(field.name, 0.123)})
        digests.add(CacheKey(style, SPACE).compute_digest())
    assert len(digests) == len(fields(InkStyle)) + 1


def test_column_encoding_is_lossless_and_smaller():
    ribbons = generate_keyframe_mesh(diff_strokes(create_batch(WAVES)), None).ribbons
    columns = encode_columns(ribbons)
    decoded = decode_columns(columns, ribbons.offsets)
    for name, values in ribbons.attributes.items():
        assert np.array_equal(decoded[name], values)
    assert sum(each.size for each in columns.values()) < 0.75 * sum(
        each.size for each in decoded.values()
    )


def test_fragments_of_a_circle_join_into_one_cyclic_stroke_and_corners_do_not():
    circle = create_circle(1, 60)
    arcs = [circle[:21], circle[20:41][::-1], np.vstack([circle[40:], circle[:1]])]
    corner = [np.array([[3, 0], [4, 0]]), np.array([[4, 0], [4, 1]])]
    joined = join_fragments(create_batch([*arcs, *corner]), width=0.05)
    assert joined.cyclic.tolist() == [True, False, False]
    assert joined.lengths[0] == pytest.approx(2 * np.pi, rel=0.01)
