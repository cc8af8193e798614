"""Three people give unique values, over REST, in a messenger and in a room. Then every place is searched."""

import json
import os
import re
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
import urllib3
import yaml

from tests.channels.vendors.base import VendorServer
from tests.channels.vendors.telegram import Telegram
from tests.channels.vendors.twilio import Twilio
from tests.privacy.places import in_files, in_postgresql, in_stack
from tests.support.databases import empty_store
from tests.support.delivery import until
from tests.support.llm import scripted_llm
from tests.support.local import running_local
from tests.support.server import copy_of, rejoinder, running


@dataclass
class Person:
    channel: str
    id: str
    name: str
    born: str
    born_as_kept: str
    email: str
    phone: str
    card: str
    pin: str

    @property
    def values(self):
        """As patterns, since a number may be written with other spaces."""
        numbers = [r"\W?".join(re.findall(r"\d", it)[-9:]) for it in (self.phone, self.card[:-4])]
        words = [*self.name.split(), self.born, self.born_as_kept, self.email.partition("@")[0]]
        return [*map(str.lower, words), *numbers]

    @property
    def secrets(self):
        return [rf"{self.pin}(?<![\w.]{self.pin})"]


REST = Person(
    *("rest", "visitor", "Quillon Varnhagen", "3 May 1961", "1961-05-03", "qv7741@example.org"),
    *("+44 7700 900461", "4539 1488 0343 6467", "730915"),
)
MESSENGER = Person(
    *("twilio", "+14155550163", "Ysolde Brackwater", "17 August 1973", "1973-08-17", "yb2208@example.org"),
    *("+1 202 555 0187", "5425 2334 3010 9903", "846207"),
)
IN_A_ROOM = Person(
    *("telegram", "5550001", "Tamsin Okonjowe", "9 March 1988", "1988-03-09", "to9953@example.org"),
    *("+49 30 23125771", "4917 4845 8989 7107", "519384"),
)
PEOPLE = (REST, MESSENGER, IN_A_ROOM)
# What the language model is sent, and its answer.
SCRIPT = {
    "I lost my card [CARD_1], block it or call me on [PHONE_1]": "start flow block_card",
    "it is [EMAIL_1]": "set slot contact [EMAIL_1]",
    "yes": "set slot confirmed true",
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = copy_of(Path(__file__).with_name("bank"), tmp_path_factory.mktemp("trained"))
    rejoinder(project, "train")
    return project


class Bank:
    """The assistant on one host, with what it has sent to the outside."""

    def __init__(self, host, project, request, started):
        self.project = project
        self.vendors = started.enter_context(VendorServer([Twilio, Telegram])).vendors
        self.llm = started.enter_context(scripted_llm(SCRIPT, rephrase=lambda written: f"So. {written}"))
        credentials = {"rest": None} | {name: it.credentials() for name, it in self.vendors.items()}
        (project / "credentials.yml").write_text(json.dumps(credentials))
        self.env, self.flags, self.printed = os.environ | self.llm.env, [], []
        if host == "local":
            stack = started.enter_context(running_local(project, env=self.llm.env))
            self.url, self.env, self.flags = stack.url, self.env | stack.environment, ["--stack", stack.name]
            self._beyond_files = lambda: in_stack(stack)
            return
        entry = started.enter_context(empty_store(host, request)) if host == "postgresql" else None
        self.configure(tracker_store=entry, event_broker={"type": "file", "path": "bus"})
        server = started.enter_context(
            running(project, "--enable-api", "--inspect", "--debug", env=self.llm.env)
        )
        self.url = str(server.base_url)
        self._beyond_files = lambda: in_postgresql(entry) if entry else {}

    def configure(self, **sections):
        path = self.project / "endpoints.yml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | sections))

    def say(self, person, text, *, expect):
        """Waits for a reply that holds `expect`."""
        if person.channel == "rest":
            body = {"sender": person.id, "message": text}
            key = {"Idempotency-Key": os.urandom(8).hex()}
            replies = urllib3.request(
                "POST", f"{self.url}/webhooks/rest/webhook", json=body, headers=key, timeout=90
            )
            assert expect in " ".join(it["text"] for it in replies.json())
            return
        vendor = self.vendors[person.channel]
        vendor.bot_url, before = self.url, len(vendor.texts(person.id))
        sent = vendor.message(person.id, text)
        assert (
            urllib3.request("POST", vendor.webhook, body=sent.body, headers=sent.headers, timeout=90).status
            < 300
        )
        until(lambda: self.llm.unscripted or expect in " ".join(vendor.texts(person.id)[before:]), seconds=90)
        assert not self.llm.unscripted

    def save_test(self, person):
        return urllib3.request(
            "POST", f"{self.url}/inspector/story", json={"sender": person.id}, timeout=90
        ).json()

    def command(self, *words):
        done = rejoinder(self.project, *words, *self.flags, env=self.env)
        return done.stdout + done.stderr

    def places(self):
        outside = {"llm": " ".join(self.llm.prompts), "printed": " ".join(self.printed)}
        places = in_files(self.project) | self._beyond_files() | outside
        return {name: text.lower() for name, text in places.items()}

    def places_with(self, *patterns, among=None):
        """The first word of each place's name, where every store goes by `store`."""
        sought = [re.compile(pattern) for pattern in patterns]
        places = among or self.places()
        found = {name.split()[0] for name, text in places.items() if any(it.search(text) for it in sought)}
        return {"store" if name == "conversations.db" else name for name in found}

    def wait_for(self, condition):
        """Looking everywhere is too costly to do without a pause."""
        until(lambda: condition() or time.sleep(0.3))

    def published(self):
        return next((text for name, text in self.places().items() if name.split()[0] == "bus"), "")


def block_a_card(bank, person):
    bank.say(
        person, f"I lost my card {person.card}, block it or call me on {person.phone}", expect="Whose card"
    )
    bank.say(person, f"my name is {person.name}", expect="born")
    bank.say(person, person.born, expect="e-mail")
    # The person gets the real values, though the model that reworded the question saw none.
    bank.say(person, f"it is {person.email}", expect=f"So. Shall I block the card of {person.name}, born ")
    bank.say(person, "yes", expect="PIN")
    bank.say(person, f"{person.pin}00", expect="six digits")
    bank.say(person, person.pin, expect=f"{person.name}. The PIN adds up to {sum(map(int, person.pin))}.")


@pytest.mark.parametrize("host", ["sqlite", "postgresql", "local"])
def test_planted_values_are_only_in_the_store_and_then_nowhere(host, trained, tmp_path, request):
    with ExitStack() as started:
        bank = Bank(host, copy_of(trained, tmp_path), request, started)
        for person in PEOPLE:
            block_a_card(bank, person)
        bank.wait_for(lambda: bank.published().count("the pin adds up") >= len(PEOPLE))
        assert any("Shall I block the card of [HOLDER_1], born [BORN_" in it for it in bank.llm.prompts)

        lines = ("insights find --csv", "insights export figures", "export", "conversations unsure --below 2")
        bank.printed += [bank.command(*line.split()) for line in lines]
        if host != "local":
            assert "Alex Example" in bank.save_test(REST)["yaml"]
        bank.wait_for(lambda: not bank.places_with(*(it for person in PEOPLE for it in person.secrets)))
        places = bank.places()
        for cover in (r"\*{4} \*{4} \*{4} 6467", r"blocked for \[holder]", r"call me on \[phone]"):
            assert "bus" in bank.places_with(cover, among=places)
        assert {"printed", "local.db" if host == "sqlite" else "bus"} <= bank.places_with(
            r"\[phone]", among=places
        )
        for value in (it for person in PEOPLE for it in person.values):
            assert bank.places_with(value, among=places) == {"store"}, value
        assert not {"bus", "printed", "llm"} & bank.places_with(MESSENGER.id[2:], among=places)

        # A session's end has it masked by the server's timer, or by the stack's schedule.
        bank.say(REST, "/restart", expect="")
        bank.wait_for(lambda: not bank.places_with(*REST.values))
        assert bank.places_with(*MESSENGER.values) == {"store"}
        assert "Blocked for [HOLDER]" in bank.command("conversations", "show", REST.id)

        bank.command("person", "erase", MESSENGER.email, "--unclear", "theirs", "--yes")
        assert not bank.places_with(*MESSENGER.values)
        assert bank.places_with(*IN_A_ROOM.values) == {"store"}

        policy = yaml.safe_load((bank.project / "endpoints.yml").read_text())["privacy"]
        bank.configure(
            privacy=policy | {"tracker_store_settings": {"anonymization": {"min_after_message": 0}}}
        )
        assert "Failed: 0" in bank.command("store", "mask")
        assert not bank.places_with(*IN_A_ROOM.values)


def test_a_project_with_no_policy_gets_made_up_values_in_its_files(trained, tmp_path):
    project = copy_of(trained, tmp_path)
    (project / "endpoints.yml").write_text("action_endpoint: {actions_module: actions}")
    with running(project, "--inspect", "--no-llm") as server:
        for text in ("block my card", "Bo Lind", "3 May 1961", f"it is {REST.email}"):
            replies = server.say("bo", text)
        assert REST.email in replies[0]
        server.say("cy", f"zebra crossing {REST.phone}")
        saved = server.post("/inspector/story", json={"sender": "bo"}).json()
        [wording] = server.get("/insights/review").json()["groups"][0]["messages"]
        example = {
            "ids": wording["ids"],
            "name": "block_card",
            "text": f"stop card {REST.card} and tell [EMAIL]",
        }
        taught = server.post("/insights/review/teach", json=example).raise_for_status().json()
    assert "person1@example.com" in saved["yaml"] and REST.email not in saved["yaml"]
    assert "0 failed, 1 passed" in rejoinder(project, "test", "e2e", saved["saved_as"], "--no-llm").stdout
    assert (
        "stop card 4000 0000 0000 0010 and tell person@example.com" in (project / taught["file"]).read_text()
    )
    assert "zebra crossing +44 7705 550101" in rejoinder(project, "conversations", "unsure").stdout
