"""Imported only by the process that instances are forked from, so that a cold start need not repeat this.

Nothing here may read a function's environment, start a thread or import the project's own code.
"""

import gc
import importlib
import os
import pkgutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from botocore.loaders import JSONFileLoader, Loader

_LIBRARIES = ("aws_lambda_powertools.utilities.batch", "boto3", "jwt", "mangum")
# Not `lambdas`, whose modules set a function up as they are imported.
_PACKAGES = ("app", "aws", "dialogue", "http", "nlu", "rooms", "runtime", "storage.dynamo")
_SERVICES = ("dynamodb", "events", "lambda", "s3", "secretsmanager", "sqs")


def _import_modules() -> None:
    names = [*_LIBRARIES, "rejoinder.local.instance"]
    for package in _PACKAGES:
        folder = Path(__file__).parents[1].joinpath(*package.split("."))
        names += [module.name for module in pkgutil.iter_modules([str(folder)], f"rejoinder.{package}.")]
    for name in names:
        # A function that needs it will report the error.
        with suppress(Exception):
            importlib.import_module(name)


def _parse_service_models() -> None:
    load_file, parsed = JSONFileLoader.load_file, {}

    class Keeping(JSONFileLoader):
        def load_file(self, file_path: str) -> Any:
            parsed[file_path] = load_file(self, file_path)
            return parsed[file_path]

    loader = Loader(file_loader=Keeping(), include_default_extras=False)
    loader.load_data("endpoints")
    for service in _SERVICES:
        for kind in ("service-2", "endpoint-rule-set-1"):
            loader.load_service_model(service, kind)

    def load_parsed(self: JSONFileLoader, file_path: str) -> Any:
        # botocore changes what it loads, so each is handed out once.
        return parsed.pop(file_path, None) or load_file(self, file_path)

    JSONFileLoader.load_file = load_parsed  # type: ignore[method-assign]


gc.disable()
# As the template sets it. numpy reads it on import.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
_import_modules()
_parse_service_models()
# Otherwise each instance's collector would walk, and so copy, all of this memory.
gc.freeze()
gc.enable()
