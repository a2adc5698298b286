import numpy as np
import pytest
import shapely

from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.ink.centerline import SUBSAMPLE_COUNT, resample_centerlines


def get_subsamples(line, **fields):
    centerline = resample_centerlines(StrokeBatch.from_strokes([line], **fields), np.ones(1))
    subsamples = centerline.subdivide_path(centerline.points)
    return subsamples[: 1 - SUBSAMPLE_COUNT] + centerline.origins[0]


@pytest.mark.parametrize("radius", [0.5, 2, 3.9, 4, 30])
def test_subsamples_follow_an_arc_of_any_radius(radius):
    angles = np.linspace(0, 5, 400)
    subsamples = get_subsamples(radius * np.column_stack([np.cos(angles), np.sin(angles)]))
    assert np.abs(subsamples) == pytest.approx(radius, abs=0.01)


@pytest.mark.parametrize("leg_length", np.linspace(5, 5.5, 6))
def test_subsamples_follow_a_corner_wherever_it_lies_between_samples(leg_length):
    line = np.array([[0, 0], [leg_length, 0], [leg_length, 4]])
    subsamples = get_subsamples(line, smooth=np.array([False]))
    path = shapely.linestrings(subsamples.real, subsamples.imag)
    assert shapely.hausdorff_distance(path, shapely.linestrings(line)) < 0.07
    assert subsamples[-1] == pytest.approx(leg_length + 4j)


def test_cached_lengths_are_kept_only_with_the_same_points():
    strokes = StrokeBatch.from_strokes([np.array([[0, 0], [3, 4]])])
    assert strokes.lengths.tolist() == [5]
    assert strokes.replace_radii(2 * strokes.radii).lengths is strokes.lengths
    assert strokes.replace_points(2 * strokes.points).lengths.tolist() == [10]
