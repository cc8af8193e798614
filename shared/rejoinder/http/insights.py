"""The figures, the search and the review list. All need the admin credential."""

import sqlite3
from collections.abc import Callable
from typing import Any

from starlette.responses import Response
from starlette.routing import BaseRoute

from rejoinder.errors import ConflictError, InputError, UnavailableError
from rejoinder.http.app import JsonResponse, bad_parameter
from rejoinder.http.auth import Access
from rejoinder.http.operation import Call, Doc, Operation, needed, optional
from rejoinder.http.schemas import FLAG, NUMBER, OBJECT, TEXT, as_json, list_of, shape
from rejoinder.insights.comparison import compare
from rejoinder.insights.finding import MOST_FOUND, OUTCOMES, Search, find
from rejoinder.insights.indexing import ListingTooSlowError
from rejoinder.insights.report import choices, report
from rejoinder.insights.scope import Scope
from rejoinder.insights.service import Insights, StillIndexingError
from rejoinder.insights.spreadsheet import as_csv
from rejoinder.insights.teaching import lessons
from rejoinder.jsontext import Json
from rejoinder.runtime.models import Models, required

# API Gateway waits 29 seconds, of which a cold start and the answer itself need some.
INDEXING_SECONDS = 15.0

_SCOPE = {"days": NUMBER, "since": TEXT, "until": TEXT, "channel": TEXT, "model": TEXT}
_SEARCH = {"text": TEXT, "intent": TEXT, "flow": TEXT, "slot": TEXT, "outcome": {"enum": list(OUTCOMES)}}
_PAGING = {"limit": NUMBER, "offset": NUMBER, "format": {"enum": ["json", "csv"]}}
_REPORT = Doc("getInsights", "The figures of a period", _SCOPE, returns=as_json(OBJECT))
_COMPARE = Doc(
    "compareModels", "Two models' figures", _SCOPE | {"first": TEXT, "second": TEXT}, returns=as_json(OBJECT)
)
_FIND = Doc(
    "findConversations",
    "Conversations by their words and outcomes",
    _SCOPE | _SEARCH | _PAGING,
    returns=as_json(OBJECT) | {"text/csv": TEXT},
)
_REVIEW = Doc(
    "getReviewList",
    "Messages that were probably misunderstood",
    _SCOPE | {"message": TEXT},
    returns=as_json(OBJECT),
)
_DISMISS = Doc(
    "dismissMessages",
    "Take messages off the review list, or with `undo` put them back",
    body=as_json(shape("ids", ids=list_of(TEXT), undo=FLAG)),
    returns=as_json(shape("changed", changed=NUMBER)),
)


def insights_routes(insights: Insights, models: Models, *, may_edit_project: bool) -> list[BaseRoute]:
    def figures(call: Call) -> Json:
        scope = Scope.read(call.query)
        with insights.current(INDEXING_SECONDS) as connection:
            return report(connection, scope) | _choices_if_asked(call, connection)

    def comparison(call: Call) -> Json:
        scope, first, second = Scope.read(call.query), call.query("first"), call.query("second")
        if not (first and second):
            raise bad_parameter(
                "second" if first else "first", "query", "Name a 'first' and a 'second' model."
            )
        with insights.current(INDEXING_SECONDS) as connection:
            return compare(connection, scope, first, second)

    def conversations(call: Call) -> Json | Response:
        scope, search = Scope.read(call.query), Search.read(call.query)
        limit, offset = call.number("limit", int, minimum=1) or 50, call.number("offset", int, minimum=0) or 0
        if limit > MOST_FOUND or call.query("format") not in (None, "json", "csv"):
            raise InputError(f"'limit' may be at most {MOST_FOUND:,}, and 'format' is json or csv.")
        with insights.current(INDEXING_SECONDS) as connection:
            found = find(connection, scope, search, limit, offset) | _choices_if_asked(call, connection)
        if call.query("format") != "csv":
            return found
        text = as_csv(found["conversations"], insights.policy)
        # The inspector reads only JSON.
        return {"csv": text} if call.flag("wrapped") else Response(text, media_type="text/csv")

    return [
        Operation("GET", "/insights", _patient(figures), Access.ADMIN, _REPORT),
        Operation("GET", "/insights/comparison", _patient(comparison), Access.ADMIN, _COMPARE),
        Operation("GET", "/insights/conversations", _patient(conversations), Access.ADMIN, _FIND),
        *_review_routes(insights, models, may_edit_project),
    ]


