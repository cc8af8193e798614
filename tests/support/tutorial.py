"""Follows docs/tutorial.md as a reader would, taking everything from the page.

A `sh` block has commands. A `text` block after it has lines that they print, in that order, and what is
typed at a prompt. Any other block is the file that the sentence before it names.
"""

import os
import re
import shlex
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx2

from tests.support.delivery import until
from tests.support.forking import launch
from tests.support.server import COMMAND, ROOT, free_port

_INSTALLING, _, _USING = (ROOT / "docs/tutorial.md").read_text().partition("\n## 2. ")
_REHEARSED, _ = _USING.split("**What follows has never been run on real AWS.**")
_STEP = re.compile(
    r"^```sh\n(?P<commands>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```)?"
    r"|`(?P<file>[\w/.]+)`:\n\n```(?!sh\n)\w+\n(?P<content>.*?)^```"
    r"|Change `(?P<old>[^`]+)` to `(?P<new>[^`]+)` in `(?P<changed>[^`]+)`"
    r"|<(?P<link>http://127[^>]+)>"
    r"|(?P<stop>Ctrl\+C)",
    re.S | re.M,
)
_PROMPT = "Your input ->  "


def install(source: str, folder: Path) -> Path:
    """The tutorial's first step. Returns the folder that the reader is then in."""
    (commands,) = (step["commands"] for step in _STEP.finditer(_INSTALLING))
    script = commands.replace("SOURCE", source) + "pwd"
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return Path(done.stdout.splitlines()[-1])


def follow(folder: Path, installation: Path | None = None) -> None:
    """From the second step to the last that needs no AWS account.

    `installation` is a virtual environment. Without one, commands are forked from this environment, and
    `sam build` is left out because it takes minutes.
    """
    steps = list(_STEP.finditer(_REHEARSED))
    assert sum(step[0].count("```") for step in steps) == _REHEARSED.count("```"), "A block is not followed."
    with ExitStack() as stack:
        reader = _Reader(folder, installation, stack)
        for step in steps:
            reader.take(step)
        assert reader.server is None


def _assert_shows(output: str, shown: str) -> None:
    lines = (line for line in shown.splitlines() if not line.startswith(_PROMPT))
    printed = iter(output.replace(_PROMPT, "").splitlines())
    for line in lines:
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert any(re.fullmatch(pattern, it) for it in printed), f"No {line!r} in:\n{output[-4000:]}"
    assert "Traceback" not in output and "Warning:" not in output, output[-4000:]


class _Reader:
    def __init__(self, folder: Path, installation: Path | None, stack: ExitStack):
        self.folder, self.installation, self.stack, self.server = folder, installation, stack, None
        self.port = str(free_port())
        self.env = os.environ | {"no_proxy": "localhost,127.0.0.1"}
        if installation:
            self.env["PATH"] = f"{installation}/bin{os.pathsep}{os.environ['PATH']}"

    def take(self, step: re.Match) -> None:
        if step["commands"]:
            self._type(self._on_our_port(step["commands"]), self._on_our_port(step["shown"] or ""))
        elif step["file"]:
            (self.folder / step["file"]).write_text(step["content"])
        elif step["changed"]:
            file = self.folder / step["changed"]
            file.write_text(file.read_text().replace(step["old"], step["new"]))
        elif step["link"]:
            page = httpx2.get(self._on_our_port(step["link"]), trust_env=False, timeout=120)
            assert page.is_success and page.headers["content-type"].startswith("text/html"), step["link"]
        else:
            self.server.send_signal(signal.SIGINT)
            self.server.wait()
            self.server = None

    def _on_our_port(self, text: str) -> str:
        return text.replace(":5005", f":{self.port}")

    def _type(self, commands: str, shown: str) -> None:
        lines = [shlex.split(line) for line in commands.splitlines()]
        if lines[0][0] == "sam" and not self.installation:
            return
        if lines[0][:2] in (["rejoinder", "run"], ["rejoinder", "local"]):
            output = self._serve(*lines, ready=shown.splitlines()[0])
        else:
            typed = "".join(re.findall(f"{_PROMPT}(.*\n)", shown))
            output = "\n".join(self._run(words, typed, fails="FAILED" in shown) for words in lines)
        _assert_shows(output, shown)

    def _start(self, words: list[str], **streams):
        options = {"cwd": self.folder, "env": self.env, "text": True, **streams}
        if words[0] == "rejoinder" and not self.installation:
            return launch([COMMAND, *words[1:]], **options)
        program = {"sam": [self.env.get("SAM", "sam")], "curl": ["curl", "--silent"]}.get(words[0], words[:1])
        return subprocess.Popen([*program, *words[1:]], **options)

    def _run(self, words: list[str], typed: str, fails: bool) -> str:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with self._start(words, **pipes) as process:
            output, _ = process.communicate(typed)
        assert process.returncode == fails, f"{shlex.join(words)}:\n{output[-4000:]}"
        return output

    def _serve(self, words: list[str], ready: str) -> str:
        log = self.folder.parent / f"{words[1]}.log"
        with log.open("w") as file:
            server = self._start(
                [*words, "-p", self.port], stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        self.server = self.stack.enter_context(server)
        self.stack.callback(server.terminate)
        until(lambda: server.poll() is not None or ready in log.read_text(), 180)
        return log.read_text()
