import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from brush_core.geometry.fill_regions import apply_fill_rule, compute_fill_regions
from brush_core.geometry.fill_triangulation import triangulate_fills, triangulate_polygon
from brush_core.geometry.stroke_batch import StrokeBatch

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
STAR_ANGLES = np.arange(5) * 4 * np.pi / 5
PENTAGRAM = 0.5 * np.column_stack([np.cos(STAR_ANGLES), np.sin(STAR_ANGLES)])


def create_fills(rings, groups=None):
    strokes = [np.insert(ring, 1, 0, axis=1) if ring.shape[1] == 2 else ring for ring in rings]
    return StrokeBatch.from_strokes(
        strokes,
        fills=np.tile(np.float32([1, 0, 0, 1]), (len(rings), 1)),
        fill_groups=np.array(groups or [0] * len(rings)),
    )


def compute_area(positions, triangles):
    corners = positions[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return np.linalg.norm(normals, axis=1).sum() / 2


@pytest.mark.parametrize(
    ("rings", "groups", "expected_area"),
    [
        pytest.param([SQUARE[[0, 2, 1, 3]]], None, 0.5, id="bow tie"),
        pytest.param([PENTAGRAM], None, 0.2806, id="pentagram"),
        pytest.param([np.tile(SQUARE, (2, 1))], None, 1, id="traced twice"),
        pytest.param([SQUARE, SQUARE + 0.5], [1, 1], 1.5, id="overlap in one fill"),
        pytest.param([SQUARE, SQUARE + 0.5], None, 2, id="separate fills"),
        pytest.param([SQUARE, SQUARE + 5, SQUARE / 2 + 0.2], [7, 2, 7], 1.75, id="distant hole"),
        pytest.param([SQUARE * [1, 0]], None, 0, id="collinear"),
        pytest.param([SQUARE * 0], None, 0, id="coincident"),
    ],
)
def test_fill_covers_the_inside_of_its_outline(rings, groups, expected_area):
    mesh = triangulate_fills(create_fills(rings, groups))
    assert compute_area(mesh.positions, mesh.triangles) == pytest.approx(expected_area, abs=1e-4)


def test_fill_rules_differ_where_the_winding_number_is_two():
    assert apply_fill_rule([PENTAGRAM], "evenodd").area == pytest.approx(0.1939, abs=1e-4)
    assert apply_fill_rule([SQUARE, SQUARE + 0.5], "nonzero").area == pytest.approx(1.75)
    assert apply_fill_rule([SQUARE, SQUARE[::-1] + 0.5], "nonzero").area == pytest.approx(1.5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=3, max_size=14))
def test_nonzero_rule_agrees_with_the_summed_angles(vertices):
    ring = np.array(vertices, float)
    probes = np.random.default_rng(0).uniform(0, 6, (200, 2))
    rays = (ring[None] - probes[:, None]) @ [1, 1j]
    winding_numbers = np.rint(np.angle(np.roll(rays, -1, axis=1) / rays).sum(axis=1) / (2 * np.pi))
    polygon = apply_fill_rule([ring], "nonzero")
    assert polygon.is_valid
    assert np.array_equal(shapely.contains_xy(polygon, *probes.T), winding_numbers != 0)


def test_non_planar_fill_passes_through_its_outline():
    saddle = np.column_stack([SQUARE, [0.1, -0.1, 0.1, -0.1]])
    strokes = create_fills([SQUARE + 3, saddle])
    mesh = triangulate_fills(strokes)
    distances = np.linalg.norm(strokes.points[:, None] - mesh.positions, axis=2)
    assert distances.min(axis=1) == pytest.approx(0, abs=1e-6)
    assert mesh.stroke_indices.tolist() == [0] * 4 + [1] * 4


def test_grid_triangulation_is_watertight():
    (region,) = compute_fill_regions(create_fills([PENTAGRAM * 4, SQUARE / 2 - 0.2], [1, 1]))
    points, triangles = triangulate_polygon(region.polygon, max_edge_length=0.13)
    area = compute_area(np.insert(points, 2, 0, axis=1), triangles)
    assert area == pytest.approx(region.polygon.area)
    edges = np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2).reshape(-1, 2))
    edges, face_counts = np.unique(edges, axis=0, return_counts=True)
    lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
    assert lengths[face_counts == 1].sum() == pytest.approx(region.polygon.length)
    assert lengths.max() <= 0.13 * np.sqrt(2) + 1e-9


def test_concatenation_keeps_fills_apart():
    batch = create_fills([SQUARE], [1])
    assert len(compute_fill_regions(StrokeBatch.concatenate([batch, batch]))) == 2
