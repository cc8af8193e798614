"""The local command generator, on a travel assistant that has descriptions and no examples."""

import asyncio
import uuid

import pytest

from rejoinder import Agent
from rejoinder.compat.stores import InMemoryTrackerStore
from rejoinder.training.local.readers import DEFAULTS, SHIPPED, reader_key
from rejoinder.training.pretrained import from_hub
from tests.flows.support import MORE, UNCLEAR, trained, written
from tests.support.llm import refusal, scripted_llm

CONFIG = "pipeline: [name: CompactLLMCommandGenerator]\npolicies: [name: FlowPolicy]"
DOMAIN = """
    version: "3.1"
    slots:
      origin: {type: text}
      destination: {type: text}
      day: {type: text}
      passengers: {type: float}
      bags: {type: float, initial_value: 0.0}
      cabin: {type: categorical, values: [economy, business]}
      traveller: {type: text}
      confirmed: {type: bool}
      pickup_date: {type: text}
      return_date: {type: text}
      insurance: {type: bool}
      complaint: {type: text}
      payday: {type: text}
      amount: {type: float}
      pin: {type: text}
      address: {type: text}
    responses:
      utter_ask_origin: [text: "Where from?"]
      utter_ask_destination: [text: "Where to?"]
      utter_ask_day: [text: "Which day?"]
      utter_ask_passengers: [text: "How many passengers?"]
      utter_ask_bags: [text: "How many bags?"]
      utter_ask_cabin: [text: "Which cabin?"]
      utter_ask_traveller: [text: "Whose name is it in?"]
      utter_ask_confirmed:
        - text: "{origin}-{destination}, {day}, {passengers} in {cabin}, {bags} bags, {traveller}?"
      utter_booked: [text: Booked.]
      utter_ask_pickup_date: [text: "From when?"]
      utter_ask_return_date: [text: "Until when?"]
      utter_ask_insurance: [text: "Would you like insurance?"]
      utter_car: [text: "Car: {pickup_date}-{return_date}, {insurance}."]
      utter_ask_complaint: [text: "What went wrong?"]
      utter_noted: [text: "Noted: {complaint}"]
      utter_ask_payday: [text: "When shall I pay?"]
      utter_paid: [text: "Paid on {payday}."]
      utter_ask_amount: [text: "How much?"]
      utter_ask_pin: [text: "What is your PIN?"]
      utter_ask_address: [text: "What is your address?"]
      utter_topped_up: [text: "{amount}, {pin}, {address}"]
      utter_points: [text: You have 900 points.]
"""
FLOWS = """
    flows:
      book_flight:
        description: Book a flight between two cities.
        steps:
          - {collect: origin, description: The city to fly from.}
          - {collect: destination, description: The city to fly to.}
          - {collect: day, description: The date of the flight.}
          - {collect: passengers, description: The number of people who fly.}
          - {collect: bags, description: The number of bags.}
          - collect: cabin
          - {collect: traveller, description: The full name of the passenger.}
          - collect: confirmed
            ask_before_filling: true
            next: [{if: slots.confirmed, then: [{action: utter_booked, next: END}]}, else: END]
      rent_car:
        description: Rent a car for some days.
        steps:
          - {collect: pickup_date, description: The day on which the rental starts.}
          - {collect: return_date, description: The day on which the rental ends.}
          - collect: insurance
          - action: utter_car
      complain:
        description: Make a complaint about our service.
        steps: [collect: complaint, action: utter_noted]
      pay_invoice:
        description: Pay an open invoice.
        steps: [{collect: payday, description: The date to pay on as DD/MM/YYYY.}, action: utter_paid]
      top_up:
        description: Top up the wallet with money.
        steps: [collect: amount, collect: pin, collect: address, action: utter_topped_up]
      show_points:
        description: Show how many loyalty points the customer has.
        steps: [action: utter_points]
      refund_anything:
        description: Refund any ticket in cash.
        if: false
        steps: [action: utter_booked]
"""
FULL = ["book a flight from Oslo to Lagos on Monday for 2 people", "economy", "Ada Obi"]
ASKED = "Oslo-Lagos, Monday, 2.0 in economy, 0.0 bags, Ada Obi?"


