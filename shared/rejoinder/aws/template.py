"""Finds and reads `template.yaml`, and the files that go with it."""

import os
from pathlib import Path
from typing import Any

import yaml

from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json

TEMPLATE = "template.yaml"
# Raised when the functions need something of the template that an earlier one lacks.
FORMAT = "2"
UPGRADE_STEP = (
    "Move template.yaml, functions/ and layers/ away, run `rejoinder init --aws`, and bring over any changes "
    "of your own. Then run `sam build && sam deploy`, which keeps the stack's models and secrets."
)


def shipped_files() -> Path:
    """The folder with the template, functions, layers and lock file that came with this package."""
    in_wheel = Path(__file__).parent / "files"
    return in_wheel if in_wheel.is_dir() else Path(__file__).parents[3]


def read_template(path: Path) -> Json:
    try:
        template = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise ProjectError(f"{path} cannot be read: {error.strerror}.") from error
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", error)
        raise ProjectError(
            f"This is not valid YAML: {problem}.", Source(str(path), mark.line + 1 if mark else 0)
        ) from error
    if not isinstance(template, dict) or not isinstance(template.get("Resources"), dict):
        raise ProjectError("A template needs a 'Resources' section.", Source(str(path)))
    return template


def check_format(path: Path) -> None:
    """`init --aws` overwrites nothing, so a project's template may be older or newer than this package."""
    given = str(read_template(path).get("Outputs", {}).get("Format", {}).get("Value", "1"))
    if given > FORMAT:
        raise ProjectError("This template is for a newer rejoinder. Upgrade this one.", Source(str(path)))
    if given < FORMAT:
        raise ProjectError(f"This template is for an earlier rejoinder. {UPGRADE_STEP}", Source(str(path)))


def build_settings(template: Json) -> dict[str, str]:
    given: dict[str, str] = template.get("Mappings", {}).get("Build", {}).get("Settings", {})
    return {"Project": ".", "Architecture": "x86_64", "ActionsImage": "none"} | given


def project_folder(template: Json) -> Path:
    folder = Path(os.environ.get("REJOINDER_PROJECT") or build_settings(template)["Project"]).expanduser()
    if not folder.is_dir():
        raise ProjectError(f"The project folder '{folder}' does not exist. Mend Project in {TEMPLATE}.")
    return folder.resolve()


def current_project() -> Path:
    """The one that the template in this folder names, or else this folder."""
    has_template = Path(TEMPLATE).is_file()
    return project_folder(read_template(Path(TEMPLATE))) if has_template else Path.cwd()


class _Loader(yaml.CSafeLoader):
    pass


def _intrinsic(loader: Any, tag: str, node: yaml.Node) -> Json:
    if isinstance(node, yaml.ScalarNode):
        value = node.value.split(".", 1) if tag == "GetAtt" else node.value
    elif isinstance(node, yaml.SequenceNode):
        value = loader.construct_sequence(node, deep=True)
    else:
        value = loader.construct_mapping(node, deep=True)
    return {tag if tag in ("Ref", "Condition") else f"Fn::{tag}": value}


_Loader.add_multi_constructor("!", _intrinsic)
