"""Slots with `holds`, in flows and in forms. The clock stands at 11:00 UTC on Monday 4 March 2030."""

import asyncio
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest
import yaml

from rejoinder import Agent
from rejoinder.conversation import events as ev
from rejoinder.errors import ProjectError
from rejoinder.evaluation.replay import replay
from rejoinder.model.model import load_model
from rejoinder.project.domain import Domain
from rejoinder.runtime.ports import Inbound, Route
from tests.flows.support import Bot, trained, written
from tests.support.llm import prompt_of

NOW = datetime(2030, 3, 4, 11, tzinfo=UTC).timestamp()
CONFIG = """
    language: en-GB
    additional_languages: [de, es]
    encoder: none
    pipeline:
      - name: NLUCommandAdapter
      - name: CompactLLMCommandGenerator
        llm: {model_group: main}
        timezone: Europe/London
    policies:
      - name: FlowPolicy
"""
SLOTS = {
    "when": {"holds": "datetime", "earliest": "now", "latest": 30, "days": "mon-fri"}
    | {"hours": ["9:00-12:00", "14:00-17:30"]},
    "day": {"holds": "date"},
    "back": {"holds": "date", "earliest": "tomorrow"},
    "born": {"holds": "date", "latest": "today"},
    "hour": {"holds": "time"},
    "dinner": {"holds": "time", "hours": "18:00-01:00"},
    "gym": {"holds": "time", "hours": "06:00-22:00"},
    "price": {"holds": "amount", "min_value": 0.5},
    "guests": {"holds": "number", "min_value": 1, "max_value": 8, "whole": True},
    "email": {"holds": "email"},
    "phone": {"holds": "phone"},
    "name": {"holds": "name"},
    "spoken": {"holds": "date", "mappings": [{"type": "from_text"}]},
}
DOMAIN = {
    "version": "3.1",
    "slots": SLOTS | {"sure": {"type": "bool"}},
    "responses": {f"utter_ask_{slot}": [{"text": f"{slot}?"}] for slot in SLOTS}
    | {
        "utter_ask_sure": [
            {"text": "{when}?", "buttons": [{"title": "{when}", "payload": "/SetSlots(when={when})"}]}
        ],
        "utter_trip": [
            {
                "text": "{{ day }} to {{ slots.back }}{{ ', soon' if back < '2030-04' }} ({{ back.iso }})",
                "metadata": {"template": "jinja"},
            }
        ],
        "utter_hello": [{"text": "Hello."}],
    },
}
STEPS = {f"ask_{slot}": [{"collect": slot}, {"collect": "sure"}] for slot in SLOTS} | {
    "trip": [{"collect": "day"}, {"collect": "back"}, {"action": "utter_trip"}],
    "hello": [{"action": "utter_hello"}],
    "german": [{"set_slots": [{"language": "de"}]}, {"link": "ask_when"}],
    "spanish": [{"set_slots": [{"language": "es"}]}, {"link": "ask_when"}],
    "preset": [{"set_slots": [{"when": "tomorrow at 3"}]}, {"collect": "when"}, {"collect": "sure"}],
}
FLOWS = {name: {"description": name, "steps": steps} for name, steps in STEPS.items()}
FLOWS["german"]["persisted_slots"] = FLOWS["spanish"]["persisted_slots"] = ["language"]


@pytest.fixture(autouse=True)
def monday_morning(monkeypatch):
    began = time.monotonic()
    monkeypatch.setattr(time, "time", lambda: NOW + time.monotonic() - began)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("typed")


@pytest.fixture(scope="module")
def desk(llm, actions, folder):
    files = {"domain": yaml.safe_dump(DOMAIN), "flows": yaml.safe_dump({"flows": FLOWS}), "config": CONFIG}
    return Bot(llm, actions).load(folder, **files)


def slot_of(bot, sender, name):
    values = [it["value"] for it in bot.events(sender) if it["event"] == "slot" and it["name"] == name]
    return values[-1] if values else None