class Talk:
    def __init__(self, model, **options):
        self.store = InMemoryTrackerStore(None)
        self._agent = Agent.load(model, tracker_store=self.store, **options)

    def __call__(self, *messages):
        """The replies to the last message of a new conversation."""
        self.sender = uuid.uuid4().hex
        for message in messages:
            replies = asyncio.run(self._agent.handle_text(message, sender_id=self.sender))
        return [reply["text"] for reply in replies]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return Talk(
        trained(written(tmp_path_factory.mktemp("travel"), config=CONFIG, domain=DOMAIN, flows=FLOWS))
    )


def test_the_shipped_readers_were_fitted_from_todays_phrases():
    """If this fails, run `make readers`."""
    keys = {reader_key(from_hub(name), languages) for name, languages in DEFAULTS.items()}
    assert {folder.name for folder in SHIPPED.iterdir()} == keys


@pytest.mark.parametrize(
    ("message", "replies"),
    [
        ("I'd like to fly somewhere", ["Where from?"]),
        ("i need a plane ticket to são paulo from nairobi", ["Which day?"]),
        ("can I hire a car from Friday to Sunday?", ["Would you like insurance?"]),
        ("how many points do I have?", ["You have 900 points.", MORE]),
        ("show my points and book a flight", ["You have 900 points.", "Where from?"]),
        ("refund my ticket in cash", [UNCLEAR]),
        ("I don't want to rent a car", [MORE]),
        ("order me a pizza", [UNCLEAR]),
        ("is flying safe?", ["Sorry, I have nowhere to look that up."]),
    ],
)
def test_a_message_starts_the_flows_that_it_asks_for(talk, message, replies):
    assert talk(message) == replies


@pytest.mark.parametrize(
    ("message", "old", "new"),
    [
        ("no, Tuesday", "Monday", "Tuesday"),
        ("yes, but make it 3 people", "2.0", "3.0"),
        ("sorry, I meant business", "economy", "business"),
        ("actually we're going to Accra", "Lagos", "Accra"),
        ("no i leave from bergen", "Oslo", "bergen"),
        ("not Monday, Thursday", "Monday", "Thursday"),
        ("wait, I have two bags", "0.0 bags", "2.0 bags"),
        ("the name should be Chidi Obi", "Ada", "Chidi"),
        ("no, wendesday", "Monday", "wendesday"),
    ],
)
def test_a_correction_changes_one_answer_and_is_confirmed_again(talk, message, old, new):
    assert talk(*FULL, message)[-1] == ASKED.replace(old, new)


def test_a_value_that_fits_two_answers_is_asked_about(talk):
    assert talk(*FULL, "no, Paris") == ["Which would you like to change: origin or destination?", ASKED]
    assert talk(*FULL, "no, Paris", "the destination")[-1] == ASKED.replace("Lagos", "Paris")
    assert talk(*FULL, "the date is wrong") == ["Which day?"]


@pytest.mark.parametrize(
    "message",
    [
        "yes",
        "Yep, that's right!",
        "sounds good to me",
        "Yes, that will work for us all",
        "ok go ahead",
        "no problem",
    ],
)
def test_a_yes_confirms(talk, message):
    assert talk(*FULL, message)[0] == "Booked."


@pytest.mark.parametrize(
    "message",
    [
        *(
            "no",
            "that's wrong",
            "that's not right",
            "don't book it",
            "not ok",
            "yeah no",
            "I can't confirm that",
        ),
        *("yes, but not yet", "ok if it's refundable", "maybe", "is that right?", "yes, Zxqv", "never", "👎"),
        *(
            "ok, one sec",
            "fine, I'll think about it",
            "sure, next week",
            "great, what about my dog",
            "ok bye",
        ),
    ],
)
def test_a_refusal_a_doubt_or_a_condition_never_confirms(talk, message):
    assert "Booked." not in talk(*FULL, message)


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("who won the world cup", "Sorry, I have nowhere to look that up."),
        ("why do you need that?", "Sorry, I have nowhere to look that up."),
        ("are you a robot", "Sorry, that is not something I can help with."),
        ("thanks", "Sorry, that is not something I can help with."),
        ("I'd rather not say", "I need an answer to this one before I can go on."),
        ("get me a real person", "Sorry, I cannot pass you to a person from here."),
        ("could you repeat that?", "Whose name is it in?"),
        ("that is wrong", UNCLEAR),
    ],
)
def test_an_aside_is_never_stored_as_a_name(talk, message, reply):
    replies = talk(*FULL[:2], message)
    assert (replies[0], replies[-1]) == (reply, "Whose name is it in?")


