"""Held-out error over five folds, beside XGBoost and LightGBM, all with Twinfold's defaults.

    accuracy.py [TABLE...] [--only NAME]

It takes the generated problems, and then each table, whose last column is its target. Fold k tests
on the rows, or the queries, whose number leaves k over 5.
"""

import argparse
import functools
import importlib
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from problems import OBJECTIVES, TRAITS, Problem, estimator, of_objective, pandas

metrics = importlib.import_module("sklearn.metrics")
FOLDS = 5
PACKAGES = ["twinfold", "xgboost", "lightgbm"]


def read_table(path: Path, with_dates: bool = False) -> Problem:
    table = pandas.read_csv(path)
    if with_dates:
        table.insert(0, "date", (100 * table.pop("month") + table.pop("day")).astype(str))
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    y = table.pop(table.columns[-1])
    if y.nunique() == 2:
        return Problem(table, pandas.factorize(y)[0], "binary:logistic")
    return Problem(table, y.to_numpy(), "reg:squarederror")


def error(problem: Problem, model: Any, X: Any, y: Any) -> tuple[str, float]:
    objective = problem.objective
    if objective.startswith(("binary", "multi")):
        return "log loss", metrics.log_loss(y, model.predict_proba(X), labels=model.classes_)
    predicted = model.predict(X)
    if objective.startswith("rank"):
        gains, scores = (2.0**y - 1).reshape(-1, 100), predicted.reshape(-1, 100)
        return "1 - NDCG@10", 1 - metrics.ndcg_score(gains, scores, k=10)
    if objective == "reg:quantileerror":
        alpha = problem.parameters["quantile_alpha"]
        return "pinball", metrics.mean_pinball_loss(y, predicted, alpha=alpha)
    if power := {"reg:gamma": 2, "reg:tweedie": 1.5}.get(objective):
        return "deviance", metrics.mean_tweedie_deviance(y, predicted, power=power)
    if objective == "reg:squarederror":
        return "RMSE", metrics.root_mean_squared_error(y, predicted)
    return "MAE", metrics.mean_absolute_error(y, predicted)


def mean_error(package: str, problem: Problem) -> tuple[str, float]:
    numbers = np.arange(len(problem.y)) if problem.queries is None else problem.queries
    errors = []
    for fold in range(FOLDS):
        is_held = numbers % FOLDS == fold
        queries = {} if problem.queries is None else {"qid": problem.queries[~is_held]}
        model = estimator(package, problem).fit(problem.X[~is_held], problem.y[~is_held], **queries)
        errors.append(error(problem, model, problem.X[is_held], problem.y[is_held]))
    return errors[0][0], float(np.mean([value for _, value in errors]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--only", default="", help="the problems whose names have this in them")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # Of the categories that a fold lacks.

    problems = dict(TRAITS)
    for name, (objective, parameters) in OBJECTIVES.items():
        rows = 200_000 if objective.startswith("rank") else 50_000  # A query is one sample.
        problems[name] = functools.partial(of_objective, objective, rows, 12, **parameters)
    for path in options.tables:
        name = path.name.partition(".")[0]
        problems[name] = functools.partial(read_table, path)
        if {"month", "day"} <= set(pandas.read_csv(path, nrows=0)):
            problems[f"{name}, the date as a category"] = functools.partial(read_table, path, True)

    print(
        "| problem | error | Twinfold | XGBoost | LightGBM | over XGBoost's |\n|---|---|"
        + 4 * "---:|"
    )
    for name, make in problems.items():
        if options.only not in name:
            continue
        problem = make()
        found = [mean_error(each, problem) for each in PACKAGES[: 2 if name in OBJECTIVES else 3]]
        cells = [f"{value:.5g}" for _, value in found] + [""] * (3 - len(found))
        excess = f"{found[0][1] / found[1][1] - 1:+.1%}"
        print("|", " | ".join([name, found[0][0], *cells, excess]), "|", flush=True)


if __name__ == "__main__":
    main()
