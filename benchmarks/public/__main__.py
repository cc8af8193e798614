"""Fetch public data and bots, and print the folder of each. A benchmark fetches what it needs by itself."""

import argparse

from benchmarks.public import MATERIALS, fetched

parser = argparse.ArgumentParser(prog="python -m benchmarks.public", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(MATERIALS)}; all by default")
names = parser.parse_args().names
if unknown := sorted(set(names) - set(MATERIALS)):
    parser.error(f"there is no {unknown[0]}; choose from {', '.join(MATERIALS)}")
for name in names or MATERIALS:
    print(fetched(name), flush=True)
