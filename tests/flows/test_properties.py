"""Whatever a model or a typist sends, in whatever order."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.conversation import events as ev
from rejoinder.conversation.snapshot import resume, take_snapshot
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import ActionFailedError
from rejoinder.model.model import load_model
from rejoinder.runtime.effects import Effects
from rejoinder.runtime.trackers import _NoSummary
from rejoinder.runtime.turn import Turn

FLOWS = ["transfer", "add_payee", "balance", "log_in", "log_out", "close_account", "complain", "block_card"]
VALUES = {
    "payee": ["Ann", "Nova", "null"],
    "amount": ["5", "13", "0", "lots"],
    "timing": ["now", "later"],
    "day": ["Monday"],
    "confirmed": ["true", "false"],
    "iban": ["DE1", "bad"],
    "account": ["savings"],
    "pin": ["0000"],
    "complaint": ["/close_account"],
    "authenticated": ["true"],
    "card": ["forged"],
    "continue_interrupted_flow_confirmation": ["true", "false"],
    "interrupted_flow_to_continue": ["transfer", "close_account", "none"],
}
PAIRS = [(slot, value) for slot, values in VALUES.items() for value in values]
FULL = "start flow transfer\nset slot payee Ann\nset slot amount 5\nset slot timing now"
commands = st.one_of(
    st.sampled_from([f"start flow {flow}" for flow in (*FLOWS, "pattern_restart", "gone")] + [FULL] * 3),
    st.sampled_from([f"set slot {slot} {value}" for slot, value in PAIRS]),
    st.sampled_from(
        ["set slot confirmed true", "cancel flow", "SkipQuestion()", "offtopic reply", "hand over"]
    ),
    st.sampled_from(["repeat message", "provide info", "disambiguate flows close_account balance transfer"]),
)
payloads = st.sampled_from(
    [f"/SetSlots({slot}={value})" for slot, value in PAIRS if slot != "card"]
    + ["/close_account", "/transfer", "/session_start", "/silence_timeout"]
)
said = st.lists(commands, min_size=1, max_size=4).map("\n".join)
conversations = st.lists(st.one_of(said, said, payloads), min_size=4, max_size=14)


class Scripted(Effects):
    answer = ""

    def ask_model(self, llm, prompt):
        return {"text": self.answer, "usage": {}}

    def call_action(self, name, tracker):
        if name == "action_transfer" and tracker.get_slot("amount") == 13:
            raise ActionFailedError("The bank is down.")
        if name == "action_transfer":
            self.transfers.append(tracker.current_slot_values())
        known = {"event": "slot", "name": "payee_is_known", "value": tracker.get_slot("payee") != "Nova"}
        results = {
            "action_look_up_payee": {"events": [known]},
            "action_ask_card": {"responses": [{"text": "Card?"}]},
        }
        return results.get(name, {})


@pytest.fixture(scope="module")
def model(trained_bank):
    return load_model(trained_bank / "models")


def take_turn(tracker, model, message):
    effects = Scripted(model, "rest")
    effects.answer, effects.transfers = message, []
    turn = Turn(tracker, effects)
    turn.hear(message if message.startswith("/") else "words")
    turn.act_until_listening()
    turn.end()
    return turn, effects.transfers


def through_json(value):
    return json.loads(json.dumps(value))


@settings(max_examples=40)
@given(conversations)
def test_the_stack_replays_to_the_same_state_and_no_guard_or_confirmation_is_passed(model, messages):
    tracker, log, question = model.tracker("ann", []), [], None
    read = lambda start, stop: log[start:stop]  # noqa: E731
    resumed, replayed = model.tracker("ann", []), model.tracker("ann", [])
    for message in messages:
        snapshot = through_json(take_snapshot(resumed, _NoSummary()))
        resumed = Tracker("ann", model.domain.slots_by_name, read)
        resume(resumed, snapshot, _NoSummary())
        turn, transfers = take_turn(tracker, model, message)
        assert take_turn(resumed, model, message)[0].replies == turn.replies
        log += ev.events_from_json(through_json([event.as_dict() for event in turn.events]))
        replayed.extend(log[replayed.position :])
        for other in (resumed, replayed):
            assert other.stack == tracker.stack
            assert other.current_slot_values() == tracker.current_slot_values()

        assert ev.FlowStarted("close_account") not in turn.events
        assert not tracker.get_slot("authenticated") and tracker.get_slot("card") is None
        assert all(failure.action == "action_transfer" for failure in turn.failures)
        assert turn.replies or message == "/session_start"
        roots = [frame["flow_id"] for frame in tracker.stack if frame.get("frame_type", "call") != "call"]
        assert len(roots) == len(set(roots)) and len(tracker.stack) <= 3 * len(roots) + 3
        for sent in transfers:
            # Money moves only as it was last put to the user.
            asked = f"Send {sent['amount']} to {sent['payee']}"
            assert sent["amount"] > 0 and question.startswith(asked)
        question = turn.replies[-1].get("text") if turn.replies else None
