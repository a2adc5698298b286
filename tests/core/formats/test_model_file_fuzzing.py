"""Seeded fuzzing of brush and subject files whose container is intact.

A zip's checksums catch damaged bytes, so these mutations change the entries and then write a valid
archive. Each file must be refused by name, or else work.
"""

import json
from copy import deepcopy

import numpy as np
import pytest

import brush_core
from brush_core import BrushError
from brush_core.formats.brush_file import read_brush
from brush_core.library import BRUSHES
from brush_core.sketch.subject import read_subject, read_thumbnail
from brush_core.sketch.thumbnail_image import render_thumbnail
from helpers.core import create_wave, paint_flat_strokes
from helpers.released import RELEASED_DIRECTORY

MUTATION_COUNT = 64  # For each file.
JSON_KEYS = ("header", "stroke_styles")
JSON_VALUES = (None, True, 0, 1, -1, 0.5, 3, 10**30, float("nan"), "", "turn", [], [2], {})
EXTREME_VALUES = (0, 1, -1, 100, -100, 1e-8, 3e4)
DTYPES = (bool, np.uint8, np.int64, np.float16, np.float64, np.complex64, "U3")


def choose_item(rng, items):
    return items[rng.integers(len(items))]


def mutate_json(rng, value):
    """Return a copy in which one randomly chosen descendant is replaced or removed."""
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.05:
        return choose_item(rng, JSON_VALUES)
    value = deepcopy(value)
    key = choose_item(rng, list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = mutate_json(rng, value[key])
    return value


def mutate_array(rng, array):
    """Return a copy with other values, another shape or another dtype."""
    extreme = np.array(choose_item(rng, EXTREME_VALUES))
    is_element = np.arange(array.size).reshape(array.shape) == rng.integers(max(array.size, 1))
    mutations = (
        lambda: np.where(is_element, extreme.astype(array.dtype), array),
        lambda: np.full_like(array, extreme),
        lambda: rng.permuted(array),
        lambda: array[::-1],
        lambda: array[: rng.integers(len(array) + 1)],
        lambda: array.ravel() if array.ndim > 1 else array[None],
        lambda: array.astype(choose_item(rng, DTYPES)),
        lambda: extreme,
    )
    with np.errstate(all="ignore"):
        return choose_item(rng, mutations)()


def iterate_mutated_models(source, read_model, output_directory):
    """Yield the path and the model of each mutated copy of `source` that is not refused."""
    with np.load(source) as archive:
        original_entries = dict(archive)
    keys = [*original_entries, *(key for key in JSON_KEYS * 4 if key in original_entries)]
    path = output_directory / f"mutated{source.suffix}"
    loaded_count = 0
    for seed in range(MUTATION_COUNT):
        rng = np.random.default_rng(seed)
        entries = dict(original_entries)
        key = choose_item(rng, keys)
        print(f"Seed {seed} mutates {key}")
        if rng.random() < 0.05:
            del entries[key]
        elif key in JSON_KEYS:
            value = mutate_json(rng, json.loads(entries[key].tobytes()))
            entries[key] = np.frombuffer(json.dumps(value).encode(), np.uint8)
        else:
            entries[key] = mutate_array(rng, entries[key])
        with path.open("wb") as file:
            np.savez(file, **entries)
        try:
            model = read_model(path)
        except BrushError as error:
            assert path.name in str(error)
        else:
            loaded_count += 1
            yield path, model
    assert 0 < loaded_count < MUTATION_COUNT


@pytest.mark.parametrize(
    "source",
    # Only the built-in brush has `footprint_ranges`, and a shear and offsets that are not 0.
    [
        RELEASED_DIRECTORY / "0.1.0.brush",
        RELEASED_DIRECTORY / "0.2.0.brush",
        BRUSHES.get_path("calligraphy"),
    ],
    ids=lambda path: path.name,
)
def test_mutated_brush_is_refused_or_paints_finite_ink(source, tmp_path):
    for _, brush in iterate_mutated_models(source, read_brush, tmp_path):
        ink = paint_flat_strokes([create_wave()], brush=brush)
        assert all(np.isfinite(values).all() for values in ink.attributes.values())


@pytest.mark.parametrize("name", ["0.1.0.subject", "0.2.0-dataset.subject", "0.2.0-taught.subject"])
def test_mutated_subject_is_refused_or_suggests_finite_strokes(name, tmp_path):
    source = RELEASED_DIRECTORY / name
    sketch = read_thumbnail(source)[:1]
    for path, subject in iterate_mutated_models(source, read_subject, tmp_path):
        assert np.isfinite(render_thumbnail(read_thumbnail(path))).all()
        for suggestion in brush_core.complete(sketch, subject, count=1):
            assert 0 <= suggestion.confidence <= 1
            assert all(np.isfinite(stroke).all() for stroke in suggestion.strokes)
