"""Which flows a message starts, if any."""

import re
from functools import cached_property

from rejoinder.flows import commands as cm
from rejoinder.flows import frames
from rejoinder.flows.commands import Command
from rejoinder.flows.local.heard import Heard
from rejoinder.flows.local.profiles import FITS
from rejoinder.flows.local.reading import NAMES

# Scores, which are about the cosine between a message and a flow's texts: what it takes to start a flow that
# the message names, to start another or to digress, and for a message that does not sound like a request.
_STARTS, _DIGRESSES, _STARTS_ANYWAY, _UNRELATED = 0.2, 0.35, 0.5, 0.2
# Leads of one flow over another.
_TORN, _CLEAR, _TWINS = 0.025, 0.1, 0.15
# For each kind of value in the message that a flow has a slot for.
_USES_A_VALUE = 0.04
_CONTENDERS, _MOST_CLAUSES = 6, 4
_WHICH_TO_CONTINUE = "interrupted_flow_to_continue"


class Starting:
    """Scores the flows against one message."""

    def __init__(self, heard: Heard) -> None:
        self._heard, self._words, self._index = heard, heard.words, heard.local.index
        self._current = heard.task.flow_id if heard.task else None

    def commands(self) -> list[Command]:
        """One start, several, or a question about which was meant."""
        heard = self._heard
        could_be_one = self._is_asking + heard.acts["cancel"] * (heard.length > 2)
        if (heard.scene.frames and (could_be_one < 0.05 or heard.is_plain_answer)) or not self._scores:
            return []
        if len(several := self._of_each_clause()) > 1:
            return [cm.StartFlow(flow_id) for flow_id in several]
        if told := self._what_is_asked_about():
            return [cm.StartFlow(told)]
        best, score = next(iter(self._scores.items()))
        if best in self._named_in(self._words.after_negation(heard.text)) or self._is_refused(best):
            return []
        is_vague, named = heard.length <= 2, self._named_in(heard.text)
        if is_vague and named and len(self._words.stems(heard.text)) == 1 and not self._current:
            # With one option, that is a start.
            return [cm.Clarify([flow_id for flow_id in self._scores if flow_id in named])]
        if score < self._needed_score(best):
            return []
        if best == self._current:
            is_going_back = heard.scene.topmost(frames.CONTINUE) and heard.acts["request"] > 0.5
            return [cm.StartFlow(best)] if is_going_back else []
        if self._current and not self._digresses(best):
            return []
        rivals = [it for it, other in self._scores.items() if score - other < (_CLEAR if is_vague else _TORN)]
        rivals += [it for it in self._twins_of(best) if it not in rivals]
        if len(spelled := [it for it in rivals if self._spells_out(it)]) == 1 and not is_vague:
            rivals = spelled
        return [cm.Clarify(rivals[:3])] if len(rivals) > 1 else [cm.StartFlow(rivals[0])]

    def _is_refused(self, flow_id: str) -> bool:
        """Whether the user only says "I don't want" of it. That may still be a reason to undo something."""
        words, flow = self._words, self._heard.scene.flows[flow_id]
        refusals = [it for it in self._clauses if words.wishing.match(words.after_negation(it))]
        if not refusals or words.undoing.search(f"{flow.readable_name()} {flow.description}"):
            return False
        about_it = [
            clause
            for clause in self._clauses
            if any(self._index.has_all(flow_id, [stem]) for stem in words.stems(clause))
        ]
        return bool(about_it) and all(clause in refusals for clause in about_it)

    def _twins_of(self, best: str) -> list[str]:
        """Those close behind it that the message names just as well, with no word that tells them apart.

        Twins also ask the same questions, so the user would not notice that the wrong one had started.
        """
        stems, has_all = self._words.stems(self._heard.without_names), self._index.has_all
        naming = [self._index.topics[it] for it in stems if best in self._index.topics.get(it, ())]
        # The stem of a short word keeps a part of its ending, so that "paying" would miss "pay".
        roots = {stem[:length] for stem in stems for length in (3, 4, 5)}
        return [
            flow_id
            for flow_id, score in self._scores.items()
            if self._scores[best] - score < _TWINS
            and flow_id != self._current
            and len(self._questions_of(best) & self._questions_of(flow_id)) >= 2
            and naming
            and all(flow_id in flows for flows in naming)
            and not any(has_all(best, [it]) and not has_all(flow_id, [it]) for it in roots)
        ]

    def _questions_of(self, flow_id: str) -> set[tuple[str, str]]:
        slots = self._heard.local.profiles.get(flow_id, ())
        return {(slot.label, slot.kind) for slot in slots if not slot.is_confirmation}

    def _spells_out(self, flow_id: str) -> bool:
        """Whether the message has that flow's whole name, as "pay my bill" has `pay_bill`."""

        def in_order(text: str) -> list[str]:
            return [stem for word in text.split() for stem in sorted(self._words.stems(word))]

        name = in_order(self._heard.scene.flows[flow_id].readable_name())
        return len(name) > 1 and f" {' '.join(name)} " in f" {' '.join(in_order(self._heard.text))} "

    def score_of(self, flow_id: str) -> float:
        return self._scores.get(flow_id, 0)

    @property
    def offered(self) -> list[str] | None:
        """The flows that the user's previous message could have meant."""
        earlier = self._heard.earlier_commands
        return next((it.get("options") for it in earlier if it.get("command") == cm.Clarify.command), None)

    def among_offered(self) -> list[Command]:
        """After the assistant has asked which of several flows was meant."""
        heard = self._heard
        is_refusal = heard.act in ("deny", "cancel") or self._words.is_negated(heard.text)
        if heard.asked and heard.asked.name == _WHICH_TO_CONTINUE:
            if is_refusal:
                return [cm.SetSlot(_WHICH_TO_CONTINUE, "none")]
            options = (heard.scene.topmost(frames.CONTINUE) or {}).get("interrupted_flow_ids")
        else:
            options = self.offered
        if not options or is_refusal or heard.act == "affirm" or heard.mentions[1:]:
            return []
        for option, ordinal in zip(options, self._words.ordinals, strict=False):
            if heard.length <= 4 and ordinal.search(heard.text):
                return [cm.StartFlow(option)]
        scored = [(score, flow_id) for flow_id, score in self._scores.items() if flow_id in options]
        (score, best), (next_score, _), *_ = *scored, (0.0, ""), (0.0, "")
        is_clear = (
            score >= 0.15 and score - next_score >= 0.04 and max(self._scores.values()) - score < _CLEAR
        )
        return [cm.StartFlow(best)] if is_clear else []

    @property
    def is_clear(self) -> bool:
        score, next_score, *_ = *self._scores.values(), 0.0, 0.0
        return score >= 0.45 and score - next_score >= _CLEAR and self._heard.acts["request"] > 0.6

    @property
    def gives_up_first(self) -> bool:
        """For "never mind, show my balance instead"."""
        first, *others = self._clauses or [""]
        if self._current and self._words.instead.search(self._heard.text):
            return True
        if not (self._current and others):
            return False
        return self._heard.local.reader.read(first).acts["cancel"] > 0.8

    @property
    def asks_for_the_current(self) -> bool:
        heard = self._heard
        is_named = self._current in self._named_in(heard.text) and not heard.mentions
        return heard.act == "request" and is_named and next(iter(self._scores), None) == self._current

    @property
    def is_off_the_subject(self) -> bool:
        """A question such as "are there jobs in Leeds" names a city, yet does not answer "which city?"."""
        heard = self._heard
        has_only_names = {mention.kind in NAMES for mention in heard.mentions} == {True}
        if not (self._current and has_only_names and heard.chance("request", "question") >= 0.6):
            return False
        strange = self._words.stems(" ".join(heard.local.reader.unfamiliar(heard.without_names)))
        strange.difference_update(*(slot.cues for slot in heard.slots))
        return bool(strange) and self._scores.get(self._current, 1) < _UNRELATED

    @cached_property
    def _is_asking(self) -> float:
        heard = self._heard
        is_polite = self._words.polite.search(heard.text) and not heard.mentions
        return max(heard.chance("request", "question"), float(bool(is_polite)))

    def _what_is_asked_about(self) -> str | None:
        """In mid-flow, a question is about the same things as the flow, and so has little lead over it."""
        heard = self._heard
        if (
            not self._current
            or heard.acts["question"] < 0.6
            or (heard.is_an_answer and not heard.is_asking_for("free"))
        ):
            return None
        told = (
            it for it in self._scores.items() if it[0] in self._index.informing and it[0] != self._current
        )
        flow_id, score = next(told, (None, 0.0))
        return flow_id if score >= max(_STARTS_ANYWAY - _CLEAR, max(self._scores.values()) - _CLEAR) else None

    def _needed_score(self, flow_id: str) -> float:
        heard = self._heard
        if heard.acts["question"] > 0.6:
            is_request = self._words.polite.match(heard.text.lstrip("¿")) and flow_id in self._named_in(
                heard.text
            )
            return _STARTS_ANYWAY if is_request or flow_id in self._index.informing else float("inf")
        is_talk = heard.chance("chitchat", "affirm", "deny", "skip") > 0.7 or heard.acts["cancel"] > 0.6
        if is_talk or (heard.length <= 2 and not self.names(flow_id)):
            return _STARTS_ANYWAY
        if heard.acts["inform"] > 0.8 and not self.names(flow_id):
            return (_DIGRESSES + _STARTS_ANYWAY) / 2
        return _DIGRESSES if self._current or not self.names(flow_id) else _STARTS

    def _digresses(self, flow_id: str) -> bool:
        """A message that answers the open question needs strong signs to count as a change of subject."""
        heard, score = self._heard, self._scores[flow_id]
        lead, is_asking = score - self._scores.get(self._current or "", 0), self._is_asking
        if self.names(flow_id) and not (
            heard.is_an_answer and self._current in self._named_in(heard.without_names)
        ):
            return lead >= (0 if self._words.instead.search(heard.text) else _CLEAR / 2) and is_asking > (
                0.3 if heard.is_an_answer else 0.1
            )
        if heard.is_an_answer:
            return lead >= 2.5 * _CLEAR and score >= _STARTS_ANYWAY and is_asking > 0.6
        return lead >= _CLEAR and is_asking > 0.1 and (is_asking > 0.5 or lead >= 2 * _CLEAR)

    def _named_in(self, text: str) -> set[str]:
        """The flows that have one of its words in their names."""
        return {flow_id for stem in self._words.stems(text) for flow_id in self._index.topics.get(stem, ())}

    def names(self, flow_id: str) -> bool:
        """Whether the message has a word from that flow's name, which the current flow's name lacks."""
        topics = (self._index.topics.get(stem, ()) for stem in self._words.stems(self._heard.without_names))
        return any(flow_id in flows and self._current not in flows for flows in topics)

    @cached_property
    def _scores(self) -> dict[str, float]:
        heard, text = self._heard, self._heard.without_names
        vectors = [heard.reading.vector]
        if text != heard.text:
            vectors = [heard.local.vector_of(text), *([] if self._current else vectors)]
        return self._adjusted(self._index.scores(vectors, self._words.stems(text)))

    def _adjusted(self, scores: dict[str, float]) -> dict[str, float]:
        """A flow whose guard is shut counts only if it clearly fits best, so that the user is told no."""
        heard, scene = self._heard, self._heard.scene
        under_way, kinds = (
            {task.flow_id for task in scene.tasks},
            {mention.kind for mention in heard.mentions},
        )
        for flow_id in list(scores)[:_CONTENDERS]:
            fits = [FITS.get(slot.kind, {}) for slot in heard.local.profiles[flow_id]]
            scores[flow_id] += _USES_A_VALUE * sum(
                any(fit.get(kind, 0) >= 0.9 for fit in fits) for kind in kinds
            )
            scores[flow_id] -= _CLEAR * (flow_id not in under_way and not scene.is_open(scene.flows[flow_id]))
        return dict(sorted(scores.items(), key=lambda pair: -pair[1]))

    @cached_property
    def _clauses(self) -> list[str]:
        sentences = re.split(r"[.!?;,]\s", self._heard.without_names)
        clauses = (
            it.strip() for sentence in sentences for it in self._words.clause_end.split(sentence) if it
        )
        return [clause for clause in clauses if clause][:_MOST_CLAUSES]

    def _of_each_clause(self) -> list[str]:
        """For "book a table and call me a cab"."""
        heard, flow_ids = self._heard, list[str]()
        clauses = [clause for clause in self._clauses if self._named_in(clause)]
        if (
            len(clauses) < 2
            or heard.acts["request"] < 0.5
            or not self._words.clause_end.search(heard.without_names)
        ):
            return []
        for clause in clauses:
            scores = self._adjusted(
                self._index.scores([heard.local.vector_of(clause)], self._words.stems(clause))
            )
            (best, score), (_, next_score), *_ = *scores.items(), ("", 0.0)
            is_meant = best in self._named_in(clause) - self._named_in(self._words.after_negation(clause))
            if is_meant and score >= _DIGRESSES and score - next_score >= _CLEAR / 2 and best not in flow_ids:
                flow_ids.append(best)
        return flow_ids