READ = {
    "when": {
        "Tuesday at 3": "2030-03-05T15:00",
        "tusday 10": "2030-03-05T10:00",
        "on wendesday at half past 4": "2030-03-06T16:30",
        "Monday at 9": "2030-03-11T09:00",
        "2030-03-05T16:00:00+01:00": "2030-03-05T15:00",
        "in 4 hours": "2030-03-04T15:00",
        "tursday at 3": None,
        "Tuesday 6 March at 3": None,
        "Tuesday or Friday at 3": None,
        "Tuesday week at 3": "2030-03-12T15:00",
        "Tuesday after 3pm": None,
        "in 99999 years": None,
    },
    "day": {"the 12th": "2030-03-12", "febuary 2": "2031-02-02", "5/4": "2030-04-05"}
    | {"next week": None, "2030-02-30": None},
    "born": {
        "Friday": "2030-03-01",
        "3 May 1985": "1985-05-03",
        "12 March 85": "1985-03-12",
        "5/5/48": "1948-05-05",
        "May 4, '09": "2009-05-04",
    },
    "hour": {"3": "15:00", "at 9.30": "09:30", "03:00": "03:00", "10 to 12": None, "morning": None},
    "dinner": {"9": "21:00", "half 12": "00:30"},
    "gym": {"8": None, "8pm": "20:00"},
    "price": {"fifty quid": 50.0, "$1,200.50": 1200.5, "75 cents": 0.75}
    | {"two hundrd": None, "10-20": None, "over 50": None, "nan": None},
    "guests": {"four people": 4.0, "a few": None},
    "email": {"Ann at Example dot COM": "Ann@example.com", "ann lee@example.com": None},
    "phone": {"+44 (0)20 7946 0958": "+442079460958", "12345": None},
    "name": {"nguyễn văn an": "nguyễn văn an", "प्रिया शर्मा": "प्रिया शर्मा", "Tusday O'Neil": "Tusday O'Neil"}
    | {"12": None, "Sundy": "Sundy"},
}


@pytest.mark.parametrize("slot", READ)
def test_words_become_a_clean_value_or_none_at_all(desk, sender, slot):
    found = {}
    for number, words in enumerate(READ[slot]):
        said = desk.say(f"start flow ask_{slot}; set slot {slot} {words}", who := f"{sender}{number}")
        found[words] = slot_of(desk, who, slot)
        if found[words] is None:
            assert (said[0].startswith("Sorry, I need"), said[1:]) == (True, [f"{slot}?"])
    assert found == READ[slot]


@pytest.mark.parametrize(
    ("slot", "words", "expected"),
    [
        ("when", "Sunday at 3", ["Sorry, the day has to be from Monday to Friday.", "Which day, at 3 pm?"]),
        (
            "when",
            "Friday at 1",
            [
                "Sorry, the time has to be from 9 am to 12 pm or from 2 pm to 5:30 pm.",
                "What time on Friday 8 March 2030?",
            ],
        ),
        ("when", "1 May", ["Sorry, the latest I can take is Wednesday 3 April 2030.", "when?"]),
        (
            "when",
            "today at 9am",
            [
                "Sorry, Monday 4 March 2030 at 9 am has already passed. I need a later one.",
                "What time on Monday 4 March 2030?",
            ],
        ),
        ("back", "today", ["Sorry, the earliest I can take is Tuesday 5 March 2030.", "back?"]),
        ("price", "-5", ["Sorry, it has to be at least 0.50.", "price?"]),
        ("guests", "nine", ["Sorry, it can be at most 8.", "guests?"]),
        ("guests", "2.5", ["Sorry, I need a whole number here.", "guests?"]),
    ],
)
def test_a_value_out_of_bounds_is_turned_down_with_what_would_do(desk, sender, slot, words, expected):
    assert desk.say(f"start flow ask_{slot}; set slot {slot} {words}", sender) == expected
    assert slot_of(desk, sender, slot) is None


