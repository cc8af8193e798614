"""Builds one function or layer of `template.yaml`."""

import json
import logging
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import rejoinder
from rejoinder.aws.build import packages
from rejoinder.aws.build.packages import actions_requirements, copy_project
from rejoinder.aws.build.service_models import slim_service_models, write_own_models
from rejoinder.aws.clients import OWN_SERVICE_MODELS
from rejoinder.aws.configuration import (
    ROOMS_FILE,
    Configuration,
    check_channels,
    read_configuration,
    room_models,
)
from rejoinder.aws.installing import BESIDE
from rejoinder.aws.llm_keys import llm_variables
from rejoinder.aws.packed import pack
from rejoinder.aws.template import shipped_files
from rejoinder.errors import ProjectError
from rejoinder.model.archive import SUFFIX, newest_archive
from rejoinder.project.endpoints import rephraser_prompt
from rejoinder.project.files import usual_file
from rejoinder.project.nodes import Node

logger = logging.getLogger(__name__)

MAX_FUNCTION_BYTES = 250 * 2**20
# What the fullest function has left beside its other layers, on either architecture.
MAX_PROJECT_BYTES = 80 * 2**20
# Leaves room for the layer that the install function has.
MAX_MODEL_BYTES = 190 * 2**20
# Rasa itself is not needed, and rasa-sdk would break with other versions of the rest.
_NOT_FROM_THE_PROJECT = (
    "rasa rasa-x rasa-pro rasa-plus rasa-sdk rejoinder pydantic pydantic-core typing-extensions"
)
# Every function that has the project's layer has these too.
_BESIDE_THE_PROJECT = ("core", "inference")
# Whole paths: `flows/local` has nothing to do with `local`. The train function has no room for the fitted
# readers, and fits its own.
_NOT_ON_LAMBDA = ("aws/build", "aws/files", "cli", "local", "serve", "starter", "training/local/fitted")


