"""The bike shop as a new user meets it: made by `init`, served as the README says, then talked to."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from tests.support.delivery import until
from tests.support.server import COMMAND, ROOT, Server, free_port, rejoinder

# The Makefile's own recipes, with this environment in place of a new one.
MAKE = ["make", "--file", ROOT / "Makefile", "--old-file", "install", f"BIN={Path(COMMAND).parent}"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def readme_commands(program):
    lines = (line for block in blocks("README.md", "sh") for line in block.splitlines())
    return [words[1:] for line in lines if (words := shlex.split(line, comments=True))[0] == program]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return tmp_path_factory.mktemp("checkout")


@pytest.fixture(scope="module")
def project(checkout):
    rejoinder(checkout, "init", "--no-prompt", "--template", "bike_shop", "--init-dir", "examples/bike_shop")
    return checkout / "examples/bike_shop"


@pytest.fixture(scope="module")
def shop(checkout, project):
    """Started by the README's first command."""
    port = free_port()
    words = [*MAKE, f"PORT={port}", *readme_commands("make")[0]]
    with (
        subprocess.Popen(words, cwd=checkout, process_group=0) as make,
        Server(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as server,
    ):

        def is_up():
            assert make.poll() is None
            with suppress(httpx2.TransportError):
                return server.get("/version").is_success

        try:
            until(is_up, 120)
            yield server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(make.pid, signal.SIGTERM)


def test_the_readmes_link_opens_a_page(shop):
    [link] = re.findall(r"http://127.0.0.1:5005(\S*)", (ROOT / "README.md").read_text())
    assert shop.get(link).headers["content-type"].startswith("text/html")


def test_the_readmes_second_command_runs_the_tests(checkout):
    planned = subprocess.check_output([*MAKE, "--dry-run", *readme_commands("make")[1]], cwd=checkout)
    assert b"pytest" in planned


def test_the_example_passes_its_own_tests(project):
    assert re.search(r"^0 failed, [1-9]\d* passed$", rejoinder(project, "test", "e2e").stdout, re.M)
    assert re.search(r"Stories: (\d+) of \1 right", rejoinder(project, "test").stdout)


def test_the_python_pages_examples_run(project):
    code = "\n".join(blocks("docs/reference/python.md", "python"))
    subprocess.run([sys.executable, "-c", code], cwd=project, check=True)


def test_a_booking_survives_a_question_and_a_change_of_day(shop):
    conversation = [
        ("my e-bike needs a repair", "What needs doing?"),
        ("how much will that cost?", "A puncture is £12"),
        ("the chain fell off", "Which day"),
        ("Sunday", "closed on Sundays"),
        ("next Tuesday", "your electric bike in for Tuesday"),
        ("actually Wednesday", 'note will say "the chain fell off"'),
        ("yes please", "before noon on Wednesday"),
        ("no thanks", "Tell me if you need anything"),
        ("what's my ticket number?", "we expect your electric bike on Wednesday"),
        ("book a repair", "What kind of bike"),
        ("never mind", "I haven't booked anything"),
    ]
    for message, reply in conversation:
        assert reply in " ".join(shop.say("ann", message)), message


def test_buttons_alone_complete_the_form(shop):
    def press(payload):
        return shop.post("/webhooks/rest/webhook", json={"sender": "bo", "message": payload}).json()[-1]

    reply = press("hello")
    for _ in range(6):
        reply = press(reply["buttons"][0]["payload"] if "buttons" in reply else "flat tyre")
    assert reply["text"].startswith("I'll remind you on")


def test_a_reminder_arrives(shop):
    assert shop.say("cy", "remind me in 3 seconds")[0].startswith("I'll remind you")
    until(lambda: any("your reminder" in (event.get("text") or "") for event in shop.tracker("cy")["events"]))
