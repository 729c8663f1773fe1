"""Test error over five folds, beside XGBoost and LightGBM, all with Twinfold's defaults.

    accuracy.py TWINFOLD TABLE...

A table's last column is its target. Fold k tests on the rows whose number leaves k over 5.
"""

import importlib
import io
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from boosters import settings

pandas = importlib.import_module("pandas")
FOLDS = 5


def twinfold_predicts(program: str, training: Any, testing: Any, objective: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        model = f"{folder}/model.json"
        flags = ["--target", training.columns[-1], "--objective", objective, "--quiet", "-o", model]
        subprocess.run(
            [program, "train", *flags], input=training.to_csv(index=False).encode(), check=True
        )
        answers = subprocess.check_output(
            [program, "predict", model], input=testing.to_csv(index=False).encode()
        )
    return pandas.read_csv(io.BytesIO(answers)).iloc[:, -1].to_numpy()


def peer_predicts(peer: str, training: Any, testing: Any, objective: str) -> Any:
    library = importlib.import_module(peer)
    options = settings(peer, objective, depth=6, threads=1)
    features, targets, unseen = training.iloc[:, :-1], training.iloc[:, -1], testing.iloc[:, :-1]
    if peer == "xgboost":
        rows = library.DMatrix(features, targets, enable_categorical=True)
        return library.train(options, rows, 100).inplace_predict(unseen)
    del options["min_data_in_leaf"]  # Its own default gives it less error.
    return library.train(options, library.Dataset(features, targets), 100).predict(unseen)


def error(predicted: Any, targets: Any, objective: str) -> float:
    if objective == "squared":
        return float(np.sqrt(np.mean((predicted - targets) ** 2)))
    return float(-np.mean(np.log(np.where(targets == 1, predicted, 1 - predicted))))


def main(program: str, *paths: str) -> None:
    for path in paths:
        table = pandas.read_csv(path)
        table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
        objective = "logistic" if table.iloc[:, -1].nunique() == 2 else "squared"
        errors = dict.fromkeys(["twinfold", "xgboost", "lightgbm"], 0.0)
        for fold in range(FOLDS):
            training, testing = (
                table[(table.index % FOLDS == fold) == is_test] for is_test in (False, True)
            )
            for name in errors:
                predicted = (
                    twinfold_predicts(program, training, testing, objective)
                    if name == "twinfold"
                    else peer_predicts(name, training, testing, objective)
                )
                errors[name] += error(predicted, testing.iloc[:, -1], objective) / FOLDS
        print(
            Path(path).name,
            *(f"{name} {value:.5g}" for name, value in errors.items()),
            sep="  ",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
