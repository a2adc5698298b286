import numpy as np
import pytest

from brush_core import BrushError
from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.ink import pipeline
from brush_core.ink.mesh_data import concatenate_attributes
from brush_core.ink.paint_settings import PaintSettings
from helpers.core import create_circle, create_wave, paint_flat_strokes

STROKES = [*(create_wave(periods=periods) for periods in (1, 1.5, 2, 2.5)), create_circle(0.3)]


@pytest.mark.parametrize("brush", ["upright", "calligraphy"])
def test_batch_size_does_not_change_the_ink(brush, monkeypatch):
    expected = paint_flat_strokes(STROKES, brush=brush)
    monkeypatch.setattr(pipeline, "FOOTPRINT_BATCH_SIZE", 100)
    batched = paint_flat_strokes(STROKES, brush=brush)
    assert np.array_equal(batched.offsets, expected.offsets)
    for name, values in expected.attributes.items():
        np.testing.assert_allclose(batched.attributes[name], values, rtol=1e-4, atol=1e-4)


def test_thread_count_does_not_change_the_ink(monkeypatch):
    monkeypatch.setattr(pipeline, "FOOTPRINT_BATCH_SIZE", 100)
    results = []
    for thread_count in (1, 4):
        monkeypatch.setattr("os.cpu_count", lambda count=thread_count: count)
        results.append(paint_flat_strokes(STROKES).attributes)
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("dabs", [False, True])
def test_row_count_is_estimated_within_a_factor_of_two(dabs):
    row_count = paint_flat_strokes(STROKES, 0.02, dabs=dabs).offsets[-1]
    settings = PaintSettings(0.02, dabs=dabs)
    estimate = pipeline.estimate_row_count(StrokeBatch.from_strokes(STROKES), settings)
    assert row_count / 2 < estimate < 2 * row_count


def test_estimate_refuses_too_many_footprints():
    with pytest.raises(BrushError, match="the limit is 3,000,000"):
        pipeline.estimate_row_count(StrokeBatch.from_strokes(STROKES), PaintSettings(1e-7))


@pytest.mark.parametrize("dabs", [False, True])
def test_rows_record_their_source_point_and_level(dabs):
    line = np.column_stack([np.linspace(0, 1, 11), np.zeros(11)])
    ink = paint_flat_strokes([create_wave(), line], dabs=dabs).slice_strokes(1, 2)
    x = ink.attributes["position"][..., 0].mean(axis=1)
    assert ink.attributes["ink_point"][:, 0, 0] == pytest.approx(10 * x, abs=0.6)
    assert (np.floor(ink.attributes["ink_level"]) == 2).all()


def test_concatenation_fills_missing_attributes_and_preserves_its_inputs():
    first = {"a": np.ones((2, 1))}
    joined = concatenate_attributes([first, {"b": np.ones((3, 1))}])
    assert joined["a"][:, 0].tolist() == [1, 1, 0, 0, 0]
    assert joined["b"][:, 0].tolist() == [0, 0, 1, 1, 1]
    assert list(first) == ["a"]
