"""Known values are found however they are typed, and only on their own."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.masking.values import Values


def occurrences(text, value):
    return [(start, end) for start, end, _ in Values([value]).spans(text)]


@pytest.mark.parametrize(
    ("value", "marked"),
    [
        ("Ann", "«ANN»'s annual plan, Joann, an n, «ann»"),
        ("Anna", "Ann, a nurse"),
        ("Ann Lee", "«ann  lee», «Ann-Lee», «Ann%20Lee», Ann Leeds"),
        (
            "José Müller",
            "«Jose\u0301 Mu\u0308ller», «jose muller», «JOSE MUELLER», «Jos\\u00e9 M\\u00fcller»",
        ),
        ("Strauß", "ß «STRAUSS»"),
        ("tom", "CORP\\«tom»"),
        ("田中", "私は«田中»です"),
        ("राम", "«राम» रामायण रीमा"),
        ("1234", "912345, «1234», pin«1234», «1 2 3 4», «１２３４», 12:34"),
        ("35", "3.5 «35»"),
        ("AB-12345", "«ab12345» «AB 123 45» cab12345"),
        ("p@ss!", "it is «p@ss!»"),
        ("***", "a «***»"),
        (" ", "a b"),
        ("Ann@Example.com", "«ann@example.com». jo.ann@example.com ann@example.com.au «ann%40example.com»"),
        ("+49 171 2345678", "«0171/234 56 78», «+49 (0)171 2345678», «00491712345678», «491712345678»"),
        ("+49 171 2345678", "+44 171 2345678, 0171 23456789, 90171 2345678"),
        ("0171 2345678", "«+49 171 2345678», «+491712345678», «(0171) 2345678»"),
        ("4155552671", "«+1 (415) 555-2671», «(415) 555-2671», «1-415-555-2671»"),
        ("171234567", "49171234567"),
        ("491712345678", "«0171 2345678»"),
        ("+7 912 345-67-89", "«8 (912) 345 67 89»"),
    ],
)
def test_a_value_is_found_where_it_stands(value, marked):
    text = marked.replace("«", "").replace("»", "")
    expected = [part.partition("»")[0] for part in marked.split("«")[1:]]
    assert [text[start:end] for start, end in occurrences(text, value)] == expected


def test_values_that_overlap_leave_nothing_of_either():
    values = Values(["Ann", "Ann Lee", "Lee Park", "1234"])
    assert values.spans("1234 Ann Lee Park") == [(0, 4, "1234"), (5, 17, "Ann Lee")]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(min_size=1).filter(lambda it: any(map(str.isalnum, it))))
def test_any_value_is_found_as_it_was_given(value):
    assert occurrences(f"« {value} »", value)
