"""`blender-brush train-brush`: learn a brush, or rebuild the built-in ones."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brush_core import BrushError
from brush_core.library import BRUSHES

from .progress_bar import show_progress

if TYPE_CHECKING:
    from brush_core.ink.brush import Brush

REBUILD_OPTIONS = ("only", "kouzan", "hanzi", "scans")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "train-brush",
        help="learn a brush, or rebuild the built-in ones",
        description="Learn a brush from SOURCE. Without SOURCE, rebuild the built-in brushes.",
    )
    parser.add_argument(
        "source",
        nargs="?",
        type=Path,
        metavar="SOURCE",
        help="an image of strokes, a .blend with pen strokes, or a directory of image sequences",
    )
    parser.add_argument("--name", help="the brush's name (default: the name of SOURCE)")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="a .brush file to write instead; for the built-in brushes, a directory",
    )
    parser.add_argument("--seed", type=int, default=0)
    rebuild = parser.add_argument_group("rebuilding the built-in brushes")
    rebuild.add_argument("--only", nargs="+", metavar="BRUSH", help="rebuild only these")
    rebuild.add_argument(
        "--kouzan", type=Path, metavar="DIRECTORY", help="masks and centerlines, for calligraphy"
    )
    rebuild.add_argument(
        "--hanzi", type=Path, metavar="DIRECTORY", help="hanzi-writer-data, for kaishu"
    )
    rebuild.add_argument(
        "--scans",
        type=Path,
        nargs="+",
        metavar="DIRECTORY",
        help="sheets of strokes, for flat, grainy, streaky, sumi and thick",
    )
    parser.set_defaults(run=run_command)


def run_command(options: Namespace) -> None:
    options.seed %= 2**32
    rebuild_options = [name for name in REBUILD_OPTIONS if getattr(options, name)]
    if options.source:
        if rebuild_options:
            raise BrushError(f"--{rebuild_options[0]} rebuilds built-in brushes: omit it or SOURCE")
        _learn_brush(options)
        return
    names_one_brush = options.name is not None or _is_brush_path(options.output)
    if names_one_brush or not (rebuild_options or options.output):
        raise BrushError(
            "SOURCE is missing: give the strokes to learn from. "
            "To rebuild the built-in brushes instead, give -o DIRECTORY and no --name"
        )
    _train_builtin_brushes(options)


def _is_brush_path(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == BRUSHES.suffix


def _learn_brush(options: Namespace) -> None:
    from brush_core.learning.pipeline import train_brush_file

    from ..training.pen_samples import read_pen_strokes
    from .scene_input import open_scene

    path = options.output or BRUSHES.get_unused_path(options.name or options.source.stem)
    if not _is_brush_path(path):
        raise BrushError(f"Cannot write {path.name}: end its name with {BRUSHES.suffix}")
    if not options.source.exists():
        raise BrushError(f"There is no file {options.source}")
    source: Any = str(options.source)
    if options.source.suffix.lower() == ".blend":
        source = read_pen_strokes(open_scene(options.source))
    with show_progress(path.stem) as progress:
        origin = train_brush_file(str(path), source, options.seed, progress)
    print(f"Learned from {origin}: {path}")


def _train_builtin_brushes(options: Namespace) -> None:
    from brush_core.formats.brush_file import write_brush
    from brush_core.learning.stroke_preview import add_stroke_preview

    trainers = _get_trainers(options)
    names = options.only or list(trainers)
    for name in names:
        if name not in trainers:
            raise BrushError(
                f"Cannot rebuild {name!r}. Choose from {', '.join(trainers)}, "
                "or give the directory of its training data"
            )
    for name in names:
        with show_progress(name) as progress:
            brush = trainers[name](options.seed, progress)
        path = (options.output or BRUSHES.builtin_directory) / f"{name}{BRUSHES.suffix}"
        write_brush(add_stroke_preview(brush), path)
        print(f"{len(brush.predictor.models)} models: {path}")


def _get_trainers(options: Namespace) -> "dict[str, Callable[..., Brush]]":
    """Return a function of (seed, progress) for each built-in brush whose data is given."""
    from brush_core.learning import presets, scan_presets
    from brush_core.learning.stroke_datasets import read_kouzan_strokes

    trainers: dict[str, Callable[..., Brush]] = {
        name: partial(presets.train_simulated_brush, name) for name in presets.SIMULATED_PRESETS
    }
    if options.kouzan:
        fonts = read_kouzan_strokes(options.kouzan)
        strokes = [stroke for font in fonts.values() for stroke in font]
        trainers["calligraphy"] = partial(presets.train_calligraphy_brush, strokes)
    if options.hanzi:
        trainers["kaishu"] = partial(presets.train_kaishu_brush, options.hanzi)
    if options.scans:
        for name in scan_presets.SCAN_PRESETS:
            trainers[name] = partial(scan_presets.train_scan_preset, name, options.scans)
    return trainers
