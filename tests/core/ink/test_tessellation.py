import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from helpers.core import (
    PRESETS,
    compute_hausdorff_distance,
    compute_signed_areas,
    count_covering_triangles,
    create_circle,
    create_wave,
    paint_flat_strokes,
    sample_ribbon_edges,
    subdivide_polyline,
)

WIDTH = 0.04
CYCLIC = {"cyclic": np.array([True])}
SHAPES = {
    "wave": create_wave(),
    "sparse": create_wave(9),
    "square": np.array([[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]),
    "zigzag": np.array([[0, 0], [0.4, 0.1], [0, 0.2], [0.4, 0.3]]),
    "hairpin": np.array([[0, 0], [0.5, 0], [0, 0.03]]),
    "reversal": np.array([[0, 0], [0.6, 0], [0.1, 0]]),
    "tight loop": np.concatenate(
        [[[-0.4, -0.015]], np.roll(create_circle(0.015), 12, axis=0), [[0.4, -0.015]]]
    ),
    "short": np.array([[0, 0], [0.03, 0.01]]),
    "dot": np.zeros((1, 2)),
}


@pytest.mark.parametrize("brush", [name for name in PRESETS if name not in ("dry", "wash")])
@pytest.mark.parametrize("shape", SHAPES)
def test_ribbon_has_no_gaps_spikes_or_folds(shape, brush):
    ink = paint_flat_strokes([SHAPES[shape]], WIDTH, brush)
    areas = compute_signed_areas(ink)
    assert -areas[areas < 0].sum() < 0.015 * WIDTH**2
    points = subdivide_polyline(SHAPES[shape], 40)
    assert KDTree(points).query(sample_ribbon_edges(ink))[0].max() < 1.4 * WIDTH
    if shape != "sparse":
        interior = points[len(points) // 8 : len(points) - len(points) // 8]
        assert count_covering_triangles(ink, interior[:: len(interior) // 200 + 1] + 1e-6).all()


@pytest.mark.parametrize("shape", ["square", "zigzag"])
def test_legs_of_a_corner_meet_without_overlap(shape):
    points = SHAPES[shape][1] + np.random.default_rng(0).uniform(-2 * WIDTH, 2 * WIDTH, (3000, 2))
    counts = count_covering_triangles(paint_flat_strokes([SHAPES[shape]], WIDTH, "wash"), points)
    assert (counts > 1).sum() <= 0.005 * (counts > 0).sum()


@pytest.mark.parametrize("brush", PRESETS)
@pytest.mark.parametrize("shape", ["wave", "sparse", "square", "zigzag"])
def test_outline_is_independent_of_point_density_and_scale(shape, brush):
    line = SHAPES[shape]
    expected = sample_ribbon_edges(paint_flat_strokes([line], WIDTH, brush))
    for variant, scale in ((subdivide_polyline(line, 7), 1), (line, 0.001), (line, 1000)):
        stored = (variant * scale).astype(np.float32)
        outline = sample_ribbon_edges(paint_flat_strokes([stored], WIDTH * scale, brush)) / scale
        assert compute_hausdorff_distance(expected, outline) < 0.02 * WIDTH


def test_sparse_circle_is_round_and_closed():
    ink = paint_flat_strokes([create_circle(0.5, 10)], WIDTH, "liner", fields=CYCLIC)
    centers = ink.attributes["position"].mean(axis=1)[:, :2]
    assert np.linalg.norm(centers, axis=1) == pytest.approx(0.5, abs=0.005)  # A decagon: 0.024.
    assert count_covering_triangles(ink, create_circle(0.5, 300)).all()


def test_unsmoothed_stroke_keeps_straight_segments():
    line = np.array([[-1, 0], [0, 0.17], [1, 0]])
    distances = {}
    for smooth in (False, True):
        ink = paint_flat_strokes([line], 0.02, "liner", fields={"smooth": np.array([smooth])})
        centers = ink.attributes["position"].mean(axis=1)[:, :2]
        distances[smooth] = np.abs(centers[:, 1] - np.interp(centers[:, 0], *line.T)).max()
    assert distances[False] < 0.004 < 0.02 < distances[True]


def test_overlap_weights_of_a_cyclic_stroke_sum_to_one():
    ink = paint_flat_strokes([create_circle(0.3)], WIDTH, fields=CYCLIC)
    arc_lengths = ink.attributes["bristles"][:, 0, 2] - ink.attributes["bristles"][0, 0, 2]
    weights = ink.attributes["paper"][:, 0, 2]
    perimeter = 96 * np.sin(np.pi / 48) * 0.3 / WIDTH
    positions = np.linspace(0.3, 1.7, 9) + np.array([[0], [perimeter]])
    assert np.interp(positions, arc_lengths, weights).sum(axis=0) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("brush", ["upright", "calligraphy"])
def test_decimation_hardly_moves_the_outline(brush, monkeypatch):
    strokes = [create_wave(height=0.03)]
    decimated = sample_ribbon_edges(paint_flat_strokes(strokes, 0.02, brush))
    monkeypatch.setattr("brush_core.ink.tessellation.DECIMATION_TOLERANCE", 0)
    complete = sample_ribbon_edges(paint_flat_strokes(strokes, 0.02, brush))
    assert len(decimated) < 0.85 * len(complete)
    assert compute_hausdorff_distance(decimated, complete) < 0.03 * 0.02


def test_dabs_are_separate_quads_that_cover_the_line():
    ink = paint_flat_strokes([create_wave()], WIDTH, dabs=True)
    _, quads, _ = ink.build_topology()
    assert len(np.unique(quads)) == quads.size
    assert count_covering_triangles(ink, create_wave(100)).all()


COORDINATES = st.one_of(st.floats(-1, 1), st.sampled_from([0.0, 0.5, 1e-9]))
POINTS = st.tuples(COORDINATES, COORDINATES, st.sampled_from([0, 0.3, 1, 1, 1, 2, -1]))


@given(
    strokes=st.lists(st.lists(POINTS, min_size=1, max_size=8), min_size=1, max_size=3),
    brush=st.sampled_from(PRESETS),
    offset=st.sampled_from([0, 1e3]),
    cyclic=st.booleans(),
    dabs=st.booleans(),
    setting=st.sampled_from([0, 0.5, 1]),
)
def test_any_line_gets_finite_ink_near_it(strokes, brush, offset, cyclic, dabs, setting):
    lines = [np.array(stroke, float)[:, :2] + offset for stroke in strokes]
    pressures = [np.array(stroke, float)[:, 2] for stroke in strokes]
    fields = {"cyclic": np.full(len(lines), cyclic)}
    ink = paint_flat_strokes(
        lines, WIDTH, brush, pressures, fields, dabs=dabs, taper=setting, variation=setting
    )
    assert all(np.isfinite(values).all() for values in ink.attributes.values())
    for index, line in enumerate(lines):
        vertices = ink.slice_strokes(index, index + 1).attributes["position"].reshape(-1, 3)
        closed = np.concatenate([line, line[:1]])
        spline_overshoot = 0.2 * np.linalg.norm(np.diff(closed, axis=0), axis=1).max()
        distances, _ = KDTree(subdivide_polyline(closed, 100)).query(vertices[:, :2])
        assert distances.max() < 6 * WIDTH + spline_overshoot


def test_pressure_spike_on_the_last_point_is_clamped():
    pressures = np.append(np.ones(59), 1000)
    ink = paint_flat_strokes([create_wave()], WIDTH, pressures=[pressures])
    assert KDTree(create_wave(500)).query(sample_ribbon_edges(ink))[0].max() < 1.25 * WIDTH