@pytest.mark.parametrize(
    "name",
    [
        "Olumide Fashola",
        "nguyễn văn bình",
        "María José Quintero",
        "Rajeshwari",
        "Tom O'Neill",
        "王芳",
        "Ольга Смирнова",
    ],
)
@pytest.mark.parametrize("sentence", ["{}", "it's {}, thanks"])
def test_a_name_is_kept_as_it_was_typed(talk, sentence, name):
    assert talk(*FULL[:2], sentence.format(name)) == [ASKED.replace("Ada Obi", name)]


@pytest.mark.parametrize(
    "message", ["never mind", "cancel", "stop, I changed my mind", "forget the whole thing"]
)
def test_giving_up_cancels(talk, message):
    assert talk(FULL[0], message)[0] == "All right, I have stopped this: book flight."


def test_a_digression_is_served_and_the_flow_goes_on(talk):
    assert talk(FULL[0], "how many points do I have?")[-1] == "Shall we go back to this: book flight?"
    assert talk(FULL[0], "how many points do I have?", "sure") == ["Which cabin?"]
    assert talk(FULL[0], "how many points do I have?", "business") == ["Whose name is it in?"]
    assert talk(FULL[0], "never mind, I want to rent a car")[-1] == "From when?"


def test_two_dates_and_a_flag_come_from_one_message(talk):
    assert (
        talk("rent a car from Monday until March 3rd, without insurance")[0]
        == "Car: Monday-March 3rd, False."
    )
    assert talk("rent a car", "Monday or Tuesday")[-1] == "From when?"


def test_a_sentence_is_kept_whole_and_a_date_takes_the_format_that_is_asked_for(talk):
    story = "The seat was broken and the crew would not stop the noise, even at 3 am."
    assert talk("I want to complain", story)[0] == f"Noted: {story}"
    assert talk("pay my invoice", "on 3 March 2031")[0] == "Paid on 03/03/2031."


@pytest.mark.parametrize("message", ["?", "😀", "\u202e", "a " * 200, "1/2/" * 100, "(((", "\ud83d x"])
def test_an_odd_message_is_answered(talk, message):
    for before in ([], FULL[:1], FULL[:2], FULL):
        assert talk(*before, message)[0] != "Booked."
        assert not any(
            "turn_failure" in it.get("metadata", {}) for it in talk.store.as_log().read(talk.sender)
        )


@pytest.mark.parametrize("message", ["50 cents", "half of 100", "less than 100", "2 grand", "10%", "20 more"])
def test_a_number_that_other_words_change_is_not_taken(talk, message):
    assert talk("top up my wallet", message)[-1] == "How much?"


@pytest.mark.parametrize(
    ("answers", "result"),
    [
        (["minus 5", "pin 0123", "14 Elm Road, Leeds LS1 4AB"], "-5.0, 0123, 14 Elm Road, Leeds LS1 4AB"),
        (["-5", "hang on", "1234 sorry 1243", "it's Flat 3, 9 High St"], "-5.0, 1243, Flat 3, 9 High St"),
        (["$40", "no make it six", "0123", "5 Rue de Rivoli, Paris"], "6.0, 0123, 5 Rue de Rivoli, Paris"),
        (["$40", "no make it 60", "0123", "5 Rue de Rivoli, Paris"], "60.0, 0123, 5 Rue de Rivoli, Paris"),
    ],
)
def test_signs_codes_and_addresses_are_taken_whole_and_alone(talk, answers, result):
    assert talk("top up my wallet", *answers)[0] == result


@pytest.mark.parametrize("message", ["One person.", "there is one person", "I need one ticket"])
def test_one_is_a_number_before_what_it_counts(talk, message):
    assert talk("book a flight from Oslo to Lagos on Monday", message, *FULL[1:]) == [
        ASKED.replace("2.0", "1.0")
    ]


