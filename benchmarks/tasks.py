"""How many of 500 scripted users get their task done with the local command generator.

python -m benchmarks.tasks

The project has a flow for each task in Schema-Guided Dialogue's test split that ends in a transaction, with
the schema's own descriptions, plain slots and no examples. Users speak in the crowd workers' sentences. 200
only answer, 150 correct a value at the confirmation, and 50 each turn to another task, make an aside or
cancel, the last two in words from CLINC150. `scripted_user.py` has their rules. The failures of the first
250 were studied to improve the generator. Choose no setting by the other 250: they are a test set.
"""

import shutil
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from statistics import mean

from benchmarks.public import fetched
from benchmarks.public.scripts import KINDS
from benchmarks.scripted_user import LOST, RIGHT, WRONG_VALUE, Json, User, scripts
from benchmarks.servers import OURS, Server, serving

_STUDIED = 250


def play(server: Server, script: Json, typed: Callable[[str], str]) -> tuple[str, bool]:
    sender = uuid.uuid4().hex

    def send(line: Json) -> list[str]:
        message = {"sender": sender, "message": typed(line["text"])}
        return [reply.get("text", "") for reply in server.call("POST", "/webhooks/rest/webhook", message)]

    user = User(send)
    return user.run(script), user.has_repeated


def row(title: str, played: list[tuple[str, bool]]) -> str:
    shares = (
        mean(outcome == RIGHT for outcome, _ in played),
        mean(outcome == RIGHT and not has_repeated for outcome, has_repeated in played),
        mean(outcome == WRONG_VALUE for outcome, _ in played),
        mean(outcome == LOST for outcome, _ in played),
    )
    return f"| {title} | {len(played)} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(shutil.copytree(fetched("scripted-users"), scratch, dirs_exist_ok=True))
        with serving(OURS, project) as server:
            print("| Users | Number | End right, % | With no repeating, % | A wrong value, % | Give up, % |")
            print("|---|--:|--:|--:|--:|--:|")
            played = [play(server, script, str) for script in scripts()]
            print(row("All", played))
            print(row("Studied", played[:_STUDIED]))
            print(row("Not studied", played[_STUDIED:]))
            unstudied = list(zip(played, scripts(), strict=True))[_STUDIED:]
            for kind in KINDS:
                of_kind = [it for it, script in unstudied if script["kind"] == kind]
                print(row(f"Not studied: {kind}", of_kind), flush=True)
            print(row("All, typing no capitals", [play(server, script, str.lower) for script in scripts()]))


if __name__ == "__main__":
    main()
