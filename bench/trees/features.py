"""The time of sparse input, many classes, SHAP, and each objective and constraint, beside XGBoost.

features.py cpu|gpu [--only NAME] [--rounds N] [--rows N]
"""

import argparse
import functools
import importlib
from collections.abc import Callable
from typing import Any

from boosters import least_seconds, peak_on_host
from problems import OBJECTIVES, Problem, categories, digits, documents, estimator, of_objective

OPTIONS: dict[str, dict[str, Any]] = {
    "monotone constraints": {"monotone_constraints": "(1,-1,1,0,1,-1,1,0)"},
    "reg_alpha, max_delta_step": {"reg_alpha": 1, "max_delta_step": 0.5},
    "colsample_bynode 0.5": {"colsample_bynode": 0.5},
    "lossguide, 64 leaves": {"grow_policy": "lossguide", "max_leaves": 64, "max_depth": 0},
    "1,024 bins": {"max_bin": 1024},
}
SHORT_SECONDS = 1


def seconds_for(work: Callable[[], object]) -> float:
    """Of one run, or the best of three short ones."""
    first = least_seconds(1, work)
    return min(first, least_seconds(2, work)) if first < SHORT_SECONDS else first


def time_training(package: str, problem: Problem, settings: dict[str, Any]) -> tuple[float, int]:
    queries = {} if problem.queries is None else {"qid": problem.queries}
    model = estimator(package, problem, **settings)
    times = []
    peak = peak_on_host(
        lambda: times.append(seconds_for(lambda: model.fit(problem.X, problem.y, **queries)))
    )
    return times[0], peak


def time_shap(package: str, problem: Problem, settings: dict[str, Any]) -> tuple[float, int]:
    """Of 100,000 rows on a GPU, or else of 5,000."""
    model = estimator(package, problem, **settings).fit(problem.X, problem.y)
    rows = problem.X[: 100_000 if settings["device"] == "cuda" else 5000]
    if package == "twinfold":
        return seconds_for(lambda: model.predict(rows, pred_contribs=True)), 0
    matrix = importlib.import_module("xgboost").DMatrix
    return seconds_for(lambda: model.get_booster().predict(matrix(rows), pred_contribs=True)), 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument(
        "--only", default="", help="the cases whose names have one of these, parted by |"
    )
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--rows", type=int, default=500_000, help="of the dense tables")
    options = parser.parse_args()
    settings = {
        "n_estimators": options.rounds,
        "device": "cuda" if options.device == "gpu" else "cpu",
    }

    def dense(objective: str = "reg:squarederror", **parameters: Any) -> Callable[[], Problem]:
        return functools.partial(of_objective, objective, options.rows, 28, **parameters)

    cases = {
        name: dense(objective, **parameters) for name, (objective, parameters) in OBJECTIVES.items()
    }
    cases |= {name: dense(**parameters) for name, parameters in OPTIONS.items()}
    cases |= {f"SHAP, depth {depth}": dense(max_depth=depth) for depth in (6, 8)}
    cases["2,000 categories"] = lambda: categories(2000, options.rows, 1, 0.2)
    cases["digits"] = digits
    cases["TF-IDF, 5,000 x 8,000"] = lambda: documents(5000, 8000)
    cases["TF-IDF, 200,000 x 50,000"] = lambda: documents(200_000, 50_000)

    for package in ("twinfold", "xgboost"):  # Loads the libraries, and starts their threads or GPU.
        time_training(package, digits(), settings | {"n_estimators": 1})
    print("| | Twinfold, s | XGBoost, s | ratio | the host's memory, MiB |\n|---|" + 4 * "---:|")
    for name, make in cases.items():
        if not any(part in name for part in options.only.split("|")):
            continue
        problem, measure = make(), time_shap if name.startswith("SHAP") else time_training
        (ours, our_peak), (theirs, their_peak) = (
            measure(each, problem, settings) for each in ("twinfold", "xgboost")
        )
        memory = f"{our_peak >> 20} / {their_peak >> 20}" if their_peak else ""
        print(
            f"| {name} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.2f}x | {memory} |", flush=True
        )


if __name__ == "__main__":
    main()
