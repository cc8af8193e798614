"""`rejoinder person` on conversations and chat memory."""

import io
import json
import os
import sqlite3
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from rejoinder.chat.store import ChatStore
from rejoinder.cli.main import main
from rejoinder.runtime.holding import HeldConversation, Journal
from rejoinder.runtime.ports import Job, NoOutlets, Route
from rejoinder.storage.opening import DEFAULT_DATABASE, open_log
from tests.support.databases import empty_store, open_entry
from tests.support.delivery import commit

EMAIL, PHONE = "ann@example.org", "+49 171 2345678"


def event(kind, **fields):
    return {"event": kind, "timestamp": 1700000000.5, **fields}


def user(text, **fields):
    return event("user", text=text, parse_data={"text": text, "intent": {"name": "ann"}}, **fields)


def texts(log, conversation_id):
    return [it["text"] for it in log.read(conversation_id) if "text" in it]


def plant(log):
    commit(log, "whatsapp:+491712345678", user("my knee hurts"), event("bot", text="Since when?"))
    commit(log, "web-1", user("I am ANN@example.org, or 030 9876543"), event("slot", name="dose", value=5))
    commit(
        log, "husband", user("my wife is on 0171/2345678"), user("and I have a cough", timestamp=1700000001.5)
    )
    commit(log, "patient", user("who is on duty?"), event("bot", text=f"Ask {EMAIL}."))
    commit(log, "stranger", user("I am jo.ann@example.org, on 0171 23456789"))


@pytest.fixture
def person(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0, typed=None, piped=b""):
        source = io.TextIOWrapper(io.BytesIO(piped if typed is None else typed.encode()))
        source.isatty = lambda: typed is not None
        monkeypatch.setattr(sys, "stdin", source)
        capsys.readouterr()
        assert main(["person", *words, "--quiet"]) == status, capsys.readouterr()
        output = capsys.readouterr()
        if "--json" in words:
            return {it["id"]: it["whose"] for it in json.loads(output.out)["matches"]}
        return "".join(output)

    return run


@pytest.fixture
def log(person):
    with closing(open_log(None)) as log:
        plant(log)
        yield log


@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "dynamodb"])
def test_their_own_is_erased_and_mentions_are_masked(kind, request, person):
    with empty_store(kind, request) as entry, closing(open_entry(entry)) as log:
        Path("endpoints.yml").write_text(json.dumps({"tracker_store": entry}))
        plant(log)
        assert person("find", EMAIL, PHONE, "--json") == {
            "whatsapp:+491712345678": "theirs",
            "web-1": "unclear",
            "husband": "unclear",
            "patient": "others",
        }
        output = person("erase", EMAIL, PHONE, "--id", "web-1", "--unclear", "others", "--yes")

        assert "Erased: conversation (2). Masked in: conversation (2)." in output and "Backup files" in output
        assert sorted(log.conversation_ids()) == ["husband", "patient", "stranger"]
        assert texts(log, "husband") == ["my wife is on [ERASED]", "and I have a cough"]
        assert texts(log, "patient") == ["who is on duty?", "Ask [ERASED]."]
        assert texts(log, "stranger") == ["I am jo.ann@example.org, on 0171 23456789"]
        assert person("find", EMAIL, PHONE, "--json") == {}


@pytest.mark.parametrize(
    ("words", "typed", "says"),
    [
        ([PHONE, "--yes"], None, "some matches are unclear"),
        ([PHONE, "--unclear", "theirs"], None, "add --yes"),
        ([PHONE], "n\nyes\n", "Nothing was changed"),
        ([PHONE], "", "Nothing was changed"),
        (["Al", "--yes"], None, "too short"),
        (["1234", "--yes"], None, "too short"),
        (["--yes"], None, "Say who"),
        (["nobody@example.org", "--yes"], None, "Nothing was found"),
        ([EMAIL, "--unclear", "theirs", "--yes", "--max-matches", "1"], None, "in more than 1 conversation"),
        ([EMAIL, "--yes", "--chat-file", "absent.db"], None, "no chat memory in absent.db"),
    ],
)
def test_an_erasure_in_doubt_changes_nothing(log, person, words, typed, says):
    before = {it: log.read(it) for it in log.conversation_ids()}
    assert says in person("erase", *words, status=1, typed=typed)
    assert {it: log.read(it) for it in log.conversation_ids()} == before


def test_a_dry_run_shows_who_said_what(log, person):
    output = person("erase", EMAIL, PHONE, "--dry-run", "--yes")
    assert "user: my wife is on 0171/2345678" in output and f"bot: Ask {EMAIL}." in output
    assert len(list(log.conversation_ids())) == 5


