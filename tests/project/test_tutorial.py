"""REJOINDER_INSTALLATION=/path/to/venv follows the tutorial with that installation, `sam build` included."""

import os
from pathlib import Path

from tests.support.tutorial import follow


def test_the_tutorial_works_as_written(tmp_path):
    (project := tmp_path / "clinic").mkdir()
    installation = os.environ.get("REJOINDER_INSTALLATION")
    follow(project, Path(installation).absolute() if installation else None)
