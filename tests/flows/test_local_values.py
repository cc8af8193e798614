"""The local command generator on values that are easily cut short or missed, and on twin flows."""

import pytest

from tests.flows.support import MORE, UNCLEAR, trained, written
from tests.flows.test_local import CONFIG, Talk

DOMAIN = """
    version: "3.1"
    slots:
      partner: {type: text}
      day: {type: text}
      court: {type: categorical, values: [indoor, outdoor], initial_value: outdoor}
      signed: {type: bool, initial_value: false}
      fragile: {type: bool, initial_value: false}
      confirmed: {type: bool}
      playlist_name: {type: text, initial_value: Untitled}
      book_title: {type: text}
    responses:
      utter_ask_partner: [text: "Who do you play with?"]
      utter_ask_day: [text: "Which day?"]
      utter_ask_court: [text: "Which court?"]
      utter_ask_signed: [text: "Signed for?"]
      utter_ask_confirmed: [text: "{partner}, {day}, {court}?"]
      utter_ask_playlist_name: [text: "What shall I call it?"]
      utter_created: [text: "Created {playlist_name}."]
      utter_ask_book_title: [text: "Which book?"]
      utter_borrowed: [text: "Borrowed {book_title}."]
      utter_sent: [text: "Sent, {signed}."]
      utter_tracked: [text: Tracked.]
"""
FLOWS = """
    flows:
      arrange_match:
        description: Arrange a tennis match.
        steps:
          - {collect: partner, description: The person to play with.}
          - {collect: day, description: The date of the match.}
          - collect: court
          - {collect: confirmed, ask_before_filling: true}
      create_playlist:
        description: Create an empty playlist.
        steps: [collect: playlist_name, action: utter_created]
      borrow_book:
        description: Borrow a book from the library.
        steps: [collect: book_title, action: utter_borrowed]
      send_parcel:
        description: Have something delivered to a friend.
        steps: [collect: signed, collect: fragile, action: utter_sent]
      claim_parcel:
        description: Claim a parcel from someone.
        steps: [collect: signed, collect: fragile, action: utter_tracked]
"""
MATCH = "arrange a tennis match with Priya on Monday"


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return Talk(trained(written(tmp_path_factory.mktemp("club"), config=CONFIG, domain=DOMAIN, flows=FLOWS)))


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("no, with Omar on Friday", "Omar, Friday, outdoor?"),
        ("I would like next Thursday", "Priya, next Thursday, outdoor?"),
        ("no, I don't think I can be there on Tuesday. Try Friday", "Priya, Friday, outdoor?"),
        ("no, I'm not free on Tuesday", "Which day?"),
        ("that's not right make it Tuesday", "Priya, Tuesday, outdoor?"),
        ("no, inside", "Priya, Monday, indoor?"),
        ("I'd prefer to play inside, on Friday", "Priya, Friday, indoor?"),
        ("no, let's play under a roof", "Which court?"),
        ("no, it's too expensive", MORE),
    ],
)
def test_a_correction_is_taken_whole_or_else_asked_for(talk, message, asked):
    assert talk(MATCH, message)[-1] == asked


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("create a playlist called running", "running"),
        ("make a new playlist named songs for the car please", "songs for the car"),
        ("create a playlist and call it deep focus", "deep focus"),
        ("create a playlist titled Sunday Mornings", "Sunday Mornings"),
        ("create a playlist for Anna", "Untitled"),
        ("my name is Anna, create a playlist", "Untitled"),
        ("my friend called asking me to create a playlist", "Untitled"),
    ],
)
def test_a_name_that_is_never_asked_for_is_taken_from_the_request(talk, message, name):
    assert talk(message)[0] == f"Created {name}."


@pytest.mark.parametrize("title", ["The Museum of Words and Lost Things", "Death of a Salesman"])
def test_a_title_is_not_cut_at_a_small_word(talk, title):
    assert talk("borrow a book", f"I'd like to read {title} please")[0] == f"Borrowed {title}."


def test_an_odd_name_from_the_request_is_believed_when_it_comes_again(talk):
    assert talk("I wanna borrow Yeahyeah") == ["Which book?"]
    assert talk("I wanna borrow Yeahyeah", "Yeahyeah")[0] == "Borrowed Yeahyeah."


def test_of_twin_flows_the_named_one_starts_or_else_the_user_is_asked(talk):
    assert talk("I want to send a parcel")[0] == "Sent, False."
    assert talk("I need help sending a parcel")[0] == "Sent, False."
    assert talk("I need to claim a parcel")[0] == "Tracked."
    assert talk("help me with a parcel")[0].startswith("Which do you mean")


def test_a_yes_or_no_value_outlasts_the_question_which_flow_is_meant(talk):
    assert talk("help me with a signed parcel", "send parcel")[0] == "Sent, True."


def test_a_refusal_in_the_words_of_a_description_starts_nothing(talk):
    assert talk("I want a game of tennis") == ["Who do you play with?"]
    assert talk("I don't want a game of tennis") in ([MORE], [UNCLEAR])
    assert talk("I don't want to wait, arrange a tennis match") == ["Who do you play with?"]
