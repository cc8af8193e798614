"""`rejoinder data migrate`."""

import argparse
from pathlib import Path

from rejoinder.project.documents import markdown_data_files
from rejoinder.project.loading import default_config_path, default_domain_path, required_domain_path
from rejoinder.project.migration.from_v1 import TODO_FILE, migrate_project
from rejoinder.project.migration.from_v2 import migrate_domain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-d", "--domain", type=Path, help="a file or folder (default: domain.yml or domain)")
    parser.add_argument(
        "--out",
        type=Path,
        help="where to write (default: new_domain.yml, new_domain or, for Rasa 1, migrated)",
    )
    parser.add_argument("-c", "--config", type=Path, help="a Rasa 1 configuration (default: config.yml)")
    parser.add_argument("--data", type=Path, nargs="+", help="Rasa 1 data files or folders (default: data)")
    parser.set_defaults(verb=run)


def run(args: argparse.Namespace) -> int:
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
