"""Telling the name of a time zone from other text."""

import re


def is_timezone(name: str) -> bool:
    # Late, since most turns read no time.
    from zoneinfo import ZoneInfo

    if not re.fullmatch(r"[\w+-]{1,30}(/[\w+-]{1,30}){0,2}", name, re.ASCII):
        return False
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return False
    return True
