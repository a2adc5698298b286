"""Train subjects, or the classifier, from files of drawings. torch is imported only if needed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from ...errors import BrushError
from ...formats.ndjson import read_drawings
from ...geometry.polyline import Drawing
from ...progress import ProgressCallback
from ..classifier import Classifier
from ..subject import Subject
from ..synthetic import create_candy_dataset
from . import few_shot
from .classifier_examples import create_example_groups
from .designs import read_design_texts

SYNTHETIC_SUBJECT = "candy"

# The file of each subject's drawings. It is None for SYNTHETIC_SUBJECT, unless that has a file.
DrawingFiles: TypeAlias = dict[str, Path | None]
# Opens a progress display with a title.
ProgressFactory: TypeAlias = Callable[[str], AbstractContextManager[ProgressCallback]]


@dataclass(frozen=True)
class TrainingOptions:
    """The settings of a training run.

    Attributes:
        hold_out_count: The drawings to skip at the start of each file.
        iteration_count: Overrides the default number of gradient steps.
        credit: Whose drawings they are. It is stored in each subject.
    """

    hold_out_count: int = 0
    iteration_count: int | None = None
    credit: str = ""


def find_drawing_files(inputs: Sequence[Path]) -> tuple[DrawingFiles, list[str]]:
    """Return the files that `inputs` name or contain, and the subjects to train by default.

    The default is every file that is named itself, and the built-in subjects of a directory.
    """
    builtin_names = set(read_design_texts())
    files: DrawingFiles = {SYNTHETIC_SUBJECT: None}
    default_names = []
    for input_path in inputs:
        for path in sorted(input_path.glob("*.ndjson*")) if input_path.is_dir() else [input_path]:
            name = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
            files[name] = path
            if path == input_path or name in builtin_names:
                default_names.append(name)
    # Inputs that hold all the other built-in subjects are given in order to rebuild them.
    if builtin_names.difference(default_names) == {SYNTHETIC_SUBJECT}:
        default_names.append(SYNTHETIC_SUBJECT)
    return files, default_names


def read_training_drawings(path: Path | None, hold_out_count: int = 0) -> Iterator[Drawing]:
    """Return the drawings of a value of DrawingFiles, without the first `hold_out_count`."""
    return islice(read_drawings(path) if path else create_candy_dataset(), hold_out_count, None)


def train_subjects_from_files(
    files: DrawingFiles,
    options: TrainingOptions,
    checkpoint_directory: Path,
    open_progress: ProgressFactory,
) -> Iterator[Subject]:
    """Yield each subject as soon as it is trained.

    A file of up to `few_shot.MAX_DRAWINGS` drawings is taught. A larger one is trained as a
    dataset if torch is installed; otherwise its first drawings are taught.
    """
    large_files = {}
    for name, path in files.items():
        drawings = read_training_drawings(path, options.hold_out_count)
        first_drawings = list(islice(drawings, few_shot.MAX_DRAWINGS))
        if next(drawings, None) is not None and find_spec("torch"):
            large_files[name] = path
            continue
        try:
            with open_progress(name) as progress:
                subject = few_shot.teach(
                    first_drawings, name, progress, checkpoint_directory, options.iteration_count
                )
        except BrushError as error:
            raise BrushError(f"{path.name if path else name}: {error}") from error
        yield _add_credit(subject, path, options)
    if not large_files:
        return

    from . import dataset

    # A GPU trains all at once. A CPU gains nothing by that, so it finishes them one by one.
    has_gpu = dataset.select_device() != "cpu"
    for names in [list(large_files)] if has_gpu else [[name] for name in large_files]:
        training_sets = [
            dataset.create_training_set(
                name, read_training_drawings(large_files[name], options.hold_out_count)
            )
            for name in names
        ]
        with open_progress(names[0] if len(names) == 1 else f"{len(names)} subjects") as progress:
            subjects = dataset.train_subjects(
                training_sets, progress, checkpoint_directory, options.iteration_count
            )
        for subject in subjects:
            yield _add_credit(subject, large_files[subject.name], options)


def train_classifier_from_files(
    files: DrawingFiles, options: TrainingOptions, open_progress: ProgressFactory
) -> Classifier:
    """Train a classifier that distinguishes all of `files`. Raises BrushError without torch."""
    if not find_spec("torch"):
        raise BrushError("Training the classifier needs torch: install blender-brush[torch]")
    from .classifier import train_classifier
    from .dataset import select_device

    groups = []
    with open_progress("reading") as progress:
        for index, (name, path) in enumerate(files.items(), 1):
            drawings = read_training_drawings(path, options.hold_out_count)
            groups += create_example_groups(name, drawings)
            progress(index / len(files))
    with open_progress("classifier") as progress:
        return train_classifier(groups, select_device(), options.iteration_count, progress)


def _add_credit(subject: Subject, path: Path | None, options: TrainingOptions) -> Subject:
    return replace(subject, credit=options.credit if path else "Learned from synthetic drawings")
