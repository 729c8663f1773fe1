"""Generated learning problems, each with one trait that trips boosters up."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

pandas = importlib.import_module("pandas")
datasets = importlib.import_module("sklearn.datasets")
sparse = importlib.import_module("scipy.sparse")


@dataclass
class Problem:
    X: Any
    y: Any
    objective: str  # In XGBoost's spelling, as are the parameters.
    parameters: dict[str, Any] = field(default_factory=dict)
    queries: Any = None


def effects(rows: int, width: int) -> tuple[Any, Any, np.random.Generator]:
    """Normal features, and a signal of about unit size with interactions."""
    random = np.random.default_rng(1)
    X = random.standard_normal((rows, width), dtype=np.float32)
    signal = np.zeros(rows)
    for _ in range(6):
        a, b, c = X[:, random.choice(width, 3, replace=False)].T
        signal += random.uniform(0.2, 0.6) * (np.sin(2 * a) + b * np.tanh(c) + 0.5 * c)
    return X, signal, random


def skewed() -> Problem:
    X, signal, random = effects(40_000, 12)
    return Problem(np.exp(3 * X), signal + random.normal(0, 0.3, len(X)), "reg:squarederror")


def zero_heavy() -> Problem:
    random = np.random.default_rng(1)
    X = random.normal(size=(100_000, 4)) * (random.random((100_000, 4)) < 0.02)
    return Problem(X, np.sin(6 * X).sum(1) + random.normal(0, 0.02, len(X)), "reg:squarederror")


def heavily_tied() -> Problem:
    X, signal, random = effects(40_000, 12)
    rounded = np.where(random.random(X.shape) < 0.9, X.round(), X)
    return Problem(rounded, signal + random.normal(0, 0.3, len(X)), "reg:squarederror")


def categories(count: int, rows: int, skew: float, noise: float) -> Problem:
    X, signal, random = effects(rows, 4)
    codes = (count * random.random(rows) ** skew).astype(int)
    y = 0.5 * signal + random.normal(size=count)[codes] + random.normal(0, noise, rows)
    frame = pandas.DataFrame(X, columns=list("abcd")).assign(shop=pandas.Categorical(codes))
    return Problem(frame, y, "reg:squarederror")


def useless_categories() -> Problem:
    X, signal, random = effects(20_000, 6)
    frame = pandas.DataFrame(X, columns=list("abcdef"))
    frame["noise"] = pandas.Categorical(random.integers(0, 1000, len(X)))
    return Problem(frame, signal + random.logistic(size=len(X)) > 0, "binary:logistic")


def many_classes() -> Problem:
    random = np.random.default_rng(1)
    y = random.integers(0, 30, 15_000)
    return Problem(
        1.5 * random.normal(size=(30, 8))[y] + random.normal(size=(len(y), 8)), y, "multi:softprob"
    )


def imbalanced() -> Problem:
    X, signal, random = effects(100_000, 12)
    return Problem(X, 1.5 * signal + random.logistic(size=len(X)) > 7, "binary:logistic")


def documents(rows: int, words: int) -> Problem:
    """TF-IDF of about 100 words from a Zipf distribution, with a class that some words tell."""
    random = np.random.default_rng(1)
    shares = np.cumsum(1 / (np.arange(words) + 10))
    drawn = np.searchsorted(shares, random.random(rows * 100) * shares[-1])
    owners = random.integers(0, rows, len(drawn))
    counts = sparse.csr_matrix((np.ones(len(drawn), np.float32), (owners, drawn)), (rows, words))
    text = importlib.import_module("sklearn.feature_extraction.text")
    X = text.TfidfTransformer().fit_transform(counts).astype(np.float32)
    signal = X @ (random.normal(size=words) * (random.random(words) < 0.1))
    return Problem(
        X,
        4 * (signal - signal.mean()) / signal.std() + random.logistic(size=rows) > 0,
        "binary:logistic",
    )


def tiny() -> Problem:
    X, signal, random = effects(150, 5)
    return Problem(X, signal + random.normal(0, 0.3, len(X)), "reg:squarederror")


def digits() -> Problem:
    X, y = datasets.load_digits(return_X_y=True)
    return Problem(X, y, "multi:softprob")


def of_objective(objective: str, rows: int, width: int, **parameters: Any) -> Problem:
    X, signal, random = effects(rows, width)
    if objective.startswith("rank"):
        grades = np.digitize(signal + random.normal(size=rows), [0.5, 1.5, 2.3, 3])
        y = grades > 1 if objective == "rank:map" else grades
        return Problem(X, y.astype(int), objective, parameters, np.arange(rows) // 100)
    mean = np.exp(signal / 2)
    if objective == "reg:gamma":
        return Problem(X, random.gamma(3, mean / 3), objective, parameters)
    if objective == "reg:tweedie":
        return Problem(X, random.gamma(2 * random.poisson(mean / 2), 1), objective, parameters)
    return Problem(X, signal + 0.4 * random.standard_t(2.5, rows), objective, parameters)


OBJECTIVES: dict[str, tuple[str, dict[str, Any]]] = {
    "absolute error": ("reg:absoluteerror", {}),
    "quantile 0.9": ("reg:quantileerror", {"quantile_alpha": 0.9}),
    "pseudo-Huber": ("reg:pseudohubererror", {}),
    "gamma": ("reg:gamma", {}),
    "Tweedie": ("reg:tweedie", {}),
    "NDCG": ("rank:ndcg", {}),
    "MAP": ("rank:map", {}),
    "pairwise, drawn": ("rank:pairwise", {"lambdarank_pair_method": "mean"}),
}

TRAITS: dict[str, Callable[[], Problem]] = {
    "skewed": skewed,
    "98% zeros": zero_heavy,
    "heavily tied": heavily_tied,
    "2,000 categories": lambda: categories(2000, 60_000, 1, 0.2),
    "20,000 skewed categories": lambda: categories(20_000, 100_000, 4, 1),
    "1,000 useless categories": useless_categories,
    "30 classes": many_classes,
    "imbalanced": imbalanced,
    "sparse TF-IDF": lambda: documents(5000, 8000),
    "150 rows": tiny,
    "digits": digits,
}


def estimator(package: str, problem: Problem, **settings: Any) -> Any:
    """With Twinfold's defaults, in the package's words."""
    library = importlib.import_module(package)
    family = problem.objective.partition(":")[0]
    kind = {"reg": "Regressor", "rank": "Ranker"}.get(family, "Classifier")
    shared = {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.1, "max_bin": 256}
    shared |= {"reg_lambda": 1, "min_child_weight": 1} | problem.parameters | settings
    if package == "lightgbm":
        return getattr(library, f"LGBM{kind}")(
            num_leaves=2 ** shared["max_depth"], verbose=-1, **shared
        )
    made = getattr(library, ("Tree" if package == "twinfold" else "XGB") + kind)
    return made(objective=problem.objective, tree_method="hist", enable_categorical=True, **shared)
