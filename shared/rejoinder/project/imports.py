"""The other projects that a configuration lists under `imports`, for Rasa's `MultiProjectImporter`."""

import os
from pathlib import Path

from rejoinder.project.config import read_config_document
from rejoinder.project.documents import documents_with, json_document
from rejoinder.project.files import YAML_SUFFIXES, find_files
from rejoinder.project.nodes import Node
from rejoinder.project.strays import DATA_KEYS, DOMAIN_KEYS

TRAINING_DATA = ("nlu", "stories", "rules", "flows")


def imported_documents(config: Node) -> tuple[list[Node], list[Node]]:
    """The domain files and the data files of everything imported, directly or not."""
    if "MultiProjectImporter" not in _importers(config):
        if config["imports"].value:
            raise config["imports"].fault(
                "'imports' has no effect without 'importers: [{name: MultiProjectImporter}]'. Add that, or "
                "remove 'imports'."
            )
        return [], []
    files: dict[Path, Path] = {Path(config.file).resolve(): Path(config.file)}
    _follow(config, files)
    wanted = [file for file in files.values() if not _is_config(file) and not file.name.startswith("test_")]
    documents = documents_with(
        (*DOMAIN_KEYS, *DATA_KEYS), (file for file in wanted if file.suffix != ".json")
    )
    domains = [document.only((*DOMAIN_KEYS, "version", "config")) for document in documents]
    data = [document.only(TRAINING_DATA) for document in documents]
    data += [document for file in wanted if file.suffix == ".json" and (document := json_document(file))]
    return domains, data


def _importers(config: Node) -> set[str]:
    names = set()
    for item in config["importers"].items("'importers'"):
        name = item["name"].name("the importer's 'name'")
        if (short := name.rpartition(".")[2]) not in ("MultiProjectImporter", "RasaFileImporter"):
            raise item.fault(
                f"The importer '{name}' cannot run here. Save its data as YAML files in data/, and remove it."
            )
        names.add(short)
    return names


def _follow(config: Node, files: dict[Path, Path]) -> None:
    for item in config["imports"].items("'imports'"):
        path = Path(os.path.normpath(Path(config.file).parent / item.name("an import")))
        if not path.exists():
            raise item.fault(
                f"There is no file or folder '{path}' to import. Correct this line, or remove it."
            )
        for file in find_files([path], (*YAML_SUFFIXES, ".json")):
            if file.resolve() not in files:
                files[file.resolve()] = file
                if _is_config(file):
                    _follow(read_config_document(file), files)


def _is_config(file: Path) -> bool:
    return file.stem.lower() == "config" and file.suffix.lower() in YAML_SUFFIXES
