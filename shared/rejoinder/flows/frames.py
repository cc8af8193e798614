"""The frames of the dialogue stack, which are JSON in the shape that `rasa-sdk` shows to actions.

Beside Rasa's keys, a frame has the `fingerprint` of its flow. The first frame of a user's flow may also have:

- `trail`: the questions passed, and what `set_slots` steps have replaced since, for corrections;
- `unchecked`: the earlier value of each slot whose new one has yet to pass its question;
- `correction`: the frame of a `pattern` that waits for its values to be checked, and the `earlier` ones;
- `interrupted`: its shared slots when it was left for another;
- `halves`: the day or the time of each `datetime` slot that still lacks the other;
- `queued`: that its guard is checked again before it starts.
"""

from collections.abc import Iterator, Sequence

from rejoinder import jsontext
from rejoinder.jsontext import Json

START = "START"
# Before a step's id, for a flow that is about to take that step again.
NEXT = "NEXT:"

COLLECT = "pattern_collect_information"
VALIDATE = "pattern_validate_slot"
CORRECTION = "pattern_correction"
CANCEL = "pattern_cancel_flow"
CLARIFICATION = "pattern_clarification"
CONTINUE = "pattern_continue_interrupted"
COMPLETED = "pattern_completed"
CANNOT_HANDLE = "pattern_cannot_handle"
INTERNAL_ERROR = "pattern_internal_error"
CODE_CHANGE = "pattern_code_change"

_OWN_KEYS = (
    "frame_id",
    "flow_id",
    "step_id",
    "frame_type",
    "type",
    "fingerprint",
    "trail",
    "unchecked",
    "correction",
    "interrupted",
    "halves",
    "queued",
)


def is_user_flow(frame: Json) -> bool:
    return frame.get("type") == "flow"


def well_formed_copy(frame: Json) -> Json:
    """The frame without those of our own keys that are malformed. An action or the API can set any."""
    trail, correction = frame.get("trail"), frame.get("correction")
    is_well_formed = {
        "trail": isinstance(trail, list) and all(isinstance(it, dict) and "slot" in it for it in trail),
        "unchecked": isinstance(frame.get("unchecked"), dict),
        "correction": isinstance(correction, dict)
        and all(isinstance(correction.get(key), dict) for key in ("pattern", "earlier")),
        "interrupted": isinstance(frame.get("interrupted"), dict),
        "halves": isinstance(frame.get("halves"), dict),
    }
    ids = {key: str(frame.get(key)) for key in ("flow_id", "step_id")}
    return {key: value for key, value in frame.items() if is_well_formed.get(key, True)} | ids


def given_context(frame: Json) -> Json:
    """What a pattern was started with."""
    return {key: value for key, value in frame.items() if key not in _OWN_KEYS}


def context_of(frames: Sequence[Json]) -> Json:
    """What `context` stands for in conditions and templates. A question also sees that of the flow asking."""
    if len(frames) > 1 and frames[-1].get("flow_id") == COLLECT:
        return frames[-2] | frames[-1]
    return frames[-1] if frames else {}


def patch_between(before: Sequence[Json], after: Sequence[Json]) -> str:
    """A JSON Patch that changes the frames that stayed in place, and replaces the rest."""
    return jsontext.dumps(list(_operations(before, after)))


def _operations(before: Sequence[Json], after: Sequence[Json]) -> Iterator[Json]:
    kept = 0
    for old, new in zip(before, after, strict=False):
        if old.get("frame_id") != new.get("frame_id") or not all(map(str.isidentifier, old | new)):
            break
        yield from ({"op": "remove", "path": f"/{kept}/{key}"} for key in old if key not in new)
        for key, value in new.items():
            if key not in old or old[key] != value:
                yield {"op": "replace" if key in old else "add", "path": f"/{kept}/{key}", "value": value}
        kept += 1
    yield from ({"op": "remove", "path": f"/{index}"} for index in reversed(range(kept, len(before))))
    yield from (
        {"op": "add", "path": f"/{index}", "value": after[index]} for index in range(kept, len(after))
    )
