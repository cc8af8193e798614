"""Adds one example to a project's NLU data, and leaves every other line of the file as it is."""

import fcntl
import re
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rejoinder.errors import ConflictError, InputError, ProjectError, Source
from rejoinder.masking.policy import Policy
from rejoinder.masking.stand_ins import masker_for_files, with_samples
from rejoinder.private import STATE_FOLDER, private_file
from rejoinder.project.documents import FORMAT_VERSION, data_documents
from rejoinder.project.entity_marks import parse_annotated
from rejoinder.project.files import YAML_SUFFIXES, read_text, usual_folder
from rejoinder.project.nlu_data import Example
from rejoinder.project.nlu_reader import nlu_from_documents, nlu_from_yaml
from rejoinder.project.yaml_edit import edited
from rejoinder.project.yaml_io import Block, Quoted, dump_yaml, parse_yaml

MAX_EXAMPLE_LENGTH = 1000


def add_example(intent: str, marked: str, policy: Policy | None = None) -> tuple[Source, bool]:
    """`marked` may have entities. Returns where the example is, and whether it is new there."""
    marked = _one_line(with_samples(masker_for_files(policy).text(marked)))
    text, _ = parse_annotated(marked, Source())
    # A file's lock holds for every worker.
    with private_file(STATE_FOLDER / "examples.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder = usual_folder("data")
        examples = nlu_from_documents(data_documents([folder] if folder else [])).examples
        if same := next((it for it in examples if it.text.casefold() == text.casefold()), None):
            if same.label != intent:
                raise ConflictError(
                    f"{same.source} has this as an example of '{same.label}'. Remove it there first."
                )
            return same.source, False
        for file, changed in _edits(folder or Path("data"), list(examples), intent, marked):
            if changed and (added := _only_addition(file, changed, intent, text)):
                _replace(file, changed)
                return Source(str(file), added.source.line), True
    raise ProjectError("No file in data/ could take this example as it is. Add it by hand.")


def _one_line(text: str) -> str:
    # Joiners are a part of Persian words and of emoji.
    kept = (it if it.isprintable() or it in "\u200c\u200d" else " " for it in text)
    line = unicodedata.normalize("NFC", " ".join("".join(kept).split()))
    if not 0 < len(line) <= MAX_EXAMPLE_LENGTH:
        raise InputError(f"An example needs between 1 and {MAX_EXAMPLE_LENGTH:,} characters.")
    if line.startswith("/") or "${" in line:
        # Training would read the first as a button's payload, and fill the second from the environment.
        raise InputError("An example cannot begin with '/' or hold '${'. Edit it first.")
    return line


def _edits(
    folder: Path, examples: list[Example], intent: str, marked: str
) -> Iterator[tuple[Path, str | None]]:
    """Files with their new text, the most fitting first."""
    in_yaml = [it for it in examples if Path(it.source.file).suffix.lower() in YAML_SUFFIXES]
    own = [it for it in in_yaml if it.label == intent]
    if own:
        yield Path(own[-1].source.file), _after_line(own[-1].source, marked)
    kindred = own or [it for it in in_yaml if it.intent == intent.partition("/")[0]] or in_yaml
    files = [Path(kindred[-1].source.file)] if kindred else []
    for file in dict.fromkeys([*files, folder / "nlu.yml", folder / "nlu_reviewed.yml"]):
        yield file, _with_entry(file, intent, marked)


def _after_line(place: Source, marked: str) -> str | None:
    """Inside a block of examples, which to YAML is one text that could only be rewritten whole."""
    lines = read_text(Path(place.file)).split("\n")
    if not (0 < place.line <= len(lines) and (bullet := re.match(r" *- ", lines[place.line - 1]))):
        return None
    ending = "\r" * lines[0].endswith("\r")
    return "\n".join([*lines[: place.line], f"{bullet[0]}{marked}{ending}", *lines[place.line :]])


def _with_entry(file: Path, intent: str, marked: str) -> str | None:
    entry = {"intent": intent, "examples": Block(f"- {marked}\n")}
    if not file.exists():
        # Indented as Rasa's own files are.
        block = "".join(f"  {line}\n" for line in dump_yaml([entry]).removesuffix("\n").split("\n"))
        return f"{dump_yaml({'version': Quoted(FORMAT_VERSION)})}\nnlu:\n{block}"
    text = read_text(file)
    held = parse_yaml(text)
    if not isinstance(held, dict):
        return None
    changed = edited(text, held | {"nlu": [*(held.get("nlu") or ()), entry]})
    # What is not laid out line by line, `edited` writes afresh, and so without its comments.
    comments = re.findall(r"(?:^|\s)(#.*\S)", text, re.MULTILINE)
    return changed if changed and all(comment in changed for comment in comments) else None


def _only_addition(file: Path, changed: str, intent: str, text: str) -> Example | None:
    """The new example, if training would read the changed file as the old one with just that more."""
    with suppress(ProjectError):
        before = nlu_from_yaml(read_text(file)).examples if file.exists() else []
        after = nlu_from_yaml(changed).examples
        added = [it for it in after if (it.label, it.text) == (intent, text)]
        rest = [(it.label, it.text, it.metadata) for it in after if it not in added]
        if added and rest == [(it.label, it.text, it.metadata) for it in before]:
            return added[0]
    return None


def _replace(file: Path, text: str) -> None:
    """At once, since a training may be reading it."""
    target = file.resolve()
    partial = target.with_name(f".{target.name}.partial")
    try:
        target.parent.mkdir(exist_ok=True)
        has_mark = target.exists() and target.read_bytes().startswith(b"\xef\xbb\xbf")
        partial.write_text(text, "utf-8-sig" if has_mark else "utf-8", newline="")
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise ProjectError(f"Cannot write this file: {error.strerror}.", Source(str(file))) from error
