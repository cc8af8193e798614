"""Compiles the methods that `dataclasses` generates for our classes.

Lambda's version of Python runs this on the layer's copy of the package, for `lambdas/precompiled.py`.
"""

import builtins
import dataclasses
import hashlib
import importlib
import pkgutil
import py_compile
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

_NOT_IN_A_TURN = ("__main__", "compat", "evaluation", "insights", "lambdas", "training")


class _AbsentLibraries:
    """The real ones are in other layers, and may be for another processor."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_present = name.partition(".")[0] in ("rejoinder", *sys.stdlib_module_names)
        return None if is_present else ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> MagicMock:
        return MagicMock()

    def exec_module(self, module: MagicMock) -> None:
        pass


def _generated_sources(package: Path) -> list[str]:
    sources: set[str] = set()

    def noting(source: str, *namespaces: Any) -> None:
        sources.add(source)
        builtins.exec(source, *namespaces)  # noqa: S102 (the standard library's own call, passed on)

    vars(dataclasses)["exec"] = noting
    sys.path.insert(0, str(package.parent))
    sys.meta_path.insert(0, _AbsentLibraries())
    for module in pkgutil.walk_packages([str(package)], "rejoinder.", onerror=lambda name: None):
        # The classes of a module that needs a real library are compiled on Lambda, as any others are.
        with suppress(Exception):
            if module.name.split(".")[1] not in _NOT_IN_A_TURN:
                importlib.import_module(module.name)
    return sorted(sources)


def _write(sources: list[str], target: Path) -> None:
    """Only the bytecode, since the train function has little room."""
    lines = ["BY_DIGEST = {}"]
    for source in sources:
        name = source.removeprefix("def ").partition("(")[0]
        lines += [source, f"BY_DIGEST[{hashlib.sha256(source.encode()).digest()!r}] = {name}"]
    (text := target.with_suffix(".py")).write_text("\n".join(lines), "utf-8")
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    try:
        py_compile.compile(str(text), str(target), "<string>", doraise=True, invalidation_mode=unchecked)
    finally:
        text.unlink()


if __name__ == "__main__":
    package = Path(sys.argv[1])
    _write(_generated_sources(package), package / "lambdas/dataclass_methods.pyc")
