"""`rejoinder test nlu`."""

import argparse
import json
import logging
from pathlib import Path
from random import Random

from rejoinder.cli.flags import (
    accept_unused,
    add_model,
    add_result_arguments,
    at_least,
    given_or_default,
    model_name,
)
from rejoinder.errors import ProjectError
from rejoinder.evaluation.advice import write_advice
from rejoinder.evaluation.nlu import (
    evaluate_nlu,
    evaluation,
    held_out_outcomes,
    outcomes_of,
    trained_interpreter,
)
from rejoinder.evaluation.nlu_results import write_nlu_results
from rejoinder.jsontext import Json
from rejoinder.model.model import load_model
from rejoinder.nlu.interpreter import Interpreter
from rejoinder.project.config import read_config
from rejoinder.project.loading import default_config_path
from rejoinder.project.nlu_data import NluData, split_nlu
from rejoinder.project.nlu_reader import read_nlu
from rejoinder.training.nlu.catalogue import fallback_thresholds
from rejoinder.training.nlu.thresholds import check_labels

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_result_arguments(parser)
    add_nlu_arguments(parser)


def add_nlu_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-u", "--nlu", type=Path, help="a file or folder of NLU data (default: data)")
    parser.add_argument("-c", "--config", nargs="+", type=Path, help="several, or a folder, are compared")
    parser.add_argument("--cross-validation", action="store_true", help="train and test on folds of the data")
    parser.add_argument("-f", "--folds", type=at_least(2), default=5, help="default: 5")
    parser.add_argument("-r", "--runs", type=at_least(1), default=3, help="of a comparison (default: 3)")
    parser.add_argument(
        "-p",
        "--percentages",
        nargs="+",
        type=at_least(0),
        default=[0, 25, 50, 75],
        help="of the data to leave out",
    )
    accept_unused(parser, "-d", "--domain", takes_value=True)


def run(args: argparse.Namespace, *, needs_examples: bool = True) -> int:
    path = given_or_default(args.nlu, "data")
    data = read_nlu([path] if path else [])
    if not data.examples:
        if needs_examples:
            raise ProjectError("No NLU examples were found to test on. Name them with --nlu.")
        logger.warning("No NLU data was tested: none was found.")
        return 0
    logger.info("Testing on the %d NLU examples in '%s'.", len(data.examples), path)
    configs = [file for given in args.config or () for file in (sorted(given.glob("*.y*ml")) or [given])]
    if len(configs) > 1:
        return _compare(args, configs, data)
    config = read_config(given_or_default(configs[0]) if configs else default_config_path())
    present = fallback_thresholds(config)
    if args.cross_validation:
        outcomes, is_unseen = held_out_outcomes(data, config, args.folds), True
    else:
        model = load_model(Path(model_name(args)), dialogue=False)
        if model.interpreter is None:
            logger.warning("No NLU data was tested: the model has no NLU part.")
            return 0
        outcomes = outcomes_of(model.parse, data.examples)
        is_unseen = args.nlu is not None and not _was_trained_on(model.interpreter, data)
    _write(args, evaluation(outcomes), args.out)
    for line in write_advice(outcomes, present, args.out, is_unseen=is_unseen, plot=not args.no_plot):
        print(line)
    return 0


def _was_trained_on(interpreter: Interpreter, data: NluData) -> bool:
    """Judged by a sample. Test data shares a "yes" or a "hello" with any training data."""
    sample = Random(0).sample(data.examples, min(len(data.examples), 30))
    known = sum(any(near["text"] == it.text for near in interpreter.explain(it.text)) for it in sample)
    return known > len(sample) / 2


def _write(args: argparse.Namespace, result: Json, out: Path) -> None:
    write_nlu_results(result, out, successes=args.successes, errors=not args.no_errors, plot=not args.no_plot)
    parts = {"Intents": result["intent_evaluation"], "Responses": result["response_selection_evaluation"]}
    parts |= {f"Entities by {name}": item for name, item in (result["entity_evaluation"] or {}).items()}
    for name, item in parts.items():
        if item:
            print(f"{name}: accuracy {item['accuracy']:.3f}, F1 {item['f1_score']:.3f}.")
    print(f"The reports are in {out}.")


def _compare(args: argparse.Namespace, configs: list[Path], data: NluData) -> int:
    """Writes each configuration's intent F1, by run and then by the share of training data left out."""
    for config in configs:
        check_labels(read_config(config), data, None)
    scores: dict[str, list[list[float]]] = {config.stem: [[] for _ in range(args.runs)] for config in configs}
    for run_index in range(args.runs):
        training, held_out = split_nlu(data, 0.8, run_index)
        for left_out in args.percentages:
            kept = split_nlu(training, 1 - left_out / 100, run_index)[0] if left_out else training
            for config in configs:
                result = evaluate_nlu(trained_interpreter(kept, read_config(config)).parse, held_out)
                _write(
                    args, result, args.out / f"run_{run_index + 1}/{left_out}%_exclusion/{config.stem}_report"
                )
                scores[config.stem][run_index].append(
                    (result["intent_evaluation"] or {}).get("f1_score", 0.0)
                )
    (args.out / "results.json").write_text(json.dumps(scores, indent=2))
    return 0
