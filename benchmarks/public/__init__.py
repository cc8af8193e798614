"""Public data and bots for the benchmarks: fetched once, converted, checked and kept in the user's cache."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.public import bots, intents, questions, scripts, sources
from benchmarks.public.sources import FetchError, Source


@dataclass(frozen=True)
class Material:
    # Gives the text of each file by its path.
    make: Callable[[], dict[str, str]]
    sources: tuple[Source, ...]
    # Of the converted files, so it also shows that a sample is the one that the manual's figures are from.
    checksum: str


def _bot(source: Source, checksum: str) -> Material:
    return Material(partial(bots.bot, source), (source,), checksum)


BOTS = {
    "carbon-bot": _bot(sources.CARBON_BOT, "27d59af500328996"),
    "financial-demo": _bot(sources.FINANCIAL_DEMO, "472abc1880187665"),
    "helpdesk-assistant": _bot(sources.HELPDESK_ASSISTANT, "7c0648cfc0109383"),
}
DATA_SETS = {
    "banking77-10shot": Material(partial(intents.banking77, 10), (sources.BANKING77,), "1f0f66eadfae6658"),
    "banking77": Material(intents.banking77, (sources.BANKING77,), "dca73088be0995c3"),
    "hwu64": Material(intents.hwu64, (sources.HWU64,), "a5df0e72e6d8a07f"),
    "snips-70shot": Material(partial(intents.snips, 70), (sources.SNIPS,), "7a6a6b92324f4357"),
    "xsid-german": Material(intents.xsid_german, (sources.XSID,), "8a393d1da3d9159a"),
    "hint3-sofmattress": Material(intents.hint3_sofmattress, (sources.HINT3,), "9ed0efa05751d3a7"),
}
MATERIALS = {
    **BOTS,
    **DATA_SETS,
    "scripted-users": Material(
        scripts.scripted_users, (sources.SCHEMA_GUIDED, sources.CLINC150), "b560748b3e1a17ef"
    ),
    "clapnq": Material(questions.clapnq, (sources.CLAPNQ,), "af8ef13933bcb8a4"),
}


def checksum(files: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()[:16]


def fetched(name: str) -> Path:
    """The folder of a bot or a data set. Copy it before writing to it."""
    material = MATERIALS[name]
    folder = sources.cache() / material.checksum / name
    if folder.exists():
        return folder
    credits = "\n".join(source.credit for source in material.sources)
    print(f"Fetching {name}: {credits}", file=sys.stderr)
    files = material.make()
    if (found := checksum(files)) != material.checksum:
        raise FetchError(f"{name} has the checksum {found}, but the figures are from {material.checksum}.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        for path, text in (files | {"CREDITS": f"{credits}\n"}).items():
            file = Path(scratch, name, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
        Path(scratch, name).rename(folder)
    return folder
