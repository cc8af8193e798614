"""What a policy covers in a conversation's events, and how its section is read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rejoinder.delivery.brokers.configure import broker_from_endpoint
from rejoinder.errors import ProjectError
from rejoinder.masking.events import EventMasker
from rejoinder.masking.kinds import recognise
from rejoinder.masking.prompts import Placeholders
from rejoinder.masking.stand_ins import masker_for_files
from rejoinder.project.endpoints import endpoint_from_dict, endpoints_from_dict, read_endpoints
from rejoinder.project.privacy import check_slots

LISTEN = {"event": "action", "name": "action_listen"}


def policy(*rules, **section):
    return endpoints_from_dict({"privacy": {"rules": list(rules), **section}}).privacy


def user(text, **parsed):
    return {"event": "user", "text": text, "parse_data": {"text": text, "entities": [], **parsed}}


def slot(name, value):
    return {"event": "slot", "name": name, "value": value}


def bot(text, **data):
    return {"event": "bot", "text": text, "data": data}


def masked(rules, *events):
    return EventMasker(rules).learn(events).events(events)


def test_a_slots_value_is_covered_wherever_and_however_it_recurs():
    events = masked(
        policy({"slot": "name"}),
        user("this is ANN  lee", intent={"name": "inform"}),
        LISTEN,
        slot("name", "Ann Lee"),
        bot("Annual fee, Ann Lee?", buttons=[{"title": "Yes", "payload": '/pay{"who": "Ann Lee"}'}]),
    )
    assert [events[0]["text"], events[2]["value"]] == ["this is [NAME]", "[NAME]"]
    assert events[0]["parse_data"]["intent"] == {"name": "inform"}
    assert events[3]["text"] == "Annual fee, [NAME]?"
    assert events[3]["data"]["buttons"] == [{"title": "Yes", "payload": '/pay{"who": "[NAME]"}'}]


@pytest.mark.parametrize(
    ("value", "said", "left"),
    [
        ("1984-03-04", "born 4th of March 1984, or 4 Mar. '84", "born [ID], or [ID]"),
        (
            "1984-03-04",
            "March 4, 1984 is 04/03/1984 or 3/4/84 and 4. März 1984",
            "[ID] is [ID] or [ID] and [ID]",
        ),
        ("1984-03-04", "on 5 March 1984 or 4 March", "on 5 March 1984 or 4 March"),
        ("Will Oakenshaw", "Will will come, mr oakenshaw", "[ID] will come, mr [ID]"),
        ("Vera Holm", "holm, vera", "[ID]"),
        ("a flat tyre", "is a tyre dear", "is a tyre dear"),
    ],
)
def test_a_date_is_found_in_any_form_and_a_name_by_its_parts(value, said, left):
    assert masked(policy({"slot": "id"}), slot("id", value), user(said))[1]["text"] == left


def test_a_value_is_known_by_its_pattern_and_also_as_a_key():
    rules = policy({"slot": "number", "pattern": r"^[A-Z]{2}\d{6}[A-Z]$"}, unmasked_kinds=["phone"])
    [event] = masked(rules, user("mine is kl556677d, on 07700 900123") | {"metadata": {"a@example.org": 1}})
    assert (event["text"], event["metadata"]) == ("mine is [NUMBER], on 07700 900123", {"[EMAIL]": 1})


def test_entities_keep_their_places_and_lose_values_in_another_form():
    text = "born on the third of May, in Leeds"
    day = {
        "entity": "time",
        "start": 8,
        "end": 24,
        "value": "1980-05-03",
        "additional_info": {"grain": "day"},
    }
    town = {"entity": "town", "start": 29, "end": 34, "value": "Leeds"}
    message, _ = masked(
        policy({"slot": "born"}), user(text, entities=[day, town]), slot("born", "1980-05-03")
    )
    words = [
        (message["text"][it["start"] : it["end"]], it["value"]) for it in message["parse_data"]["entities"]
    ]
    assert words == [("[BORN]", "[BORN]"), ("Leeds", "Leeds")]
    assert "1980" not in json.dumps(message) and "May" not in json.dumps(message)


@pytest.mark.parametrize(
    ("events", "left"),
    [
        ([user("erm, the 31st of Mai", asked_for="born")], "[BORN]"),
        ([user("stop", asked_for="pin", commands=[{"command": "cancel flow"}])], "stop"),
        ([user("yes, it is 12 34", asked_earlier="pin")], "yes, it is [PIN]"),
        ([user("pay 1234", asked_earlier="pin", commands=[{"name": "sum", "value": 1234}])], "pay 1234"),
        ([user("I am forty"), slot("born", "1986")], "[BORN]"),
        (
            [user("look me up"), {"event": "action", "name": "action_find"}, slot("born", "1986")],
            "look me up",
        ),
        ([user("1234, no, 4321", asked_for="pin"), slot("pin", "4321")], "[PIN]"),
        ([user("block it, my pin is 4321"), slot("pin", "4321")], "block it, my pin is [PIN]"),
    ],
)
def test_a_message_is_covered_whole_only_if_its_value_cannot_be_told_from_the_rest(events, left):
    assert masked(policy({"slot": "born"}, {"slot": "pin", "secret": True}), *events)[0]["text"] == left


def test_values_in_the_stack_are_covered_and_its_ids_are_not():
    frame = {
        "flow_id": "book_visit",
        "trail": [{"slot": "name", "was": "Bo"}],
        "corrected_slots": {"name": "Book"},
    }
    stack = {"event": "stack", "update": json.dumps([{"op": "add", "path": "/0", "value": frame}])}
    [change] = json.loads(masked(policy({"slot": "name"}), slot("name", "Book"), stack)[1]["update"])
    assert change["value"] == {
        "flow_id": "book_visit",
        "trail": [{"slot": "name", "was": "[NAME]"}],
        "corrected_slots": {"name": "[NAME]"},
    }


@pytest.mark.parametrize(
    ("method", "value", "shown"),
    [
        ({"type": "redact", "keep_right": 4}, "1234-5678-9012-3456", "****-****-****-3456"),
        ({"type": "redact", "redaction_char": "#", "keep_left": 2}, "AB123", "AB###"),
        ({"type": "redact", "keep_left": 2, "keep_right": 2}, "1234", "****"),
        ({"type": "mask"}, 1234, "[CODE]"),
    ],
)
def test_a_rule_says_what_is_left_of_a_value(method, value, shown):
    rules = policy({"slot": "code", "anonymization": method})
    once = masked(rules, slot("code", value), bot(f"It is {value}."))
    assert [once[0]["value"], once[1]["text"]] == [shown, f"It is {shown}."]
    assert masked(rules, *once) == once


_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["user", "slot", "name", "a@b.org", "[1]", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["entities", "commands", "value", "name", "text", "start", "slot"]), inner
        )
    ),
    max_leaves=8,
)
_FIELDS = ["text", "name", "value", "parse_data", "metadata", "update", "entities", "message", "participants"]


@given(
    st.sampled_from(["user", "bot", "slot", "stack", "reminder", "room_message"]),
    st.dictionaries(st.sampled_from(_FIELDS), _JSON),
)
def test_an_event_of_any_shape_can_be_masked(kind, fields):
    [event] = masked(policy({"slot": "name"}), {"event": kind, **fields})
    assert event["event"] == kind
    assert "a@b.org" not in json.dumps(event.get("text") if kind in ("user", "bot") else None)


def test_an_id_that_is_a_phone_number_gets_a_pseudonym_that_depends_on_the_key():
    one, other = policy(id_key="one"), policy(id_key="other")
    assert one.public_id("web-17") == "web-17"
    assert one.public_id("whatsapp:+447700900123").startswith("phone-")
    assert len({it.public_id("447700900123") for it in (one, one, other)}) == 2


def test_placeholders_are_swapped_back_unless_the_model_made_one_up():
    places = Placeholders()
    masker = EventMasker(policy({"slot": "born"}), places.cover).learn([user("yes", asked_for="born")])
    prompt = places.hide("Say yes or no.\nUSER: yes\nUSER: a@example.org or b@example.org", masker)
    assert prompt.endswith("Say yes or no.\nUSER: [BORN_1]\nUSER: [EMAIL_1] or [EMAIL_2]")
    assert (
        places.restore("set slot email_1 EMAIL_2, [email_1]")
        == "set slot email_1 b@example.org, a@example.org"
    )
    assert places.restore("Write to [EMAIL_3].") is None


@pytest.mark.parametrize(
    "value",
    ["+44 7700 900461", "5425-2334-3010-9903", "GB29 NWBK 6016 1331 9268 19", "ann@lee.org", "078-05-1120"],
)
def test_a_made_up_value_is_of_the_same_kind(value):
    made_up = masker_for_files(None).text(f"take {value} please")
    assert value not in made_up
    assert [it.kind for it in recognise(made_up)] == [it.kind for it in recognise(value)] != []


@pytest.mark.parametrize(
    ("section", "line", "message"),
    [
        ("rules:\n    - slots: pin", 3, "Did you mean 'slot'"),
        ("rules:\n    - kind: e-mail", 3, "Did you mean 'email'"),
        ("rules:\n    - slot: a\n    - slot: a", 4, "has a rule already"),
        ("rules:\n    - {slot: a, pattern: '[a'}", 3, "not a regular expression"),
        ("rules:\n    - {kind: card, secret: true}", 3, "Only a slot"),
        ("rules:\n    - slot: a\n      anonymization: {type: hash}", 4, "mask or redact"),
        ("rules:\n    - slot: a\n      anonymization:\n        redaction_char: #", 5, "in quotes"),
        ("tracker_store_settings:\n    deletion:\n      cron: 0 0 * * *", 3, "needs 'min_after_session_end'"),
        ("tracker_store_settings:\n    deletion:\n      min_after_session_end: 2h", 4, "must be a number"),
    ],
)
def test_a_mistake_in_the_section_is_named_with_its_line(tmp_path, section, line, message):
    (file := tmp_path / "endpoints.yml").write_text(f"privacy:\n  {section}\n")
    with pytest.raises(ProjectError, match=message) as refused:
        read_endpoints(file)
    assert refused.value.source.line == line


def test_a_misspelt_slot_is_refused():
    with pytest.raises(ProjectError, match="Did you mean 'patient_name'"):
        check_slots(policy({"slot": "patient_nmae"}), ["patient_name"], has_other_domains=False)


@pytest.mark.parametrize(
    ("keys", "is_masked", "message"),
    [
        ({"stream_pii": False}, False, "no 'privacy' section"),
        ({"stream_pii": True}, True, "only masked events"),
    ],
)
def test_a_broker_that_expects_the_other_stream_is_refused(keys, is_masked, message):
    with pytest.raises(ProjectError, match=message):
        broker_from_endpoint(endpoint_from_dict({"type": "file", **keys}), is_masked=is_masked)
