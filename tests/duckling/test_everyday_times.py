"""Times as people type them, for the extractor and a typed slot. It is Wednesday 11 March 2026."""

import pytest

from rejoinder.conversation.events import UserUttered
from rejoinder.nlu.typed.parsed import TextKind
from rejoinder.nlu.typed.slot import TypedSlot
from tests.duckling.test_times import WEDNESDAY, brief, times


def extracted(text, locale):
    return [brief(it).split()[0].removeprefix("2026-") for it in times(text, locale)]


def slot_value(text, locale, kind=TextKind.ANSWER):
    settings = {"holds": "datetime", "locale": locale, "timezone": "Europe/Berlin"}
    value = TypedSlot("when", settings, UserUttered(text=text), WEDNESDAY).read(text, kind)
    return value and value.removeprefix("2026-")


READ = {
    "en_GB": {
        "03-20": "a week on friday|friday week|a week friday|a week from friday|the friday after next",
        "03-31": "two weeks on tuesday|a fortnight on tuesday|tuesday fortnight",
        "03-19": "tomorrow week|a week tomorrow|week from tomorrow|3 days after monday",
        "03-26": "two weeks from tomorrow",
        "03-17": "nxt tusday",
        "03-27": "friday in two weeks|in two weeks on friday",
        "03-04": "a week ago today",
        "02-27": "a week last friday",
        "03-14": "the day after friday|day after friday|Sat|sat please|can you fit me in Sat|saterday",
        "03-18": "wensday|Wendsday|weds|Wed",
        "03-12": "tomorow|tomorrwo|tmrw|2moro|thrusday|Thurday",
        "03-13": "why not friday|friday of course|table for 4 friday|firday|fridat",
        "04-05": "5th next month|next month on the 5th|5 apirl",
        "04-06": "the monday after easter",
        "03-29": "palm sunday",
        "05-12": "second tuesday in may|tuesday of the second week of may",
        "2027-02-03": "feburary 3|3 febuary|3 feb '27",
        "03-14T10:30": "Sat 10.30|10.30 on sat|can I come on saturday 10.30|saturday at half ten",
        "03-20T15:00": "a week on friday at 3pm|3pm friday week",
    },
    "de_DE": {
        "03-19": "morgen in einer Woche",
        "03-18": "heute in acht Tagen|Mitwoch|zwei Tage nach Montag",
        "03-03": "gestern vor einer Woche",
        "04-06": "der Montag nach Ostern",
        "03-13T10:30": "Fr 10.30",
        "05-10": "am 10.05",
    },
    "es_ES": {"03-20": "el viernes en ocho|el viernes 20", "03-18": "de hoy en ocho días|miercoels"},
    "fr_FR": {"03-20": "vendredi en huit|vendredi 20", "12-26": "le lendemain de Noël", "03-13": "vendrdi"},
    "it_IT": {"03-20": "venerdì a otto", "04-06": "il lunedì dopo Pasqua", "03-12": "domnai"},
    "nl_NL": {"03-26": "morgen over twee weken", "04-06": "de maandag na Pasen", "03-18": "woensdga"},
    "pt_BR": {"03-18": "de hoje a oito dias", "03-12": "amanah"},
}


@pytest.mark.parametrize("locale", READ)
def test_a_day_is_read_however_it_is_put(locale):
    wanted = {text: value for value, texts in READ[locale].items() for text in texts.split("|")}
    assert {text: extracted(text, locale) for text in wanted} == {text: [it] for text, it in wanted.items()}
    assert {text: slot_value(text, locale) for text in wanted} == wanted


