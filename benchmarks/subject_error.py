"""The error and time of built-in subjects on held-out drawings, against Sketch-RNN."""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import brush_core
from brush_core.library import SUBJECTS
from brush_core.sketch.subject_completion import complete_subject
from brush_core.sketch.subject_recognition import SubjectRecognizer
from sketch_rnn import SketchRNN
from subject_measures import SPLITS, create_cases, read_split, score_suggestions
from subject_reports import print_table

PEER_SUBJECTS = ("butterfly", "flower", "cat", "duck", "crab")


def create_completers(name, peer_directory):
    subject = SUBJECTS.load_model(name)

    def complete_without_fit(drawn):
        result = complete_subject(SubjectRecognizer(drawn), subject, 3, fit_initial_states=False)
        return [completion.strokes for completion in result.completions]

    return {
        "Sketch-RNN": SketchRNN(peer_directory / f"{name}.gen.json.gz").complete_sketch,
        "ours": lambda drawn: [each.strokes for each in brush_core.complete(drawn, name)],
        "ours, Cs(0) not fitted": complete_without_fit,
    }


def compare_completers(sketch_directory, peer_directory, split):
    scores = defaultdict(list)
    durations = defaultdict(list)
    for name in PEER_SUBJECTS:
        cases = create_cases(read_split(sketch_directory, name, split))
        for title, complete in create_completers(name, peer_directory).items():
            complete(cases[0].drawn)
            subject_scores = []
            for case in cases:
                start = time.process_time()
                suggestions = complete(case.drawn)
                durations[title].append(time.process_time() - start)
                subject_scores.append(score_suggestions(suggestions, case))
            scores[title].append(np.array(subject_scores))

    rows = []
    for title, subject_scores in scores.items():
        first, best, length_ratios = np.concatenate(subject_scores).T
        milliseconds = f"{1000 * np.median(durations[title]):.1f} ms"
        rows.append(
            [title, first.mean(), best.mean(), f"{np.median(length_ratios):.2f}", milliseconds]
        )
    print_table(["completer", "first", "best of three", "length", "time for three"], rows)
    rows = [[title, *(each[:, 0].mean() for each in scores[title])] for title in scores]
    print_table(["first suggestion", *PEER_SUBJECTS], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches", type=Path, help="a directory of Quick, Draw! .ndjson.gz files")
    parser.add_argument("peers", type=Path, help="a directory of Sketch-RNN's .gen.json.gz files")
    parser.add_argument("--split", choices=SPLITS, default="test")
    options = parser.parse_args()
    with threadpool_limits(1):
        compare_completers(options.sketches, options.peers, options.split)
