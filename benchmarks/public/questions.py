"""Wikipedia passages, and questions that they do and do not answer."""

import json

from benchmarks.public.sources import CLAPNQ


def _read(kind: str) -> list[tuple[str, str]]:
    """Each question with its passage."""
    rows = map(json.loads, CLAPNQ.read(f"annotated_data/dev/clapnq_dev_{kind}.jsonl").splitlines())
    return [(row["input"], "{title}\n\n{text}".format_map(row["passages"][0])) for row in rows]


def clapnq() -> dict[str, str]:
    """200 questions have their passage, 100 have it withheld, and 100 have only a related one."""
    answerable, unanswerable = _read("answerable"), _read("unanswerable")
    passages = {f"p{number}": text for number, (_, text) in enumerate(answerable[:200] + unanswerable)}
    questions = [
        *((text, "answerable", f"p{number}") for number, (text, _) in enumerate(answerable[:200])),
        *((text, "absent", None) for text, _ in answerable[200:]),
        *((text, "near", None) for text, _ in unanswerable[:100]),
    ]
    listed = [dict(zip(("text", "kind", "passage"), question, strict=True)) for question in questions]
    return {f"docs/{name}.txt": text for name, text in passages.items()} | {
        "questions.json": json.dumps(listed, indent=1)
    }
