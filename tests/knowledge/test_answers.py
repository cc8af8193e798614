"""The clinic's documents, as a patient and as the team meet them."""

import uuid
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.conversation.failures import FAILURE
from rejoinder.knowledge.passages import Passage, sentences
from rejoinder.knowledge.quoting import quotation
from rejoinder.knowledge.words import Words
from tests.knowledge.support import NO_ANSWER, PARKING, PARKING_SOURCE, Asker, configure
from tests.support.server import rejoinder

ASKS_NAME = "What is the patient's name?"


def last_replies(server, *texts):
    sender = uuid.uuid4().hex
    return [server.say(sender, text) for text in texts][-1]


def test_an_answer_is_a_quotation_with_its_file_and_heading(served):
    assert last_replies(served, "where can I park?") == [PARKING, f"Source: {PARKING_SOURCE}"]


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["how much is a blood test?"], "Each kind of visit has a fixed price:\n- Visit: Consultation"),
        (["what should I bring?"], "appointment:\n- a photo ID"),
        (["when do I get my results"], "Most results arrive within five working days."),
        (["I need a repeat prescription"], "Hand in the slip"),
        (["wher can i prak my car"], "Mill Lane"),
        (["parking?"], "Mill Lane"),
        (["where can I park?", "how much does it cost?"], "£1.50"),
        (["where can I park?", "and how much is it?"], "£1.50"),
        (["do you take insurance?"], "We accept most"),
        (["where can I park?", "thanks", "is it free?"], "free for two hours"),
        (["where can I park?", "can I pay by card?"], "by card or in cash"),
        (["when are you open?"], "We are open from Monday"),
        (["I want to cancel my appointment"], "You have no appointment"),
        (["hello"], "I am the assistant"),
    ],
)
def test_each_message_finds_its_passage_or_its_flow(served, texts, words):
    assert words in last_replies(served, *texts)[0]


@pytest.mark.parametrize(
    "texts",
    [
        ["what is the capital of France?"],
        ["how much is an x-ray?"],
        ["can I charge my electric car in the car park?"],
        ["do you have wifi?", "is it free?"],
        ["where can I park?", "is there a height limit?"],
    ],
)
def test_a_passage_on_the_subject_that_does_not_answer_is_not_quoted(served, texts):
    assert last_replies(served, *texts) == [NO_ANSWER]


@pytest.mark.parametrize(
    "text", ["where can I park \ud83d?", "why " * 500 + "?", "{{ 7 * 7 }} [SEP] {when}?"]
)
def test_an_odd_question_is_no_failure(served, text):
    body = f'{{"sender": "odd", "message": "{text.encode("unicode_escape").decode()}"}}'
    assert served.post("/webhooks/rest/webhook", content=body).json()
    assert not any(FAILURE in event.get("metadata", {}) for event in served.tracker("odd")["events"])


def test_a_question_in_mid_booking_is_answered_and_the_booking_goes_on(served):
    served.say("mid", "book an appointment on Tuesday at 3")
    assert served.say("mid", "where can I park?")[::2] == [PARKING, ASKS_NAME]
    assert served.say("mid", "do you have wifi?") == [NO_ANSWER, ASKS_NAME]
    assert served.say("mid", "John Park")[0].endswith("at 3 pm for John Park?")
    assert served.say("mid", "is there a cancellation fee?")[0].startswith("Cancelling is free")
    assert served.say("mid", "yes")[0].startswith("Booked: Tuesday")


def test_the_inspector_has_the_passages_and_their_scores(served):
    exchange = served.post("/inspector/exchange", json={"sender": "seen", "message": "where can I park?"})
    [search] = exchange.json()["turns"][-1]["searches"]
    first, *others = search["passages"]
    assert search["answered"] and search["confidence"] > 0.5 and first["text"] == PARKING
    assert len(others) == 3 and all(first["score"] > it["score"] for it in others)


def test_unanswered_questions_are_listed_with_the_nearest_passage(served):
    for text in (
        "Is there a lost property office?",
        "is there a lost  property office",
        "can I pay by card?",
    ):
        last_replies(served, text)
    listed = rejoinder(served.project, "conversations", "unanswered").stdout
    assert "    2  is there a lost property office   [" in listed and "by card" not in listed


