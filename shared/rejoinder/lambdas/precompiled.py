"""`dataclasses` writes each class's methods as source and compiles it, which is a tenth of a cold start.

The build has compiled the same sources: see `aws/build/dataclass_methods.py`. One is used only where the text
is identical, so another release of Python, or a class of someone else's, is merely compiled as usual.
"""

import builtins
import dataclasses
import hashlib
import importlib
from types import FunctionType
from typing import Any


def use_precompiled_dataclasses() -> None:
    try:
        by_digest = importlib.import_module("rejoinder.lambdas.dataclass_methods").BY_DIGEST
    except ImportError:
        # Only a built layer has it.
        return

    def define(source: str, module: dict[str, Any], defined: dict[str, Any]) -> None:
        if compiled := by_digest.get(hashlib.sha256(source.encode()).digest()):
            defined[compiled.__name__] = FunctionType(compiled.__code__, module)
        else:
            builtins.exec(source, module, defined)  # noqa: S102 (the standard library's own call, passed on)

    vars(dataclasses)["exec"] = define
