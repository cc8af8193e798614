"""Test results in words, for the terminal."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import indent

from rejoinder.conversation import events as ev
from rejoinder.conversation.commands import REFUSED, commands_of
from rejoinder.conversation.events import Event
from rejoinder.conversation.names import ACTION_LISTEN, FLOW_ACTIONS
from rejoinder.evaluation.e2e.matching import in_words, shown
from rejoinder.evaluation.e2e.results import Result, Verdict
from rejoinder.flows.frames import COLLECT
from rejoinder.jsontext import Json

NO_JUDGE = "It needs a language model as its judge: 'llm_judge' in conftest.yml, and no --no-llm."

# What XML cannot hold, UTF-8 cannot encode or a terminal would obey.
_ILLEGIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FLOW_EVENTS = (ev.FlowStarted, ev.FlowInterrupted, ev.FlowResumed, ev.FlowCompleted, ev.FlowCancelled)


def legible(text: str) -> str:
    return _ILLEGIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def describe_failure(result: Result) -> str:
    [verdict] = result.with_outcome("failed")
    body = indent("\n".join([*transcript(result), "", *explanation(verdict)]), "  ")
    return legible(f"FAILED {result.case.source.file}::{result.case.name}\n{body}")


def explanation(verdict: Verdict) -> Iterator[str]:
    yield f"at        {verdict.source}"
    if verdict.expected:
        yield f"expected  {verdict.expected}"
    for index, found in enumerate(verdict.got):
        yield f"{'' if index else 'got':10}{found}"
    if verdict.note:
        yield verdict.note


def transcript(result: Result) -> Iterator[str]:
    """What was said, and for the last turn also what led to it."""
    for number, (exchange, events) in enumerate(result.turns, 1):
        if exchange.text is not None:
            yield f"user  {shown(exchange.text)}"
        for event in events:
            if isinstance(event, ev.BotUttered):
                yield f"bot   {in_words(event)}"
            elif number == len(result.turns) and (detail := _detail(event)):
                yield f"        {detail}"


def _detail(event: Event) -> str | None:
    match event:
        case ev.UserUttered() if commands := commands_of(event):
            refused = commands_of(event, REFUSED)
            reasons = (f"{_command(command)} (refused: {command['because']})" for command in refused)
            return f"commands: {'; '.join([*map(_command, commands), *reasons])}"
        case ev.UserUttered() if event.intent_name:
            entities = (f", {it['entity']} = {shown(it.get('value'))}" for it in event.entities)
            return (
                f"intent {event.intent_name} ({event.intent.get('confidence') or 0:.2f}){''.join(entities)}"
            )
        case ev.SlotSet():
            return f"slot {event.key} = {shown(event.value)}"
        case ev.ActionExecuted(action_name=str(name)) if name not in (ACTION_LISTEN, *FLOW_ACTIONS):
            return None if name.startswith("utter_") else f"action {name}"
    if isinstance(event, _FLOW_EVENTS) and event.flow_id != COLLECT:
        return f"{event.type_name.replace('_', ' ')} {event.flow_id}"
    return None


def _command(command: Json) -> str:
    arguments = (it for key, it in command.items() if key not in ("command", "origin", "because"))
    return " ".join([command["command"], *map(shown, arguments)])


def summary(results: Sequence[Result], not_run: int = 0) -> str:
    """It ends with the counts, which scripts may read."""
    counts = Counter(result.outcome for result in results)
    unchecked = [
        f"NOT CHECKED {verdict.source}: {verdict.kind}. {NO_JUDGE}"
        for result in results
        for verdict in result.with_outcome("not checked")
    ]
    ending = [f"Stopped at the first failure, with {not_run} not run."] if not_run else []
    if counts["not checked"]:
        ending.append(
            f"{counts['not checked']} not fully checked, and so counted as neither failed nor passed."
        )
    ending.append(f"{counts['failed']} failed, {counts['passed']} passed")
    return legible("\n\n".join("\n".join(part) for part in (_accuracy(results), unchecked, ending) if part))


def _accuracy(results: Sequence[Result]) -> list[str]:
    """A check that was never reached, or had no judge, has no part in it."""
    counts = Counter((it.kind, it.outcome) for result in results for it in result.verdicts)
    rows = []
    for kind in sorted({kind for kind, _ in counts if kind}):
        passed, failed = counts[kind, "passed"], counts[kind, "failed"]
        rows.append(
            [kind, f"{passed / (passed + failed):.2%}" if passed + failed else "not checked", passed, failed]
        )
    return table(["Check", "Accuracy", "Passed", "Failed"], rows) if rows else []


def table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [[str(cell) for cell in row] for row in (heads, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
