"""`blender-brush train-sketch`: train subjects from files of drawings."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from .argument_types import create_range_parser
from .progress_bar import show_progress

MAX_COUNT = 10**9  # Of held-out drawings, and of iterations.


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("train-sketch", help="learn subjects from files of drawings")
    parser.add_argument(
        "inputs",
        metavar="IN",
        type=Path,
        nargs="+",
        help="NAME.ndjson[.gz], or a directory of them",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIRECTORY", type=Path, help="default: your own subjects"
    )
    parser.add_argument(
        "--subjects",
        nargs="+",
        metavar="NAME",
        help="default: every file that is named, and the built-in subjects of a directory",
    )
    parser.add_argument(
        "--hold-out",
        type=create_range_parser(int, 0, MAX_COUNT),
        default=0,
        metavar="N",
        help="skip each file's first N drawings",
    )
    parser.add_argument(
        "--rounds",
        type=create_range_parser(int, 1, MAX_COUNT),
        help="the number of training iterations",
    )
    parser.add_argument(
        "--credit", default="", help="whose drawings these are, stored in each file"
    )
    parser.add_argument(
        "--guesser", action="store_true", help="train the classifier that guesses subjects instead"
    )
    parser.set_defaults(run=run_command)


def run_command(options: Namespace) -> None:
    """Train and save each subject whose file does not exist yet, or the classifier."""
    from brush_core import BrushError
    from brush_core.library import SUBJECTS
    from brush_core.sketch.classifier import BUILTIN_CLASSIFIER_PATH
    from brush_core.sketch.training import file_training

    files, default_names = file_training.find_drawing_files(options.inputs)
    names = options.subjects or default_names
    if missing_names := [name for name in names if name not in files]:
        raise BrushError(f"There is no file of drawings for {', '.join(missing_names)}")
    if not names:
        raise BrushError(
            "Found no drawings: name .ndjson files, or give --subjects with a directory"
        )
    training = file_training.TrainingOptions(options.hold_out, options.rounds, options.credit)
    output_directory = options.output

    if options.guesser:
        if not output_directory:
            raise BrushError("--guesser needs an output directory: give -o")
        classifier = file_training.train_classifier_from_files(files, training, show_progress)
        classifier.save(output_directory / BUILTIN_CLASSIFIER_PATH.name)
        return

    # Existing subjects are kept, which also lets an interrupted run resume.
    output_paths = {}
    for name in names:
        path = (
            output_directory / f"{name}{SUBJECTS.suffix}"
            if output_directory
            else SUBJECTS.get_user_path(name)
        )
        if path.exists():
            print(f"{name}: {path} exists, and is kept. Remove it to train again")
        else:
            output_paths[name] = path
    subjects = file_training.train_subjects_from_files(
        {name: files[name] for name in output_paths},
        training,
        output_directory or SUBJECTS.user_directory,
        show_progress,
    )
    for subject in subjects:
        subject.save(output_paths[subject.name])
        print(f"{subject.name}: saved {output_paths[subject.name]}", flush=True)
