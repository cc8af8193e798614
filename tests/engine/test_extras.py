"""A plain install: each feature that needs an extra says how to get it."""

import subprocess
import sys
import tomllib

from tests.support.server import ROOT

_WITHOUT_EXTRAS = """
import os, pkgutil, sys
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path

ABSENT = (
    "aws_lambda_powertools azure bson confluent_kafka google.cloud llama_index mangum matplotlib moto pika "
    "psycopg pyarrow pymongo redis samtranslator spacy sqlalchemy uv"
).split()

class Plain(PathFinder):
    @classmethod
    def find_spec(cls, name, *others):
        return None if name in ABSENT else super().find_spec(name, *others)

sys.meta_path[sys.meta_path.index(PathFinder)] = Plain
os.environ |= {"BUCKET_NAME": "b", "AZURE_CONTAINER": "c"}

from rejoinder import cli
from rejoinder.cli.main import main
from rejoinder.delivery.brokers.configure import broker_from_endpoint
from rejoinder.errors import MissingExtraError
from rejoinder.evaluation.reports import plot_confusion
from rejoinder.nlu.steps import load_spacy
from rejoinder.project.endpoints import Endpoint
from rejoinder.runtime.model_sources import download
from rejoinder.storage.opening import open_log

for command in pkgutil.iter_modules(cli.__path__):
    import_module(f"rejoinder.cli.{command.name}")

uses = {
    "azure": lambda: download("azure", "model", Path()),
    "gcs": lambda: download("gcs", "model", Path()),
    "kafka": lambda: broker_from_endpoint(Endpoint(type="kafka", url="localhost")),
    "llamaindex": lambda: import_module("rejoinder.compat.llamaindex"),
    "local": lambda: main(["local"]),
    "mongodb": lambda: open_log(Endpoint(type="mongod")),
    "parquet": lambda: main(["insights", "export", "out"]),
    "plots": lambda: plot_confusion(["a"], ["b"], "Confusion", Path("confusion.png")),
    "postgresql": lambda: open_log(Endpoint(type="sql", options={"dialect": "postgresql"})),
    "rabbitmq": lambda: broker_from_endpoint(Endpoint(type="pika", url="localhost")),
    "redis": lambda: open_log(Endpoint(type="redis")),
    "spacy": lambda: load_spacy("en_core_web_sm"),
    "sql": lambda: broker_from_endpoint(Endpoint(type="sql")),
}
for extra, use in uses.items():
    print(f"--- {extra}", file=sys.stderr)
    try:
        use()
    except MissingExtraError as error:
        print(error, file=sys.stderr)
"""


def test_every_extra_is_named_with_its_install_command(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", _WITHOUT_EXTRAS], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    said = dict(part.split("\n", 1) for part in done.stderr.split("--- ")[1:])
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert said.keys() == extras.keys()
    for extra, text in said.items():
        assert f'pip install "rejoinder[{extra}]"' in text and "Traceback" not in text
