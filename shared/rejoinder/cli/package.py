"""`rejoinder package`, which `sam build` runs for each function and layer."""

import argparse
import os
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path

from rejoinder.aws.build.artifacts import Build
from rejoinder.aws.build.packages import PLATFORMS
from rejoinder.aws.template import TEMPLATE, build_settings, check_format, project_folder, read_template
from rejoinder.errors import InputError, ProjectError
from rejoinder.model.archive import newest_archive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("resource", help="the logical id of a function or layer in template.yaml")
    parser.add_argument("folder", type=Path, help="where to put its files")
    parser.add_argument("--architecture", choices=list(PLATFORMS), help="default: the template's")


def run(args: argparse.Namespace) -> int:
    check_format(Path(TEMPLATE))
    template = read_template(Path(TEMPLATE))
    settings, project, target = build_settings(template), project_folder(template), args.folder.resolve()
    if (architecture := args.architecture or settings["Architecture"]) not in PLATFORMS:
        raise ProjectError(f"In {TEMPLATE}, Architecture must be {' or '.join(PLATFORMS)}.")
    build = Build(
        Path.cwd(), project, architecture, settings["ActionsImage"] != "none", partial(_model, project)
    )
    properties = template["Resources"].get(args.resource, {}).get("Properties", {})
    if "ContentUri" in properties:
        build.layer(Path(properties["ContentUri"]), target)
    elif "CodeUri" in properties:
        build.function(Path(properties["CodeUri"]), target)
    elif args.resource == "ActionsImageFunction":
        build.actions_image(Path("functions/actions"), target)
    else:
        raise InputError(f"{TEMPLATE} has no function or layer called '{args.resource}'.")
    return 0


def _model(project: Path) -> Path:
    if given := os.environ.get("REJOINDER_MODEL"):
        return newest_archive(Path(given))
    from rejoinder.cli.main import main

    # Training is skipped if nothing has changed, so an unchanged project keeps its model.
    with chdir(project):
        if status := main(["train"]):
            sys.exit(status)
    return newest_archive(project / "models")