def test_halves_join_across_a_digression_and_a_correction_keeps_the_other(desk, sender):
    def say(text):
        return desk.say(text, sender)

    assert say("start flow ask_when; set slot when Thursday") == ["What time on Thursday 7 March 2030?"]
    say("start flow hello")
    assert say("/SetSlots(continue_interrupted_flow_confirmation=true)") == [
        "What time on Thursday 7 March 2030?"
    ]
    assert say("set slot when soonish")[1:] == ["What time on Thursday 7 March 2030?"]
    assert say("set slot when 10am") == ["Thursday 7 March 2030 at 10 am?"]
    assert say("set slot when Tuesday") == [
        "All right, I have changed that to Tuesday 5 March 2030 at 10 am.",
        "Tuesday 5 March 2030 at 10 am?",
    ]
    assert say("set slot when Tuesday") == ["Tuesday 5 March 2030 at 10 am?"]
    assert say("set slot when the afternoon") == ["What time on Tuesday 5 March 2030?"]
    [reply] = desk.replies("set slot when 4", sender)
    assert reply["buttons"] == [
        {"title": "Tuesday 5 March 2030 at 4 pm", "payload": "/SetSlots(when=2030-03-05T16:00)"}
    ]


def test_a_half_goes_with_its_flow(desk, sender):
    desk.say("start flow ask_when; set slot when Thursday", sender)
    desk.say("cancel flow", sender)
    assert desk.say("start flow ask_when", sender) == ["when?"]
    assert desk.say("set slot when 10; set slot when Friday", sender) == ["Friday 8 March 2030 at 10 am?"]


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("back Wednesday; set slot day Friday", "Friday 8 March 2030 to Wednesday 13 March 2030, soon"),
        ("day the 6th; set slot back 9 May", "Monday 6 May 2030 to Thursday 9 May 2030 (2030-05-09)"),
    ],
)
def test_two_days_in_one_message_are_read_in_order(desk, sender, commands, expected):
    assert desk.say(f"start flow trip; set slot {commands}", sender)[0].startswith(expected)


def test_a_flow_finds_a_value_in_the_whole_text_and_takes_none_from_an_aside(desk, sender):
    assert desk.say("start flow ask_spoken", sender) == ["spoken?"]
    assert desk.say("anything but Friday", sender)[-1] == "spoken?"
    desk.say("I could come on Thursday", sender)
    assert slot_of(desk, sender, "spoken") == "2030-03-07"


def test_words_that_a_step_sets_are_read_at_the_question(desk, sender):
    assert desk.say("start flow preset", sender) == ["Tuesday 5 March 2030 at 3 pm?"]


@pytest.mark.parametrize(
    ("flow", "day", "question", "hour", "shown"),
    [
        ("german", "morgen", "Um wie viel Uhr am", "halb vier", "Dienstag, 5. März 2030 um 15:30 Uhr?"),
        ("spanish", "mañana", "¿A qué hora el", "a las 3", "martes 5 de marzo de 2030 a las 15:00?"),
    ],
)
def test_the_conversations_language_is_read_and_spoken(desk, sender, flow, day, question, hour, shown):
    desk.say(f"start flow {flow}", sender)
    assert desk.say(f"set slot when {day}", sender)[0].startswith(question)
    assert desk.say(f"set slot when {hour}", sender) == [shown]


@pytest.mark.parametrize(
    ("zone", "day"), [("Pacific/Kiritimati", "2030-03-06"), ("../nowhere", "2030-03-05")]
)
def test_the_senders_time_zone_decides_what_tomorrow_is(desk, sender, zone, day):
    text = "start flow ask_day; set slot day tomorrow"
    desk.agent._assistant.handle(Inbound(sender, text, Route("rest"), metadata={"timezone": zone}))
    assert slot_of(desk, sender, "day") == day


def test_the_prompt_says_what_a_slot_holds(desk, llm, sender):
    desk.say("start flow ask_when", sender)
    assert "slot when (text); (Holds a day and a time." in prompt_of(llm.requests[-1])


