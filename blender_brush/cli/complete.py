"""`blender-brush complete`: finish the sketches in a file."""

import tempfile
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from brush_core.sketch.suggestion import Suggestion

MAX_FINISHED_PROBABILITY = 0.5


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("complete", help="finish the sketches in a file")
    parser.add_argument(
        "input",
        metavar="IN",
        type=Path,
        nargs="?",
        help=".svg, .blend or .ndjson (default: the file that Blender has open)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        type=Path,
        required=True,
        help=".blend, or painted as .png or .glb; from .ndjson also .ndjson",
    )
    parser.add_argument("--subject", default="", help="a name or a .subject file (default: guess)")
    parser.add_argument("--brush", help="for a painted output (default: the file's, or upright)")
    parser.set_defaults(run=run_command)


def run_command(options: Namespace) -> None:
    from brush_core.formats.ndjson_writer import write_records
    from brush_core.library import BRUSHES

    if options.brush:
        BRUSHES.load_model(options.brush)
    is_ndjson_input = options.input and options.input.suffix.lower() == ".ndjson"
    if is_ndjson_input and options.output.suffix.lower() == ".ndjson":
        write_records(options.output, _complete_records(options.input, options.subject, "strict"))
        return

    from ..ink.object_links import get_ink_objects
    from .line_objects import get_line_objects
    from .scene_input import open_scene
    from .scene_output import save_scene, validate_output_path
    from .scene_painting import paint_sources

    validate_output_path(options.output)
    if is_ndjson_input:
        with tempfile.TemporaryDirectory() as temporary_directory:
            completed_path = Path(temporary_directory) / options.input.name
            write_records(
                completed_path, _complete_records(options.input, options.subject, "replace")
            )
            open_scene(completed_path)
    else:
        _complete_active_object(open_scene(options.input), options.subject)
    needs_ink = options.output.suffix.lower() != ".blend"
    if sources := [obj for obj in get_line_objects() if needs_ink or get_ink_objects(obj)]:
        paint_sources(sources, brush=options.brush)
    save_scene(options.output)


def _complete_records(input_path: Path, subject: str, errors: str) -> list[dict[str, Any]]:
    """Complete each line of the file as a figure of its own, and keep the rest of its record.

    Args:
        input_path: An .ndjson file.
        subject: A subject's name or file, or "" to use every source.
        errors: See `read_records`.
    """
    import brush_core
    from brush_core import BrushError
    from brush_core.formats.ndjson import read_records
    from brush_core.formats.ndjson_writer import append_to_record

    records = []
    for drawing_number, (record, strokes) in enumerate(read_records(input_path, errors), 1):
        try:
            suggestions = brush_core.complete(strokes, subject or None, count=1)
        except BrushError as error:
            raise BrushError(f"{input_path.name}, drawing {drawing_number}: {error}") from error
        suggestion = _select_suggestion(strokes, suggestions, subject)
        _print_result(f"Drawing {drawing_number}", suggestion)
        if suggestion:
            record = append_to_record(record, suggestion.strokes)
            if suggestion.subject:
                record.setdefault("word", suggestion.subject)
        records.append(record)
    if not records:
        raise BrushError(f"{input_path.name} has no drawing in it")
    return records


def _complete_active_object(objects: list[Any], subject: str) -> None:
    """Complete the active Grease Pencil object, or else the first one."""
    import bpy

    from brush_core import BrushError

    from ..sketch.session import CompletionSession, compute_response_now

    objects = [obj for obj in objects if obj.type == "GREASEPENCIL"]
    if not objects:
        raise BrushError("Only Grease Pencil can be completed: convert the curves first")
    obj = max(objects, key=lambda obj: obj == bpy.context.view_layer.objects.active)
    session = CompletionSession(obj)
    session.suggest_on_request(subject, compute_response_now)
    figure = session.state.figure
    suggestions = session.state.suggestions
    suggestion = _select_suggestion(figure.strokes, suggestions, subject) if figure else None
    _print_result(obj.name, suggestion)
    if suggestion:
        session.accept_strokes(0)


def _select_suggestion(
    strokes: list[Any], suggestions: "list[Suggestion]", subject: str
) -> "Suggestion | None":
    """Return the first suggestion, unless it is a doubtful guess and the figure looks finished."""
    from brush_core.sketch.styled_stroke import get_lines
    from brush_core.sketch.subject_recognition import SubjectRecognizer
    from brush_core.sketch.suggestion import SHOW_CONFIDENCE
    from brush_core.sketch.validation import validate_figure

    if not suggestions:
        return None
    if subject or suggestions[0].confidence >= SHOW_CONFIDENCE:
        return suggestions[0]
    recognizer = SubjectRecognizer(get_lines(validate_figure(strokes)))
    finished_probability = recognizer.select_sketch().finished_probability
    return None if finished_probability > MAX_FINISHED_PROBABILITY else suggestions[0]


def _print_result(figure_name: str, suggestion: "Suggestion | None") -> None:
    if suggestion:
        name = suggestion.subject or suggestion.source
        print(f"{figure_name}: {name} ({suggestion.confidence:.0%} sure)")
    else:
        print(f"{figure_name}: looks finished")
