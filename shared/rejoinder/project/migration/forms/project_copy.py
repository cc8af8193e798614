"""A copy of the project with some files changed. The project's own files are only ever read."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.files import read_text, require_empty, write_text
from rejoinder.project.nodes import located
from rejoinder.project.yaml_edit import edited
from rejoinder.project.yaml_io import dump_yaml, read_yaml

TODO_FILE = "CONVERSION.md"

_NOWHERE = ("__pycache__", "node_modules")
_NOT_AT_THE_TOP = ("models", "results")


class ProjectCopy:
    def __init__(self, out: Path, read: Collection[Path]) -> None:
        """`read` are the files and folders that hold the project."""
        require_empty(out)
        for path in read:
            if out.resolve().is_relative_to(path.resolve()):
                message = f"A copy inside {path} would be read as part of the project. Name another --out."
                raise ProjectError(message, Source(str(out)))
            _inside(path)
        self._out = out
        self._documents: dict[Path, Json] = {}
        self.texts: dict[Path, str] = {}
        self.notes: list[str] = []

    def document(self, file: str | Path) -> Json:
        """What a YAML file holds, to be changed in place. Its variables stay as they are written."""
        if (path := _inside(Path(file))) not in self._documents:
            self._documents[path] = (read_yaml(path) if path.exists() else None) or {}
        return self._documents[path]

    def add(self, file: Path, text: str) -> Path:
        """Under another name, if that one is taken."""
        path, number = _inside(file), 1
        while path.exists():
            path = path.with_stem(f"{file.stem}_{(number := number + 1)}")
        self.texts[path] = text
        return path

    def settle(self) -> None:
        """Turns the changed documents into texts."""
        for path, document in self._documents.items():
            if not path.exists():
                self.texts[path] = dump_yaml(document)
            elif document != read_yaml(path):
                text = edited(original := read_text(path), document)
                if text is None and ("#" in original or "${" in original):
                    advice = (
                        "Compare it with the original, for comments that are lost and variables in quotes."
                    )
                    self.notes.append(located(Source(str(path)), f"Its copy was written afresh. {advice}"))
                self.texts[path] = text or dump_yaml(document)

    def write(self) -> None:
        for file in list(self._files()):
            try:
                (self._out / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, self._out / file)
                (self._out / file).chmod(file.stat().st_mode | 0o200)
            except OSError as error:
                message = f"Cannot copy this file to {self._out}: {error.strerror}."
                raise ProjectError(message, Source(str(file))) from error
        for path, text in self.texts.items():
            write_text(self._out / path, text)

    def _files(self) -> Iterator[Path]:
        """Links are followed, so that nothing is ever written through one."""
        for folder, folders, names in os.walk(".", followlinks=True):
            here = Path(folder)
            above = {it.resolve() for it in (here, *here.parents)}
            folders[:] = [
                name
                for name in folders
                if not (
                    name.startswith(".") or name in _NOWHERE or (name in _NOT_AT_THE_TOP and not here.name)
                )
                and not any((here / name / sign).exists() for sign in ("pyvenv.cfg", TODO_FILE))
                and not any(it.is_relative_to((here / name).resolve()) for it in above)
            ]
            yield from (here / name for name in names if (here / name).is_file())


def _inside(path: Path) -> Path:
    if (relative := Path(os.path.relpath(path))).parts[:1] == ("..",):
        message = (
            "This is outside the folder that is copied. Run the command in one that holds the whole project."
        )
        raise ProjectError(message, Source(str(path)))
    return relative
