import gzip

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from brush_core import BrushError
from brush_core.formats.ndjson import read_drawing_grid, read_drawings, read_records

RECORD = '{"word": "é", "drawing": [[[0, 3], [1, 4]]]}'


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("a.ndjson", f"\r\n{RECORD}\r\n\r\n".encode("utf-8-sig")),
        ("a.ndjson", f"{RECORD}\r".encode("latin-1")),
        ("a.ndjson", f"{RECORD}\r\n".encode("utf-16")),
        ("a.ndjson.GZ", gzip.compress(RECORD.encode(), mtime=0)),
    ],
)
def test_encodings_and_line_endings_give_the_same_strokes(file_name, content, tmp_path):
    (tmp_path / file_name).write_bytes(content)
    ((stroke,),) = read_drawings(tmp_path / file_name)
    assert stroke.tolist() == [[0, -1], [3, -4]]


def test_record_keeps_its_other_keys(tmp_path):
    (tmp_path / "a.ndjson").write_text(RECORD, encoding="utf-8")
    ((record, _),) = read_records(tmp_path / "a.ndjson")
    assert record["word"] == "é"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.integers(0, len(RECORD)), st.integers(0, 5), st.text('[]{},"-0e.nul\n', max_size=5))
def test_corrupt_record_is_read_or_refused_by_line(tmp_path, start, length, replacement):
    path = tmp_path / "a.ndjson"
    path.write_text(RECORD[:start] + replacement + RECORD[start + length :], encoding="utf-8")
    try:
        assert all(stroke.shape[1:] == (2,) for each in read_drawings(path) for stroke in each)
    except BrushError as error:
        assert "a.ndjson, line" in str(error)


def test_grid_keeps_a_non_finite_stroke_for_painting_to_report(tmp_path):
    (tmp_path / "a.ndjson").write_text('{"drawing": [[[0, 9], [0, 0]], [[1, NaN], [0, 0]]]}')
    strokes = read_drawing_grid(tmp_path / "a.ndjson")
    assert strokes.get_valid_mask().tolist() == [True, False]
    assert strokes.lengths[0] == 1


def test_stroke_that_lists_points_instead_of_rows_is_refused(tmp_path):
    (tmp_path / "a.ndjson").write_text('{"drawing": [[[0, 0], [0, 5], [5, 5], [5, 0]]]}')
    with pytest.raises(BrushError, match=r"line 1: expected .* xs and ys list the x and the y"):
        read_drawing_grid(tmp_path / "a.ndjson")
