"""`rejoinder data`: check, split, convert and migrate a project's files."""

import argparse
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rejoinder.cli.flags import accept_unused, at_least
from rejoinder.errors import ProjectError, Source
from rejoinder.project.checks import Finding, Severity, check_project, distinct, names_in_actions
from rejoinder.project.documents import FORMAT_VERSION, data_documents, markdown_data_files
from rejoinder.project.files import usual_folder, write_text
from rejoinder.project.loading import (
    default_config_path,
    default_domain_path,
    load_project,
    required_domain_path,
)
from rejoinder.project.migration.from_v1 import TODO_FILE, migrate_project
from rejoinder.project.migration.from_v2 import migrate_domain
from rejoinder.project.nlu_data import split_groups, split_nlu
from rejoinder.project.nlu_reader import nlu_from_documents, read_nlu
from rejoinder.project.nlu_writer import nlu_to_json, nlu_to_yaml
from rejoinder.project.yaml_io import dump_yaml


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = _group(parser)
    validate = commands("validate", "Find missing and unused names, and stories or rules that contradict.")
    _add_validate_arguments(validate)
    split = _group(commands("split", "Split data into a training set and a test set."))
    _add_split_arguments(split("nlu", "Split NLU examples, keeping each intent on both sides."), "nlu")
    _add_split_arguments(split("stories", "Split the stories of each file."), "stories")
    convert = _group(commands("convert", "Write data in another format."))
    _add_convert_arguments(convert("nlu", "Write NLU data as YAML or JSON."))
    _add_flows_arguments(convert("flows", "Write a copy of the project in which forms have become flows."))
    _add_migrate_arguments(
        commands("migrate", "Write a Rasa 2 domain or a Rasa 1 project in today's format.")
    )


def _group(parser: argparse.ArgumentParser) -> Callable[[str, str], argparse.ArgumentParser]:
    """Give a parser subcommands. Without one it shows its help."""

    def show_help(args: argparse.Namespace) -> int:
        parser.print_help()
        return 0

    parser.set_defaults(verb=show_help)
    subparsers = parser.add_subparsers()
    return lambda name, summary: subparsers.add_parser(name, help=summary, description=summary)


def _add_project_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", "--config", type=Path, help="the configuration (default: config.yml)")
    parser.add_argument("-d", "--domain", type=Path, help="a file or folder (default: domain.yml or domain)")
    parser.add_argument("--data", type=Path, nargs="+", help="files or folders (default: data)")


def _project_paths(args: argparse.Namespace) -> tuple[Path | None, Path, list[Path]]:
    """The configuration, the domain and the data."""
    data = args.data or [path for path in [usual_folder("data")] if path]
    return args.config or default_config_path(), args.domain or required_domain_path(), data


def _add_validate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", nargs="?", choices=["stories"], help="look only for contradictions")
    _add_project_arguments(parser)
    parser.add_argument(
        "--max-history", type=at_least(1), help="how many steps tell stories apart (default: all)"
    )
    parser.add_argument("--fail-on-warnings", action="store_true", help="exit with 1 on warnings too")
    parser.set_defaults(verb=_run_validate)


def _run_validate(args: argparse.Namespace) -> int:
    return validate(args, args.max_history, strict=args.fail_on_warnings, stories_only=args.part == "stories")


def validate(
    args: argparse.Namespace, max_history: int | None, *, strict: bool, stories_only: bool = False
) -> int:
    """Prints the findings on the project that `--config`, `--domain` and `--data` name."""
    from rejoinder.training.dialogue.checks import check_dialogue
    from rejoinder.training.flows import check_flows_project, without_flow_components

    with _reading_warnings() as findings:
        project = load_project(*_project_paths(args))
    if not stories_only:
        if project.domain.is_empty():
            raise ProjectError(
                "The domain is empty. Give it intents and responses, or name another with --domain."
            )
        findings += check_project(project, names_in_actions())
    if project.flows and not stories_only:
        findings += check_flows_project(project)
    if (search := project.config.search_policy) and not stories_only:
        from rejoinder.training.knowledge.fit import check_documents

        findings += check_documents(search, project.config)
    findings = distinct([*findings, *check_dialogue(without_flow_components(project), max_history)])
    for finding in sorted(findings, key=lambda finding: finding.severity):
        print(f"{finding.severity.name.lower()}: {finding}")
    counts = Counter(finding.severity for finding in findings)
    errors, warnings = counts[Severity.ERROR], counts[Severity.WARNING]
    print(f"Errors: {errors}. Warnings: {warnings}. Advice: {counts[Severity.ADVICE]}.")
    return int(bool(errors or (strict and warnings)))


@contextmanager
def _reading_warnings() -> Iterator[list[Finding]]:
    """What the readers skip belongs in the same list as the rest."""
    findings: list[Finding] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            findings.append(Finding(Severity.ADVICE, record.getMessage()))

    readers, collector = logging.getLogger("rejoinder.project"), Collector(logging.WARNING)
    readers.addHandler(collector)
    readers.propagate = False
    try:
        yield findings
    finally:
        readers.removeHandler(collector)
        readers.propagate = True


