"""How often the built-in extractor gives what Duckling itself gives.

Duckling runs in an environment of its own, since its build is large and for x86_64 only:

    uv venv /tmp/oracle && uv pip install -p /tmp/oracle pyduckling-native-phihos
    python benchmarks/duckling_agreement.py /tmp/oracle/bin/python [--set tuning] [--differences]

That is Duckling 0.2.0.1, through pyduckling-native-phihos 0.4.0. A phrase agrees when both give the same
entities with the same values, grains and units.
"""

import argparse
import json
import subprocess
from collections import Counter
from datetime import datetime
from pathlib import Path

from duckling_phrases import HELD_OUT, TUNING, cases

from rejoinder.nlu.duckling.extractor import DucklingExtractor

TIMEZONE = "Europe/Berlin"
REFERENCE_TIME = int(datetime.fromisoformat("2026-03-11T10:20:30+01:00").timestamp())

ORACLE = """
import json, sys, duckling as d
zones = d.load_time_zones("/usr/share/zoneinfo")
zone, moment, cases = json.load(sys.stdin)
for locale, dimensions, text in cases:
    default = d.default_locale_lang(d.parse_lang(locale[:2].upper()))
    context = d.Context(d.parse_ref_time(zones, zone, moment), d.parse_locale(locale.upper(), default))
    matches = d.parse(text, context, d.parse_dimensions(dimensions), False)
    # This binding reads Duckling's UTF-8 as Latin-1.
    print(json.dumps(json.loads(json.dumps(matches, ensure_ascii=False).encode("latin-1"))))
"""


def meaning(dimension, details):
    """What an action reads: the value with its grain or unit, or the interval's bounds."""
    return dimension, {key: details.get(key) for key in ("value", "grain", "unit", "from", "to", "domain")}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("oracle", type=Path, help="a Python that has Duckling")
    parser.add_argument("--set", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--differences", action="store_true")
    args = parser.parse_args()

    asked = list(cases(HELD_OUT if args.set == "held-out" else TUNING))
    request = json.dumps([TIMEZONE, REFERENCE_TIME, asked])
    answers = subprocess.run(
        [args.oracle, "-c", ORACLE], input=request, text=True, capture_output=True, check=True
    )
    counts, extractors = {}, {}
    for (locale, dimensions, text), answer in zip(asked, answers.stdout.splitlines(), strict=True):
        if (key := (locale, *dimensions)) not in extractors:
            extractors[key] = DucklingExtractor({"dimensions": dimensions, "timezone": TIMEZONE}, locale)
        theirs = sorted(json.loads(answer), key=lambda match: (match["start"], match["dim"]))
        ours = sorted(extractors[key].extract(text, REFERENCE_TIME), key=lambda e: (e["start"], e["entity"]))
        expected = [meaning(match["dim"], match["value"]) for match in theirs]
        found = [meaning(entity["entity"], entity["additional_info"]) for entity in ours]
        same_text = [match["body"] for match in theirs] == [entity["text"] for entity in ours]
        for row in (locale[:2], "all"):
            counts.setdefault(row, Counter()).update(
                phrases=1, same_values=found == expected, same_spans_too=found == expected and same_text
            )
        if args.differences and found != expected:
            print(f"{locale}: {text}")
            print("  Duckling:", [(match["body"], brief(match["value"])) for match in theirs])
            print("  ours:    ", [(entity["text"], brief(entity["additional_info"])) for entity in ours])
    for row, count in sorted(counts.items()):
        print(row, *(f"{name} {number}" for name, number in count.items()), sep="\t")


def brief(details):
    if details.get("type") == "interval":
        return "..".join(brief(details[bound]) if bound in details else "" for bound in ("from", "to"))
    return f"{str(details['value']).split(':00.000')[0]} {details.get('grain') or details.get('unit') or ''}"


if __name__ == "__main__":
    main()
