"""The guides' examples, saved under the file names that they give and then talked to."""

import re

from tests.support.server import ROOT, rejoinder, running

FLOWS = (ROOT / "docs/guides/flows.md").read_text()
HANDOVER = (ROOT / "docs/guides/human-handover.md").read_text()


def save_files(page, project, domain):
    for name, text in re.findall(r"```yaml\n# (\S+\.yml)\n(.*?)```", page, re.S):
        path = project / (domain if name == "domain.yml" else name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def test_the_first_flow_talks_as_shown_and_can_be_handed_over(tmp_path):
    save_files(FLOWS, tmp_path, "domain/flows.yml")
    save_files(HANDOVER, tmp_path, "domain/handover.yml")
    rejoinder(tmp_path, "train")
    with running(tmp_path, "--enable-api") as server:
        shown = re.search(r"```text\n> (.*?)```", FLOWS, re.S)[1]
        for turn in shown.split("\n> "):
            message, *replies = turn.splitlines()
            assert server.say("ann", message) == replies

        assert server.say("bo", "can I talk to a person?") == [
            "I am fetching a colleague. One moment, please."
        ]
        [room] = server.get("/rooms").json()["rooms"]
        assert room["sender_id"] == "bo"
