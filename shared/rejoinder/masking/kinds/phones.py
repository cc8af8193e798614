"""Phone numbers of any country, told from other numbers by their form and by the nearest word before them."""

import re
from collections.abc import Iterator

from rejoinder.masking.kinds.numbers import digits_of

# No country's code begins another's, and those that are not here have three digits.
_COUNTRY = r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[2-9][0-9]{2}"
_GROUP = r"(?:\( ?(?:[0-9][ .-])?[0-9]{1,6} ?\)|[0-9]++)"
_RUN = rf"(?:\(\+ ?[0-9]{{1,4}}\)|\(00[0-9]{{1,3}}\)|\+ ?{_GROUP}|{_GROUP})(?: {{0,2}}[./-]? ?{_GROUP})*+"
_DAY, _MONTH, _YEAR = r"(?:[0-2]?[0-9]|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)[0-9]{2}"
_CLOCK = r"(?:[01]?[0-9]|2[0-4])[.:][0-5][0-9]"
_DATE_OR_TIME = (
    rf"(?<![0-9+])(?<![0-9][./])(?:{_DAY}( ?[./-]) ?{_DAY}\1 ?{_YEAR}|{_YEAR}([./-]){_MONTH}\2{_DAY}"
    rf"|{_CLOCK} ?- ?{_CLOCK}|(?<![0-9][ -]){_DAY}([./]){_DAY}\3[0-9]{{2}})(?![0-9]|[./][0-9])"
    r"|(?<![0-9])[0-9]{1,2}(?::[0-9]{2}){1,2}(?:\.[0-9]++)?(?![0-9])"
)
_OTHER_NUMBER = (
    r"[+]?[0-9]+\.[0-9]{1,2}|[0-9]{1,2}(?:\.[0-9]{3}){2,}"
    r"|[+]?[1-9][0-9]{0,2}(?:[ .][0-9]{3})*[ .]000|[+][0-9]{1,3}\.[0-9]{4,6}"
    rf"|(?:[0-9]|[1-9][0-9]{{1,2}})\.[0-9]{{4,}}|1[0-9]{{9}}\.[0-9]+|{_YEAR}(?:[ /-]+{_YEAR})+"
    rf"|[1-9][0-9.]*0 ?- ?[1-9][0-9.]*00|{_DAY} {_DAY} {_YEAR}|{_YEAR} {_MONTH} {_DAY}"
)
_PHONE_WORDS = (
    r"phone|\btel\b|\btele?f|\btlf|mobil|\bmob\b|\bcell|\bcall|\bring\b|\bdial|\btext\b|\bsms|whatsapp|wa\.me"
    r"|\bfax|landline|contact|\breach|\bph\b|\bmy (?:new )?n(?:umber|o)\b|handy|\bruf|anruf|erreich|festnetz"
    r"|meine nummer|portable|appel|joindre|m(?:on|i|eu|io) numero|movil|celular|llam|chiam|\blig[ua]|\bbel\b"
    r"|mijn nummer|тел|звон|电话|手机|電話|携帯|هاتف"
)
_OTHER_WORDS = (
    r"\border|invoice|\bref\b|reference|tracking|ticket|booking|confirmation|transaction|account|\bacct|policy"
    r"|serial|\bid\b|_id\b|\bcode\b|\bzip|isbn|\bsku|version|parcel|(?<!in )\bcase\b|claim"
    r"|bestell|rechnung|auftrag|kunden|konto|sendung|commande|factur|pedido|ordine|fattura|заказ|订单|注文"
)
# A word for another number counts only just before it: "about my order, I am on 0171 234567" has a phone.
_NAMES_ANOTHER = (
    rf"(?:{_OTHER_WORDS})[a-z]*+"
    rf"(?:[\W_]{{1,4}}(?:number|num|no|nr|id|code|is|was|ist|lautet|est|es|e)\b){{0,3}}"
    r"[^\w,]{0,5}$|#$"
)
_NAMES_A_PHONE = rf"(?:{_PHONE_WORDS})[a-z]*\W{{0,3}}#?$"
_CLAIMED = r" is my (?:\w+ )?(?:number|phone)"
_CURRENCY = r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|chf|inr|rs))\.? ?\Z"
_UNIT = r" ?(?:[€%]|(?:usd|eur|euros?|gbp|chf|kr|dollars?|pounds?|rupees?|yen|km|kg|bytes)\b)|,[0-9]{2}\b"
# These forms are a phone's whatever stands around them.
_UNMISTAKABLE = (
    r"^\+[0-9]{1,3}[ -](?!.*000$)|\([0-9]{2,5}\)|\b[2-9][0-9]{2}([ .-])[0-9]{3}\1[0-9]{4}\b"
    r"|^0[1-9][0-9]{1,3}[ /][0-9 ]{6,10}$| [0-9]{10}$"
)


