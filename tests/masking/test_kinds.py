"""What is recognised in a message, and what is left alone."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.masking.kinds import KINDS, recognise

# What is to be found stands between « and ».
MARKED = {
    "email": [
        "write to «Ann.O'Neil+bot@mail.example.co.uk».",
        '/inform{"email":"«ann@example.com»"}',
        "<mailto:«ann@example.com»|«ann@example.com»>",
        "https://example.com/?to=«ann%40example.com»&x=1",
        "line\\n«ann@example.com»",
        "メールは«ａｎｎ＠example.jp»です",
        "«jürgen@müller.de», «ann [at] example [dot] com» or «ann dot lee at example dot com»",
        "it is «ann @ example.com» or «ann@gmail,com»",
    ],
    "phone": [
        "«+49 (0)171 234-5678», «0049 171 2345678» or «(415) 555-2671»!",
        "«06.12.34.56.78»",
        "«415\u00a0555\u20112671»",
        "電話は«０９０－１２３４－５６７８»です",
        "<tel:«+14155552671»|«415-555-2671»>",
        "https://example.com/?p=«%2B14155552671»",
        "«9876543210»",
        "call «55512345»",
        "on 12.03.2024 «0171 2345678» 10:30",
        "«0171 2345678» «0172 8765432»",
        "about my order, I am on «07911 123456»",
        "tel«01712345678»",
        "Ann\n«01712345678»\n12345 Berlin",
        "about the order «415-555-2671»pm",
    ],
    "card": [
        "«4111 1111 1111 1111» 12/27 123",
        "«4111-1111-1111-1111» 123",
        "(«378282246310005») and «3782 822463 10005»",
        "«4111111111111111»,«4012888888881881»",
        "with a slip: «4111 1111 1111 1112»",
    ],
    "iban": [
        "«DE89 3704 0044 0532 0130 00» is mine",
        "iban:«gb82west12345698765432».",
        "«BE68 5390 0754 7034» from now",
        "with a digit short: «DE89 3704 0044 0532 0130 0»",
    ],
    "ssn": ["«219-09-9999»", "my SSN is «219099999»"],
    "ip": ["from «192.168.10.254»."],
}


@pytest.mark.parametrize(("kind", "marked"), [(kind, it) for kind in MARKED for it in MARKED[kind]])
def test_a_value_is_found_whole(kind, marked):
    text = marked.replace("«", "").replace("»", "")
    expected = [(kind, part.partition("»")[0]) for part in marked.split("«")[1:]]
    assert [(it.kind, text[it.start : it.end]) for it in recognise(text, KINDS)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "on 2024-03-12T10:30:00.123456+01:00, 12.03.2024, 12 . 03 . 2024 or 3/12/24 9.30-10.30",
        "from 1999-2004, in 2019 2020 2021 2022",
        "it costs 1.250.000, $123456789, 12 500 000 or 1234567.89",
        "between 500-1000",
        "my order number is 4155552671, invoice #2024001234, ORD-202401179",
        "at 52.520008, 13.404954 in 94103-1234",
        "550e8400-e29b-41d4-a716-446655440000 at 1735689600",
        "I cannot log in at example.com, ask @ann.lee about logo@2x.png and react@18.2.0",
        "be 25 years old at 10 or so and no 12 more than that",
        "version 1.2.3.4",
    ],
)
def test_other_numbers_and_words_are_left_alone(text):
    assert recognise(text) == []


@pytest.mark.parametrize(
    "spellings",
    [
        ["+49 171 2345678", "0171/2345678", "0049 (0)171 234 56 78"],
        ["+1 415 555 2671", "(415) 555-2671", "1-415-555-2671"],
        ["Ann@Example.com", "ann%40example.com", "ann (at) example (dot) com"],
        ["DE89370400440532013000", "de89 3704 0044 0532 0130 00"],
    ],
)
def test_spellings_of_one_value_have_one_key(spellings):
    assert len({recognise(it)[0].key for it in spellings}) == 1
    assert recognise(spellings[0])[0].key != recognise("+49 171 2345679")[0].key


def test_a_kind_that_is_not_asked_for_is_not_taken_for_another():
    assert recognise("DE89 3704 0044 0532 0130 00, 3782 822463 10005", ["phone"]) == []


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from([*"0149 +-.()@ßé\u0301\u200b７", "%40", "\\u00e9", "a.de", "de89", "2345678"]))
)
def test_matches_are_in_order_and_apart(pieces):
    text = "".join(pieces)
    found = recognise(text, KINDS)
    assert all(0 <= it.start < it.end <= len(text) for it in found)
    assert all(one.end <= other.start for one, other in pairwise(found))
