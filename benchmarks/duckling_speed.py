"""CPU time of the Duckling extractor: start-up, ordinary messages, and repetitive ones at two lengths.

Run it twice, so that Python's bytecode is cached as it is on Lambda.
"""

import statistics
import time

from duckling_phrases import HELD_OUT, cases

# Each is repeated to fill a message.
REPEATED = {
    "en": "1|1 |1.|1,|1-|1/|1:|$1|$1 and |(1)|.|-|,|a|a.|a@|a-|a.bc/|a at |one |hundred |twenty one |"
    "one hundred and |one point |minus |3pm |3pm to |1 to |may 1 |at 3 |1h |1 day after |1 hour 1 min |"
    "monday |monday to |feb 30 |friday the 13th |easter |tomorrow at 5 |in the morning ",
    "de": "hundert|einundzwanzig |1. |1 000 ",
    "es": "mil |treinta y ",
    "fr": "quatre-vingt-|vingt et un ",
    "it": "mille |centomila",
}


def milliseconds(work, *args):
    started = time.process_time()
    work(*args)
    return (time.process_time() - started) * 1000


def start_up():
    # Any turn has imported these already.
    import logging, pathlib, rejoinder.jsontext  # noqa: E401, F401, I001

    started = time.process_time()
    from rejoinder.nlu.duckling.extractor import DucklingExtractor

    extractor = DucklingExtractor({}, "en")
    extractor.extract("hello")
    print(f"import, set-up and a first message: {(time.process_time() - started) * 1000:.0f} ms")
    print(f"the first message with a time in it: {milliseconds(extractor.extract, 'tomorrow at 3'):.0f} ms")


def main():
    start_up()
    from rejoinder.nlu.duckling.extractor import DucklingExtractor

    locales = {*REPEATED, *(case[0] for case in cases(HELD_OUT))}
    extract = {locale: DucklingExtractor({}, locale).extract for locale in locales}
    for warm in extract.values():
        warm("12:30")
    times = sorted(milliseconds(extract[locale], text) for locale, _, text in [*cases(HELD_OUT)] * 5)
    print(f"ordinary: median {statistics.median(times):.2f} ms, p99 {times[-len(times) // 100]:.2f} ms")

    rows = [
        (*(milliseconds(extract[language], (unit * size)[:size]) for size in (10_000, 2_500)), unit)
        for language, units in REPEATED.items()
        for unit in units.split("|")
    ]
    slowest = sorted(rows, reverse=True)[:5]
    steepest = sorted(rows, key=lambda row: row[1] / row[0])[:3]
    for title, chosen in (("slowest", slowest), ("steepest", steepest)):
        print(f"the {title} of {len(rows)} repetitive messages:")
        for long, short, unit in chosen:
            print(f"  {unit!r:20} 2,500 characters: {short:.1f} ms, 10,000: {long:.1f} ms")


if __name__ == "__main__":
    main()
