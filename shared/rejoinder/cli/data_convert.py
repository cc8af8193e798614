"""`rejoinder data convert nlu`."""

import argparse
from pathlib import Path

from rejoinder.cli.flags import accept_unused
from rejoinder.errors import ProjectError
from rejoinder.project.files import write_text
from rejoinder.project.nlu_reader import read_nlu
from rejoinder.project.nlu_writer import nlu_to_json, nlu_to_yaml


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    parser.set_defaults(verb=run)


def run(args: argparse.Namespace) -> int:
    if (data := read_nlu(args.data)).is_empty():
        raise ProjectError("Found no NLU data in Rasa's YAML or JSON format. Name its place with --data.")
    is_json = args.format == "json"
    out = args.out / ("nlu.json" if is_json else "nlu.yml") if args.out.is_dir() else args.out
    write_text(out, nlu_to_json(data) if is_json else nlu_to_yaml(data))
    print(f"Wrote {len(data.examples)} examples to {out}.")
    return 0
