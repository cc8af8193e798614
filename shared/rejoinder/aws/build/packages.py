"""The code that travels to Lambda: packages for its platform, installed without Docker, and the project."""

import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from rejoinder.aws.build.uv import find_uv
from rejoinder.errors import ProjectError

logger = logging.getLogger(__name__)

PYTHON = "3.13"
PLATFORMS = {"x86_64": "x86_64-manylinux_2_34", "arm64": "aarch64-manylinux_2_34"}

_NOWHERE = ("__pycache__", "node_modules", "site-packages")
_NOT_AT_THE_TOP = ("build", "dist", "functions", "layers", "models", "results", "tests")
_NEVER = re.compile(r"(credentials|endpoints).*\.ya?ml|samconfig\.toml|.*\.(env|tar\.gz)", re.IGNORECASE)
_PRIVATE_KEY = b"PRIVATE KEY-----"
_REQUIREMENTS = (
    "actions/requirements-actions.txt",
    "actions/requirements.txt",
    "requirements-actions.txt",
    "requirements.txt",
)


def install(requirements: Path, target: Path, architecture: str, *options: str | Path) -> None:
    arguments = ["--link-mode", "copy", "--target", target, "--requirements", requirements, *options]
    _for_lambda("install", requirements, architecture, *arguments)


def resolved(requirements: Path, architecture: str, *options: str | Path) -> list[str]:
    """The name of each package that installing these would bring."""
    pins = _for_lambda("compile", requirements, architecture, requirements, "--no-annotate", *options)
    return re.findall(r"^([\w.-]+)==", pins, re.MULTILINE)


def uninstall(names: Sequence[str], target: Path) -> None:
    """Passes over any that is not there."""
    command = [find_uv(), "pip", "uninstall", "--python", sys.executable, "--target", str(target), *names]
    subprocess.run(command, capture_output=True, check=True)


def _for_lambda(verb: str, requirements: Path, architecture: str, *arguments: object) -> str:
    # A package that has no wheel is built with this interpreter.
    command = [find_uv(), "pip", verb, "--no-progress", "--python", lambda_python() or sys.executable]
    command += [
        "--python-version",
        PYTHON,
        "--python-platform",
        PLATFORMS[architecture],
        *map(str, arguments),
    ]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode:
        raise ProjectError(
            f"{requirements} cannot be installed for Python {PYTHON} on Lambda ({architecture}). "
            f"Loosen any pin that has no release for it.\n{result.stderr.strip()[-3000:]}"
        )
    return result.stdout


def listed(path: Path) -> list[str]:
    lines = path.read_text("utf-8-sig").splitlines() if path.is_file() else []
    return [line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#")]


def prune(target: Path, patterns: Iterable[str]) -> None:
    doomed: set[Path] = set()
    for pattern in patterns:
        found = set(target.glob(pattern.removeprefix("!")))
        doomed = doomed - found if pattern.startswith("!") else doomed | found
    for path in doomed:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def compile_bytecode(folder: Path, place_on_lambda: str) -> None:
    """Lambda's disk is read-only, so without this every cold start compiles what it imports."""
    if (python := lambda_python()) is None:
        logger.warning(
            "Cold starts will be slower: no Python %s is here to compile with. Install one.", PYTHON
        )
        return
    # A zip's timestamps are too coarse to validate bytecode by.
    flags = ["-qq", "-f", "-j", "0", "--invalidation-mode", "unchecked-hash"]
    places: list[str | Path] = ["-s", folder, "-p", place_on_lambda, folder]
    # A file that does not compile is left for its import to report, if it is ever imported.
    subprocess.run([python, "-I", "-W", "ignore", "-m", "compileall", *flags, *places], check=False)


@cache
def lambda_python() -> str | None:
    return next((path for path in _interpreters() if _is_lambdas(path)), None)


def _interpreters() -> Iterator[str]:
    yield sys.executable
    yield shutil.which(f"python{PYTHON}") or ""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from map(str, pyenv.glob(f"versions/{PYTHON}*/bin/python"))
    found = subprocess.run([find_uv(), "python", "find", PYTHON], capture_output=True, text=True, check=False)
    yield found.stdout.strip()


def _is_lambdas(python: str) -> bool:
    if not python:
        return False
    answer = subprocess.run([python, "--version"], capture_output=True, text=True, check=False)
    return answer.stdout.startswith(f"Python {PYTHON}.")


def actions_requirements(project: Path, module: str) -> Path | None:
    package = module.partition(".")[0]
    candidates = (project / name.replace("actions/", f"{package}/") for name in _REQUIREMENTS)
    return next((path for path in candidates if path.is_file()), None)


def copy_project(
    project: Path, target: Path, *, package: str | None = None, skipped: str | None = None, mentions: str = ""
) -> None:
    """All Python code, the whole of `package`, and each file whose name the code or `mentions` holds.

    What only the code in `skipped` names is left out.
    """
    files = sorted(path.relative_to(project) for path in _files(project))
    code = [path for path in files if path.suffix == ".py"]
    text = mentions + "".join(
        (project / path).read_text(errors="replace")
        for path in code
        if path.parts[0].removesuffix(".py") != skipped
    )
    target.mkdir(parents=True, exist_ok=True)
    for path in files:
        if path.suffix != ".py" and not (
            (path.parts[0] == package or path.name in text) and _may_travel(project, path)
        ):
            continue
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(project / path, target / path)


def _may_travel(project: Path, path: Path) -> bool:
    if _NEVER.fullmatch(path.name):
        return False
    with (project / path).open("rb") as file:
        if _PRIVATE_KEY in file.read(2**16):
            logger.warning("%s holds a private key, so it is left out. Use `rejoinder secrets push`.", path)
            return False
    if re.search("credential|secret|password", path.name, re.IGNORECASE):
        logger.warning(
            "%s is packaged with the code. If it holds secrets, read them from variables instead.", path
        )
    return True


def _files(project: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(project):
        here = Path(folder)
        unwanted = _NOWHERE + (_NOT_AT_THE_TOP if here == project else ())
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and name not in unwanted and not (here / name / "pyvenv.cfg").exists()
        ]
        yield from (here / name for name in names if not name.startswith(".") and (here / name).is_file())
