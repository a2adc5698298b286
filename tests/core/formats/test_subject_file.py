"""The .subject file: released versions, round trips and damage."""

import json
import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import brush_core
from brush_core import BrushError
from brush_core.geometry.polyline import compute_diagonal, normalize_drawing
from brush_core.library import BRUSHES, SUBJECTS
from brush_core.sketch import synthetic
from brush_core.sketch.mtrnn import Configuration
from brush_core.sketch.styled_stroke import StyledStroke
from brush_core.sketch.subject import read_subject, read_thumbnail
from helpers.released import RELEASED_DIRECTORY

VERSION_1_PATH = RELEASED_DIRECTORY / "0.1.0.subject"  # Taught from CANDIES.
CANDIES = synthetic.drawings_of(synthetic.plain_candy, 5, seed=5)


def write_modified_copy(directory, source=VERSION_1_PATH, header=(), configuration=(), arrays=()):
    with np.load(source) as archive:
        entries = dict(archive)
    modified_header = json.loads(entries["header"].tobytes()) | dict(header)
    modified_header["configuration"].update(configuration)
    entries["header"] = np.frombuffer(json.dumps(modified_header).encode(), np.uint8)
    for key, modify_array in dict(arrays).items():
        entries[key] = modify_array(entries[key])
    path = directory / "modified.subject"
    with path.open("wb") as file:
        np.savez(file, **entries)
    return path


def test_version_1_file_keeps_its_network_and_drawings():
    subject = read_subject(VERSION_1_PATH)
    assert subject.network.configuration == Configuration(101, 24, 72)
    generated = subject.network.generate_sequences(subject.initial_states).swapaxes(0, 1)
    is_down = generated[..., 2] > 0
    assert generated[is_down][:, :2] == pytest.approx(
        subject.generated_sequences[is_down][:, :2], abs=0.01
    )
    for stored, original in zip(subject.drawings, CANDIES, strict=True):
        for stroke, expected in zip(stored, normalize_drawing(original), strict=True):
            assert stroke.points == pytest.approx(expected, abs=1e-6)


def test_version_2_file_keeps_its_labels_and_completes():
    subject = read_subject(RELEASED_DIRECTORY / "0.2.0-dataset.subject")
    assert (subject.design_count, len(subject.examples)) == (24, 320)
    assert subject.step_kinds.shape == subject.generated_sequences.shape[:2]
    assert len(brush_core.complete(CANDIES[0][:2], subject)) == 3


def test_round_trip_preserves_every_field(tmp_path):
    released = read_subject(VERSION_1_PATH)
    step_count = released.network.configuration.step_count
    stroke = StyledStroke(np.eye(2), {"radius": np.array([1.0, 2.0])}, {"layer": "Lines"})
    subject = replace(
        released,
        drawings=[[stroke]],
        credit="By me",
        design_count=2,
        examples=released.generated_sequences[:2],
        step_kinds=np.ones((len(released.initial_states), step_count), int),
        landmark_strokes=np.full((1, step_count), -1),
    )
    subject.save(str(tmp_path / "copy.subject"))
    loaded = read_subject(tmp_path / "copy.subject")
    assert (loaded.name, loaded.credit, loaded.design_count) == ("copy", "By me", 2)
    assert loaded.network.configuration == subject.network.configuration
    assert np.array_equal(loaded.network.weights, subject.network.weights)
    for name in (
        "initial_states",
        "generated_sequences",
        "examples",
        "step_kinds",
        "landmark_strokes",
    ):
        assert np.array_equal(getattr(loaded, name), getattr(subject, name))
    assert loaded.drawings[0][0].to_json() == stroke.to_json()


@pytest.mark.parametrize("path", [VERSION_1_PATH, SUBJECTS.get_path("cat")])
def test_thumbnail_is_a_normalized_drawing(path):
    thumbnail = read_thumbnail(path)
    assert len(thumbnail) >= 3
    assert compute_diagonal(thumbnail) == pytest.approx(1, abs=0.05)


def test_damaged_bytes_are_refused_by_name_or_change_nothing(tmp_path):
    original = VERSION_1_PATH.read_bytes()
    expected_weights = read_subject(VERSION_1_PATH).network.weights
    path = tmp_path / "damaged.subject"
    loaded_count = 0
    # Byte 10 is in a timestamp, which no reader checks.
    offsets = [10, *np.random.default_rng(0).integers(len(original), size=30)]
    for offset in offsets:
        path.write_bytes(original[:offset])
        with pytest.raises(BrushError, match=r"damaged\.subject"):
            read_subject(path)
        path.write_bytes(original[:offset] + bytes([original[offset] ^ 1]) + original[offset + 1 :])
        with suppress(BrushError):
            assert np.array_equal(read_subject(path).network.weights, expected_weights)
            loaded_count += 1
    assert 0 < loaded_count < len(offsets)


INVALID_ARRAYS = {
    "shorter": lambda array: array[:-1],
    "empty": lambda array: array[:0],
    "extra_axis": lambda array: array[None],
    "pickled": lambda array: array.astype(object),
}


@pytest.mark.parametrize("corruption", INVALID_ARRAYS)
@pytest.mark.parametrize(
    "key", ["weights", "starts", "recalled", "points", "point_counts", "stroke_counts"]
)
def test_invalid_array_is_refused(tmp_path, key, corruption):
    path = write_modified_copy(tmp_path, arrays={key: INVALID_ARRAYS[corruption]})
    with pytest.raises(BrushError, match=r"modified\.subject is damaged"):
        read_subject(path)


@pytest.mark.parametrize("value", [0, 1, -127, 127])
@pytest.mark.parametrize("key", ["weights", "starts", "recalled"])
def test_constant_array_loads_and_gives_finite_strokes(tmp_path, key, value):
    path = write_modified_copy(tmp_path, arrays={key: lambda array: np.full_like(array, value)})
    subject = replace(read_subject(path), drawings=[])
    suggestions = brush_core.complete(CANDIES[0][:1], subject)
    assert all(0 <= each.confidence <= 1 for each in suggestions)
    assert all(np.isfinite(stroke).all() for each in suggestions for stroke in each.strokes)


@pytest.mark.parametrize(
    ("configuration", "message"),
    [
        ({"fast": 0}, "fast is 0; expected an integer from 1 to 1024"),
        ({"fast": 100}, r"weights is float16 of shape \(129, 128\); expected .* \(128, 127\)"),
        ({"slow": 10**12}, "slow is 1000000000000"),
        ({"steps": 1.5}, "steps is 1.5"),
        ({"steps": None}, "steps is None"),
        ({"time_constants": [1, 1, 1, 1e-9]}, "time_constants is"),
        ({"time_constants": "x"}, "time_constants is"),
    ],
)
def test_invalid_configuration_is_named(tmp_path, configuration, message):
    with pytest.raises(BrushError, match=message):
        read_subject(write_modified_copy(tmp_path, configuration=configuration))


def test_newer_version_and_other_kind_are_named(tmp_path):
    with pytest.raises(BrushError, match="newer"):
        read_subject(write_modified_copy(tmp_path, header={"version": 99}))
    with pytest.raises(BrushError, match="not a subject"):
        read_subject(shutil.copy(BRUSHES.get_path("liner"), tmp_path / "other.subject"))
