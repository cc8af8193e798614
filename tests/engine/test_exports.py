import ast
from importlib import import_module
from pathlib import Path

import rejoinder


def test_type_checkers_see_exactly_what_is_exported():
    stub = ast.parse(Path(rejoinder.__file__).with_suffix(".pyi").read_text())
    declared = {
        name.asname: getattr(import_module(line.module), name.name)
        for line in stub.body
        for name in line.names
    }
    assert declared == {name: getattr(rejoinder, name) for name in (*rejoinder.__all__, "__version__")}
    assert declared.keys() <= set(dir(rejoinder))
