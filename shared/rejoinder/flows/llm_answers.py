"""Reads commands from a language model's answer, in the compact syntax or the older one of calls.

A command must begin its line, so neither a model's prose nor a slot's value can be taken for one.
"""

import re
from collections.abc import Collection, Iterator

from rejoinder.flows import commands as cm
from rejoinder.flows.commands import Command
from rejoinder.llm.texts import without_thinking

_MAX_LINES = 200
_MAX_LINE_CHARACTERS = 12_000

_BARE: dict[str, type[Command]] = {
    "cancelflow": cm.CancelFlow,
    "skipquestion": cm.SkipQuestion,
    "offtopicreply": cm.ChitChat,
    "chitchat": cm.ChitChat,
    "provideinfo": cm.Search,
    "searchandreply": cm.Search,
    "handover": cm.HumanHandoff,
    "humanhandoff": cm.HumanHandoff,
    "repeatmessage": cm.Repeat,
    "repeatlastbotmessages": cm.Repeat,
}
_QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’"}
# What a model writes for a value that it does not have.
_PLACEHOLDER = re.compile(r"undefined|\[missing( information)?\]|<[\w ]*value>|slot_value|", re.IGNORECASE)

_LEAD = re.compile(
    r"(?:[\s>*•+\[-]|\d+[.)]\s|```[a-z]*\s|(?:your )?(?:action|command|output|answer)s?(?: list)?\**:)*",
    re.IGNORECASE,
)
_NAME = r"""["'`]?([\w-]+)["'`]?"""
_START = re.compile(rf"start[ _]flow:?\s+{_NAME}[.,;]?(?:\s+(?:[#(-]|//).*)?", re.IGNORECASE)
_SET = re.compile(rf"set[ _]slot:?\s+{_NAME}(?:\s*[=:,]\s*|\s+)(.*)", re.IGNORECASE)
_CLARIFY = re.compile(r"(?:disambiguate|clarify)[ _]flows?\b([\w\s,.:'\"`\[\]-]*)", re.IGNORECASE)
_CANCEL_NAMED = re.compile(rf"cancel[ _]flow\s+{_NAME}", re.IGNORECASE)
_CALL = re.compile(r"[\s,;`]*(\w+)\(")
_SLOT_ARGUMENTS = re.compile(rf"\s*{_NAME}\s*[,=](.*)")


def read_commands(answer: str, *, is_cut_short: bool = False, wordy: Collection[str] = ()) -> list[Command]:
    """`wordy` are the slots for which "None" is an answer, and not a wish to clear them."""
    lines = without_thinking(answer).split("\n")
    if is_cut_short:
        # It could end in "set slot amount 10" where 1000 was meant.
        del lines[-1]
    lines = [line for line in lines[:_MAX_LINES] if len(line) <= _MAX_LINE_CHARACTERS]
    return [command for line in lines for command in _of_line(_undecorated(line), wordy) if command]


def _undecorated(line: str) -> str:
    lead = _LEAD.match(line)
    assert lead
    text = line[lead.end() :].strip()
    if lead[0].endswith("**"):
        text = text.replace("**", "", 1)
    if text[:1] in _QUOTES:
        # What follows the closing mark is the model's comment.
        text = text.lstrip("`") if text[0] == "`" else text[1:]
        mark = _QUOTES[line[lead.end() :].strip()[0]]
        text = text.partition(mark)[0] if mark == "`" else text.rpartition(mark)[0] or text
    return text.strip()


def _of_line(line: str, wordy: Collection[str]) -> Iterator[Command | None]:
    if found := _START.fullmatch(line):
        yield cm.StartFlow(found[1])
    elif found := _SET.fullmatch(line):
        yield _set_slot(found[1], found[2], wordy)
    elif found := _CLARIFY.fullmatch(line):
        yield cm.Clarify(re.findall(r"[\w-]+", found[1]))
    elif _CANCEL_NAMED.fullmatch(line):
        yield cm.CancelFlow()
    elif kind := _BARE.get(_key(line.rstrip(".,;"))):
        yield kind()
    else:
        yield from (_of_call(_key(name), arguments, wordy) for name, arguments in _calls(line))


def _key(words: str) -> str:
    return re.sub(r"[ _]", "", words.lower())


def _calls(line: str) -> Iterator[tuple[str, str]]:
    """The name and the arguments of each call in the row with which the line begins."""
    place = 0
    while (found := _CALL.match(line, place)) and (end := _closing(line, found.end())) >= 0:
        yield found[1], line[found.end() : end]
        place = end + 1


def _closing(line: str, start: int) -> int:
    depth, is_quoted = 1, False
    for place in range(start, len(line)):
        if line[place] == '"':
            is_quoted = not is_quoted
        elif not is_quoted and (depth := depth + (line[place] == "(") - (line[place] == ")")) == 0:
            return place
    # A value may hold a lone bracket or quote.
    return line.rfind(")", start)


def _of_call(name: str, arguments: str, wordy: Collection[str]) -> Command | None:
    if name == "setslot":
        found = _SLOT_ARGUMENTS.fullmatch(arguments)
        return _set_slot(found[1], found[2], wordy) if found else None
    names = re.findall(r"[\w-]+", arguments)
    if name == "startflow":
        return cm.StartFlow(names[-1]) if names else None
    if name == "clarify":
        return cm.Clarify(names)
    return _BARE[name]() if name in _BARE else None


def _set_slot(name: str, written: str, wordy: Collection[str]) -> Command | None:
    value = written.strip()
    if value == "null" or (value == "None" and name not in wordy):
        return cm.SetSlot(name, None)
    if len(value) > 1 and _QUOTES.get(value[0]) == value[-1]:
        value = value[1:-1].replace(f"\\{value[-1]}", value[-1]).strip()
    return None if _PLACEHOLDER.fullmatch(value) else cm.SetSlot(name, value)
