"""The user's own classes and modules, which a project's files name by their import paths."""

import pkgutil
import sys
import traceback
from pathlib import Path
from typing import Any, TypeVar

from rejoinder.errors import ProjectError, Source

_Base = TypeVar("_Base")


class OwnCodeError(ProjectError):
    # The top-level package that could not be found, if that was the cause.
    missing: str | None = None


def make_importable(folder: Path) -> None:
    """Last on the path, so that a project's `secrets.py` or `channels/` cannot hide an installed package."""
    if (entry := str(folder.resolve())) not in sys.path:
        sys.path.append(entry)


def import_own(path: str) -> Any:
    """From the installed packages or the working folder. A module's path ends with a colon."""
    make_importable(Path.cwd())
    try:
        return pkgutil.resolve_name(path if ":" in path else ":".join(path.rsplit(".", 1)))
    except (Exception, SystemExit) as error:
        place = _place_in_project(error)
        cause = f"{type(error).__name__}: {error}" + (f" ({place})" if place else "")
        fault = OwnCodeError(f"'{path.removesuffix(':')}' cannot be imported: {cause}.")
        if isinstance(error, ImportError):
            fault.missing = (error.name or "").partition(".")[0]
        raise fault from error


def own_subclass(path: str, base: type[_Base]) -> type[_Base]:
    found = import_own(path)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise OwnCodeError(f"'{path}' is not a subclass of rejoinder.{base.__name__}.")
    return found


def _place_in_project(error: BaseException) -> Source | None:
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if (
            path.is_relative_to(Path.cwd())
            and "site-packages" not in path.parts
            and frame.filename != __file__
        ):
            return Source(str(path.relative_to(Path.cwd())), frame.lineno or 0)
    return None