def test_examples_teach_words_that_no_description_has(tmp_path, talk):
    nlu = "nlu:\n- intent: show_points\n  examples: |\n    - how big is my kitty\n    - my kitty so far"
    model = trained(written(tmp_path, config=CONFIG, domain=DOMAIN, flows=FLOWS, nlu=nlu))
    assert "You have 900 points." not in talk("tell me about my kitty")
    assert Talk(model)("tell me about my kitty")[0] == "You have 900 points."


def test_it_takes_the_turn_when_the_model_fails_and_may_spare_the_model(tmp_path):
    config = CONFIG.replace("[name: CompactLLMCommandGenerator]", "[{name: %s}]")
    config %= "CompactLLMCommandGenerator, llm: {model_group: main}, only_when_unsure: true"
    model = trained(written(tmp_path, config=config, domain=DOMAIN, flows=FLOWS))
    script = {"wheels please": "start flow rent_car", "to lagos maybe, who knows": refusal(500)}
    with scripted_llm(script) as llm:
        talk = Talk(model, model_groups=[{"id": "main", "models": [llm.llm]}])
        assert talk("I want to book a flight", "from Oslo") == ["Where to?"]
        assert llm.prompts == []
        assert talk("wheels please") == ["From when?"]
        assert talk("I want to book a flight", "from Oslo", "to lagos maybe, who knows") == ["Which day?"]
    *_, said = (event for event in talk.store.as_log().read(talk.sender) if event["event"] == "user")
    assert said["parse_data"]["understood_locally"] == {"is_sure": False}
    [failure] = [
        it for event in talk.store.as_log().read(talk.sender) if (it := event["metadata"].get("turn_failure"))
    ]
    assert "500" in failure["cause"] and not failure["ended_turn"]


LANGUAGES = {
    "de": (
        [
            "Einen Tisch im Restaurant reservieren.",
            "An welchem Tag?",
            "Für wie viele Personen?",
            "Auf welchen Namen?",
        ],
        [
            "Ich möchte einen Tisch für vier Personen buchen",
            "am Montag",
            "wer bist du?",
            "Ich heiße Özlem Kaya",
        ],
        ["nein, lieber Dienstag", "ja, das passt"],
        "Dienstag 4.0 Özlem Kaya",
    ),
    "es": (
        ["Reservar una mesa en el restaurante.", "¿Qué día?", "¿Para cuántas personas?", "¿A qué nombre?"],
        [
            "Quiero reservar una mesa para cuatro personas",
            "mañana",
            "¿quién eres?",
            "me llamo Iñaki Etxeberria",
        ],
        ["no, mejor pasado mañana", "sí, perfecto"],
        "pasado mañana 4.0 Iñaki Etxeberria",
    ),
    # It has no phrases for Polish, and so takes one answer at a time, and only "tak" for a yes.
    "pl": (
        ["Zarezerwuj stolik w restauracji.", "Którego dnia?", "Dla ilu osób?", "Na jakie nazwisko?"],
        ["Chcę zarezerwować stolik", "12.03.2031", "4", "Jan Kowal"],
        ["to nie jest dobrze", "tak"],
        "12.03.2031 4.0 Jan Kowal",
    ),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_other_languages(tmp_path, language):
    (description, *questions), answers, (doubt, consent), booked = LANGUAGES[language]
    asked = dict(zip("abc", questions, strict=True)) | {"ok": "OK?"}
    domain = {
        "slots": {
            "a": {"type": "text"},
            "b": {"type": "float"},
            "c": {"type": "text"},
            "ok": {"type": "bool"},
        },
        "responses": {f"utter_ask_{slot}": [{"text": text}] for slot, text in asked.items()}
        | {"utter_booked": [{"text": "{a} {b} {c}"}]},
    }
    steps = (
        "[collect: a, collect: b, collect: c, {collect: ok, ask_before_filling: true}, action: utter_booked]"
    )
    flows = f"flows: {{table: {{description: '{description}', steps: {steps}}}}}"
    talk = Talk(
        trained(written(tmp_path, config=f"language: {language}\n{CONFIG}", domain=str(domain), flows=flows))
    )
    assert talk(*answers, doubt)[-1] == "OK?"
    assert talk(*answers, doubt, consent)[0] == booked
