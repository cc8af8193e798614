"""How well questions are answered from 500 Wikipedia passages, with no language model.

python -m benchmarks.answers

The passages and questions are CLAPNQ's development set, and each passage is a file. 200 questions have their
passage among them, 100 have it withheld, and 100 have a related passage that does not answer. A reply is
right if the source that it names is the question's passage, or if that passage has the quotation too, since a
few overlap.
"""

import re
import shutil
import tempfile
import time
from json import loads
from pathlib import Path
from statistics import mean, median

from benchmarks.public import fetched
from benchmarks.servers import OURS, serving
from rejoinder.knowledge.passages import sentences

# One flow stands for an assistant's tasks, which a question must not start.
_PROJECT = {
    "config.yml": """
pipeline: [name: SearchReadyLLMCommandGenerator]
policies: [name: FlowPolicy, {name: EnterpriseSearchPolicy, check_relevancy: true}]
""",
    "domain.yml": "responses: {utter_joined: [text: You are on our mailing list.]}",
    "data/flows.yml": """
flows:
  join_list: {description: Add the user to our mailing list., steps: [action: utter_joined]}
  pattern_search: {description: Look in the documents., steps: [action: action_trigger_search]}
""",
}


def write_project(folder: Path) -> list[dict]:
    """Returns the questions."""
    shutil.copytree(fetched("clapnq") / "docs", folder / "docs")
    (folder / "data").mkdir()
    for name, text in _PROJECT.items():
        (folder / name).write_text(text)
    return loads((fetched("clapnq") / "questions.json").read_text())


def is_right(question: dict) -> bool:
    if question["source"] in (None, question["passage"]):
        return question["source"] is not None
    passage = (fetched("clapnq") / f"docs/{question['passage']}.txt").read_text("utf-8")
    return all(sentence in passage for sentence in sentences(question["quotation"].strip()))


def row(title: str, asked: list[dict]) -> str:
    def of_kind(kind: str) -> list[dict]:
        return [question for question in asked if question["kind"] == kind]

    shares = (
        mean(map(is_right, of_kind("answerable"))),
        mean(it["source"] is not None and not is_right(it) for it in of_kind("answerable")),
        *(mean(it["source"] is not None for it in of_kind(kind)) for kind in ("absent", "near")),
    )
    return f"| {title} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        questions = write_project(Path(scratch))
        with serving(OURS, Path(scratch)) as server:
            for number, question in enumerate(questions):
                message, started = {"sender": str(number), "message": question["text"]}, time.perf_counter()
                replies = server.call("POST", "/webhooks/rest/webhook", message)
                question["ms"] = 1000 * (time.perf_counter() - started)
                text = "\n".join(reply["text"] for reply in replies)
                found = re.match(r"(.*)\nSource: (p\d+)\.txt", text, re.S)
                question["quotation"], question["source"] = found.groups() if found else (None, None)
    print(
        "| Questions | Right, % | Another passage, % | Withheld but answered, % | Related and answered, % |"
    )
    print("|---|--:|--:|--:|--:|")
    print(row("All", questions))
    words = median(len(it["quotation"].split()) for it in questions if it["source"])
    turn = median(it["ms"] for it in questions)
    print(f"\nThe median quotation has {words:.0f} words, and the median turn takes {turn:.0f} ms.")


if __name__ == "__main__":
    main()
