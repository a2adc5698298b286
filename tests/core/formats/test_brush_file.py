import json
from dataclasses import fields, replace

import numpy as np
import pytest

import brush_core
from brush_core import BrushError
from brush_core.formats.archive import write_archive
from brush_core.formats.brush_file import read_brush, write_brush
from brush_core.ink.brush import PARAMETER_KEYS, BrushParameters
from brush_core.library import BRUSHES
from helpers.core import create_wave, paint_flat_strokes
from helpers.released import RELEASED_DIRECTORY

LINE = np.array([[0.0, 0], [1, 0]])


def write_edited_copy(source, path, header_changes=(), **array_changes):
    """Copy a brush file. Each of `array_changes` maps an array to its replacement."""
    with np.load(source) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").tobytes()) | dict(header_changes)
    arrays |= {key: change(arrays[key]) for key, change in array_changes.items()}
    write_archive(path, "brush", header["version"], header, arrays)


def test_version_1_brush_loads_and_paints():
    brush = read_brush(RELEASED_DIRECTORY / "0.1.0.brush")
    assert set(brush.previews) == {"samples", "stroke"}
    assert brush.origin == "6 pen strokes"
    (footprints,) = brush_core.footprints([LINE], brush, 0.05)
    third = len(footprints) // 3
    assert footprints[-third:, 3].mean() > 1.5 * footprints[:third, 3].mean()


def test_version_2_brush_loads_and_paints():
    brush = read_brush(RELEASED_DIRECTORY / "0.2.0.brush")
    assert set(brush.previews) == {"samples", "stroke"}
    assert brush.origin == "3 strokes in sheet.png"
    assert len(brush.exemplars) == brush.variant_count == 3
    (footprints,) = brush_core.footprints([LINE], brush, 0.1)
    assert footprints[[2, 10, 18], 3] == pytest.approx([0.129, 0.104, 0.077], abs=0.003)


@pytest.mark.parametrize(
    "source", [RELEASED_DIRECTORY / "0.1.0.brush", RELEASED_DIRECTORY / "0.2.0.brush"]
)
def test_round_trip_preserves_the_digest_and_the_ink(source, tmp_path):
    original = read_brush(source)
    write_brush(original, str(tmp_path / "copy.brush"))
    copy = read_brush(tmp_path / "copy.brush")
    assert copy.digest == original.digest
    assert copy.previews == original.previews
    assert copy.origin == original.origin
    inks = [paint_flat_strokes([create_wave()], brush=brush) for brush in (original, copy)]
    np.testing.assert_equal(inks[0].attributes, inks[1].attributes)


def test_every_parameter_has_a_stored_key():
    assert set(PARAMETER_KEYS) == {field.name for field in fields(BrushParameters)}


def test_digest_covers_everything_that_affects_the_ink():
    brush = read_brush(RELEASED_DIRECTORY / "0.1.0.brush")
    predictor = brush.predictor
    predictors = [
        replace(predictor, coefficients=predictor.coefficients + 0.1),
        replace(predictor, feature_ranges=np.ones((2, 4))),
        replace(predictor, footprint_ranges=np.ones((2, 5))),
        replace(predictor, context_groups=("tips",)),
    ]
    for field in fields(predictor.models):
        changes = {field.name: 0.9 * getattr(predictor.models, field.name)}
        predictors.append(replace(predictor, models=replace(predictor.models, **changes)))
    variants = [
        brush,
        *(replace(brush, predictor=each) for each in predictors),
        replace(brush, parameters=replace(brush.parameters, grain=0.123)),
        replace(brush, end_profiles=None),
        replace(brush, variant_count=2),
        replace(brush, bristles=brush.footprint),
        replace(brush, footprint=brush.bristles),
    ]
    assert len({variant.digest for variant in variants}) == len(variants)
    assert replace(brush, origin="other", previews={}).digest == brush.digest


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"stays": lambda values: values[1:]}, r"stays has shape \(\d+, 5\); expected \(\d+, 5\)"),
        ({"stays": lambda values: values / 2}, "stays of the last state has the value 0.5"),
        ({"variances": np.zeros_like}, "variances has the value 0; expected 1e-08 to 10000"),
        ({"means": lambda values: values * np.nan}, "means contains NaN"),
        ({"means": lambda values: values[..., 1:]}, "means has shape"),
        ({"bristles": lambda values: values[:50]}, "damaged"),
        ({"header_changes": {"observes": ["place"]}}, "damaged"),
        ({"header_changes": {"version": 99}}, "newer"),
    ],
)
@pytest.mark.parametrize("source", [RELEASED_DIRECTORY / "0.1.0.brush", BRUSHES.get_path("liner")])
def test_invalid_entry_is_named(source, changes, message, tmp_path):
    write_edited_copy(source, tmp_path / "edited.brush", **changes)
    with pytest.raises(BrushError, match=rf"edited\.brush.*{message}"):
        read_brush(tmp_path / "edited.brush")


def test_corrupted_file_is_refused_or_still_paints(tmp_path):
    data = BRUSHES.get_path("liner").read_bytes()
    rng = np.random.default_rng(0)
    # The first bytes include zip fields that readers ignore.
    positions = [*range(0, 40, 2), *rng.integers(len(data), size=30)]
    path = tmp_path / "corrupt.brush"
    loaded_count = 0
    for position in positions:
        path.write_bytes(data[:position] + rng.bytes(2) + data[position + 2 :])
        try:
            brush = read_brush(path)
        except BrushError as error:
            assert "corrupt.brush" in str(error)
        else:
            assert np.isfinite(paint_flat_strokes([LINE], brush=brush).attributes["position"]).all()
            loaded_count += 1
    assert 0 < loaded_count < len(positions)
