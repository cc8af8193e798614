"""E-mail addresses, URLs, phone and card numbers: the dimensions that are alike in every language.

Every repetition is bounded or possessive, which keeps a search linear in the text's length.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial

from rejoinder.jsontext import Json
from rejoinder.masking.kinds.emails import LABEL, LETTER, MAILBOX, SPOKEN_AT, SPOKEN_DOT
from rejoinder.masking.kinds.numbers import passes_luhn
from rejoinder.nlu.duckling.chart import Candidate

_EMAIL = rf"{MAILBOX}@{LABEL}(?:\.{LABEL}){{1,8}}"
_SPELLED_EMAIL = (
    rf"(?<![\w.+@-])(?P<user>[\w+-]{{1,64}}+(?:(?:\.|{SPOKEN_DOT})[\w+-]{{1,64}}+){{0,4}}){SPOKEN_AT}"
    rf"(?P<host>(?:{LABEL}(?:\.|{SPOKEN_DOT})){{1,4}}[a-z]{{2,12}})(?![\w@])"
)
_URL = (
    rf"(?<![{LETTER}_@.-])(?:[a-z]{{2,10}}://(?P<any_host>{LABEL}(?:\.{LABEL}){{0,8}})"
    rf"|(?P<host>(?:{LABEL}\.){{1,8}}[a-z]{{2,12}}|localhost)(?![{LETTER}_@-]))"
    r"""(?::\d{1,5})?(?:[/?#](?:[^\s<>"]*[^\s<>".,;:!?')\]])?(?<![?#]))?"""
)
_PHONE = (
    r"(?<![\d+])(?:\(?\+(?P<country>\d{1,3}(?=[ ).-])|[17]|\d\d)\)?[ .-]{0,3})?"
    r"(?P<number>(?:\(\d{1,5}\)|\d{1,16}+)(?:(?:[ ./-]|\ [/-]\ )?(?:\(\d{1,5}\)|\d{1,16}+)){0,15}+)"
    r"(?: ?(?:ext|x)\.? ?(?P<extension>\d{1,8}))?(?!\d)"
)
_NOT_A_PHONE = r"\d\d?([./-])\d\d?\1(?:19|20)\d\d|(?:19|20)\d\d([./-])\d\d\2\d\d|\d+\.\d\d"
_CARD = r"(?<!\d)\d{4}(?:[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|[ -]?\d{6}[ -]?\d{4,5})(?!\d)"
_ISSUERS = {
    "visa": "4",
    "amex": "3[47]",
    "discover": "6011|6[45]",
    "mastercard": "5[1-5]|2[2-7]",
    "dinerclub": "30[0-5]|3[68]",
}


def _email(found: re.Match[str]) -> Json:
    return {"type": "value", "value": found[0]}


def _spelled_email(found: re.Match[str]) -> Json | None:
    user, host = (re.sub(SPOKEN_DOT, ".", found[part], flags=re.I) for part in ("user", "host"))
    # "I cannot log in at example.com" names a site, not the mailbox "in".
    if user.isalpha() and host == found["host"] and found[0] != found.string.strip(" .!"):
        return None
    return {"type": "value", "value": f"{user}@{host}"}


def _url(found: re.Match[str]) -> Json:
    domain = re.sub(r"^ww[w23]\.", "", (found["host"] or found["any_host"]).lower())
    return {"type": "value", "value": found[0], "domain": domain}


def _phone(found: re.Match[str]) -> Json | None:
    digits = re.sub(r"\D", "", found["number"])
    if not 6 <= len(digits) <= 15 or re.fullmatch(_NOT_A_PHONE, found[0]):
        return None
    country = f"(+{found['country']}) " if found["country"] else ""
    extension = f" ext {found['extension']}" if found["extension"] else ""
    return {"type": "value", "value": country + digits + extension}


def _card(found: re.Match[str]) -> Json | None:
    digits = re.sub(r"\D", "", found[0])
    issuer = next((name for name, prefix in _ISSUERS.items() if re.match(prefix, digits)), "other")
    return {"value": digits, "issuer": issuer} if passes_luhn(digits) else None


# The second item is in every match. It spares most messages the third, which is slow to compile.
_READERS: list[tuple[str, str, str, Callable[[re.Match[str]], Json | None]]] = [
    ("email", "@", _EMAIL, _email),
    ("email", SPOKEN_AT, _SPELLED_EMAIL, _spelled_email),
    ("url", r"\.[a-z]|://|localhost", _URL, _url),
    ("phone-number", r"\d(?:\D{0,5}\d){5}", _PHONE, _phone),
    ("credit-card-number", r"\d{4}", _CARD, _card),
]
_SIGNS = {sign: re.compile(sign, re.I).search for _, sign, _, _ in _READERS}
DIMENSIONS = frozenset(dimension for dimension, *_ in _READERS)


def candidates(text: str, dimensions: Collection[str]) -> Iterator[Candidate]:
    for dimension, sign, pattern, read in _READERS:
        if dimension in dimensions and _SIGNS[sign](text):
            for found in re.finditer(pattern, text, re.I):
                yield Candidate(*found.span(), dimension, partial(read, found))
