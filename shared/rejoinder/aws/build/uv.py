"""uv, which installs packages for another platform. At 50 MB, it is fetched only by those who build."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from contextlib import suppress
from functools import cache
from pathlib import Path

from rejoinder.aws.template import shipped_files
from rejoinder.errors import UnavailableError

logger = logging.getLogger(__name__)

# The first with `--excludes`.
_OLDEST = (0, 9, 8)


@cache
def find_uv() -> str:
    """This environment's or the PATH's. Failing those, the lock file's version, kept in the user's cache."""
    for found in (shutil.which("uv", path=Path(sys.executable).parent), shutil.which("uv")):
        if found and _version(found) >= _OLDEST:
            return found
    (pin,) = re.findall(r"^uv==\S+", (shipped_files() / "requirements.lock").read_text("utf-8"), re.MULTILINE)
    folder = Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rejoinder", pin.replace("==", "-")
    )
    if not shutil.which("uv", path=folder):
        _fetch(pin, folder)
    return str(shutil.which("uv", path=folder))


def _version(uv: str) -> tuple[int, ...]:
    with suppress(OSError):
        answer = subprocess.run([uv, "--version"], capture_output=True, text=True, check=False)
        return tuple(map(int, re.findall(r"\d+", answer.stdout)[:3]))
    return ()


def _fetch(pin: str, folder: Path) -> None:
    """With pip, so from whichever index the user has set up."""
    logger.info("Fetching %s, which installs the packages for Lambda.", pin)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            builder = venv.EnvBuilder(with_pip=True, symlinks=os.name != "nt")
            builder.create(scratch)
            made = builder.ensure_directories(scratch)
            subprocess.run([made.env_exe, "-m", "pip", "install", pin], capture_output=True, check=True)
            # In one step, since several builds may run at once.
            binary = Path(str(shutil.which("uv", path=made.bin_path)))
            binary.replace(folder / binary.name)
    # Debian's `venv` exits where it has no pip to install.
    except (OSError, subprocess.CalledProcessError, SystemExit) as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()[-1000:]
        raise UnavailableError(
            f"The build needs uv, which could not be fetched. Put it on the PATH, as with: pipx install uv\n"
            f"{said or error}"
        ) from None
