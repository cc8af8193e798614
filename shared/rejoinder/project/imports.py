"""`MultiProjectImporter`: the other projects that a configuration lists under `imports`."""

import os
from pathlib import Path

from rejoinder.project.config_reader import CONFIG_NAMES, read_config_document
from rejoinder.project.documents import DATA_KEYS, DOMAIN_KEYS, documents_with, json_document
from rejoinder.project.files import YAML_SUFFIXES, find_files
from rejoinder.project.nodes import Node


def imported_documents(config: Node) -> tuple[list[Node], list[Node]]:
    """The domain files and the data files of everything imported, directly or not."""
    if "MultiProjectImporter" not in _importers(config):
        if config["imports"].value:
            message = "'imports' has no effect without 'importers: [{name: MultiProjectImporter}]'."
            config["imports"].warn(message)
        return [], []
    files: dict[Path, Path] = {Path(config.file).resolve(): Path(config.file)}
    _follow(config, files)
    wanted = [
        file for file in files.values() if file.name not in CONFIG_NAMES and not file.name.startswith("test_")
    ]
    documents = documents_with(
        (*DOMAIN_KEYS, *DATA_KEYS), (file for file in wanted if file.suffix != ".json")
    )
    domains = [document.only((*DOMAIN_KEYS, "version", "config")) for document in documents]
    data = [document.only(("nlu", "stories", "rules")) for document in documents]
    data += [document for file in wanted if file.suffix == ".json" and (document := json_document(file))]
    return domains, data


def _importers(config: Node) -> set[str]:
    names = set()
    for item in config["importers"].items("'importers'"):
        name = item["name"].name("the importer's 'name'")
        if (short := name.rpartition(".")[2]) not in ("MultiProjectImporter", "RasaFileImporter"):
            message = (
                f"The importer '{name}' is not run. Save its data as YAML files and pass them with --data."
            )
            item.warn(message)
        names.add(short)
    return names


def _follow(config: Node, files: dict[Path, Path]) -> None:
    for item in config["imports"].items("'imports'"):
        path = Path(os.path.normpath(Path(config.file).parent / item.name("an import")))
        if not path.exists():
            item.warn(f"'{path}' is skipped: there is no such file or folder.")
            continue
        for file in find_files([path], (*YAML_SUFFIXES, ".json")):
            if file.resolve() not in files:
                files[file.resolve()] = file
                if file.name in CONFIG_NAMES:
                    _follow(read_config_document(file), files)
