"""Action accuracy of any Rasa-compatible command on a seeded fifth of a bot's stories.

    python benchmarks/stories_held_out.py ../shared/bots/carbon-bot --cli rejoinder

The policies are the bot's own, trained on its rules and the other four fifths.
"""

import argparse
import json
import random
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from ruamel.yaml import YAML

from rejoinder.project.domain import Domain

yaml = YAML(typ="safe", pure=True)
yaml.default_flow_style = False


def split(bot: Path, work: Path, seed: int) -> None:
    documents = [yaml.load(path) for path in sorted((bot / "data").rglob("*.yml"))]
    stories = [story for document in documents for story in document.get("stories", [])]
    rules = [rule for document in documents for rule in document.get("rules", [])]
    held = set(random.Random(seed).sample(range(len(stories)), len(stories) // 5))
    files = {
        "config.yml": {"language": "en", "policies": yaml.load(bot / "config.yml")["policies"]},
        "train.yml": {"stories": [s for i, s in enumerate(stories) if i not in held], "rules": rules},
        "test_held_out.yml": {"stories": [s for i, s in enumerate(stories) if i in held]},
    }
    # Rasa 3 refuses a 2.0 domain, so every command gets the same one in the 3.x format.
    files["domain.yml"] = Domain.load(bot / "domain.yml").as_dict() | {"version": "3.1"}
    for name, content in files.items():
        yaml.dump(content, work / name)


def score(cli: list[str], work: Path) -> dict[str, float]:
    started = time.perf_counter()
    subprocess.run([*cli, "train", "core", "-s", "train.yml"], cwd=work, check=True)
    train_s = time.perf_counter() - started
    subprocess.run([*cli, "test", "core", "-s", "test_held_out.yml", "--no-plot"], cwd=work, check=True)
    report = json.loads((work / "results" / "story_report.json").read_text())
    return {
        "action_accuracy": round(100 * report["accuracy"], 2),
        "action_f1": round(100 * report["weighted avg"]["f1-score"], 2),
        "actions": report["weighted avg"]["support"],
        "stories_right": report["conversation_accuracy"]["correct"],
        "stories": report["conversation_accuracy"]["total"],
        "train_s": round(train_s, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bot", type=Path)
    parser.add_argument("--cli", required=True, type=shlex.split, help="on PATH, or an absolute path")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the split, model and results")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = args.keep or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        split(args.bot, work, args.seed)
        print(json.dumps(score(args.cli, work)))


if __name__ == "__main__":
    main()
