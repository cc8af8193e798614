"""The measuring script, bots and data sets in `../shared`, which are not part of this repository."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

REFERENCE = Path(__file__).resolve().parents[2] / "shared"


def measure(command: str, *arguments: str | Path, env: Mapping[str, str] | None = None) -> dict[str, Any]:
    script = REFERENCE / "bench/measure"
    return json.loads(
        subprocess.check_output([sys.executable, script, "--cli", command, *arguments], env=env)
    )
