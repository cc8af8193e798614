"""Numbers with a fixed form: cards, IBANs, US social security numbers and IP addresses.

A number with a slip of the finger gives nearly as much away as the right one, so a wrong check digit is
forgiven where the form leaves no doubt.
"""

import re
from collections.abc import Iterator

_CARD = (
    r"(?<![0-9+])(?<![0-9][.-])(?=("
    r"[0-9]{12,19}+|[0-9]{4}(?:[\s.-]{1,3}[0-9]{4}){2}[\s.-]{1,3}[0-9]{1,4}+(?:[ .-][0-9]{1,3}+(?![0-9/]))?"
    r"|[0-9]{4}[ .-]{1,3}[0-9]{6}[ .-]{1,3}[0-9]{4,5}+|[0-9]{8}[ -][0-9]{8}"
    r"|(?<![0-9] )[0-9](?: [0-9]){14,15}"
    r")(?![0-9]))"
)
# How the numbers of the card schemes begin, with their lengths.
_ISSUED = (
    r"4(?:.{12}|.{15}|.{18})|(?:5.|2[2-7]|35|6.|8[12]).{14}|(?:3[47].{13})|3[0689].{12}|(?:62|35|220.?).{17}"
)
_CARD_WORDS = r"card|visa|amex|maestro|\bcc\b|karte|carte|tarjeta|carta|kaart|карт|卡|カ-ト"

_IBAN_COUNTRIES = {
    15: "no",
    16: "be",
    18: "dk fi fk fo gl nl sd",
    19: "mk si",
    20: "at ba ee kz lt lu mn xk",
    21: "ch hr li lv",
    22: "bg bh cr de gb ge ie me rs va",
    23: "ae gi il iq om so tl",
    24: "ad cz es md pk ro sa se sk tn vg",
    25: "ly pt st",
    26: "is tr",
    27: "bi dj fr gr it mc mr sm",
    28: "al az by cy do gt hn hu lb ni pl sv",
    29: "br eg ps qa ua",
    30: "jo kw mu ye",
    31: "mt sc",
    32: "lc",
    33: "ru",
}
_IBAN_LENGTHS = {code: length for length, codes in _IBAN_COUNTRIES.items() for code in codes.split()}
_IBAN_START = r"(?:(?<![a-z0-9])|(?<=iban))([a-z]{2})[ -]?[0-9]{2}(?=[ .-]{0,2}[a-z0-9])"

_SSN = r"(?<![0-9a-z+-])(?!000|666|9)[0-9]{3}([ -]?)(?!00)[0-9]{2}\1(?!0000)[0-9]{4}(?![0-9a-z]|-[0-9])"
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IP = rf"(?<![0-9a-z.+]){_OCTET}(?:\.{_OCTET}){{3}}(?!\.?[0-9])"


def digits_of(text: str) -> str:
    return re.sub(r"[^0-9]+", "", text)


def passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(doubled) + sum(map(int, digits[::-2]))) % 10 == 0


def cards(text: str) -> Iterator[tuple[int, int, str]]:
    position = 0
    for found in re.finditer(_CARD, text):
        start, typed = found.start(), found[1]
        if start < position or _is_in_code(text, start, start + len(typed)):
            continue
        is_announced = bool(re.search(_CARD_WORDS, text[max(0, start - 40) : start]))
        # What follows four groups of four is more often the expiry date or the security code.
        four_groups = re.match(r"(?:[0-9]{4}[\s.-]+){3}[0-9]{4}", typed)
        if four_groups and (passes_luhn(digits_of(four_groups[0])) or not passes_luhn(digits_of(typed))):
            typed = four_groups[0]
        digits = digits_of(typed)
        is_issued, adds_up = re.fullmatch(_ISSUED, digits), passes_luhn(digits)
        is_grouped = len(digits) >= 15 and digits != typed
        is_shaped = is_grouped and (adds_up or (len(digits) == 16 and (is_issued or is_announced)))
        if (is_issued and adds_up) or (is_announced and (adds_up or is_issued)) or is_shaped:
            if re.fullmatch(r"(?:(?:19|20)[0-9]{2}\W*){4}", typed):
                continue
            position = start + len(typed)
            yield start, position, digits


def _is_in_code(text: str, start: int, end: int) -> bool:
    """Whether the digits are a stretch of a hash or a UUID."""
    before, after = text[max(0, start - 3) : start], text[end : end + 3]
    return bool(re.search(r"[0-9][a-f]{1,2}-?\Z", before) or re.match(r"-?[a-f]{1,2}[0-9]", after))


def ibans(text: str) -> Iterator[tuple[int, int, str]]:
    position = 0
    for found in re.finditer(_IBAN_START, text):
        if found.start() >= position and (iban := _iban_in(text[found.start() : found.start() + 80])):
            position = found.start() + len(iban)
            yield found.start(), position, _joined(iban).upper()


def _iban_in(text: str) -> str | None:
    length = _IBAN_LENGTHS.get(text[:2])
    whole = length and re.match(rf"(?:[ .-]{{0,2}}[a-z0-9]){{{length}}}(?![a-z0-9])", text)
    if whole and _adds_up(_joined(whole[0])):
        return whole[0]
    if not (near := re.match(r"..[ -]?..(?:[ .-]?[a-z]{4})?(?:[ .-]?[0-9]){8,32}+(?![a-z])", text)):
        return None
    # Some countries use IBANs without being in the register.
    key = _joined(near[0])
    is_iban = abs(len(key) - length) <= 1 if length else len(key) >= 20 and _adds_up(key)
    return near[0] if is_iban else None


def _joined(iban: str) -> str:
    return re.sub(r"[ .-]", "", iban)


def _adds_up(iban: str) -> bool:
    is_words = sum(map(str.isdigit, iban)) < 8
    return not is_words and int("".join(str(int(it, 36)) for it in iban[4:] + iban[:4])) % 97 == 1


def social_security_numbers(text: str) -> Iterator[tuple[int, int, str]]:
    for found in re.finditer(_SSN, text):
        before = text[max(0, found.start() - 40) : found.start()]
        # After an area code or a country's, the same groups are a phone number.
        is_shaped = found[1] == "-" and not re.search(r"[0-9)] \Z", before)
        if is_shaped or re.search(r"\bssn\b|\bsocial\b", before):
            yield *found.span(), digits_of(found[0])


def ip_addresses(text: str) -> Iterator[tuple[int, int, str]]:
    for found in re.finditer(_IP, text):
        yield *found.span(), found[0]
