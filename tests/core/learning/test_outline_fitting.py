import json

import numpy as np
import pytest
import shapely

import brush_core
from brush_core import BrushError
from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.ink.brush import BrushParameters
from brush_core.learning import brush_fitting, stroke_datasets
from brush_core.learning.outline_fitting import OutlinedStroke, fit_footprints
from brush_core.learning.stroke_augmentation import simulate_mouse_line
from brush_core.library import BRUSHES
from helpers.core import get_triangles, paint_flat_strokes


def create_chisel_stroke(length):
    """Return a stroke with an oblique, blunt entry and a pointed exit, off its centerline."""
    outline = np.array(
        [[-0.9, 0.8], [0.1, -0.4], [length - 3, -0.4], [length, 0], [length - 3, 0.8]]
    )
    return OutlinedStroke(np.array([[0.0, 0], [length - 0.3, 0]]), outline, 1.0)


def compute_outline_error(brush, stroke):
    corners = get_triangles(paint_flat_strokes([stroke.centerline], stroke.width, brush))
    triangles = shapely.polygons(np.stack([corners.real, corners.imag], axis=2))
    ink = shapely.union_all(shapely.buffer(triangles, 1e-6))
    expected = shapely.Polygon(stroke.outline)
    return 1 - ink.intersection(expected).area / ink.union(expected).area


def train_on_radii(radius_profiles, seed=0, **options):
    x = np.linspace(0, 10, 30)
    rng = np.random.default_rng(0)
    strokes = [np.column_stack([x, 0.02 * np.sin(x + rng.uniform(0, 7))]) for _ in radius_profiles]
    batch = StrokeBatch.from_strokes(strokes, [np.linspace(*ends, 30) for ends in radius_profiles])
    bristles = BRUSHES.load_model("liner").bristles
    return brush_fitting.train_from_radii(
        batch, BrushParameters(variation=0), bristles, seed, **options
    )


def test_fit_recovers_the_offset_and_breadth_of_a_stroke():
    footprints = fit_footprints([create_chisel_stroke(10)]).footprints
    assert footprints.left_offsets[4:12] == pytest.approx(0.2, abs=0.02)
    assert footprints.breadths[4:12] == pytest.approx(1.2, abs=0.03)
    assert footprints.shears[0] < -0.05
    assert footprints.breadths[-1] < 0.3


def test_trained_brush_reproduces_an_unseen_outline():
    strokes = [create_chisel_stroke(length) for length in (5, 6, 7, 9, 10)]
    bristles = BRUSHES.load_model("liner").bristles
    brush = brush_fitting.train_from_outlines(
        strokes, brush_fitting.ISOTROPIC, BrushParameters(variation=0), bristles, seed=0
    )
    unseen = create_chisel_stroke(8)
    assert (
        compute_outline_error(brush, unseen) < 0.1 < 0.25 < compute_outline_error("liner", unseen)
    )


@pytest.mark.parametrize("seed", range(6))
def test_variants_keep_their_own_profiles(seed):
    radius_profiles = [(0.2, 0.8), (0.8, 0.2), (0.5, 0.5)]
    brush = train_on_radii(radius_profiles, seed, keep_variants=True)
    matched_indices = set()
    for footprints in brush_core.footprints([np.array([[0.0, 0], [10, 0]])] * 20, brush, 1):
        fractions = footprints[:, 0] / 10
        expected = [2 * np.interp(fractions, [0, 1], radii) for radii in radius_profiles]
        errors = np.abs(footprints[:, 3] - expected).mean(axis=1)
        # The ridge regression flattens a taper slightly. One shared profile would be off by 0.3.
        assert errors.min() < 0.15
        matched_indices.add(errors.argmin())
    assert matched_indices == {0, 1, 2}


def test_brush_trained_on_straight_strokes_does_not_extrapolate_at_corners():
    brush = train_on_radii([(0.3, 0.7), (0.6, 0.4), (0.4, 0.6), (0.5, 0.5)])
    (footprints,) = brush_core.footprints([np.array([[0.0, 0], [9, 0], [0, 4], [9, 4]])], brush, 1)
    assert 0.5 < footprints[:, 3].min() < footprints[:, 2].max() < 1.5


def test_mask_is_traced_with_y_up():
    mask = np.zeros((20, 40), bool)
    mask[5:11, :30] = True
    mask[7, 10] = False
    stroke = OutlinedStroke.from_mask(mask, np.array([[0, 8], [29, 8]]), 6)
    assert shapely.Polygon(stroke.outline).bounds == (-0.5, -10.5, 29.5, -4.5)
    assert stroke.centerline[:, 1].tolist() == [-8, -8]


def test_mouse_line_has_no_entry_hint_and_a_sharp_corner():
    angles = np.linspace(np.pi / 2, 0, 8)
    corner = np.column_stack([7 + 0.7 * np.cos(angles), -0.7 + 0.7 * np.sin(angles)])
    centerline = np.vstack([[[0, 0.5], [0.6, 0]], corner, [[7.7, -7]]])
    stroke = OutlinedStroke(centerline, centerline, 1.0)
    points = simulate_mouse_line(stroke, (1.4, 0.6), np.random.default_rng(0)).centerline
    assert points[0] == pytest.approx([0, 0], abs=0.1)
    assert np.linalg.norm(points - [7.7, 0], axis=1).min() < 0.2


def test_hanzi_files_are_split_by_checksum_and_read_with_the_ribbon_width(tmp_path):
    character = {"strokes": ["M 0 0 L 900 0 L 900 60 L 0 60 Z"], "medians": [[[0, 30], [900, 30]]]}
    for code in range(0x4E00, 0x4E10):
        (tmp_path / f"{chr(code)}.json").write_text(json.dumps(character))
    training, test = (stroke_datasets.list_hanzi_files(tmp_path, split) for split in (False, True))
    assert (len(training), len(test)) == (14, 2)
    (stroke,) = stroke_datasets.read_hanzi_strokes(test[0])
    assert 900 * stroke.width + np.pi * stroke.width**2 / 4 == pytest.approx(900 * 60)


def test_directory_without_data_is_named(tmp_path):
    with pytest.raises(BrushError, match="no character files"):
        stroke_datasets.list_hanzi_files(tmp_path, test_split=False)
    with pytest.raises(BrushError, match=r"centrelines\.json"):
        stroke_datasets.read_kouzan_strokes(tmp_path)
