"""Masking, deleting and never storing, on every store."""

import json
import time
from datetime import UTC, datetime

import pytest

from rejoinder.app.system import Host, System
from rejoinder.channels.registry import Channels
from rejoinder.conversation.events import ReminderScheduled, SlotSet
from rejoinder.errors import UnavailableError
from rejoinder.insights.index import Index
from rejoinder.insights.service import Insights
from rejoinder.jsontext import digest
from rejoinder.privacy.ageing import Aged
from rejoinder.project.domain import SessionConfig
from rejoinder.project.endpoints import endpoints_from_dict
from rejoinder.runtime.models import OneModel
from rejoinder.runtime.ports import Inbound, Route
from rejoinder.settings import Settings
from tests.privacy.places import in_entry
from tests.support.server import stand_in

HOUR = 3600
NAME = "Quillon Varnhagen"
on_sqlite = pytest.mark.parametrize("kind", ["sqlite"])


class Picnic(Host):
    def __init__(self, log, model, *rules, action_url=None, **times):
        privacy = {"rules": list(rules or [{"slot": "name"}]), "tracker_store_settings": times}
        self.endpoints = endpoints_from_dict(
            {"privacy": privacy, "action_endpoint": action_url and {"url": action_url}}
        )
        self.log, self.models, self.settings, self.channels = log, OneModel(model), Settings(), Channels()
        self.queue, self.system = None, System(self)

    def open_insights(self):
        return Insights(self.log, Index(None), self.endpoints.privacy)

    def say(self, *texts, key=None):
        for text in texts:
            replies = self.system.converse(
                Inbound("ada", text, Route("rest"), input_id=key and digest(key, text))
            )
        return [reply["text"] for reply in replies]

    def sweep(self):
        return list(self.system.ageing.sweep())

    def texts(self):
        return [event["text"] for event in self.log.read("ada") if event["event"] in ("user", "bot")]


def after(minutes):
    return {"min_after_session_end": minutes}


def test_an_ended_session_is_masked_in_every_copy_and_not_answered_again(log, entry, model, travel):
    bot = Picnic(log, model, anonymization=after(30))
    assert bot.say("picnic", NAME, "figs", "tea", *["hello"] * 12, "who am I", key="k") == [
        f"You are {NAME}."
    ]
    assert NAME not in json.dumps([it.public_events for it in log.pending(100, "events")])
    travel(1.4 * HOUR)
    assert bot.sweep() == [Aged.UNCHANGED] and NAME in in_entry(entry, log)
    travel(0.2 * HOUR)
    assert bot.sweep() == [Aged.MASKED]
    assert NAME not in in_entry(entry, log)
    assert bot.texts()[2:8] == ["[NAME]", "To eat?", "figs", "To drink?", "tea", "figs and tea for [NAME]."]
    # What waited for the broker is still published, and a repeated message runs nothing.
    assert "figs and tea for [NAME]." in json.dumps([it.public_events for it in log.pending(100, "events")])
    length = log.head("ada").position
    assert (bot.say(NAME, key="k"), log.head("ada").position) == ([], length)
    assert bot.sweep() == [Aged.UNCHANGED]


@on_sqlite
def test_whoever_comes_back_after_masking_starts_afresh(log, model, travel):
    bot = Picnic(log, model, anonymization={"min_after_message": 10})
    bot.say("picnic", NAME)
    travel(0.1 * HOUR)
    bot.say("figs")
    travel(0.1 * HOUR)
    assert bot.sweep() == [Aged.MASKED]
    assert bot.say("hello") == ["Hello."]
    assert bot.say("picnic", "Bo") == ["To eat?"]


@on_sqlite
def test_a_new_session_does_not_repeat_what_slots_once_held(log, entry, model, travel, monkeypatch):
    monkeypatch.setitem(vars(model.domain), "session_config", SessionConfig(60, True))
    bot = Picnic(log, model, anonymization=after(30))
    bot.say("picnic", NAME, "figs", "tea")
    with bot.system.assistant.turn("ada") as turn:
        turn.record([SlotSet("name", "Bo")])
    travel(1.1 * HOUR)
    assert bot.say("who am I") == ["You are Bo."]
    travel(0.5 * HOUR)
    assert bot.sweep() == [Aged.MASKED] and NAME not in in_entry(entry, log)
    assert bot.say("who am I") == ["You are Bo."]


