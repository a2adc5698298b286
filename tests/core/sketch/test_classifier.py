"""The classifier's NumPy inference, against the torch model that trains it."""

import numpy as np
import pytest

from brush_core.geometry.polyline import normalize_drawing
from brush_core.sketch import synthetic
from brush_core.sketch.classifier import SEGMENT_COUNT, rasterize_sketch, read_classifier
from brush_core.sketch.rasterization import compute_markers, sample_segments

torch = pytest.importorskip("torch")


def test_saved_classifier_matches_the_torch_model(tmp_path):
    from brush_core.sketch.training.classifier import ClassifierModel

    torch.manual_seed(0)
    [drawing] = synthetic.drawings_of(synthetic.create_flower, 1, seed=0)
    midpoints, vectors, stroke_indices = sample_segments(drawing, 100)
    tensors = [torch.tensor(each).float() for each in (midpoints, vectors, stroke_indices)]
    raster = rasterize_sketch(*tensors)[None]
    model = ClassifierModel(3)
    for _ in range(20):  # Gives batch normalization statistics to fold in.
        model(torch.rand(4, *raster.shape[1:]))
    model.export_classifier(list("abc")).save(tmp_path / "test.guesser")
    logits = model(raster)[0].detach()

    classifier = read_classifier(tmp_path / "test.guesser")
    actual = classifier.classify_segments(midpoints, vectors, stroke_indices)
    assert actual.probabilities == pytest.approx(logits[:3].softmax(0).numpy(), rel=0.01)
    assert actual.finished_probability == pytest.approx(logits[3].sigmoid().item(), rel=0.01)


@pytest.mark.parametrize("convert_array", [np.array, torch.tensor])
def test_markers_give_the_stroke_ends_the_pen_and_the_order(convert_array):
    ends, pen, order = np.array(compute_markers(convert_array([0.0, 0, 0, 1, 1, 1])).tolist()).T
    assert ends.tolist() == [1, 0, 1, 1, 0, 1]
    assert pen.tolist() == [0, 0, 0, 0, 0, 1]
    assert order / order[0] == pytest.approx([1, 2, 3, 4, 5, 6])


def test_training_sketches_are_sampled_as_an_artists_are_whatever_their_cut():
    from brush_core.sketch.training.sketch_augmentation import sample_sketches

    torch.manual_seed(0)
    [drawing] = synthetic.drawings_of(synthetic.create_flower, 1, seed=0)
    segments = sample_segments(normalize_drawing(drawing), 160)
    midpoints, vectors, stroke_indices = (torch.tensor(np.array([each] * 50)) for each in segments)
    sketches = sample_sketches(midpoints.float(), vectors.float(), stroke_indices)
    assert 0 < sketches.is_finished.sum() < 25
    lengths = sketches.vectors.norm(dim=2).numpy()
    assert lengths == pytest.approx(np.repeat(lengths[:, :1], SEGMENT_COUNT, axis=1), rel=1e-4)
    steps = sketches.midpoints.diff(dim=1).norm(dim=2).numpy()
    assert np.median(steps, axis=1) == pytest.approx(lengths[:, 0], rel=0.3)