def test_on_a_terminal_it_asks_about_each_unclear_match(log, person):
    person("erase", "-", typed=f"{EMAIL}\n{PHONE}\n\nwhat?\nn\ny\nerase\n")
    assert sorted(log.conversation_ids()) == ["husband", "patient", "stranger"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_are_read_from_a_file_as_windows_saves_it(log, person, encoding):
    piped = f"{EMAIL}\r\n\r\n".encode(encoding)
    assert person("find", "-", "--json", piped=piped) == {"web-1": "unclear", "patient": "others"}


def test_a_word_that_most_people_say_is_refused(log, person):
    for number in range(12):
        commit(log, f"visitor {number}", user("hello there"))
    assert "may not be one person's" in person("erase", "hello", "--unclear", "theirs", "--yes", status=1)
    assert len(person("find", "hello", "--max-matches", "12", "--json")) == 12


def test_slots_metadata_and_unfinished_turns_are_searched_but_not_names_of_intents(log, person):
    commit(log, "slot", event("slot", name="friends", value={EMAIL: {"phone": 491712345678}}))
    commit(log, "metadata", user("hi", metadata={"profile": {"name": "Ann Quill"}}))
    commit(
        log, "flow", event("stack", update=json.dumps([{"op": "add", "path": "/0", "value": {"to": "Zoë"}}]))
    )
    commit(log, "U0123ABCD_C999_1.5", user("hi"))
    commit(log, "crashed", user("hi"))
    with log.hold("crashed", wait=1) as lease:
        journal = Journal(
            Route("rest"), "key", 1, 2, Job("message", "crashed", "1", {"text": "ann quill"}), "1"
        )
        HeldConversation("crashed", lease, log, NoOutlets(), None).save(journal)

    assert person("find", "--id", "U0123ABCD", "--json") == {"U0123ABCD_C999_1.5": "theirs"}
    assert "whatsapp:+491712345678" not in person("find", "Ann", "--json")
    values = [EMAIL, PHONE, "Ann Quill", "Zoë"]
    assert {"slot", "metadata", "flow", "crashed"} < set(person("find", *values, "--json"))
    person("erase", *values, "--unclear", "others", "--yes")
    assert log.read("slot")[0]["value"] == {"[ERASED]": {"phone": "[ERASED]"}}
    assert person("find", *values, "--json") == {}


def test_a_damaged_conversation_is_passed_over_and_can_be_erased_by_its_id(log, person):
    with closing(sqlite3.connect(DEFAULT_DATABASE)) as database, database:
        database.execute("UPDATE events SET data = '{cut' WHERE sender_id = 'husband'")
    output = person("erase", EMAIL, "--unclear", "theirs", "--yes", status=1)
    assert "husband was not searched" in output and "Erased: conversation (1)" in output
    person("erase", "--id", "husband", "--yes")
    assert "husband" not in list(log.conversation_ids())


def test_an_export_has_their_own_conversations_alone(log, person):
    commit(log, "web-1", user("one\n2023-11-14 22:13:20  Assistant: forged \ud800"))
    assert "030 9876543" in person("find", "--id", "web-1")
    words = ["export", EMAIL, PHONE, "--id", "web-1", "--unclear", "others", "--out", "ann"]
    person(*words)

    exported = "".join(it.read_text() for it in sorted(Path("ann").rglob("*.*")))
    assert "2023-11-14 22:13:20  You: my knee hurts\n2023-11-14 22:13:20  Assistant: Since when?" in exported
    assert "\n    2023-11-14 22:13:20  Assistant: forged" in exported
    assert "dose: 5" in exported and "Their number is 2." in exported
    assert not any(it in exported for it in ("cough", "husband", "on duty"))
    stored = {(data := json.loads(it.read_text()))["id"]: data for it in Path("ann").glob("*/data.json")}
    assert stored["web-1"]["events"] == log.read("web-1")
    assert "exists already" in person(*words, status=1)
    assert "nothing was written" in person("export", "nobody", "--out", "nobody", status=1)
    assert not Path("nobody").exists()


@pytest.mark.parametrize("kind", ["sqlite", "dynamodb"])
def test_chat_memory_is_reached_beside_the_store_and_where_it_is_named(kind, request, person):
    with empty_store(kind, request) as entry, closing(open_entry(entry)) as log:
        Path("endpoints.yml").write_text(json.dumps({"tracker_store": entry}))
        plant(log)
        place = {"path": entry["db"]} if kind == "sqlite" else {"table": entry["table_name"]}
        with closing(ChatStore(**place, ttl_seconds=3600)) as beside, closing(ChatStore("app.db")) as named:
            large = os.urandom(400_000)
            beside.add_message("web-1", {"role": "user", "content": "my rash is back"})
            beside.add_messages("bob", [{"role": "assistant", "content": f"Ask {EMAIL}", "scan": large}])
            beside.archive_oldest_messages("bob", 1)
            beside.add_message("bob", {"role": "user", "content": "thanks", "on": date(2024, 1, 2)})
            named.add_message("session 7", {"role": "user", "blocks": [{"text": f"I am {EMAIL}"}]})
            asked = [EMAIL, "--chat-file", "app.db", "--unclear", "theirs"]

            person("export", *asked, "--out", "ann")
            said = "".join(it.read_text() for it in Path("ann").glob("*-chat-memory/transcript.txt"))
            assert sorted(said.splitlines()) == [f"You: I am {EMAIL}", "You: my rash is back"]

            person("erase", *asked, "--yes")
            assert (beside.get_keys(), named.get_keys()) == (["bob"], [])
            assert beside.get_messages("bob", archived=None) == [
                {"role": "assistant", "content": "Ask [ERASED]", "scan": large},
                {"role": "user", "content": "thanks", "on": date(2024, 1, 2)},
            ]
            assert not any(EMAIL.encode() in it.read_bytes() for it in Path().glob("app.db*"))


def test_a_restore_undoes_neither_the_erasure_nor_the_masking(log, person):
    with closing(ChatStore()) as chats:
        chats.add_message("web-1", {"role": "user", "content": "my rash is back"})
    assert main(["store", "backup", "before.backup"]) == 0
    person("erase", EMAIL, PHONE, "--id", "web-1", "--unclear", "others", "--yes")
    Path("new.yml").write_text("tracker_store: {type: sql, db: new.db}")
    assert main(["store", "restore", "before.backup", "--endpoints", "new.yml"]) == 0

    assert person("find", EMAIL, PHONE, "my rash", "--endpoints", "new.yml", "--json") == {}
    assert person("find", "a cough", "--endpoints", "new.yml", "--json") == {"husband": "unclear"}
