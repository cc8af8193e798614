"""The routes and the commands, over the played traffic."""

import csv
import io
import json
import shutil
from datetime import UTC, datetime

import pytest

from rejoinder.insights.spreadsheet import as_csv
from tests.insights.conftest import insights
from tests.insights.traffic import TOTALS
from tests.support.server import rejoinder


@pytest.fixture
def stored(played, tmp_path):
    """A folder with a copy of the traffic, and no project."""
    shutil.copytree(played.project / ".rejoinder", tmp_path / ".rejoinder")
    return tmp_path


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ({"text": "ZURICH sending"}, "buyer corrector"),
        ({"text": '"to zurich" tulips'}, "corrector"),
        ({"text": '"zurich sending tulips to roses"'}, ""),
        ({"text": "%"}, ""),
        ({"text": "<b>"}, "asker"),
        ({"intent": "subscribe"}, "quitter reader undoer"),
        ({"intent": "sub"}, ""),
        ({"flow": "hours"}, "digresser repeater"),
        ({"flow": "order", "outcome": "completed"}, "buyer corrector"),
        ({"flow": "hours", "outcome": "in_progress"}, ""),
        ({"slot": "flower=Tulips"}, "corrector"),
        ({"slot": "email"}, "quitter reader"),
        ({"slot": "=orchids"}, "reader"),
        ({"outcome": "left"}, "restarter"),
        ({"outcome": "failure"}, "unlucky"),
        ({"outcome": "fallback"}, "asker digresser"),
        ({"outcome": "handover", "model": "first"}, "complainer repeater"),
        ({"outcome": "mistake"}, "canceller corrector quitter repeater restarter undoer"),
        ({"outcome": "mistake:correction"}, "corrector"),
        ({"outcome": "mistake:repeat", "days": "1"}, "repeater"),
        ({"channel": "slack"}, ""),
        ({"until": "2020-01-01"}, ""),
    ],
)
def test_conversations_are_found(played, search, expected):
    found = played.get("/insights/conversations", params=search).json()
    assert sorted(it["sender_id"] for it in found["conversations"]) == expected.split()
    assert found["total"] == len(expected.split())


def test_pages_of_results_hold_everyone_once(played):
    pages = [played.get(f"/insights/conversations?limit=5&offset={at}").json() for at in (0, 5, 10, 10**30)]
    found = {(it["sender_id"], it["match"]["id"]) for page in pages for it in page["conversations"]}
    assert len(found) == TOTALS["conversations"]


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("?days=nan", 400, "'days' must be"),
        ("?days=1&since=2020-01-01", 400, "not both"),
        ("?since=yesterday", 400, "'since' must be a date"),
        ("?since=2021-01-02&until=2021-01-01", 400, "before"),
        ("?model=second", 404, "first.tar.gz"),
        ("/comparison?first=first", 400, "'second'"),
        ("/conversations?outcome=happy", 400, "completed"),
        ("/conversations?limit=1001", 400, "at most"),
        ("/conversations?text=" + "a+" * 21, 400, "at most 20 words"),
        ("/review?message=x", 400, "id"),
        ("/review?message=999-1", 404, "no longer"),
    ],
)
def test_a_wrong_question_is_told_so(played, query, status, words):
    answer = played.get(f"/insights{query}")
    assert (answer.status_code, words in answer.json()["message"]) == (status, True)


def test_every_route_needs_the_token_and_only_the_inspector_writes_files(played):
    routes = [("GET", it) for it in ("", "/comparison", "/conversations", "/review")]
    for method, path in [*routes, ("POST", "/review/dismiss"), ("POST", "/review/teach")]:
        assert played.request(method, f"/insights{path}", headers={"Authorization": ""}).status_code == 401
    refusal = played.post("/insights/review/teach", json={"ids": ["1-1"], "name": "greet", "text": "hi"})
    assert (refusal.status_code, "--inspect" in refusal.json()["message"]) == (409, True)


def test_the_table_and_the_csv_keep_text_as_text(played, stored):
    table = " ".join(rejoinder(stored, "insights", "--since", "2020-01-01").stdout.split())
    assert "Conversations 13 People 12 Messages 37" in table and "asks town 4 2" in table

    written = rejoinder(stored, "insights", "find", "1+1", "--csv").stdout
    [row] = csv.DictReader(io.StringIO(written.removeprefix("\ufeff")))
    assert (row["sender_id"], row["text"], row["reply"]) == ("asker", "'=1+1 <b>blah</b>", "Pardon?")
    served = played.get("/insights/conversations", params={"text": "1+1", "format": "csv"})
    assert served.text.split() == written.split()


def test_the_review_list_groups_and_dismisses_from_the_command_line(stored):
    listed = insights(stored, "review")
    groups = [
        {it["text"].lower().strip("?"): it["count"] for it in group["messages"]} for group in listed["groups"]
    ]
    assert {"are lilies safe for cats": 2} in groups and {"blah blah": 1, "=1+1 <b>blah</b>": 1} in groups
    # An answer that was taken, and a payload, are no examples of anything.
    assert not any("lee@" in text or text.startswith("/") for group in groups for text in group)

    [lilies] = [it for group in listed["groups"] for it in group["messages"] if "lilies" in it["text"]]
    assert rejoinder(stored, "insights", "dismiss", lilies["ids"][0]).stdout == "Dismissed: 2.\n"
    assert "lilies" not in "".join(
        line for line in rejoinder(stored, "insights", "review").stdout.splitlines() if "USER" in line
    )


def test_parquet_is_partitioned_by_day_and_the_next_export_loses_the_erased(stored):
    from pyarrow.dataset import dataset

    def rows(table):
        return dataset(stored / "out" / table, partitioning="hive").to_table().to_pylist()

    rejoinder(stored, "insights", "export", "out")
    messages = rows("messages")
    assert (len(messages), len(rows("tasks"))) == (TOTALS["messages"], 16)
    assert all(it["day"] == f"{it['time']:%Y-%m-%d}" and it["time"] < datetime.now(UTC) for it in messages)
    [failed] = [it for it in messages if it["failures"]]
    assert (failed["sender_id"], failed["text"], failed["model"]) == ("unlucky", "Atlantis", "first.tar.gz")

    rejoinder(stored, "store", "erase", "unlucky")
    assert b"Atlantis" not in (stored / ".rejoinder/insights/local.db").read_bytes()
    rejoinder(stored, "insights", "export", "out", "--no-text")
    assert len(rows("messages")) == TOTALS["messages"] - 3
    assert not {"text", "reply", "sender_id", "person"} & rows("messages")[0].keys()
    assert "holds something other" in rejoinder(stored, "insights", "export", ".", check=False).stderr

    rejoinder(stored, "store", "prune", "--older-than-days", "0")
    assert b"roses" not in (stored / ".rejoinder/insights/local.db").read_bytes()


@pytest.mark.parametrize(
    "text", ["=A1", "+1", "-1", "@SUM(1)", " \t=A1", "＝A1", "a;=A1", 'a;"=A1', "a\n=A1"]
)
def test_no_cell_begins_a_formula(text):
    match = dict.fromkeys(("text", "intent", "reply", "objection", "objected_with"), text)
    columns = dict.fromkeys(("sender_id", "started", "last_message", "messages", "channel", "model"), text)
    written = as_csv(
        [columns | {"match": match, "tasks": [{"name": text, "outcome": "left"}], "outcomes": []}]
    )
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in row]
        assert not [it for it in cells if it.strip().startswith(tuple("=+-@＝"))], json.dumps(written)