def _review_routes(insights: Insights, models: Models, may_edit_project: bool) -> list[BaseRoute]:
    """They import `review` late, since it brings numpy."""

    def listing(call: Call) -> Json:
        from rejoinder.insights.review import grouped, one_message, waiting

        scope, model = Scope.read(call.query), models.live()
        with insights.current(INDEXING_SECONDS) as connection:
            wanted, filters = call.query("message"), _choices_if_asked(call, connection)
            found = one_message(connection, wanted) if wanted else waiting(connection, scope)
        may = {"can_dismiss": insights.is_lasting, "can_teach": may_edit_project}
        return grouped(found, model) | {"lessons": lessons(model)} | may | filters

    def dismiss(call: Call) -> Json:
        from rejoinder.insights.review import set_reviewed

        if not insights.is_lasting:
            raise ConflictError("A stack cannot keep this. Use: rejoinder insights dismiss --stack NAME")
        document = call.document()
        ids, is_reviewed = needed(document, "ids", list), document.get("undo") is not True
        with insights.index.transaction(writing=True) as connection:
            return {"changed": set_reviewed(connection, ids, is_reviewed=is_reviewed)}

    def teach(call: Call) -> Json:
        from rejoinder.insights.review import check_known, set_reviewed
        from rejoinder.project.entity_marks import annotate
        from rejoinder.project.example_writer import add_example

        if not may_edit_project:
            raise ConflictError(
                "Only `rejoinder run --inspect` can add examples, in the project's own folder."
            )
        document = call.document()
        ids, name = needed(document, "ids", list), needed(document, "name", str)
        # A person's own brackets are no entity marks.
        example = optional(document, "example", str) or annotate(needed(document, "text", str), [])
        lesson = next((it for it in lessons(required(models.live())) if it["name"] == name), None)
        if lesson is None:
            raise bad_parameter("name", "body", "'name' must be one of the review list's 'lessons'.")
        with insights.index.transaction(writing=True) as connection:
            check_known(connection, ids)
            place, is_new = add_example(lesson["intent"], example, insights.policy)
            set_reviewed(connection, ids)
        return {"file": place.file, "line": place.line, "is_new": is_new}

    return [
        Operation("GET", "/insights/review", _patient(listing), Access.ADMIN, _REVIEW),
        Operation("POST", "/insights/review/dismiss", dismiss, Access.ADMIN, _DISMISS),
        Operation("POST", "/insights/review/teach", teach, Access.ADMIN, None),
    ]


def _choices_if_asked(call: Call, connection: sqlite3.Connection) -> Json:
    """A page's filters come with its answer, since every request lists the store."""
    return {"choices": choices(connection)} if call.flag("choices") else {}


def _patient(handler: Callable[[Call], Any]) -> Callable[[Call], Response]:
    """Answers 202 until the index has caught up, and never a part of the figures."""

    def answer(call: Call) -> Response:
        try:
            result = handler(call)
        except StillIndexingError as error:
            progress = {"read": error.progress.read, "of": error.progress.changed}
            result = JsonResponse({"indexing": progress}, 202, {"Retry-After": "0"})
        except ListingTooSlowError as error:
            raise UnavailableError(f"{error} Use: rejoinder insights --stack NAME") from error
        response = result if isinstance(result, Response) else JsonResponse(result)
        response.headers["Cache-Control"] = "no-store"
        return response

    return answer
