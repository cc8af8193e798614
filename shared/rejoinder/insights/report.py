"""The figures of a period: totals, days, top lists and funnels."""

import json
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterable

from rejoinder.conversation.names import INTENT_FALLBACK
from rejoinder.insights.objections import words_of
from rejoinder.insights.rows import COMPLETED, IDLE_SECONDS, LEFT, OPEN, TASK_OUTCOMES
from rejoinder.insights.scope import Scope, iso, model_names
from rejoinder.jsontext import Json
from rejoinder.storage.opening import DAY

FORMAT = 1
TOP = 20

_CONVERSATIONS = "count(DISTINCT iif(said, conversation, NULL))"
_TOTALS = {
    "conversations": _CONVERSATIONS,
    "people": "count(DISTINCT iif(said, person, NULL))",
    "messages": "sum(said)",
    "fallbacks": "sum(said AND fallback)",
    "unanswered": "sum(said AND unanswered)",
    "failed_turns": "sum(failures != '')",
    "handovers": "count(DISTINCT iif(handover, conversation, NULL))",
    "likely_mistakes": "sum(objection != '')",
}
_LLM = {
    "calls": "sum(llm_calls)",
    "turns": "sum(llm_calls > 0)",
    "prompt_tokens": "sum(prompt_tokens)",
    "completion_tokens": "sum(completion_tokens)",
}


def task_outcome() -> str:
    """As SQL. The log has no event for walking away, so that is told by the time."""
    return f"iif(outcome = '{OPEN}' AND last_time < {time.time() - IDLE_SECONDS}, '{LEFT}', outcome)"


def report(connection: sqlite3.Connection, scope: Scope) -> Json:
    where, values = scope.condition(connection)

    def rows(columns: str, rest: str = "", table: str = "messages") -> list[sqlite3.Row]:
        return connection.execute(f"SELECT {columns} FROM {table} WHERE {where} {rest}", values).fetchall()

    def listed(column: str, columns: str, rest: str = "") -> list[Json]:
        order = "GROUP BY 1 ORDER BY 2 DESC, 1"
        return [dict(row) for row in rows(f"{column} AS name, {columns}", f"AND said {rest} {order}")]

    (sums,) = rows(", ".join(f"coalesce({sql}, 0) AS {name}" for name, sql in (_TOTALS | _LLM).items()))
    counts = f"{_CONVERSATIONS} AS conversations, count(*) AS messages"
    tasks = funnels(
        rows(
            f"name, kind, questions, question, {task_outcome()}, count(*)", "GROUP BY 1, 2, 3, 4, 5", "tasks"
        )
    )
    intents = listed("intent", "count(*) AS messages", f"AND intent NOT IN ('', '{INTENT_FALLBACK}')")
    days = rows(
        f"CAST(time / {DAY} AS INTEGER) AS day, {counts}, sum(fallback) AS fallbacks, "
        "sum(unanswered) AS unanswered",
        "AND said GROUP BY 1",
    )
    names = model_names(connection)
    return {
        "format": FORMAT,
        "scope": scope.as_json(),
        "totals": {name: sums[name] for name in _TOTALS},
        "tasks": {key: sum(task[key] for task in tasks) for key in ("started", *TASK_OUTCOMES)},
        "llm": {name: sums[name] for name in _LLM},
        "days": [dict(day) | {"day": str(iso(day["day"] * DAY))[:10]} for day in days],
        "channels": listed("channel", counts),
        "models": [
            it | {"id": it["name"], "name": names.get(it["name"], "")} for it in listed("model", counts)
        ],
        "intents": intents[:TOP],
        "funnels": tasks,
        "failed_actions": _failed_actions(rows("failures, count(*)", "AND failures != '' GROUP BY 1")),
        "unanswered_questions": _questions(rows("text, count(*)", "AND said AND unanswered GROUP BY 1")),
        "objections": listed("objection", "count(*) AS messages", "AND objection != ''"),
    }


def choices(connection: sqlite3.Connection) -> Json:
    """What there is to filter by, in the whole index."""

    def distinct(column: str, table: str) -> list[str]:
        query = f"SELECT DISTINCT {column} FROM {table} WHERE {column} != '' ORDER BY 1 LIMIT 1000"
        return [name for (name,) in connection.execute(query)]

    names = model_names(connection)
    latest = "SELECT model FROM messages WHERE model != '' GROUP BY 1 ORDER BY min(time) DESC LIMIT 100"
    return {
        "channels": distinct("channel", "messages"),
        "models": [{"id": model, "name": names.get(model, "")} for (model,) in connection.execute(latest)],
        "intents": distinct("intent", "messages"),
        "flows": distinct("name", "tasks"),
    }


def funnels(rows: Iterable[sqlite3.Row]) -> list[Json]:
    """The most used first. The log has no list of a task's questions, so their order is the usual one."""
    runs: defaultdict[tuple[str, str], list[tuple[list[str], str, str, int]]] = defaultdict(list)
    for name, kind, questions, question, outcome, count in rows:
        runs[name, kind].append((json.loads(questions), question, outcome, count))
    found = [{"name": name, "kind": kind} | _funnel(each) for (name, kind), each in runs.items()]
    return sorted(found, key=lambda funnel: (-funnel["started"], funnel["name"]))


def _funnel(runs: list[tuple[list[str], str, str, int]]) -> Json:
    outcomes, reached, stopped, places = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    for questions, last, outcome, count in runs:
        outcomes[outcome] += count
        stopped[last] += count * (outcome not in (COMPLETED, OPEN))
        for place, slot in enumerate(questions):
            reached[slot] += count
            places[slot] += place * count
    order = sorted(reached, key=lambda slot: (places[slot] / reached[slot], -reached[slot], slot))
    return {
        "started": outcomes.total(),
        "completed_unasked": sum(run[3] for run in runs if run[2] == COMPLETED and not run[0]),
        **{outcome: outcomes[outcome] for outcome in TASK_OUTCOMES},
        "steps": [{"slot": slot, "reached": reached[slot], "stopped": stopped[slot]} for slot in order],
    }


def _failed_actions(rows: Iterable[sqlite3.Row]) -> list[Json]:
    counts = Counter[str]()
    for actions, count in rows:
        for action in json.loads(actions):
            counts[action] += count
    return [{"name": name or None, "failures": count} for name, count in _top(counts)]


def _questions(rows: Iterable[sqlite3.Row]) -> list[Json]:
    counts, wordings = Counter[str](), dict[str, str]()
    for text, count in sorted(rows, key=lambda row: (-row[1], row[0])):
        counts[wordings.setdefault(" ".join(words_of(text)), text)] += count
    return [{"text": text, "messages": count} for text, count in _top(counts)]


def _top(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:TOP]
