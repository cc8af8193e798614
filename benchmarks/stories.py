"""Test stories of Rasa's demo bots, for any command that has Rasa's verbs.

python -m benchmarks.stories [--cli /path/to/bin/rasa]

Each bot has its own policies. financial-demo and helpdesk-assistant are scored on their own test stories.
carbon-bot is scored on a seeded fifth of its stories, after training on its rules and the other four fifths.
"""

import argparse
import json
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.public import fetched
from benchmarks.servers import OURS
from rejoinder.project.domain import Domain

yaml = YAML(typ="safe", pure=True)
yaml.default_flow_style = False


def copy(bot: Path, work: Path) -> None:
    shutil.copytree(bot, work, dirs_exist_ok=True)


def hold_out(bot: Path, work: Path) -> None:
    documents = [yaml.load(path) for path in sorted((bot / "data").rglob("*.yml"))]
    stories = [story for document in documents for story in document.get("stories", [])]
    rules = [rule for document in documents for rule in document.get("rules", [])]
    held = set(random.Random(0).sample(range(len(stories)), len(stories) // 5))
    files = {
        "config.yml": {"language": "en", "policies": yaml.load(bot / "config.yml")["policies"]},
        "data/train.yml": {"stories": [s for i, s in enumerate(stories) if i not in held], "rules": rules},
        "tests/test_held_out.yml": {"stories": [s for i, s in enumerate(stories) if i in held]},
        # Rasa 3 refuses a 2.0 domain, so every command gets the same one in the 3.x format.
        "domain.yml": Domain.load(bot / "domain.yml").as_dict() | {"version": "3.1"},
    }
    for name, content in files.items():
        (work / name).parent.mkdir(exist_ok=True)
        yaml.dump(content, work / name)


def score(cli: str, work: Path) -> str:
    for words in (["train", "core"], ["test", "core", "-s", "tests", "--no-plot"]):
        done = subprocess.run([cli, *words], cwd=work, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"'{' '.join(words)}' failed: {done.stdout[-1500:]}{done.stderr[-1500:]}")
    report = json.loads((work / "results/story_report.json").read_text())
    stories, actions = report["conversation_accuracy"], round(report["weighted avg"]["support"])
    return f"{stories['correct']} of {stories['total']} | {round(report['accuracy'] * actions)} of {actions}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cli", default=OURS, help="the command to measure")
    cli = parser.parse_args().cli
    print("| Bot | Whole stories right | Actions right |\n|---|--:|--:|")
    for name, prepare in {"financial-demo": copy, "helpdesk-assistant": copy, "carbon-bot": hold_out}.items():
        with tempfile.TemporaryDirectory() as scratch:
            prepare(fetched(name), Path(scratch))
            print(f"| {name} | {score(cli, Path(scratch))} |", flush=True)


if __name__ == "__main__":
    main()