def test_a_replay_shows_what_a_changed_document_would_say(served, clinic):
    last_replies(served, "can I pay by card?")
    fees = clinic / "docs/fees.md"
    fees.write_text(fees.read_text().replace("by card or in cash", "by card only"))
    rejoinder(clinic, "train")
    shown = rejoinder(served.project, "replay", clinic / "models", check=False).stdout
    assert "by card or in cash" in shown and "by card only" in shown


def test_a_story_assistant_searches_as_its_fallback(clinic):
    Path("config.yml").write_text(
        "pipeline: [name: DIETClassifier, {name: FallbackClassifier, threshold: 0.95}]\n"
        "policies: [{name: RulePolicy, core_fallback_action_name: action_trigger_search}, "
        "name: EnterpriseSearchPolicy]"
    )
    Path("domain.yml").write_text("intents: [greet, pay]\nresponses: {utter_hi: [text: Hi.]}")
    Path("data/flows.yml").write_text(
        'nlu: [{intent: greet, examples: "- hello\\n- hi"}, '
        '{intent: pay, examples: "- can I pay by card?"}]\n'
        "rules:\n- {rule: hi, steps: [intent: greet, action: utter_hi]}\n"
        "- {rule: ask, steps: [intent: nlu_fallback, action: action_trigger_search]}"
    )
    ask = Asker()
    assert ask("where can I park?", "hello") == ["Hi."]
    assert ask("hello", "where can I park?") == [PARKING, f"Source: {PARKING_SOURCE}"]
    assert ask("do you have wifi?") == [NO_ANSWER]
    # No rule has this intent, so the policy's own fallback answers, and only once.
    assert len(paying := ask("can I pay by card?")) == 2 and "in cash" in paying[0]


def test_extractive_search_gives_the_stored_answer_and_nothing_else(clinic):
    configure(use_generative_llm=False, llm={"model_group": "absent"})
    Path("docs/more.txt").write_text("Q: Which command starts over?\nA: /restart\n")
    ask = Asker()
    assert ask("what do I do in an emergency?") == ["Ring 999 at once. Do not wait for an appointment."]
    assert ask("which command starts over?") == ["“/restart”"]


FILLER = " ".join(f"Sentence number {number} is about something else entirely." for number in range(8))
STEPS = "To reset it:\n" + "\n".join(
    f"{number}. Press the button and wait for it to blink." for number in range(1, 13)
)
ROWS = "\n".join(f"- Room {number} is at the far end of the corridor." for number in range(12))


@pytest.mark.parametrize(
    ("text", "sought", "quoted"),
    [
        (f"{FILLER}\nWe lend crutches. They cost £5.", "cost", "We lend crutches. They cost £5."),
        (f"{FILLER}\nParking is free. But not on Sundays.", "free", "Parking is free. But not on Sundays."),
        (f"{FILLER}\nSee Dr. Li, e.g. on Monday.\n{FILLER}", "Monday", "See Dr. Li, e.g. on Monday."),
        (
            f"Bikes are free.\n{FILLER} It applies only to suites.",
            "Bikes",
            "Bikes are free.\n…\nIt applies only to suites.",
        ),
        (f"{FILLER}\n{STEPS}", "7.", STEPS),
        (f"Rooms:\n{ROWS}", "Room 7", "Rooms:\n…\n- Room 7 is at the far end of the corridor."),
    ],
)
def test_a_quotation_keeps_what_it_cannot_be_understood_without(text, sought, quoted):
    assert (
        quotation(Passage("", "", text), sought, lambda piece: 9 * (sought in piece), Words("en")) == quoted
    )


@settings(max_examples=60)
@given(st.text("Ab .?!\n-1。”", min_size=1, max_size=900), st.randoms(use_true_random=False))
def test_a_quotation_has_no_word_of_its_own(text, chance):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    quoted = quotation(Passage("", "", text), "b", lambda piece: chance.uniform(-9, 9), Words("en"))
    letters = iter(text)
    assert all(letter in letters for letter in "".join(quoted.replace("…", "").split()))


