"""E-mail addresses: as they are written, and as people space them out, disguise or dictate them."""

import re
from collections.abc import Iterator

# Scripts written without spaces are left out, or an address would take in the words around it.
LETTER = "a-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0370-\u052f"
LABEL = rf"[{LETTER}][{LETTER}_-]{{0,62}}+"
MAILBOX = rf"(?<![{LETTER}_])[{LETTER}_][{LETTER}_.+%'-]{{0,63}}+"
SPOKEN_DOT = " (?:dot|punkt|punto|point|ponto|punt) "
SPOKEN_AT = " (?:at|arroba|arobase|chiocciola|apenstaartje) "

# These hosts are enough to tell an address whose ending is mistyped or left out.
_PROVIDER = "(?:gmail|googlemail|hotmail|outlook|yahoo|icloud|aol|gmx|protonmail|yandex)"
_AT = rf"(?P<at> ?@ ?| ?[(\[]at[)\]] ?|{SPOKEN_AT})"
_DOT = rf"(?:\.| \. | ?[(\[]dot[)\]] ?|{SPOKEN_DOT})"
_ENDING = r"(?:xn--[a-z0-9-]{2,30}|[a-z\u0370-\u052f]{2,24}+)"
_WRITTEN = rf"{MAILBOX}@(?:{LABEL}\.){{1,8}}{_ENDING}"
_LOOSE = (
    rf"(?P<mailbox>{MAILBOX}(?:{_DOT}{LABEL}){{0,3}}){_AT}"
    rf"(?P<host>(?:{LABEL}{_DOT}){{1,4}}{_ENDING}|{_PROVIDER}(?:[,. ] ?com)?\b)"
)
_has_loose_sign = re.compile(
    rf"@|[(\[]at[)\]]|{SPOKEN_AT}(?:{_PROVIDER}|[\w-]{{1,63}}+(?:\.[a-z]|{SPOKEN_DOT}))"
).search
# In "my account at gmail" and "write to us at example.com", these are not mailboxes.
_NO_MAILBOX = (
    "me|us|you|him|her|them|it|is|are|in|on|up|out|one|look|account|address|e?-?mails?|inbox|works?|working"
)


def emails(text: str) -> Iterator[tuple[int, int, str]]:
    if not _has_loose_sign(text):
        return
    position = 0
    for found in re.finditer(_WRITTEN, text):
        yield from _loose(text[position : found.start()], position)
        # A picture for dense screens is named like logo@2x.png.
        if not re.search(r"@\dx\.[a-z]+$", found[0]):
            yield *found.span(), found[0]
        position = found.end()
    yield from _loose(text[position:], position)


def _loose(text: str, offset: int) -> Iterator[tuple[int, int, str]]:
    for found in re.finditer(_LOOSE, text) if _has_loose_sign(text) else ():
        if _is_address(found):
            key = re.sub(rf"{_DOT}(?! )|[,. ] ?(?=com$)", ".", f"{found['mailbox']}@{found['host']}")
            yield offset + found.start(), offset + found.end(), key


def _is_address(found: re.Match[str]) -> bool:
    mailbox, at, host = found["mailbox"], found["at"], found["host"]
    if at.strip()[0] in "([" or at == "@":
        return True
    if re.fullmatch(_NO_MAILBOX, mailbox) or mailbox.endswith(".") or host.startswith("www"):
        return False
    if re.match(rf"{_PROVIDER}\W", host):
        return True
    is_announced = "mail" in found.string[max(0, found.start() - 30) : found.start()]
    is_like_mailbox = re.search(r"[a-z][._\d]", mailbox) or " " in mailbox
    return bool(is_like_mailbox or at == " @ " or (is_announced and (" " in host or "@" in at)))
