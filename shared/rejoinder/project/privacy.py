"""The `privacy` section of `endpoints.yml`. Its keys are Rasa Pro's, and a few of our own."""

import logging
import re
from collections.abc import Collection
from contextlib import suppress

from rejoinder.errors import ProjectError
from rejoinder.masking.kinds import DEFAULT_KINDS, KINDS
from rejoinder.masking.policy import Policy, Redaction, Rule
from rejoinder.project.nodes import VARIABLE, Node, located, mistyped, suggestion

logger = logging.getLogger(__name__)

_MOST_MINUTES = 10**8
_AFTER_SESSION, _AFTER_EVENT = "min_after_session_end", "min_after_message"


def read_policy(section: Node) -> Policy:
    section.allow_only(("rules", "unmasked_kinds", "tracker_store_settings", "id_key"), "'privacy'")
    unmasked = [_kind(it) for it in section["unmasked_kinds"].one_or_more()]
    rules: dict[str, Rule] = {}
    for entry in section["rules"].items("'rules'"):
        if (rule := _rule(entry)).key in rules:
            raise entry.fault(f"'{rule.name}' has a rule already. Keep one of the two.")
        rules[rule.key] = rule
    kinds = {name: Rule(name, is_kind=True) for name in DEFAULT_KINDS if name not in unmasked}
    return Policy(
        {rule.name: rule for rule in rules.values() if not rule.is_kind},
        kinds | {rule.name: rule for rule in rules.values() if rule.is_kind},
        *_waits(section["tracker_store_settings"]),
        id_key=section["id_key"].text("'id_key'"),
    )


def check_slots(policy: Policy, slots: Collection[str], *, has_other_domains: bool) -> None:
    """A misspelt slot would be left unmasked, and is refused. Another unknown one may be of a later model."""
    for name, rule in policy.slots.items():
        if name in slots:
            continue
        meant = mistyped(name, [it for it in slots if it not in policy.slots])
        if meant and not has_other_domains:
            raise ProjectError(f"The domain has no slot '{name}'. Did you mean '{meant}'?", rule.source)
        if meant or not has_other_domains:
            logger.warning(located(rule.source, f"This model has no slot '{name}'.{suggestion(name, slots)}"))


def _rule(entry: Node) -> Rule:
    entry.allow_only(("slot", "kind", "anonymization", "secret", "pattern"), "a rule")
    if ("slot" in entry) == ("kind" in entry):
        raise entry.fault("A rule needs either a 'slot' or a 'kind', such as '- slot: card_number'.")
    is_secret = entry["secret"].value is not None and entry["secret"].flag("'secret'")
    if is_secret and "kind" in entry:
        raise entry["secret"].fault("Only a slot can be a secret. Name the slot that the value fills.")
    if "pattern" in entry and "kind" in entry:
        raise entry["pattern"].fault("Only a slot can have a 'pattern'.")
    name = _kind(entry["kind"]) if "kind" in entry else entry["slot"].name("the slot's name")
    return Rule(
        name,
        "kind" in entry,
        _redaction(entry["anonymization"]),
        is_secret,
        _pattern(entry["pattern"]),
        entry.source,
    )


def _pattern(node: Node) -> re.Pattern[str] | None:
    if not (text := node.text("'pattern'")):
        return None
    if "\b" in text:
        raise node.fault("Put 'pattern' in single quotes. In double quotes, YAML reads \\b as a backspace.")
    try:
        # The slot's own check may be anchored, and a message has other words around the value.
        return re.compile(rf"(?<!\w)(?:{text.removeprefix('^').removesuffix('$')})(?!\w)", re.IGNORECASE)
    except re.error as error:
        raise node.fault(f"'pattern' is not a regular expression: {error.msg}.") from None


def _kind(node: Node) -> str:
    if (name := node.name("the kind").lower()) not in KINDS:
        raise node.fault(f"'{name}' is not a kind of value.{suggestion(name, KINDS)} Use {', '.join(KINDS)}.")
    return name


def _redaction(method: Node) -> Redaction | None:
    keys = ("redaction_char", "keep_left", "keep_right")
    method.allow_only(("type", *keys), "'anonymization'")
    given = [key for key in keys if key in method]
    kind = method["type"].text("'type'").strip().lower() or ("redact" if given else "mask")
    if kind not in ("mask", "redact"):
        raise method["type"].fault(f"'type' must be mask or redact. Found '{kind}'.")
    if kind == "mask":
        if given:
            raise method[given[0]].fault(f"'{given[0]}' is only for 'type: redact'.")
        return None
    character = method["redaction_char"].text("'redaction_char'") if "redaction_char" in method else "*"
    if len(character) != 1:
        raise method["redaction_char"].fault(
            "'redaction_char' must be one character, in quotes, such as \"#\"."
        )
    left, right = (_number(method, key, 1000) or 0 for key in keys[1:])
    return Redaction(character, int(left), int(right))


def _waits(settings: Node) -> tuple[float | None, float | None, float | None]:
    """`cron` is accepted and not needed, since each conversation is seen to when its own time comes."""
    settings.allow_only(("anonymization", "deletion"), "'tracker_store_settings'")
    masking, deleting = settings["anonymization"], settings["deletion"]
    masking.allow_only((_AFTER_SESSION, _AFTER_EVENT, "cron"), "'anonymization'")
    deleting.allow_only((_AFTER_SESSION, "cron"), "'deletion'")
    for name in ("anonymization", "deletion"):
        if name in settings and all(
            settings[name][key].value is None for key in (_AFTER_SESSION, _AFTER_EVENT)
        ):
            raise settings[name].fault(f"'{name}' needs '{_AFTER_SESSION}', a number of minutes.")

    def seconds(node: Node, key: str) -> float | None:
        return None if (minutes := _number(node, key, _MOST_MINUTES)) is None else minutes * 60

    return seconds(masking, _AFTER_SESSION), seconds(masking, _AFTER_EVENT), seconds(deleting, _AFTER_SESSION)


def _number(parent: Node, key: str, most: int) -> float | None:
    if (node := parent[key]).value is None:
        return None
    if isinstance(node.value, str):
        if VARIABLE.fullmatch(node.value):
            # A stack is being built, and gets its variables later.
            return 0
        with suppress(ValueError):
            node.value = float(node.value)
    if not 0 <= (number := node.number(f"'{key}'")) <= most:
        raise node.fault(f"'{key}' must be between 0 and {most:,}.")
    return float(number)
