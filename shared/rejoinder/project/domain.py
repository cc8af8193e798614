"""The domain as a plain value: what an assistant knows, remembers and can do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rejoinder.conversation import names
from rejoinder.conversation.state import Slot
from rejoinder.errors import InputError, Source
from rejoinder.jsontext import Json, as_list
from rejoinder.project.domain_v2 import settings_by_name

OTHER_CATEGORY = "__other__"
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True, slots=True)
class SessionConfig:
    """When a session expires, and whether its slots carry over.

    The expiration time is in minutes; with zero, sessions never expire.
    """

    session_expiration_time: float = 60
    carry_over_slots: bool = True

    def are_sessions_enabled(self) -> bool:
        return self.session_expiration_time > 0


@dataclass(frozen=True, slots=True)
class Form:
    name: str
    required_slots: Sequence[str] = ()
    ignored_intents: Sequence[str] = ()


class Domain:
    """A view over a checked, merged domain in the JSON shape that Rasa 3 serves.

    The class methods check what they are given. They import the readers late, as a turn needs none.
    """

    def __init__(
        self,
        data: Json,
        sources: Mapping[tuple[str, str], Source] | None = None,
        *,
        has_flows: bool = False,
        has_documents: bool = False,
    ) -> None:
        self._data, self.has_flows, self.has_documents = data, has_flows, has_documents
        # Where each name was declared, by section and name. Known only to a domain read from files.
        self.sources = sources or {}

    @classmethod
    def empty(cls) -> "Domain":
        return cls.from_dict({})

    @classmethod
    def load(cls, paths: str | Path | Sequence[str | Path]) -> "Domain":
        from rejoinder.project.domain_reader import read_domain_part, whole_domain

        listed = [paths] if isinstance(paths, str | Path) else paths
        return Domain(*whole_domain([read_domain_part(Path(path)) for path in listed]))

    @classmethod
    def from_path(cls, path: str | Path) -> "Domain":
        return cls.load(path)

    from_file = from_directory = from_path

    @classmethod
    def from_yaml(cls, yaml: str) -> "Domain":
        from rejoinder.project.domain_reader import domain_from_yaml

        return Domain(*domain_from_yaml(yaml))

    @classmethod
    def from_dict(cls, data: Json) -> "Domain":
        from rejoinder.project.domain_reader import domain_from_dicts

        return Domain(*domain_from_dicts([data]))

    def merge(self, domain: "Domain | None", override: bool = False) -> "Domain":
        """Where both define a name, this domain's definition stays unless `override` is set."""
        from rejoinder.project.domain_reader import domain_from_dicts

        both = [self._data, domain.as_dict() if domain else {}]
        return Domain(*domain_from_dicts(both[::-1] if override else both))

    def is_empty(self) -> bool:
        return not any(value for key, value in self._data.items() if key not in ("version", "session_config"))

    def as_dict(self) -> Json:
        return self._data

    def as_yaml(self) -> str:
        from rejoinder.project.yaml_io import dump_yaml

        return dump_yaml(self._data)

    def persist(self, filename: str | Path) -> None:
        Path(filename).write_text(self.as_yaml(), encoding="utf-8")

    @cached_property
    def intent_properties(self) -> Mapping[str, Json]:
        return {name: {} for name in names.DEFAULT_INTENTS} | settings_by_name(self._data.get("intents"))

    @cached_property
    def intents(self) -> Sequence[str]:
        return sorted(self.intent_properties)

    @cached_property
    def entity_properties(self) -> Mapping[str, Json]:
        return settings_by_name(self._data.get("entities"))

    @cached_property
    def entities(self) -> Sequence[str]:
        return sorted(self.entity_properties)

    def used_entities(self, intent: str | None) -> frozenset[str]:
        """The entities, `entity#role` and `entity#group` labels that steer dialogue after this intent.

        For an intent that the domain does not know, that is all of them.
        """
        return self._used_entities.get(intent or "", self._entity_labels)

    @cached_property
    def _entity_labels(self) -> frozenset[str]:
        return self._with_labels(self.entities)

    @cached_property
    def _used_entities(self) -> Mapping[str, frozenset[str]]:
        silent = [
            name for name, it in self.entity_properties.items() if it.get("influence_conversation") is False
        ]
        everything, usually_ignored = self._entity_labels.difference(silent), self._with_labels(silent)
        usual, used = everything - usually_ignored, {}
        for intent, settings in self.intent_properties.items():
            wanted, ignored = settings.get("use_entities", True), settings.get("ignore_entities")
            if wanted is True and ignored is None:
                used[intent] = usual
            else:
                included = everything if wanted is True else self._with_labels(wanted or ())
                used[intent] = included - (usually_ignored if ignored is None else self._with_labels(ignored))
        return used

    def _with_labels(self, entities: Sequence[str]) -> frozenset[str]:
        return frozenset(entities).union(
            f"{entity}#{label}"
            for entity in entities
            for kind in ("roles", "groups")
            for label in self.entity_properties.get(entity, {}).get(kind, ())
        )

    @cached_property
    def slots(self) -> Sequence[Slot]:
        declared = {name: _slot(name, spec) for name, spec in self._data.get("slots", {}).items()}
        built_in = [Slot(names.REQUESTED_SLOT, "text")] if self.forms else []
        if "action_query_knowledge_base" in self.user_actions:
            built_in += [Slot(name, "text") for name in names.KNOWLEDGE_BASE_SLOTS]
        built_in.append(Slot(names.SESSION_METADATA_SLOT))
        return [*declared.values(), *(slot for slot in built_in if slot.name not in declared)]

    @cached_property
    def slots_by_name(self) -> Mapping[str, Slot]:
        return {slot.name: slot for slot in self.slots}

    def slot_settings(self, name: str) -> Json:
        """As they were written, and empty for a slot that is not declared."""
        return self._data.get("slots", {}).get(name) or {}

    @cached_property
    def typed_slots(self) -> Mapping[str, Json]:
        """The settings of those that say what they hold."""
        return {name: spec for name, spec in self._data.get("slots", {}).items() if "holds" in spec}

    @cached_property
    def forms(self) -> Mapping[str, Form]:
        return {
            name: Form(name, spec.get("required_slots") or (), as_list(spec.get("ignored_intents")))
            for name, spec in settings_by_name([self._data.get("forms") or {}]).items()
        }

    @property
    def form_names(self) -> Sequence[str]:
        return list(self.forms)

    def required_slots_for_form(self, form_name: str) -> Sequence[str]:
        return list(self.forms[form_name].required_slots) if form_name in self.forms else []

    @property
    def responses(self) -> Mapping[str, Sequence[Json]]:
        return self._data.get("responses") or {}

    @cached_property
    def retrieval_intents(self) -> frozenset[str]:
        return frozenset(
            name
            for name, properties in self.intent_properties.items()
            if properties.get("is_retrieval_intent")
        )

    @cached_property
    def user_actions(self) -> Mapping[str, Json]:
        """What is listed under `actions`, with settings such as `send_domain`."""
        return settings_by_name(self._data.get("actions"))

    @property
    def action_texts(self) -> Sequence[str]:
        """The bot's lines in end-to-end stories."""
        return self._data.get("e2e_actions") or ()

    @cached_property
    def action_names_or_texts(self) -> Sequence[str]:
        """Everything a policy can predict, in the order that breaks ties."""
        listed = [*names.DEFAULT_ACTIONS, *self.user_actions, *sorted(self.responses), *self.forms]
        for_flows = (*names.FLOW_ACTIONS, *names.NOTICES) if self.has_flows else ()
        for_documents = [names.ACTION_TRIGGER_SEARCH] * self.has_documents
        return list(dict.fromkeys([*listed, *self.action_texts, *for_flows, *for_documents]))

    @property
    def num_actions(self) -> int:
        return len(self.action_names_or_texts)

    def index_for_action(self, action_name: str) -> int:
        if action_name not in self.action_names_or_texts:
            raise InputError(f"The domain has no action '{action_name}'.")
        return self.action_names_or_texts.index(action_name)

    @cached_property
    def session_config(self) -> SessionConfig:
        given = self._data.get("session_config") or {}
        minutes = given.get("session_expiration_time")
        return SessionConfig(
            60 if minutes is None else minutes, given.get("carry_over_slots_to_new_session", True)
        )

    @property
    def store_entities_as_slots(self) -> bool:
        return bool((self._data.get("config") or {}).get("store_entities_as_slots", True))


def takes_intent(mapping: Json, intent: str | None, ignored: Sequence[str] = ()) -> bool:
    """Whether a slot's mapping applies to this intent. `ignored` adds to its `not_intent`."""
    if wanted := as_list(mapping.get("intent")):
        return intent in wanted
    return intent not in (*as_list(mapping.get("not_intent")), *ignored)


def _slot(name: str, spec: Json) -> Slot:
    values = [str(value).lower() for value in spec.get("values") or () if value is not None]
    if spec["type"] == "categorical" and OTHER_CATEGORY not in values:
        values.append(OTHER_CATEGORY)
    return Slot(
        name,
        spec["type"],
        spec.get("initial_value"),
        spec.get("influence_conversation", spec["type"] != "any"),
        spec.get("mappings") or (),
        values,
        spec.get("min_value", 0.0),
        spec.get("max_value", 1.0),
    )
