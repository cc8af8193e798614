"""The components that learn nothing."""

import re
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.errors import ProjectError, TooLargeError
from rejoinder.nlu.patterns import Patterns
from rejoinder.nlu.tokens import tokens, words

DATA = r"""
    nlu:
    - intent: order
      examples: |
        - order
        - what's new?
        - a [latte](drink) in [Zürich](town), code [K-12](code)
        - one [flat white]{"entity": "drink", "value": "latte"}
    - intent: leave
      examples: |
        - bye
        - smile :)
    - regex: code
      examples: |
        - K-\d+
    - lookup: drink
      examples: |
        - latte
        - flat white
    - lookup: town
      examples: |
        - Zürich
        - İzmir
"""
PIPELINE = """
    pipeline:
    - name: WhitespaceTokenizer
    - name: KeywordIntentClassifier
    - name: RegexEntityExtractor
    - name: EntitySynonymMapper
    - name: FallbackClassifier
      threshold: 0.6
"""


@pytest.fixture(scope="module")
def cafe(train):
    return train(DATA, PIPELINE)


def test_a_parse_has_rasas_shape(cafe):
    assert cafe.parse("order a Flat White!") == {
        "text": "order a Flat White!",
        "intent": {"name": "order", "confidence": 1.0},
        "entities": [
            {
                "entity": "drink",
                "start": 8,
                "end": 18,
                "value": "latte",
                "extractor": "RegexEntityExtractor",
                "processors": ["EntitySynonymMapper"],
            }
        ],
        "text_tokens": [[0, 5], [6, 7], [8, 12], [13, 18]],
    }


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("bye, no order", "order"),
        ("so what's new", "order"),
        ("smile :)", "leave"),
        ("disorder", "nlu_fallback"),
        ("ORDER", "nlu_fallback"),
        ("", "nlu_fallback"),
    ],
)
def test_the_first_whole_keyword_wins(cafe, text, intent):
    assert cafe.parse(text)["intent"]["name"] == intent


def test_a_fallback_adds_no_ranking_to_keywords(cafe):
    assert cafe.parse("hm") == {
        "text": "hm",
        "intent": {"name": "nlu_fallback", "confidence": 0.6},
        "entities": [],
        "text_tokens": [[0, 2]],
    }


def test_a_keyword_explains_itself(cafe):
    [example] = cafe.explain("well, bye")
    assert (example["text"], example["intent"], example["line"]) == ("bye", "leave", 11)


def test_keywords_that_point_two_ways_are_dropped_with_a_warning(train, caplog):
    data = 'nlu: [{intent: a, examples: "- tea\\n- same"}, {intent: b, examples: "- green tea\\n- same"}]'
    parse = train(data, "pipeline: [{name: KeywordIntentClassifier}]").parse
    assert [parse(text)["intent"]["name"] for text in ("tea", "same", "green tea")] == [None, None, "b"]
    assert "'tea' is no keyword" in caplog.text
    assert "'same' is no keyword" in caplog.text


def test_offsets_fit_the_text_as_it_was_sent(cafe):
    text = unicodedata.normalize("NFD", "📦 café İzmir, Zürich k-7")
    parsed = cafe.parse(text)
    assert parsed["text"] == text
    found = [unicodedata.normalize("NFC", text[one["start"] : one["end"]]) for one in parsed["entities"]]
    assert found == ["k-7", "İzmir", "Zürich"]
    assert [text[start:end] for start, end in parsed["text_tokens"]] == text.replace(",", "").split()[1:]


def test_a_broken_regex_names_its_line(train):
    with pytest.raises(ProjectError, match="K-"):
        train(DATA.replace(r"K-\d+", "K-(1"), PIPELINE)


def test_a_runaway_regex_fails_the_parse_and_is_named(train, monkeypatch):
    monkeypatch.setattr("rejoinder.nlu.patterns.REGEX_SECONDS", 0.01)
    with pytest.raises(TooLargeError, match=r"The regex '\w+' took too long"):
        train(DATA.replace(r"K-\d+", "(a|aa)+$"), PIPELINE).parse("a" * 200 + "! latte")


def test_these_components_load_no_numeric_library(tmp_path):
    script = f"""if True:
        import sys, pathlib, textwrap
        from rejoinder.nlu.interpreter import Interpreter
        from rejoinder.project.loading import project_from_yaml
        from rejoinder.project.nlu_reader import nlu_from_yaml
        from rejoinder.training.nlu.fit import train_nlu
        train_nlu(nlu_from_yaml({DATA!r}), project_from_yaml({PIPELINE!r}).config, pathlib.Path())
        assert Interpreter.load(pathlib.Path(), {{}}).parse("bye")["intent"]["name"] == "leave"
        assert not {{"numpy", "huggingface_hub"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.text("abB -", min_size=1, max_size=4), min_size=1), st.text("aAb -"), st.booleans())
def test_a_table_matches_as_one_regex_of_its_lines_would(lines, text, whole_words):
    edge = r"\b" * whole_words
    pattern = "|".join(edge + re.escape(line) + edge for line in lines)
    state = {
        "case_sensitive": False,
        "use_word_boundaries": whole_words,
        "regexes": [],
        "lookups": {"t": lines},
    }
    expected = [("t", *found.span()) for found in re.finditer(pattern, text, re.IGNORECASE)]
    assert list(Patterns(state).find(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't pay $5.50, (ever)!", "Don t pay $5.50 ever"),
        ("see https://a.org/x?y=1 or #help @me", "see https://a.org/x?y=1 or #help @me"),
        ("5'11 -3 ❤️ ok", "5'11 -3 ok"),
        ("?!", "?!"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया"),
        ("مَرْحَبًا بالعالم؟", "مَرْحَبًا بالعالم"),
        ("서울에서 만나요", "서울에서 만나요"),
        ("我要iPhone15，谢谢", "我 要 iPhone15 谢 谢"),
        ("ラーメンを2杯", "ラ ー メ ン を 2 杯"),
        ("กินข้าว", "กิ น ข้ า ว"),
    ],
)
def test_tokens_keep_every_script(text, expected):
    assert [text[start:end] for start, end in tokens(text)] == expected.split()


def test_a_token_pattern_cuts_further(train):
    parse = train(DATA, r"pipeline: [{name: WhitespaceTokenizer, token_pattern: '\d+|[a-z]+'}]").parse
    assert parse("at 5pm OK")["text_tokens"] == [[0, 2], [3, 4], [4, 6], [7, 9]]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text())
def test_words_lose_nothing_but_space(text):
    assert "".join("".join(text[start:end] for start, end in words(text)).split()) == "".join(text.split())
    spans = tokens(text)
    assert [edge for span in spans for edge in span] == sorted(edge for span in spans for edge in span)
