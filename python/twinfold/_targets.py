"""Targets, weights and classes."""

import contextlib
import warnings
from typing import Any

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, library_of
from ._categories import label
from ._errors import wrong
from ._estimator_base import DataConversionWarning


def on_host(given: Any, name: str) -> Array:
    library = library_of(given)
    return np.asarray(given) if library is NUMPY else library.to_numpy(library.take(given, name))


def read_targets(y: Any, rows: int, owner: str) -> Array:
    if y is None:
        raise wrong(f"{owner} requires y to be passed, but the target y is None", "Give it one.")
    targets = on_host(y, "y")
    if targets.shape[1:] == (1,):
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Give it y.ravel().",
            DataConversionWarning,
            stacklevel=4,
        )
        targets = targets[:, 0]
    if targets.ndim == 2 and len(targets) == rows:
        raise wrong(
            f"y has the shape {targets.shape}, and several targets are not supported",
            "Fit a model for each column, as scikit-learn's MultiOutputRegressor does.",
        )
    if targets.shape != (rows,):
        raise wrong(
            f"y has the shape {targets.shape}, but X has {rows} rows", "Give one target for each."
        )
    if targets.dtype.kind == "c":
        raise wrong("Complex data not supported", "Give y real numbers.")
    return targets


def read_weights(given: Any, rows: int) -> Array:
    if given is None:
        return None
    weights = on_host(given, "sample_weight").astype(np.float32)
    if weights.shape not in ((), (rows,)):
        raise wrong(
            f"sample_weight has the shape {weights.shape}, but X has {rows} rows",
            "Give one weight for each.",
        )
    if not weights.any():
        raise wrong("every sample weight is zero", "Give some rows a weight above it.")
    return np.full(rows, weights)


def find_classes(targets: Array) -> Array:
    kind = targets.dtype.kind
    if kind in "iu" and len(targets) and targets.min() >= 0 and targets.max() < len(targets):
        return np.flatnonzero(np.bincount(targets.astype(np.intp))).astype(targets.dtype)
    if kind == "f" and len(targets):
        ends = np.array([targets.min(), targets.max()])
        if ((targets == ends[0]) | (targets == ends[1])).all():  # Two classes need no sort.
            targets = ends
    try:
        classes = (
            np.array(sorted(set(targets.tolist())), object) if kind == "O" else np.unique(targets)
        )
    except TypeError:
        raise wrong(
            "Unknown label type: y has missing values, or mixes text and numbers",
            "Give every row a class, all of one type.",
        ) from None
    for each in classes[:10_001]:
        if each is None or (isinstance(each, float | np.floating) and not np.isfinite(each)):
            raise wrong("y contains NaN, infinity or None", "Give every row a class.")
        if isinstance(each, float | np.floating) and not float(each).is_integer():
            raise wrong(f"Unknown label type: continuous, like {each}", "Use TreeRegressor.")
    return classes


def number_targets(targets: Array, classes: Array) -> Array:
    """Each one's place among `classes`, which are sorted."""
    if len(classes) == 2:
        places = targets == classes[1]
        is_known = places | (targets == classes[0])
    else:
        places = np.searchsorted(classes, targets).clip(max=len(classes) - 1)
        is_known = classes[places] == targets
    if not is_known.all():
        raise wrong(
            f"a row has the class {label(targets[~is_known][0])}, which y lacks or xgb_model does",
            "Train on rows of every class.",
        )
    return places


def looks_typed(classes: Array) -> bool:
    """Whether they are text that `read_classes` would take for flags or numbers."""
    if classes is None or not isinstance(classes[0], str):
        return False
    return bool(read_classes([label(each) for each in classes]).dtype != object)


def classes_of(model: _core.Model) -> Array:
    """None unless it is a classifier."""
    if not (labels := model.classes()):
        return None
    return np.array(labels, object) if model.has_text_classes() else read_classes(labels)


def read_classes(labels: list[str]) -> Array:
    """A model file's, as flags or numbers where all are spelled so."""
    if labels == ["false", "true"]:
        return np.array([False, True])
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            numbers = [kind(text) for text in labels]
            if [label(number) for number in numbers] == labels and np.isfinite(
                np.array(numbers, float)
            ).all():
                return np.array(numbers)
    return np.array(labels, object)
