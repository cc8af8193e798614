"""Where a project's files are, and reading and writing their text.

`Config.YML` and `Data/` count too: they work on Windows and macOS, so they must not go missing on Linux.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from rejoinder.errors import ProjectError, Source
from rejoinder.project.nodes import mistyped

MAX_FILE_BYTES = 64 * 2**20
YAML_SUFFIXES = (".yml", ".yaml")

_FOREIGN_FOLDERS = ("node_modules", "site-packages", "__pycache__", "__MACOSX")

# Hidden files, and the lock and autosave files of Office and Emacs.
_PASSED_OVER = (".", "~$", "#")


def usual_file(stem: str, folder: Path = Path()) -> Path | None:
    """`config` finds `config.yml`, or else `config.yaml`."""
    found = list(filter(None, (_named(folder, stem + suffix) for suffix in YAML_SUFFIXES)))
    if len(found) > 1 and read_text(found[0]) != read_text(found[1]):
        message = f"This differs from {found[0]}, and only one is read. Keep one."
        raise ProjectError(message, Source(str(found[1])))
    if found:
        return found[0]
    # A name such as `config2.yml` is a variant that was set aside, and no slip.
    for path in sorted(folder.glob("*")):
        if path.suffix.lower() in YAML_SUFFIXES and path.stem.isalpha() and mistyped(path.stem, [stem]):
            raise ProjectError(
                f"This file is not read under this name. Rename it to {stem}.yml, or move it away.",
                Source(str(path)),
            )
    if hidden := _named(
        folder, *(stem + suffix + more for suffix in YAML_SUFFIXES for more in (".txt", *YAML_SUFFIXES))
    ):
        raise ProjectError(
            f"This file is not read, because of its ending. Rename it to {stem}.yml.", Source(str(hidden))
        )
    return None


def rooms_file(folder: Path = Path()) -> Path | None:
    """This one travels to AWS under its own name, so it has only one."""
    if (found := usual_file("rooms", folder)) and found.name != "rooms.yml":
        raise ProjectError(
            "This file is not read under this name. Rename it to rooms.yml.", Source(str(found))
        )
    return found


def usual_folder(name: str, folder: Path = Path()) -> Path | None:
    return _named(folder, name)


def _named(folder: Path, *names: str) -> Path | None:
    if exact := next((path for path in map(folder.joinpath, names) if path.exists()), None):
        return exact
    present = {path.name.lower(): path for path in sorted(folder.iterdir())} if folder.is_dir() else {}
    return next((present[name] for name in names if name in present), None)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ProjectError(f"Cannot read this file: {error.strerror}.", Source(str(path))) from error
    if len(content) > MAX_FILE_BYTES:
        message = f"A file may hold at most {MAX_FILE_BYTES >> 20} MB. Split it into several."
        raise ProjectError(message, Source(str(path)))
    try:
        # UTF-16 without a byte-order mark would pass for UTF-8, with a NUL beside each letter.
        if (position := content.find(b"\0", 0, 2)) < 0:
            return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        position = error.start
    source = Source(str(path), content.count(b"\n", 0, position) + 1)
    raise ProjectError("This file is not UTF-8. Save it again with that encoding.", source)


def write_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise ProjectError(f"Cannot write this file: {error.strerror}.", Source(str(path))) from error


def require_empty(out: Path) -> None:
    """For the folder that a copy of the project goes to, which need not exist."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ProjectError("This is not an empty folder. Name another with --out.", Source(str(out)))


def find_files(paths: Iterable[Path], suffixes: Collection[str] | None = YAML_SUFFIXES) -> list[Path]:
    """The named files and those under the named folders: each once, in the order of their full paths."""
    found: dict[str, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise ProjectError("There is no such file or folder.", Source(str(path)))
        for file in _walk(path) if path.is_dir() else [path]:
            if suffixes is None or file.suffix.lower() in suffixes:
                found.setdefault(os.path.realpath(file), file)
    return sorted(found.values(), key=os.path.abspath)


def _walk(top: Path) -> Iterator[Path]:
    visited = set()
    for folder, subfolders, files in os.walk(top, onerror=_refuse_folder, followlinks=True):
        # A link may lead back to a folder above it.
        if (real := Path(folder).resolve()) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        # Hidden names are editors' backups, notebook checkpoints and virtual environments.
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name not in _FOREIGN_FOLDERS)
        yield from (Path(folder, name) for name in sorted(files) if not name.startswith(_PASSED_OVER))


def _refuse_folder(error: OSError) -> None:
    raise ProjectError(f"Cannot read this folder: {error.strerror}.", Source(str(error.filename))) from error
