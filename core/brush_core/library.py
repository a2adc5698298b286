"""Lookup and management of brush and subject files, both built-in and the user's."""

import os
import re
import shutil
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar
from urllib.parse import unquote

import platformdirs

from .errors import BrushError
from .formats.atomic_write import write_atomically

if TYPE_CHECKING:
    from .ink.brush import Brush
    from .sketch.subject import Subject

MAX_NAME_BYTES = 63  # Blender's limit for names.
NUMERIC_SUFFIX_BYTES = 4  # Reserved for the " 2" that makes a name unique.
MAX_CACHED_MODELS = 512

# Characters that some file system forbids, a leading dot, and Windows' device names.
_UNSAFE_IN_FILE_NAME = re.compile(
    r'[<>:"/\\|?*%\x00-\x1f]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE
)

Model = TypeVar("Model")


def get_user_directory() -> Path:
    """Return the root of the user's models. It is outside the add-on, so upgrades keep it."""
    if override := os.environ.get("BLENDER_BRUSH_HOME"):
        return Path(override)
    return platformdirs.user_data_path("blender-brush", appauthor=False)


class Library(Generic[Model]):
    """The files of one kind of model. A model's name is its percent-decoded file name."""

    def __init__(self, kind: str, directory_name: str, read_file: Callable[[Path], Model]) -> None:
        self.kind = kind
        self.suffix = f".{kind}"
        self.directory_name = directory_name
        self.builtin_directory = Path(__file__).parent / "data" / directory_name

        @lru_cache(maxsize=MAX_CACHED_MODELS)
        def read_revision(path: Path, revision: tuple[int, ...]) -> Model:
            return read_file(path)

        self._read_revision = read_revision

    @property
    def user_directory(self) -> Path:
        return get_user_directory() / self.directory_name

    def list_builtin_files(self) -> dict[str, Path]:
        """Return the path of each built-in model, by name."""
        return self._list_files(self.builtin_directory)

    def list_user_files(self) -> dict[str, Path]:
        """Return the path of each of the user's models, by name."""
        return self._list_files(self.user_directory)

    def list_names(self) -> list[str]:
        """Return the names of the built-in models, then of the user's."""
        return list(self.list_builtin_files() | self.list_user_files())

    def get_path(self, name: str | os.PathLike[str]) -> Path:
        """Return the file of a model. `name` may also be the path of a file of this kind."""
        name = os.fspath(name)
        # The user's model takes precedence, as a later release may add one of the same name.
        files = self.list_builtin_files() | self.list_user_files()
        if name in files:
            return files[name]
        if name.lower().endswith(self.suffix) and Path(name).is_file():
            return Path(name)
        raise BrushError(f"There is no {self.kind} {name!r}. Choose from: {', '.join(files)}")

    def load_model(self, name: str | os.PathLike[str]) -> Model:
        """Return the model with this name or path."""
        return self.read_model(self.get_path(name))

    def read_model(self, path: Path) -> Model:
        """Return the model in a file. It is cached until the file changes."""
        if not path.is_file():
            raise BrushError(f"There is no file {path}")
        status = path.stat()
        return self._read_revision(path, (status.st_ino, status.st_mtime_ns, status.st_size))

    def get_user_path(self, name: str) -> Path:
        """Return the path at which the user's model of this name is, or would be, saved."""
        user_files = self.list_user_files()
        return user_files[name] if name in user_files else self.get_unused_path(name)

    def get_unused_path(self, name: str) -> Path:
        """Return the path for a new model. Raises BrushError if the name is in use."""
        if self._is_name_used(name):
            raise BrushError(f"There is already a {self.kind} {name!r}: choose another name")
        return self._name_to_user_path(name)

    def find_unused_name(self, requested_name: str) -> str:
        """Return the name, truncated and with a numeric suffix if necessary."""
        truncated = requested_name.encode()[: MAX_NAME_BYTES - NUMERIC_SUFFIX_BYTES]
        stem = truncated.decode(errors="ignore")
        name = stem
        suffix_number = 1
        while self._is_name_used(name):
            suffix_number += 1
            name = f"{stem} {suffix_number}"
        return name

    def rename_model(self, name: str, new_name: str) -> None:
        """Rename one of the user's models. The new name may differ in case alone."""
        path = self._require_user_file(name)
        if new_name.casefold() == name.casefold() and new_name not in self.list_names():
            path.rename(self._name_to_user_path(new_name))
        elif new_name != name:
            path.rename(self.get_unused_path(new_name))

    def remove_model(self, name: str) -> None:
        """Delete one of the user's models."""
        self._require_user_file(name).unlink()

    def import_file(self, path: Path) -> str:
        """Validate a file, copy it into the user's directory, and return its unique name."""
        self.read_model(path)
        name = self.find_unused_name(unquote(path.stem))
        with write_atomically(self.get_unused_path(name)) as temporary_path:
            shutil.copyfile(path, temporary_path)
        return name

    def export_file(self, name: str, path: Path) -> None:
        """Copy a model's file to `path`."""
        with write_atomically(path) as temporary_path:
            shutil.copyfile(self.get_path(name), temporary_path)

    def _list_files(self, directory: Path) -> dict[str, Path]:
        try:
            with os.scandir(directory) as entries:
                file_names = frozenset(entry.name for entry in entries if entry.is_file())
        except OSError:  # The user has no models yet.
            return {}
        return _map_names_to_paths(directory, file_names, self.suffix).copy()

    def _name_to_user_path(self, name: str) -> Path:
        if not name.strip() or len(name.encode()) > MAX_NAME_BYTES:
            raise BrushError(f"Give the {self.kind} a name of 1 to {MAX_NAME_BYTES} bytes")
        stem = _UNSAFE_IN_FILE_NAME.sub(lambda match: f"%{ord(match[0]):02X}", name)
        return self.user_directory / f"{stem}{self.suffix}"

    def _is_name_used(self, name: str) -> bool:
        # File names are case-insensitive on Windows and macOS.
        return name.casefold() in {used_name.casefold() for used_name in self.list_names()}

    def _require_user_file(self, name: str) -> Path:
        user_files = self.list_user_files()
        if name not in user_files:
            raise BrushError(
                f"Only your own {self.directory_name} can be changed, and {name!r} is not one"
            )
        return user_files[name]


@lru_cache(maxsize=8)
def _map_names_to_paths(
    directory: Path, file_names: frozenset[str], suffix: str
) -> dict[str, Path]:
    """Cached, as sorting a hundred paths takes several times as long as listing them."""
    paths = sorted(directory / name for name in file_names if not name.startswith("."))
    return {unquote(path.stem): path for path in paths if path.suffix.lower() == suffix}


# These imports are deferred, so that listing names in a panel loads no model code.
def _read_brush(path: Path) -> "Brush":
    from .formats.brush_file import read_brush

    return read_brush(path)


def _read_subject(path: Path) -> "Subject":
    from .sketch.subject import read_subject

    return read_subject(path)


BRUSHES = Library("brush", "brushes", _read_brush)
SUBJECTS = Library("subject", "subjects", _read_subject)