@pytest.mark.parametrize(
    ("locale", "texts"),
    [
        ("en_GB", "the friday after my birthday|the day after my birthday|the last day of term|friday next"),
        ("en_GB", "not friday|not on friday|any day but friday|every other friday|the second tuesday"),
        (
            "en_GB",
            "a tuesday in may|two working days after friday|the night before christmas|a month on friday",
        ),
        (
            "en_GB",
            "31 june|february 30|5 may 85|tuesday 6 may|tuesday the 6th|friday 20|friday the week after",
        ),
        ("en_GB", "twice a week on friday|in a week or two|2-3 weeks ago|3pm eastern|bank holiday monday"),
        ("de_DE", "nicht Freitag|Freitag nicht|am Freitag nach meinem Geburtstag|zwei Werktage nach Montag"),
        ("es_ES", "excepto el viernes|el viernes después de mi cumpleaños|en 3 días hábiles|el 5 de ramadán"),
        ("fr_FR", "pas vendredi|un vendredi sur deux|le lundi après mon anniversaire"),
        ("it_IT", "non venerdì|il lunedì dopo il mio compleanno"),
        ("nl_NL", "niet vrijdag|de maandag na mijn verjaardag"),
        ("pt_BR", "exceto sexta|sexta depois do meu aniversário"),
    ],
)
def test_a_phrase_that_is_partly_understood_gives_nothing(locale, texts):
    for text in texts.split("|"):
        found = extracted(text, locale), slot_value(text, locale), slot_value(text, locale, TextKind.VALUE)
        assert found == ([], None, None), text


@pytest.mark.parametrize(
    ("locale", "texts"),
    [
        ("en_GB", "I sat down|I last sat there|my SAT score|the sun|may I|this may be wrong|2 may be enough"),
        ("en_GB", "it costs 10.30|£10.30|10.30 pounds|version 10.30|12.99|good mornig"),
        ("en_GB", "Sundar|sundar|Marcy|Mandy|Frida|Augusta|Mr Munday|Tusday Okafor|tursday"),
        ("en_GB", "money|Fridge|toady|match|mourning|sundry|remember"),
        ("de_DE", "Morgan|Männer|wir mögen das"),
        ("es_ES", "manzana|vienes|dominio"),
        ("it_IT", "Domenico|grazie mille|aprire"),
    ],
)
def test_names_and_ordinary_words_are_no_times(locale, texts):
    for text in texts.split("|"):
        assert (extracted(text, locale), slot_value(text, locale)) == ([], None), text


@pytest.mark.parametrize(
    ("locale", "text", "start", "end"),
    [
        ("de_DE", "von Freitag bis 30. April 2026", "2026-03-13", "2026-05-01"),
        ("es_ES", "del lunes al 30 de abril de 2026", "2026-03-16", "2026-05-01"),
        ("en_GB", "from friday to next friday", "2026-03-13", "2026-03-21"),
        ("en_GB", "from friday to 3 february 2026", "2026-01-30", "2026-02-04"),
        ("en_GB", "thursday to friday next week", "2026-03-19", "2026-03-21"),
        ("en_GB", "from 28 to 3 may", "2026-04-28", "2026-05-04"),
        ("en_GB", "from friday for a week", "2026-03-13", "2026-03-21"),
    ],
)
def test_the_ends_of_a_range_are_read_together(locale, text, start, end):
    assert [brief(it) for it in times(text, locale)] == [f"{start} day..{end} day"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("not friday but monday", [("monday", "2026-03-16 day")]),
        ("friday after work", [("friday", "2026-03-13 day")]),
        ("friday or saturday next week", [("saturday next week", "2026-03-21 day")]),
        ("out on 5 may, back the following day", [("on 5 may", "2026-05-05 day")]),
        (
            "today, no later than friday",
            [("today", "2026-03-11 day"), ("no later than friday", "..2026-03-13 day")],
        ),
        ("5 may in 2027", [("5 may in 2027", "2027-05-05 day")]),
        ("not before friday", [("not before friday", "2026-03-13 day..")]),
        ("send 12.50 tomorrow", [("tomorrow", "2026-03-12 day")]),
        ("10.30", [("10.30", "2026-03-11T10:30 minute")]),
        ("is 11.45 ok?", [("11.45", "2026-03-11T11:45 minute")]),
        ("midnight tonight", [("midnight tonight", "2026-03-12 hour")]),
        ("🙂 wensday or thrusday", [("wensday", "2026-03-18 day"), ("thrusday", "2026-03-12 day")]),
    ],
)
def test_a_message_gives_the_times_that_are_meant_as_they_were_typed(text, expected):
    found = times(text, "en_GB")
    assert [(text[it["start"] : it["end"]], brief(it)) for it in found] == expected
    assert [it["text"] for it in found] == [words for words, _ in expected]


def test_a_dotted_number_alone_is_no_time_in_america():
    assert times("10.30", "en_US") == []
