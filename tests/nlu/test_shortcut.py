"""Which messages are read without the encoder, and that it changes no answer."""

import pytest

from rejoinder.encoder import Encoder

DATA = """
nlu:
- intent: greet
  examples: |
    - hello
    - hello there
    - hi there
    - good morning
    - good evening
    - hi good morning to you
- intent: cancel
  examples: |
    - cancel my order
    - please cancel the order
    - I want to cancel my order
    - cancel it please
    - do cancel the order, I am not there
- intent: order
  examples: |
    - I want a [tea](drink)
    - a [coffee](drink) please
    - bring me a [lemonade](drink)
    - bring me something
    - I want [{}](drink)
"""
CONFIG = "pipeline: [{{name: DIETClassifier}}, {{name: FallbackClassifier, threshold: {}}}]"


@pytest.fixture(scope="module")
def interpreter(hub, train):
    return train(DATA.format("milk"), CONFIG.format(0.3))


@pytest.fixture
def encoded(monkeypatch):
    texts, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder,
        "encode",
        lambda self, text, *rest, **more: texts.append(text) or encode(self, text, *rest, **more),
    )
    return texts


@pytest.mark.parametrize(
    ("text", "intent"),
    [("Hello!", "greet"), ("hi there, good morning", "greet"), ("please cancel my order 17", "cancel")],
)
def test_a_message_in_one_intents_own_words_needs_no_encoder(interpreter, encoded, text, intent):
    parsed = interpreter.parse(text)
    assert (parsed["intent"]["name"], parsed["entities"], encoded) == (intent, [], [])
    assert parsed["intent"]["confidence"] >= 0.9
    assert len(parsed["intent_ranking"]) == 3


@pytest.mark.parametrize(
    "text",
    [
        "hello stranger",
        "hello there, cancel my order",
        "do not cancel my order",
        "bring me something",
        "hello 👎",
        "17",
        "hello " * 30,
    ],
    ids=["a new word", "two intents", "a doubt", "an intent with entities", "an emoji", "no word", "long"],
)
def test_any_other_message_is_encoded(interpreter, encoded, text):
    interpreter.parse(text)
    assert text in encoded


def test_so_is_one_with_a_number_that_may_be_an_entity_or_with_too_little_confidence(hub, train, encoded):
    strict = train(DATA.format("7 up"), CONFIG.format(0.9999))
    texts = ["hello 7", "hi there, good morning"]
    for text in [*texts, "hello"]:
        encoded.clear()
        strict.parse(text)
        assert (text in encoded) == (text in texts)
