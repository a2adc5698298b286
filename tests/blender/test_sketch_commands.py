"""`blender-brush complete`."""

import json

import bpy
import numpy as np

from blender_brush.cli import main
from helpers.sketch_figures import create_half_cat, create_polyline, create_posts

CIRCLE_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">'
    '<circle cx="50" cy="50" r="30" fill="none" stroke="black"/></svg>'
)


def create_record(strokes, **other_keys):
    drawing = [(stroke * [100, -100]).round().astype(int).T.tolist() for stroke in strokes]
    return {**other_keys, "drawing": drawing}


def write_records(path, records):
    path.write_text("\n".join(map(json.dumps, records)))
    return str(path)


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def count_strokes(blend_path):
    bpy.ops.wm.open_mainfile(filepath=str(blend_path))
    [obj] = [obj for obj in bpy.data.objects if obj.type == "GREASEPENCIL"]
    return len(obj.data.layers[0].frames[0].drawing.strokes)


def test_each_record_is_completed_and_its_source_printed(tmp_path, capsys):
    records = [create_record(create_posts(count)) for count in (4, 5)]
    input_path = write_records(tmp_path / "in.ndjson", records)
    assert main(["complete", input_path, "-o", str(tmp_path / "out.ndjson")]) == 0
    assert "Drawing 2: repetition (" in capsys.readouterr().out
    for completed, record in zip(read_records(tmp_path / "out.ndjson"), records, strict=True):
        assert len(completed["drawing"]) > len(record["drawing"])


def test_completing_in_place_keeps_other_keys_times_and_word(tmp_path):
    record = create_record(create_half_cat(), word="猫", key_id="0123", recognized=True)
    for index, rows in enumerate(record["drawing"]):
        rows.append([1000 * index + 10 * point for point in range(len(rows[0]))])
    path = write_records(tmp_path / "cats.ndjson", [record, create_record(create_half_cat())])
    assert main(["complete", path, "-o", path, "--subject", "cat"]) == 0

    completed, unnamed = read_records(tmp_path / "cats.ndjson")
    drawing = completed["drawing"]
    assert json.dumps(completed | {"drawing": drawing[:3]}) == json.dumps(record)
    assert len(drawing) > 3
    assert all(len(xs) == len(ys) == len(times) for xs, ys, times in drawing)
    assert (np.diff(np.concatenate([rows[2] for rows in drawing])) >= 0).all()
    assert unnamed["word"] == "cat"


def test_svg_is_completed_into_a_blend_file(tmp_path, capsys):
    (tmp_path / "head.svg").write_text(CIRCLE_SVG)
    arguments = [str(tmp_path / "head.svg"), "-o", str(tmp_path / "cat.blend"), "--subject", "cat"]
    assert main(["complete", *arguments]) == 0
    assert "head: cat" in capsys.readouterr().out
    assert count_strokes(tmp_path / "cat.blend") > 2


def test_finished_svg_is_written_unchanged(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("brush_core.sketch.pipeline.rank_suggestions", lambda groups, count: [])
    (tmp_path / "ring.svg").write_text(CIRCLE_SVG)
    assert main(["complete", str(tmp_path / "ring.svg"), "-o", str(tmp_path / "out.blend")]) == 0
    assert "ring: looks finished" in capsys.readouterr().out
    assert count_strokes(tmp_path / "out.blend") == 1


def test_finished_figure_gets_no_doubtful_guess(tmp_path, capsys):
    house = [
        create_polyline((-1, 0), (1, 0), (1, 1.4), (-1, 1.4), (-1, 0)),
        create_polyline((-1.1, 1.4), (0, 2.3), (1.1, 1.4)),
        create_polyline((-0.6, 0), (-0.6, 0.8), (-0.15, 0.8), (-0.15, 0)),
        create_polyline((0.3, 0.6), (0.75, 0.6), (0.75, 1.05), (0.3, 1.05), (0.3, 0.6)),
        create_polyline((0.5, 1.9), (0.5, 2.3), (0.75, 2.3), (0.75, 1.7)),
    ]
    record = create_record(house)
    path = write_records(tmp_path / "house.ndjson", [record])
    assert main(["complete", path, "-o", path]) == 0
    assert "Drawing 1: looks finished" in capsys.readouterr().out
    assert read_records(tmp_path / "house.ndjson") == [record]


def test_invalid_record_is_named_and_nothing_is_written(tmp_path, capsys):
    records = [create_record(create_posts(4)), create_record([])]
    input_path = write_records(tmp_path / "bad.ndjson", records)
    assert main(["complete", input_path, "-o", str(tmp_path / "out.blend")]) == 1
    assert "bad.ndjson, drawing 2: " in capsys.readouterr().err
    assert not (tmp_path / "out.blend").exists()


def test_text_that_is_not_utf_8_is_refused_only_where_it_would_be_rewritten(tmp_path, capsys):
    record = create_record(create_posts(4), word="clôture")
    content = json.dumps(record, ensure_ascii=False).encode("latin-1")
    path = tmp_path / "fence.ndjson"
    path.write_bytes(content)
    assert main(["complete", str(path), "-o", str(path)]) == 1
    assert "fence.ndjson has text that is not valid utf-8" in capsys.readouterr().err
    assert path.read_bytes() == content
    assert main(["complete", str(path), "-o", str(tmp_path / "fence.blend")]) == 0
    assert count_strokes(tmp_path / "fence.blend") > 4


def test_unknown_brush_is_refused_before_any_drawing_is_completed(tmp_path, capsys):
    path = write_records(tmp_path / "fence.ndjson", [create_record(create_posts(4))])
    assert main(["complete", path, "-o", str(tmp_path / "fence.png"), "--brush", "mop"]) == 1
    output, error = capsys.readouterr()
    assert output == ""
    assert "no brush 'mop'" in error