@dataclass(frozen=True)
class Build:
    # The folder of template.yaml.
    root: Path
    project: Path
    architecture: str
    has_actions_image: bool
    # Gives the archive to deploy.
    model: Callable[[], Path]

    def layer(self, source: Path, target: Path) -> None:
        code = target / "python"
        self._install(source, code, beside=_BESIDE_THE_PROJECT if source.name == "project" else ())
        if source.name == "core":
            _copy_rejoinder(code)
            slim_service_models(data := code / "botocore/data")
            write_own_models(data, code / "rejoinder", code / "rejoinder/aws" / OWN_SERVICE_MODELS.name)
        if source.name == "project":
            self._project_layer(target)
        packages.compile_bytecode(target, "/opt")
        if source.name == "training":
            # Only one function needs these, and it can spare a second. Unpacked, they fill it.
            pack(code)
        if source.name == "project" and (size := folder_size(target)) > MAX_PROJECT_BYTES:
            largest = sorted(target.glob("*/*"), key=folder_size, reverse=True)[:3]
            raise ProjectError(
                f"The project's layer takes {size >> 20} MB, and the functions have room for "
                f"{MAX_PROJECT_BYTES >> 20}. Its largest parts are {', '.join(it.name for it in largest)}. "
                f"Take out of {source}/requirements.txt what only the custom actions import: they have a "
                "function of their own (docs/guides/deploying.md)."
            )

    def function(self, source: Path, target: Path) -> None:
        target.mkdir(parents=True, exist_ok=True)
        for module in source.glob("*.py"):
            shutil.copyfile(module, target / module.name)
        if source.name == "install":
            self._add_model(target)
        elif source.name != "actions":
            self._install(source, target)
        elif not self.has_actions_image:
            self._add_actions(source, target)
            if (size := folder_size(target)) > MAX_FUNCTION_BYTES:
                raise ProjectError(
                    f"The actions and their requirements take {size >> 20} MB, and Lambda takes 250. "
                    "List only what they import in actions/requirements.txt, or use a container image "
                    "(docs/guides/deploying.md)."
                )

    def actions_image(self, source: Path, target: Path) -> None:
        target.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / "app.py", target / "app.py")
        self._add_actions(source, target)

    def _install(self, source: Path, target: Path, beside: Sequence[str] = ()) -> None:
        """What the layers in `beside` hold is left out, since Lambda would count it twice."""
        if not packages.listed(source / "requirements.txt"):
            return
        packages.install(source / "requirements.txt", target, self.architecture, *_options(source))
        for layer in (self.root / "layers" / name for name in beside):
            names = packages.resolved(layer / "requirements.txt", self.architecture, *_options(layer))
            packages.uninstall(names, target)
        patterns = [*packages.listed(self.root / "layers/prune.txt"), *packages.listed(source / "prune.txt")]
        packages.prune(target, patterns)

    def _project_layer(self, target: Path) -> None:
        configuration, secrets = project_configuration(self.project)
        with chdir(self.project):
            check_channels(configuration, secrets)
        configuration.write(target / "config")
        # Differs with the setting, so that changing it publishes new versions of the functions.
        (target / "config/actions-image").write_text(str(self.has_actions_image))
        mentions = json.dumps(vars(configuration), default=str)
        if (rooms := self.project / ROOMS_FILE).is_file():
            mentions += f" {ROOMS_FILE} {rooms.read_text(errors='replace')}"
        package = (configuration.actions_module or "actions").partition(".")[0]
        copy_project(self.project, target / "project", skipped=package, mentions=mentions)
        self._add_rephraser_prompt(configuration, target / "project")
        if names := sorted(
            {*configuration.required_variables(), *llm_variables(self.project, configuration)}
        ):
            logger.warning(
                "These are not packaged: %s. Upload them with: rejoinder secrets push", ", ".join(names)
            )

    def _add_rephraser_prompt(self, configuration: Configuration, target: Path) -> None:
        """Wherever in the project it lies, even in a folder that is otherwise left out."""
        if not (path := rephraser_prompt(Node.of(configuration.llm_sections)["nlg"]).text("'prompt'")):
            return
        if not (
            (self.project / path).is_file() and (target / path).resolve().is_relative_to(target.resolve())
        ):
            raise ProjectError(
                f"The rephraser's prompt '{path}' must be a file, with its path from the project."
            )
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.project / path, target / path)

    def _add_actions(self, source: Path, target: Path) -> None:
        if (module := project_configuration(self.project)[0].actions_module) is None:
            return
        self._install(source, target)
        if requirements := actions_requirements(self.project, module):
            with tempfile.TemporaryDirectory() as scratch:
                (excludes := Path(scratch, "excludes.txt")).write_text(
                    _NOT_FROM_THE_PROJECT.replace(" ", "\n")
                )
                packages.install(requirements, target, self.architecture, "--excludes", excludes)
            packages.prune(target, [".lock", "bin/"])
        _copy_rejoinder(target)
        Configuration(actions_module=module).write(target / "config")
        copy_project(self.project, target / "project", package=module.partition(".")[0])
        packages.compile_bytecode(target, "/var/task")

    def _add_model(self, target: Path) -> None:
        live, space = self.model(), MAX_MODEL_BYTES
        others = {
            f"{BESIDE}/{name}": newest_archive(path) for name, path in room_models(self.project).items()
        }
        for name, archive in ({live.name.removesuffix(SUFFIX) + SUFFIX: live} | others).items():
            if archive.stat().st_size > space:
                logger.warning(
                    "%s is too large to travel with the stack. Once that is deployed, run:", archive.name
                )
                logger.warning("  rejoinder models push %s%s", archive, " --promote" * (archive == live))
                continue
            space -= archive.stat().st_size
            (target / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(archive, target / name)


def project_configuration(project: Path) -> tuple[Configuration, dict[str, str]]:
    return read_configuration(project, usual_file("endpoints", project), usual_file("credentials", project))


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in (folder, *folder.rglob("*")) if path.is_file())


def _options(source: Path) -> list[str | Path]:
    options: list[str | Path] = ["--constraints", shipped_files() / "requirements.lock"]
    return (
        [*options, "--excludes", source / "excludes.txt"] if (source / "excludes.txt").is_file() else options
    )


def _copy_rejoinder(target: Path) -> None:
    source = Path(rejoinder.__file__).parent
    left_out = {source / path for path in _NOT_ON_LAMBDA}

    def ignored(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if name == "__pycache__" or Path(folder, name) in left_out]

    shutil.copytree(source, target / source.name, ignore=ignored)
