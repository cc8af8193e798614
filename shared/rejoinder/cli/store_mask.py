"""`rejoinder store mask`: apply the privacy policy's times to every stored conversation now."""

import argparse
from collections import Counter

from rejoinder.cli.store_flags import add_store_arguments, open_store, with_progress
from rejoinder.errors import ProjectError
from rejoinder.privacy.ageing import Aged, Ageing, silence_of
from rejoinder.privacy.rewriting import Rewriter
from rejoinder.project.domain import Domain
from rejoinder.project.loading import default_domain_path


def add_mask_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_arguments(parser)
    parser.set_defaults(verb=_mask)


def _mask(args: argparse.Namespace) -> int:
    with open_store(args) as store:
        if store.policy is None or store.policy.shortest_wait is None:
            raise ProjectError(
                "endpoints.yml does not say when to mask. Run this in the project's folder, and give "
                "'privacy' its 'tracker_store_settings': see docs/privacy.md."
            )
        silence = silence_of(Domain.load(path) if (path := default_domain_path()) else None)
        rewriter = Rewriter(store.log, store.insights.read_again)
        ageing = Ageing(
            store.log,
            store.policy,
            store.eraser(),
            rewriter,
            lambda: silence,
            schedules_jobs=bool(store.outputs),
        )
        counts = Counter(with_progress(ageing.sweep(everything=True)))
    print(
        f"Masked: {counts[Aged.MASKED]:,}. Erased: {counts[Aged.ERASED]:,}. "
        f"Nothing due: {counts[Aged.UNCHANGED]:,}. Failed: {counts[Aged.FAILED]:,}."
    )
    return int(counts[Aged.FAILED] > 0)