def split_country(digits: str) -> tuple[str, str]:
    """The country's code and the number within the country, of a number in its international form."""
    country = found[0] if (found := re.match(_COUNTRY, digits)) else ""
    return country, digits[len(country) :].lstrip("0")


def phones(text: str) -> Iterator[tuple[int, int, str]]:
    text = re.sub(_DATE_OR_TIME, lambda found: "\0" * len(found[0]), text)
    for run in re.finditer(_RUN, text):
        for start, end in _numbers_in(run) if len(run[0]) >= 6 else ():
            typed = text[start:end]
            if _is_phone(typed, text[max(0, start - 48) : start], text[end : end + 24]):
                digits = digits_of(typed)
                national = split_country(digits.lstrip("0"))[1] if _is_international(typed) else digits
                # What some countries dial first, such as 1 or 8, comes before the last ten digits.
                yield start, end, national.lstrip("0")[-10:]


def _is_international(typed: str) -> bool:
    return bool(re.match(r"\(?(?:\+|00 ?[1-9])", typed))


def _numbers_in(run: re.Match[str]) -> Iterator[tuple[int, int]]:
    """Digits too many for one number are several, if spaces or slashes part them into likely lengths."""
    if len(digits_of(run[0])) <= (17 if _is_international(run[0]) else 13):
        yield run.span()
        return
    if re.fullmatch(r"[0-9]{4}(?: [0-9]{4})++(?: [0-9]{1,3})?|[0-9]{1,2}(?: [1-9][0-9]?)++", run[0]):
        return
    start, end, count = run.start(), run.start(), 0
    for part in re.finditer(r"[+(0-9][^ /]*+", run[0]):
        size = len(digits_of(part[0]))
        is_enough = count >= (11 if _is_international(run.string[start : start + 5]) else 10)
        if count and (is_enough or size >= 10 or (count >= 8 and part[0][0] in "0(")):
            yield start, end
            count = 0
        start = start if count else run.start() + part.start()
        end, count = run.start() + part.end(), count + size
    yield start, end


def _is_phone(typed: str, before: str, after: str) -> bool:
    size = len(digits := digits_of(typed))
    if not 6 <= size <= 17:
        return False
    if re.search(_UNMISTAKABLE, typed) and size >= 9 and not re.search(r"[0-9a-f]{4}-\Z", before):
        return True
    if re.match(_UNIT, after) or re.search(_CURRENCY, before[-6:]):
        return False
    is_announced = bool(re.search(_PHONE_WORDS, before) or re.match(_CLAIMED, after))
    if re.fullmatch(_OTHER_NUMBER, typed) and not (is_announced and re.fullmatch(r"[0-9. -]{8,13}", typed)):
        return False
    if "+" in typed:
        return size >= 8 and not before[-1:].isdigit()
    if _is_in_code(before, after) or len(digits.lstrip("0")) > 15:
        return False
    if re.search(_NAMES_ANOTHER, before) and not re.search(_NAMES_A_PHONE, before):
        return False
    return is_announced or _has_the_form(typed, digits)


def _is_in_code(before: str, after: str) -> bool:
    """Whether the digits are part of something like ORD-20240117 or a UUID."""
    if re.match(r"[-_]?(?!x[0-9]|ext)[a-z]{1,4}[0-9]|[a-z]{1,2}\b|-[a-f]{4}", after):
        return True
    stuck = re.search(r"[a-z0-9]*[a-z][-_]?\Z", before[-12:])
    return bool(stuck and not re.search(rf"{_PHONE_WORDS}|^(?:is|at|on|no|number)-?$", stuck[0]))


def _has_the_form(typed: str, digits: str) -> bool:
    """Whether a number is more likely a phone's than anything else, when no word says what it is."""
    size = len(digits)
    if _is_international(typed):
        return size >= 10
    if digits[0] == "0":
        return digits[1] != "0" and (9 <= size <= 12 if typed == digits else 8 <= size <= 13)
    if typed == digits:
        # Ten digits that begin with 1 are a time in seconds. Thirteen are mostly a bar code.
        return bool(re.fullmatch(r".{11}|[2-9](?:.{8,9}|.{11})|(?:49|55|86).{11}", digits))
    if re.fullmatch(r"[0-9]{5}-[0-9]{4}|97[89]-.{13}|[0-9](?: [0-9]){,8}", typed):
        return False
    return 8 <= size <= 13 or bool(
        re.fullmatch(r"[2-9][0-9]{2}(?:[ -][0-9]{4}|[ -][0-9]{2}[ -][0-9]{2})", typed)
    )