def _add_split_arguments(parser: argparse.ArgumentParser, kind: str) -> None:
    parser.add_argument(
        "-u", "--nlu", type=Path, default=Path("data"), help="a file or folder (default: data)"
    )
    parser.add_argument(
        "--training-fraction", type=_fraction, default=0.8, help="the share to train on (default: 0.8)"
    )
    parser.add_argument("--random-seed", type=int, help="the same seed gives the same split")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("train_test_split"),
        help="the folder to write (default: %(default)s)",
    )
    parser.set_defaults(verb=_split_nlu if kind == "nlu" else _split_stories)


def _fraction(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("write a number between 0 and 1, such as 0.8")


def _split_nlu(args: argparse.Namespace) -> int:
    data = nlu_from_documents(data_documents([args.nlu]))
    if not data.examples:
        raise ProjectError(
            "There are no NLU examples here. Name their place with --nlu.", Source(str(args.nlu))
        )
    is_json = all(example.source.file.endswith(".json") for example in data.examples)
    halves = split_nlu(data, args.training_fraction, args.random_seed)
    for name, half in zip(("training_data", "test_data"), halves, strict=True):
        path = args.out / f"{name}.{'json' if is_json else 'yml'}"
        write_text(path, nlu_to_json(half) if is_json else nlu_to_yaml(half))
        print(f"Wrote {len(half.examples)} examples to {path}.")
    return 0


def _split_stories(args: argparse.Namespace) -> int:
    documents = [
        document for document in data_documents([args.nlu]) if document["stories"].items("'stories'")
    ]
    if not documents:
        print(f"There are no stories in {args.nlu}.")
    file_names = [Path(document.file).name for document in documents]
    for document, name in zip(documents, file_names, strict=True):
        if file_names.count(name) > 1:
            name = "_".join(Path(document.file).relative_to(args.nlu).parts)
        stories = [story.plain() for story in document["stories"].items("'stories'")]
        training, test = split_groups([stories], args.training_fraction, args.random_seed)
        halves = {
            "train": document.plain() | {"stories": training},
            "test": {"version": FORMAT_VERSION, "stories": test},
        }
        for prefix, half in halves.items():
            write_text(path := args.out / f"{prefix}_{name}", dump_yaml(half))
            print(f"Wrote {len(half['stories'])} stories to {path}.")
    return 0


def _add_convert_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-f",
        "--format",
        choices=["json", "yaml"],
        default="yaml",
        help="the format to write (default: yaml)",
    )
    parser.add_argument(
        "--data", type=Path, nargs="+", default=[Path("data")], help="files or folders (default: data)"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("converted_data"),
        help="the file to write, or a folder that exists (default: %(default)s)",
    )
    accept_unused(parser, "-l", "--language", takes_value=True)
    parser.set_defaults(verb=_run_convert)


def _run_convert(args: argparse.Namespace) -> int:
    if (data := read_nlu(args.data)).is_empty():
        raise ProjectError("Found no NLU data in Rasa's YAML or JSON format. Name its place with --data.")
    is_json = args.format == "json"
    out = args.out / ("nlu.json" if is_json else "nlu.yml") if args.out.is_dir() else args.out
    write_text(out, nlu_to_json(data) if is_json else nlu_to_yaml(data))
    print(f"Wrote {len(data.examples)} examples to {out}.")
    return 0


def _add_flows_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--form", action="extend", nargs="+", default=[], metavar="NAME", help="only these (default: all)"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("converted"), help="the folder to write (default: %(default)s)"
    )
    _add_project_arguments(parser)
    parser.set_defaults(verb=_run_convert_flows)


def _run_convert_flows(args: argparse.Namespace) -> int:
    from rejoinder.project.migration.forms.conversion import convert_forms

    done = convert_forms(*_project_paths(args), args.out, args.form)
    if not done.flows:
        print("No form could be converted, so nothing was written:", *done.todo, sep="\n- ")
        return 1
    for flow, forms in done.flows.items():
        print(f"The flow '{flow}' stands for {', '.join(forms)}.")
    print(f"Wrote a copy of the project to {args.out}. Run 'rejoinder train' there.")
    print(f"These need a person, and are also listed in {done.todo_file}:", *done.todo, sep="\n- ")
    return 0


def _add_migrate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-d", "--domain", type=Path, help="a file or folder (default: domain.yml or domain)")
    parser.add_argument(
        "--out",
        type=Path,
        help="where to write (default: new_domain.yml, new_domain or, for Rasa 1, migrated)",
    )
    parser.add_argument("-c", "--config", type=Path, help="a Rasa 1 configuration (default: config.yml)")
    parser.add_argument("--data", type=Path, nargs="+", help="Rasa 1 data files or folders (default: data)")
    parser.set_defaults(verb=_run_migrate)


def _run_migrate(args: argparse.Namespace) -> int:
    data = args.data or [path for path in map(Path, ("data", "nlu.md", "stories.md")) if path.exists()]
    if markdown_data_files(data):
        out = args.out or Path("migrated")
        todo = migrate_project(
            args.config or default_config_path(), args.domain or default_domain_path(), data, out
        )
        print(f"Wrote a copy of the project to {out}. Run 'rejoinder train' there.")
        if todo:
            print(f"These need a person, and are also listed in {out / TODO_FILE}:", *todo, sep="\n- ")
        return 0
    done = migrate_domain(args.domain or required_domain_path(), args.out)
    print(f"Wrote the migrated domain to {done.out}, and a backup of the original to {done.backup}.")
    if done.custom_slots:
        print("Check that an action sets these slots, which got a 'custom' mapping:", *done.custom_slots)
    return 0
