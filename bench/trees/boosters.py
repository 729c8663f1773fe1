"""The Python side of speed.py. It takes the arguments of twinfold.cpp, after a package's name."""

import ctypes
import importlib
import json
import re
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tables import load

Work = Callable[[], object]


def settings(peer: str, objective: str, depth: int, threads: int) -> dict[str, Any]:
    """Twinfold's defaults, in the peer's words."""
    shared = {"max_depth": depth, "learning_rate": 0.1, "max_bin": 256, "reg_lambda": 1}
    shared |= {"min_child_weight": 1, "n_jobs": threads}
    if peer == "twinfold":
        return shared | {"objective": objective, "device": "cpu"}
    if peer == "xgboost":
        name = {"squared": "reg:squarederror", "logistic": "binary:logistic"}[objective]
        return shared | {"objective": name, "tree_method": "hist"}
    name = {"squared": "regression", "logistic": "binary"}[objective]
    return shared | {
        "objective": name,
        "num_leaves": 2**depth,
        "min_data_in_leaf": 1,
        "verbose": -1,
    }


def least_seconds(repeats: int, work: Work) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_on_host(work: Work) -> int:
    def status(name: str) -> int:
        return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10

    ctypes.CDLL(None).malloc_trim(0)  # Or what was freed before would be used again unseen.
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    work()
    return status("VmHWM") - before


def peak_on_gpu(runtime: Any, work: Work) -> int:
    least = before = int(runtime.memGetInfo()[0])
    worker = threading.Thread(target=work)
    worker.start()
    while worker.is_alive():
        least = min(least, runtime.memGetInfo()[0])
    return before - least


def main(peer: str, path: str, width: str, objective: str, device: str, *numbers: str) -> None:
    threads, rounds, depth, repeats = map(int, numbers)
    library = importlib.import_module(peer)
    features, targets = load(Path(path), int(width))
    options = settings(peer, objective, depth, threads)
    if device == "gpu":
        cupy = importlib.import_module("cupy")
        features, targets = cupy.asarray(features), cupy.asarray(targets)
        options["device"] = "cuda"
    if peer == "twinfold":
        _ = library.TreeRegressor  # Loaded at its first use, with scikit-learn.
    model: Any = None
    result: dict[str, float] = {}

    def train(count: int = rounds, X: Any = features, y: Any = targets) -> None:
        nonlocal model
        model = None
        if peer == "twinfold":
            kind = library.TreeRegressor if objective == "squared" else library.TreeClassifier
            model = kind(n_estimators=count, **options).fit(X, y)
        elif peer == "xgboost":
            rows = library.QuantileDMatrix(X, y, max_bin=256, nthread=threads)
            model = library.train(options, rows, count)
        else:
            model = library.train(options, library.Dataset(X, y, params=options), count)

    def time_training() -> None:
        result["train"] = least_seconds(repeats, train)

    def predict() -> None:
        if peer == "twinfold":
            model.predict(features)
        elif peer == "xgboost":
            model.inplace_predict(features)
        else:
            model.predict(features, num_threads=threads)
        if device == "gpu":
            cupy.cuda.runtime.deviceSynchronize()

    if device == "gpu":
        # A small table loads the kernels, and leaves little in any cache of memory.
        train(2, features[:2000], targets[:2000])
        result["memory"] = peak_on_gpu(cupy.cuda.runtime, train)
        time_training()
    else:
        result["memory"] = peak_on_host(time_training)
    result["predict"] = least_seconds(1 if peer == "lightgbm" else 3 * repeats, predict)
    print(json.dumps(result | {"version": library.__version__}))


if __name__ == "__main__":
    main(*sys.argv[1:])