def test_a_replay_keeps_the_clock_of_its_turn(desk, folder, sender, monkeypatch):
    for text in ("start flow ask_when", "/SetSlots(when=tomorrow)", "set slot when 3"):
        desk.say(text, sender)
    monkeypatch.undo()
    events = list(map(ev.event_from_json, desk.events(sender)))
    turns = list(replay(sender, events, load_model(folder / "models"), 10))
    assert list(turns[-1][1].texts) == ["Tuesday 5 March 2030 at 3 pm?"]
    assert [again.texts for _, again in turns] == [stored.texts for stored, _ in turns]


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        ("type: text\nholds: dates", "Did you mean 'date'?"),
        ("holds: date\ntype: float", "the 'type' is text"),
        ("type: text\nearliest: today", "needs a line such as 'holds: date'"),
        ("holds: date\nhours: 9:00-17:00", "has no 'hours'"),
        ("holds: time\nhours: 9:00-5:00", "24-hour clock"),
        ("holds: time\nhours: 9", "not a range of hours"),
        ("holds: time\nearliest: 540", "Put it in quotes"),
        ("holds: date\nlatest: 2030-02-30", "must be today, tomorrow"),
        ("holds: date\ndays: [mon, tusday]", "Did you mean 'tuesday'?"),
        ("holds: date\ndays: []", "no value would do"),
        ("earliest: 7\nlatest: today\nholds: date", "'latest' is below 'earliest'"),
        ("holds: number\nwhole: yes", "true or false"),
        ("holds: date\ntimezone: Mars/Olympus", "not a time zone"),
    ],
)
def test_a_mistake_in_a_slot_is_given_with_its_line(lines, fault):
    with pytest.raises(ProjectError) as raised:
        Domain.from_yaml("slots:\n  it:\n    " + lines.replace("\n", "\n    "))
    assert (fault in str(raised.value), raised.value.source.line) == (True, 4)


def test_a_domain_survives_being_written_and_read_as_yaml_1_1():
    text = "slots: {a: {holds: time, earliest: 9:00}, b: {holds: date, latest: 2031-01-31, days: fri-mon}}"
    domain = Domain.from_yaml(text)
    assert Domain.from_dict(yaml.safe_load(domain.as_yaml())).typed_slots == domain.typed_slots
    assert domain.typed_slots["b"]["days"] == ["monday", "friday", "saturday", "sunday"]


FORM_CONFIG = """
    language: en-GB
    encoder: none
    pipeline:
      - name: KeywordIntentClassifier
      - name: DucklingEntityExtractor
        dimensions: [time]
        timezone: Europe/London
    policies:
      - name: RulePolicy
"""
FORM_DOMAIN = """
    version: "3.1"
    intents: [book, parking]
    entities: [time]
    slots:
      when:
        holds: datetime
        days: mon-fri
        hours: 9:00-17:00
        influence_conversation: false
        mappings: [MAPPING]
      name:
        holds: name
        influence_conversation: false
        mappings: [{type: from_text}]
    forms:
      visit_form: {required_slots: [when, name]}
    responses:
      utter_ask_when: [{text: "When?"}]
      utter_ask_name: [{text: "Who?"}]
      utter_parking: [{text: Behind the house.}]
      utter_done: [{text: "{name}, {when}."}]
      utter_days_slot_rejection: [{text: "We rest on {value}."}]
"""
FORM_DATA = """
    nlu:
      - {intent: book, examples: "- book"}
      - {intent: parking, examples: "- park"}
    rules:
      - rule: start
        steps: [intent: book, action: visit_form, active_loop: visit_form]
      - rule: parking
        steps: [intent: parking, action: utter_parking]
      - rule: finish
        condition: [active_loop: visit_form]
        steps: [action: visit_form, active_loop: null, action: utter_done]
"""


def form_model(folder, mapping):
    domain = FORM_DOMAIN.replace("MAPPING", mapping)
    return trained(written(folder, domain=domain, flows=FORM_DATA, config=FORM_CONFIG))


def talking_to(model):
    agent = Agent.load(model)
    return lambda text: [reply["text"] for reply in asyncio.run(agent.handle_text(text))]


