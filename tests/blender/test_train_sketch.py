"""`blender-brush train-sketch`."""

import json

import pytest

from blender_brush.cli import main
from brush_core.library import SUBJECTS
from brush_core.sketch import synthetic
from brush_core.sketch.classifier import read_classifier
from brush_core.sketch.subject import read_subject
from brush_core.sketch.training import few_shot, file_training
from brush_core.sketch.training.designs import read_design_texts


def write_butterflies(path, count):
    drawings = synthetic.drawings_of(synthetic.create_butterfly, count, seed=7)
    records = [{"drawing": [(stroke * [1, -1]).T.tolist() for stroke in each]} for each in drawings]
    path.write_text("\n".join(map(json.dumps, records)))
    return str(path)


def test_small_file_is_taught_and_an_existing_subject_is_kept(tmp_path, capsys):
    command = ["train-sketch", write_butterflies(tmp_path / "moth.ndjson", 6), "--rounds", "3"]
    assert main([*command, "--hold-out", "2"]) == 0
    assert main(command) == 0
    assert "exists" in capsys.readouterr().out
    assert len(SUBJECTS.load_model("moth").drawings) == 4


def test_without_torch_the_first_drawings_of_a_large_file_are_taught(tmp_path, monkeypatch):
    monkeypatch.setattr(file_training, "find_spec", lambda name: None)
    monkeypatch.setattr(few_shot, "MAX_DRAWINGS", 4)
    assert (
        main(["train-sketch", write_butterflies(tmp_path / "moth.ndjson", 6), "--rounds", "3"]) == 0
    )
    assert len(SUBJECTS.load_model("moth").drawings) == 4


@pytest.mark.parametrize(("name", "has_designs"), [("moth", False), ("butterfly", True)])
def test_large_file_is_trained_as_a_dataset(tmp_path, monkeypatch, name, has_designs):
    pytest.importorskip("torch")
    monkeypatch.setattr(few_shot, "MAX_DRAWINGS", 4)
    path = write_butterflies(tmp_path / f"{name}.ndjson", 12)
    assert main(["train-sketch", path, "-o", str(tmp_path), "--rounds", "2", "--credit", "Me"]) == 0
    subject = read_subject(tmp_path / f"{name}.subject")
    assert subject.credit == "Me"
    assert not subject.drawings
    assert (subject.design_count > 0) == has_designs
    assert 3 <= len(subject.step_kinds) - subject.design_count < 12


def test_classifier_is_trained_on_every_file(tmp_path):
    pytest.importorskip("torch")
    path = write_butterflies(tmp_path / "moth.ndjson", 404)
    options = ["-o", str(tmp_path), "--rounds", "2", "--hold-out", "396", "--guesser"]
    assert main(["train-sketch", path, *options]) == 0
    assert read_classifier(tmp_path / "subjects.guesser").names == ["candy", "moth"]


def test_dataset_directory_selects_the_builtin_subjects(tmp_path):
    for name in {*read_design_texts(), "giraffe"} - {"candy"}:
        (tmp_path / f"{name}.ndjson.gz").touch()
    files, default_names = file_training.find_drawing_files([tmp_path])
    assert sorted(default_names) == sorted(read_design_texts())
    assert "giraffe" in files


def test_missing_subject_is_refused(tmp_path, capsys):
    assert main(["train-sketch", str(tmp_path), "--subjects", "griffin"]) == 1
    assert "no file of drawings for griffin" in capsys.readouterr().err


def test_file_that_cannot_be_taught_is_named(tmp_path, capsys):
    assert main(["train-sketch", write_butterflies(tmp_path / "moth.ndjson", 2)]) == 1
    assert "moth.ndjson: A subject takes 3 to 200 drawings, not 2" in capsys.readouterr().err


@pytest.mark.parametrize(("value", "message"), [("0", "between 1 and"), ("x", "not a valid int")])
def test_invalid_iteration_count_is_refused(value, message, capsys):
    with pytest.raises(SystemExit):
        main(["train-sketch", "moth.ndjson", "--rounds", value])
    assert message in capsys.readouterr().err
