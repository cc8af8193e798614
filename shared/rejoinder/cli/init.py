"""`rejoinder init`: start a project from an example, or add what `sam build && sam deploy` needs."""

import argparse
import contextlib
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import rejoinder
from rejoinder.aws.template import TEMPLATE, shipped_files
from rejoinder.errors import ProjectError, Source
from rejoinder.private import private_folder
from rejoinder.project.files import read_text, write_text
from rejoinder.project.loading import default_config_path, default_domain_path

_TEMPLATES = ("clinic", "bike_shop")
_IGNORED = (".aws-sam/", ".rejoinder/")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-prompt", action="store_true", help="ask nothing: write the project and train it"
    )
    parser.add_argument("--init-dir", type=Path, help="the project's folder (default: the current one)")
    parser.add_argument(
        "--template",
        choices=_TEMPLATES,
        default=_TEMPLATES[0],
        help="the example to start from: clinic has flows, and bike_shop has stories (default: clinic)",
    )
    parser.add_argument("--aws", action="store_true", help="also write what 'sam deploy' needs")


def run(args: argparse.Namespace) -> int:
    asks = not args.no_prompt and not args.aws and sys.stdin.isatty()
    answer = _ask("Which folder should the project go in? [.]") if asks and not args.init_dir else ""
    folder = (args.init_dir or Path(answer)).expanduser()
    has_project = bool(
        default_domain_path(folder) or default_config_path(folder) or (folder / "data").is_dir()
    )
    if has_project and not args.aws:
        message = "This folder already holds a project, so nothing was written. Name another with --init-dir."
        raise ProjectError(message, Source(str(folder.absolute())))
    if not has_project:
        _copy_example(args.template, folder)
    if args.aws:
        write_aws_files(folder)
    return 0 if has_project else _train_and_talk(folder, asks=asks)


def _example_folder(name: str) -> Path:
    package = Path(rejoinder.__file__).parent
    # A wheel carries the examples inside the package. An editable install has the checkout's.
    return (starters if (starters := package / "starter").is_dir() else shipped_files() / "examples") / name


def _copy_example(name: str, folder: Path) -> None:
    example = _example_folder(name)
    # Whoever tried the example in place left models, results and a database beside its files.
    patterns = ("*.yml", "README.md", "actions/*.py", "data/*.yml", "docs/*", "tests/*.yml")
    for source in sorted(file for pattern in patterns for file in example.glob(pattern)):
        target = folder / source.relative_to(example)
        if target.exists():
            print(f"Kept your {target}.")
        else:
            write_text(target, read_text(source))
    if not (ignore := folder / ".gitignore").exists():
        write_text(ignore, ".venv/\nmodels/\nresults/\ngraph.html\n__pycache__/\n")
    print(f"Created a project in {folder.absolute()}. Its README.md says what to change where.")


def _train_and_talk(folder: Path, *, asks: bool) -> int:
    from rejoinder.cli.main import main

    if asks and not _agrees("Train it now?"):
        print("When you are ready, run 'rejoinder train' in that folder.")
        return 0
    with contextlib.chdir(folder):
        if status := main(["train"]):
            return status
        if asks and _agrees("Talk to it now?"):
            return main(["shell"])
    print("To talk to it, run 'rejoinder shell' in that folder.")
    return 0


def _agrees(question: str) -> bool:
    return not _ask(f"{question} [Y/n]").lower().startswith("n")


def _ask(question: str) -> str:
    try:
        return input(f"{question} ").strip()
    except EOFError:
        raise KeyboardInterrupt from None


def write_aws_files(folder: Path) -> None:
    """A file that is already there is kept."""
    source = shipped_files()
    names = [TEMPLATE, "samconfig.toml"] + [
        path.relative_to(source).as_posix()
        for top in ("functions", "layers")
        for path in sorted((source / top).rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    ]
    kept = []
    for name in names:
        text, target = _adapted(name, (source / name).read_text("utf-8"), folder), folder / name
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, "utf-8", newline="\n")
        elif target.read_text("utf-8", "replace") != text:
            kept.append(name)
    _remember_command(folder)
    if kept:
        print(f"Kept your own {', '.join(kept)}. To get this release's, move them away and run this again.")
    print(f"The AWS files are in '{folder}'. From there, run: sam build && sam deploy")


def _adapted(name: str, text: str, folder: Path) -> str:
    if name == TEMPLATE:
        return re.sub(r"(?m)^(\s+Project:) .*$", r"\1 .", text, count=1)
    if name == "samconfig.toml":
        # Generated names of roles and buckets start with the stack's, and hold 64 characters.
        stem = re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower())[:24].strip("-")
        return text.replace('"rejoinder-', f'"{stem}-') if stem[:1].isalpha() else text
    return text


def _remember_command(folder: Path) -> None:
    """So that `sam build` finds this installation even when it is not on the PATH."""
    if command := shutil.which("rejoinder", path=sysconfig.get_path("scripts")):
        private_folder(folder / ".rejoinder")
        (folder / ".rejoinder/command").write_text(command, "utf-8")
    ignore = folder / ".gitignore"
    lines = ignore.read_text("utf-8-sig", "replace").splitlines() if ignore.exists() else []
    if missing := [line for line in _IGNORED if line not in lines]:
        with ignore.open("a", encoding="utf-8") as file:
            file.write("\n" * bool(lines) + "\n".join(missing) + "\n")
        print(f"Added to .gitignore: {', '.join(missing)}")
