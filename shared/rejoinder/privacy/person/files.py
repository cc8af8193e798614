"""The files that were uploaded to a room, and the text in them."""

import codecs
from typing import NamedTuple

from rejoinder.jsontext import Json
from rejoinder.masking.learning import table

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class FileText(NamedTuple):
    text: str
    # Gives back the very bytes.
    encoding: str


def upload_of(event: Json) -> Json | None:
    """Its `key` and `media_type`."""
    file = table(table(event.get("private")).get("file"))
    return file if file.get("key") else None


def may_be_text(upload: Json) -> bool:
    media_type = str(upload.get("media_type"))
    return "svg" in media_type or not media_type.startswith(("image/", "audio/", "video/"))


def text_of(content: bytes) -> FileText | None:
    marked = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    # A PDF can be all ASCII, but its words are not there to be read, and an edit would break it.
    if not marked and (b"\0" in content or content.startswith(b"%PDF")):
        return None
    for encoding in [marked] if marked else ["utf-8", "cp1252"]:
        try:
            return FileText(content.decode(encoding), encoding)
        except UnicodeDecodeError:
            continue
    return None