def test_a_form_finds_values_in_whole_answers_and_stores_no_aside(tmp_path):
    say = talking_to(form_model(tmp_path, "{type: from_text}"))
    unreadable = ["Sorry, I need one day and one time, such as “Tuesday at 3 pm”.", "When?"]

    assert say("book") == ["When?"]
    assert say("I can't do Tuesday") == say("are you open on Friday?") == unreadable
    assert say("next Tuesday would be good") == ["What time on Tuesday 12 March 2030?"]
    assert say("where do I park") == ["Behind the house.", "What time on Tuesday 12 March 2030?"]
    assert say("3") == ["Who?"]
    assert say("why do you need that") == say("hold on") == ["Sorry, I need just the name here.", "Who?"]
    assert say("no, Sunday") == ["We rest on Sunday 10 March 2030 at 3 pm.", "Which day, at 3 pm?"]
    assert say("wendesday then") == ["Who?"]
    assert say("my name is Nguyễn Văn An") == ["Nguyễn Văn An, Wednesday 6 March 2030 at 3 pm."]
    assert say("book for Friday") == ["What time on Friday 8 March 2030?"]


def test_a_form_reads_the_words_of_an_entity_and_not_ducklings_guess(tmp_path):
    say = talking_to(form_model(tmp_path, "{type: from_entity, entity: time}"))

    assert say("book Thursday") == ["What time on Thursday 7 March 2030?"]
    assert say("at 3") == ["Who?"]
    assert say("Do Van An") == ["Do Van An, Thursday 7 March 2030 at 3 pm."]


@pytest.mark.parametrize("mapping", ["{type: from_text}", "{type: from_entity, entity: time}"])
def test_a_form_takes_the_day_that_is_not_ruled_out_and_neither_of_two(tmp_path, mapping):
    say = talking_to(form_model(tmp_path, mapping))

    assert say("book") == ["When?"]
    for text in (
        "I can't do Friday",
        "Thursday or Friday",
        "not Thursday or Friday",
        "not Thursday, Friday or Monday",
    ):
        assert say(text)[-1] == "When?"
    assert say("not Thursday but Friday") == ["What time on Friday 8 March 2030?"]
    assert say("Thursday, not Friday") == ["What time on Thursday 7 March 2030?"]
    assert say("not thursday, friday") == ["What time on Friday 8 March 2030?"]


def test_a_number_entity_counts_only_if_it_is_plainly_the_number_meant(tmp_path):
    domain = FORM_DOMAIN.replace("MAPPING", "{type: from_entity, entity: number}")
    domain = domain.replace("[time]", "[time, number]").replace("holds: name", "holds: date")
    domain = domain.replace("[when, name]", "[name, when]").replace("holds: datetime", "holds: number")
    domain = domain.replace("days: mon-fri", "whole: true").replace("hours: 9:00-17:00", "max_value: 8")
    config = FORM_CONFIG.replace("[time]", "[time, number]")
    say = talking_to(trained(written(tmp_path, domain=domain, flows=FORM_DATA, config=config)))
    no_day = ["Sorry, I need one day, such as “Tuesday” or “5 March”.", "Who?"]

    assert say("book") == ["Who?"]
    assert say("2") == say("31 feb") == no_day
    assert say("3/4") == ["When?"]
    for text in ("2 not 3", "2 or 3", "2 adults and 1 child"):
        assert say(text) == ["Sorry, I need one number, such as 4.", "When?"]
    assert say("two please") == ["Wednesday 3 April 2030, 2."]
    assert say("book 4 seats on Friday at 3") == ["Friday 8 March 2030, 4."]


def test_two_slots_of_a_kind_each_take_only_their_own_answer(tmp_path):
    domain = FORM_DOMAIN.replace("MAPPING", "{type: from_text}").replace("holds: name", "holds: date")
    say = talking_to(trained(written(tmp_path, domain=domain, flows=FORM_DATA, config=FORM_CONFIG)))

    assert [say("book Monday"), say("Tuesday at 3")] == [["When?"], ["Who?"]]
    assert say("Friday") == ["Friday 8 March 2030, Tuesday 5 March 2030 at 3 pm."]


def test_a_project_with_no_such_slot_imports_none_of_this():
    script = (
        "import sys, rejoinder.runtime.turn; from rejoinder.project.loading import project_from_yaml;"
        "project_from_yaml('slots: {a: {type: text, mappings: []}}');"
        "print([name for name in sys.modules if name.startswith('rejoinder') and 'typed' in name])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
