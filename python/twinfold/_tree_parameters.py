"""XGBoost's names and spellings for the estimators' parameters."""

import contextlib
import difflib
import functools
import inspect
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._categories import Feature
from ._errors import InputError, UsageError, wrong, wrong_type

Estimator = TypeVar("Estimator", bound=type)

OBJECTIVES = {theirs: ours for ours, theirs in _core.objective_names()} | {
    "multi:softmax": "softmax"
}

_ALIASES = {
    "alpha": "reg_alpha",
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "min_split_loss": "gamma",
    "nthread": "n_jobs",
    "seed": "random_state",
}
_WITHOUT_EFFECT = {"num_class", "predictor", "silent", "use_label_encoder", "validate_parameters"}
# What XGBoost has and we lack, each with the value that leaves it out.
_LACKING: dict[str, Any] = {
    "booster": "gbtree",
    "feature_types": None,
    "feature_weights": None,
    "interaction_constraints": "",
    "lambdarank_unbiased": False,
    "multi_strategy": "one_output_per_tree",
    "num_parallel_tree": 1,
    "sampling_method": "uniform",
}
_PARAMETERS_OF_FLAGS = {
    "--rounds": "n_estimators",
    "--bins": "max_bin",
    "--l1": "reg_alpha",
    "--l2": "reg_lambda",
    "--min-gain": "gamma",
    "--column-sample": "colsample_bytree",
}


def _refuse(name: str, value: Any, owner: str, known: Mapping[str, Any]) -> Exception:
    if name in _LACKING:
        return wrong_type(f"{owner} does not support {name}={value!r}", "Leave it out.")
    nearest = difflib.get_close_matches(name, known, 1, 0.8)
    return wrong_type(
        f"{owner} does not support the parameter {name!r}",
        f"Did you mean {nearest[0]}?"
        if nearest
        else "Leave it out. get_params() lists the others.",
    )


def in_our_names(given: Mapping[str, Any], owner: str, known: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that change nothing. It refuses the rest that are not `known`."""
    kept = {}
    for name, value in given.items():
        if _ALIASES.get(name, name) in known:
            kept[_ALIASES.get(name, name)] = value
        elif name in _LACKING and (value is None or np.array_equal(value, _LACKING[name])):
            continue
        elif name not in _WITHOUT_EFFECT:
            raise _refuse(name, value, owner, known)
    return kept


def takes_xgboost_names(estimator: Estimator) -> Estimator:
    plain = vars(estimator)["__init__"]
    known = inspect.signature(plain).parameters

    @functools.wraps(plain)
    def initialise(self: Any, **given: Any) -> None:
        plain(self, **in_our_names(given, estimator.__name__, known))

    estimator.__init__ = initialise  # type: ignore[misc]
    return estimator


@contextlib.contextmanager
def naming_parameters() -> Iterator[None]:
    """Puts their names in the place of the command's flags, in what the module raises."""
    try:
        yield
    except (UsageError, InputError) as error:
        message = re.sub(
            r"--[a-z][a-z0-9-]*",
            lambda flag: _PARAMETERS_OF_FLAGS.get(flag[0], flag[0][2:].replace("-", "_")),
            str(error),
        )
        error.args = (message, *error.args[1:])
        raise


def directions(given: Any, features: list[Feature]) -> list[Any] | None:
    """`monotone_constraints` as a list, from a dict by name or a text like "(1,0,-1)"."""
    if given is None:
        return None
    if isinstance(given, str):
        with contextlib.suppress(ValueError):
            return [int(each) for each in given.strip("()[] ").split(",") if each.strip()]
        raise wrong(f"monotone_constraints cannot be {given!r}", "Give it like (1, 0, -1).")
    if not isinstance(given, Mapping):
        return list(np.atleast_1d(given).tolist())
    names = [name or f"f{place}" for place, (name, _) in enumerate(features)]
    if unknown := set(given) - set(names):
        raise wrong(
            f"monotone_constraints names {unknown.pop()!r}, which is no feature",
            "Use the names of a frame's columns, or give a tuple with a number for each.",
        )
    return [given.get(name, 0) for name in names]


def seed_of(random_state: Any) -> Any:
    draws = getattr(random_state, "bytes", None)
    return int.from_bytes(draws(8), "little") if draws else random_state


def running(device: str | None, n_jobs: int | None) -> dict[str, Any]:
    device = "cuda" if device in ("gpu", "cuda:0") else device or "auto"
    if device not in ("auto", "cpu", "cuda"):
        raise wrong(
            f"device cannot be {device!r}",
            "Give it auto, cpu or cuda. CUDA_VISIBLE_DEVICES picks among GPUs.",
        )
    threads = n_jobs or 0
    # joblib sets this in its workers, which would otherwise each take every core.
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if threads in (0, -1) and cap.isdecimal():
        threads = min(int(cap), len(os.sched_getaffinity(0)))
    if threads < -1:
        threads = max(1, len(os.sched_getaffinity(0)) + 1 + threads)
    return {"device": device, "threads": max(0, threads)}
