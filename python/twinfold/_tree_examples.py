"""Rows with their targets and all that comes with them, as the module takes them."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array, library_of
from ._errors import wrong
from ._features import export_rows, is_sparse
from ._targets import on_host


class Given(NamedTuple):
    """One set of rows as the caller gave it, but for a ranker's queries."""

    X: Any
    y: Any
    weights: Any
    base_margins: Any
    queries: Array = None


def one_for_each(values: Sequence[Any] | None, eval_set: Sequence[Any], name: str) -> Sequence[Any]:
    if values is not None and len(values) != len(eval_set):
        raise wrong(
            f"{name} has {len(values)} entries, but eval_set has {len(eval_set)}",
            "Give one for each pair, which may be None.",
        )
    return values if values is not None else [None] * len(eval_set)


def given_sets(
    training: Given,
    eval_set: Sequence[tuple[Any, Any]] | None,
    weights: Sequence[Any] | None,
    base_margins: Sequence[Any] | None,
) -> list[Given]:
    pairs = eval_set or []
    weights = one_for_each(weights, pairs, "sample_weight_eval_set")
    base_margins = one_for_each(base_margins, pairs, "base_margin_eval_set")
    return [training, *(Given(X, y, *rest) for (X, y), *rest in zip(pairs, weights, base_margins))]


class Examples(NamedTuple):
    """All but `rows` are NumPy's, and the last three may be None."""

    rows: Array
    targets: Array
    weights: Array
    base_margins: Array
    queries: Array

    def without_weightless(self) -> "Examples":
        """A row that counts for nothing must not move a bin's edge either."""
        if self.weights is None or self.weights.all():
            return self
        kept = np.flatnonzero(self.weights)
        rows = self.rows[library_of(self.rows).from_numpy(kept, self.rows)]
        return Examples(rows, *(None if each is None else each[kept] for each in self[1:]))

    def export(self, like: Array) -> tuple[object, ...]:
        """With what the device needs on that of `like`."""
        library, own, rows = library_of(like), library_of(self.rows), self.rows
        if not is_sparse(rows) and (own is not library or own.place(rows) != library.place(like)):
            rows = library.from_numpy(own.to_numpy(rows), like)
        placed = [
            None if each is None else library.export(library.from_numpy(each, like))
            for each in (self.targets, self.weights)
        ]
        return (export_rows(rows), *placed, self.base_margins, self.queries)

    def call(self, function: Callable[..., Any], predicted: Array) -> Any:
        """Of a metric, or an objective that takes the weights."""
        weights = {} if self.weights is None else {"sample_weight": self.weights}
        return function(self.targets.copy(), predicted, **weights)

    def score(self, metric: Callable[..., Any], predicted: Array) -> float:
        """With queries, the weighted mean of the metric of each."""
        if self.queries is None:
            return float(self.call(metric, predicted))
        order = np.argsort(self.queries, kind="stable")
        starts = np.unique(self.queries[order], return_index=True)[1]
        scores = [metric(self.targets[own], predicted[own]) for own in np.split(order, starts[1:])]
        weights = None if self.weights is None else self.weights[order[starts]]
        return float(np.average(scores, weights=weights))

    def by_row(self, margins: Array) -> Array:
        """A copy, with a column for each output where there are several."""
        rows = len(self.targets)
        return margins.copy() if len(margins) == rows else margins.reshape(rows, -1).copy()


def read_base_margins(given: Any, rows: int, outputs: int) -> Array:
    if given is None:
        return None
    margins = np.ascontiguousarray(on_host(given, "base_margin"), np.float32)
    if margins.shape not in ((rows * outputs,), (rows, outputs)):
        raise wrong(
            f"base_margin has the shape {margins.shape}, but X has {rows} rows",
            f"Give {outputs} for each.",
        )
    return margins.reshape(rows, outputs)


def read_queries(qid: Any, group: Any, rows: int) -> Array:
    """A number for each row's; from their ids, whose order it keeps, or the sizes of their runs."""
    if (qid is None) == (group is None):
        raise wrong(
            "ranking needs either qid or group for each set of rows",
            "Give qid (eval_qid for eval_set), or a frame with a column named qid.",
        )
    if qid is None:
        sizes = on_host(group, "group")
        if (
            sizes.ndim != 1
            or sizes.dtype.kind not in "iuf"
            or np.any((sizes < 0) | (sizes % 1 != 0))
        ):
            raise wrong("group is not a list of sizes", "Give the number of rows of each query.")
        queries = np.repeat(np.arange(len(sizes)), sizes.astype(np.intp))
    else:
        ids = on_host(qid, "qid")
        if np.any(ids != ids) or (ids.dtype == object and None in ids):
            raise wrong("qid has missing values", "Give every row a query.")
        queries = ids if ids.dtype.kind == "i" else np.unique(ids, return_inverse=True)[1]
    if queries.shape != (rows,):
        raise wrong(
            f"the queries have {queries.size} rows, but X has {rows}", "Give one query for each."
        )
    return np.ascontiguousarray(queries, np.int64)


def gradient_writer(
    objective: Callable[..., Any], training: Examples
) -> Callable[[Array, Array, Array], None]:
    """The weights go to an objective that has a `sample_weight`, and else multiply its results."""
    takes_weights = "sample_weight" in inspect.signature(objective).parameters
    given = training if takes_weights else training._replace(weights=None)

    def write(margins: Array, *into: Array) -> None:
        predicted = training.by_row(margins)
        for name, found, out in zip(
            ["gradient", "hessian"], given.call(objective, predicted), into
        ):
            values = on_host(found, name)
            if values.shape not in (predicted.shape, out.shape) or not np.isfinite(values).all():
                raise wrong(
                    f"the objective has given a {name} of the shape {values.shape}"
                    + ("" if np.isfinite(values).all() else " that is not finite"),
                    f"Return two finite arrays of the shape {predicted.shape}.",
                )
            out[:] = values.ravel()
            if training.weights is not None and not takes_weights:
                out.reshape(len(predicted), -1)[:] *= training.weights[:, None]

    return write