@on_sqlite
def test_a_conversation_from_before_the_policy_is_masked_too(log, model, travel):
    Picnic(log, model, {"slot": "drink"}).say("picnic", NAME, "figs", "write to qv@example.org")
    travel(2 * HOUR)
    bot = Picnic(log, model, anonymization=after(0))
    assert bot.sweep() == [Aged.MASKED]
    assert bot.texts()[-1] == "figs and write to [EMAIL] for [NAME]."


@on_sqlite
def test_a_session_lasts_until_its_reminder_has_fired(log, model, travel):
    bot = Picnic(log, model, anonymization=after(0))
    bot.say("picnic", NAME, "figs", "tea")
    with bot.system.assistant.turn("ada") as turn:
        turn.record([ReminderScheduled("recall", datetime.fromtimestamp(time.time() + 5 * HOUR, UTC))])
    travel(4 * HOUR)
    assert bot.sweep() == [Aged.UNCHANGED]
    travel(2 * HOUR)
    assert bot.sweep() == [Aged.MASKED]


@on_sqlite
def test_old_sessions_are_deleted_and_then_the_conversation(log, model, travel):
    bot = Picnic(log, model, deletion=after(120))
    bot.say("picnic", NAME, "/restart")
    travel(1.5 * HOUR)
    bot.say("hello")
    travel(HOUR)
    assert bot.sweep() == [Aged.MASKED] and bot.texts() == ["hello", "Hello."]
    travel(3 * HOUR)
    assert bot.sweep() == [Aged.ERASED] and not list(log.conversation_ids())


@on_sqlite
def test_masking_that_was_cut_short_is_finished(log, entry, model, travel, monkeypatch):
    def fail():
        raise UnavailableError("The store is out.")

    bot = Picnic(log, model, anonymization=after(0))
    bot.say("picnic", NAME, "figs", "tea", key="k")
    travel(2 * HOUR)
    with monkeypatch.context() as patch, pytest.raises(UnavailableError):
        patch.setattr(log.database, "scrub", fail)
        bot.sweep()
    assert bot.sweep() == [Aged.MASKED] and NAME not in in_entry(entry, log)


@on_sqlite
def test_a_form_goes_on_past_a_secret_that_it_does_not_keep(log, entry, model):
    bot = Picnic(log, model, {"slot": "food", "secret": True}, {"slot": "drink", "secret": True})
    assert bot.say("picnic", "Bo", "quinces", key="k") == ["To drink?"]
    assert bot.say("kvass", key="k") == ["[FOOD] and kvass for Bo."]
    assert not any(secret in in_entry(entry, log) for secret in ("quinces", "kvass"))
    assert bot.say("picnic") == ["To eat?"]


def test_a_secret_that_only_an_action_finds_leaves_the_journal_and_earlier_messages(log, entry, model):
    def answer(request):
        pin = json.loads(request.body)["tracker"]["latest_message"]["text"].split()[-1]
        return 200, {}, {"events": [{"event": "slot", "name": "extra", "value": pin}], "responses": []}

    with stand_in(answer) as actions:
        bot = Picnic(log, model, {"slot": "extra", "secret": True}, action_url=actions.url)
        bot.say("hello q7w7e7", key="k")
        log.settle(log.pending(10, "events"), "events")
        bot.say("count q7w7e7", key="k")
    assert bot.texts()[-1] == "count [EXTRA]" and "q7w7e7" not in in_entry(entry, log)


@on_sqlite
def test_a_secret_that_comes_after_its_session_has_expired_is_not_kept(
    log, entry, model, travel, monkeypatch
):
    bot = Picnic(log, model, {"slot": "name", "secret": True})
    bot.say("picnic")
    monkeypatch.setitem(vars(model.domain), "session_config", SessionConfig(60))
    travel(2 * HOUR)
    bot.say(NAME)
    assert [it["event"] for it in log.read("ada")].count("session_started") == 2
    assert NAME not in in_entry(entry, log)