def test_a_flow_that_tells_the_users_own_facts_beats_a_passage_on_how_to_find_them(clinic):
    Path("docs/app.txt").write_text("Q: When is my appointment?\nA: Look in your confirmation letter.")
    assert Asker()("when is my appointment?")[0] == "You have no appointment at the moment."


BOOK = "book an appointment on Monday at 10 for Ann Lee"


@pytest.mark.parametrize(
    "question",
    [
        "will my results be ready by Friday?",
        "is Dr Patel in on Tuesday?",
        "can I bring my husband Tom?",
        "is parking free after 5?",
        "what if I need to cancel?",
    ],
)
def test_a_question_that_names_a_day_or_a_person_changes_nothing(served, question):
    asked = last_replies(served, BOOK)[-1]
    assert last_replies(served, BOOK, question)[-1] == asked and "Monday" in asked


@pytest.mark.parametrize("offer", ["can we do Friday?", "how about Friday?"])
def test_a_question_that_offers_a_day_changes_it(served, offer):
    assert last_replies(served, BOOK, offer)[-1].startswith("Shall I book Friday")


def test_thanks_for_an_answer_confirm_nothing(served):
    assert last_replies(served, BOOK, "how much is a consultation?", "ok thanks")[-1].startswith(
        "Shall I book"
    )
    assert last_replies(served, BOOK, "how much is a consultation?", "ok, book it")[0].startswith("Booked")


def test_a_yes_to_other_words_comes_with_its_own_question(served):
    assert last_replies(served, "can I have an interpreter?")[0].startswith("Yes.")
    assert last_replies(served, "is the interpreter free?")[0].startswith(
        "Q: Can I have an interpreter?\nA: Yes"
    )


def test_a_question_that_is_a_flows_example_starts_that_flow(clinic):
    Path("data/nlu.yml").write_text(
        "nlu: [{intent: book_appointment, examples: '- is there a free slot soon?'}]"
    )
    assert Asker()("Is there a free slot soon?") == ["What day and time would suit you?"]


WISH = "I want to book an appointment"


@pytest.mark.parametrize(
    ("before", "text"),
    [
        ([WISH], "Monday at 10. Where can I park?"),
        ([WISH], "monday at 10 and where can I park"),
        ([WISH], "Monday at 10, by the way where can I park?"),
        ([WISH], "Where can I park? Monday at 10 please"),
        ([], "Book an appointment for Monday at 10, and where can I park?"),
    ],
)
def test_an_answer_and_a_question_in_one_message_both_count(served, before, text):
    assert last_replies(served, *before, text) == [PARKING, f"Source: {PARKING_SOURCE}", ASKS_NAME]


def test_a_question_beside_an_answer_gives_no_value_and_may_be_a_flows(served):
    assert last_replies(served, WISH, "Monday at 10. Is Dr Patel in?") == [NO_ANSWER, ASKS_NAME]
    said = (WISH, "Monday at 10. When are you open?")
    assert last_replies(served, *said)[0].startswith("We are open")
    assert last_replies(served, *said, "yes")[-1] == ASKS_NAME


@pytest.mark.parametrize(
    "text",
    [
        "Monday at 10, is that possible?",
        "Monday. Can you do 10am?",
        "Monday. Are there any appointments at 10am?",
        "Monday at 10, would be best.",
    ],
)
def test_a_question_about_the_answer_itself_is_not_searched_for(served, text):
    assert last_replies(served, WISH, text) == [ASKS_NAME]


def test_what_only_leads_up_to_a_question_starts_and_confirms_nothing(served):
    parking = [PARKING, f"Source: {PARKING_SOURCE}"]
    assert last_replies(served, "I have an appointment tomorrow. Where can I park?") == parking
    assert last_replies(served, BOOK, "no, is Dr Patel available on Tuesday?")[-1].startswith("Shall I book")
    assert last_replies(served, BOOK, "yes, but where can I park?")[-1].startswith("Shall I book")
