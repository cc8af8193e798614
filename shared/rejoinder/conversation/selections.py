"""How a response selector's choice shows in a message's parse data."""

from rejoinder.jsontext import Json


def selection_for(intent: str | None, parse_data: Json) -> Json:
    """The `response` and `ranking` of that intent's own selector, or else of the general one."""
    selectors = parse_data.get("response_selector")
    # Events can also be posted and imported, with any parse data.
    selection = (selectors.get(intent) or selectors.get("default")) if isinstance(selectors, dict) else None
    return selection if isinstance(selection, dict) else {}
