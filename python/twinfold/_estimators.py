from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array, library_of
from ._categories import Feature, label
from ._errors import wrong
from ._estimator_base import ClassifierMixin, RegressorMixin
from ._features import labels_of
from ._public import public
from ._targets import find_classes, on_host, read_targets
from ._tree_examples import Given, given_sets, one_for_each, read_queries
from ._tree_parameters import naming_parameters, takes_xgboost_names
from ._tree_settings import TreeSettings
from ._trees import Trees

if TYPE_CHECKING:
    from typing_extensions import Self


@public
@takes_xgboost_names
@dataclass(kw_only=True, repr=False, eq=False)
class TreeRegressor(RegressorMixin, Trees):
    __doc__ = f"""Boosted trees that predict a number.

`objective` is "squared", "poisson", "absolute", "quantile" (with `quantile_alpha`, one or several),
"huber" (`huber_slope`), "gamma" or "tweedie" (`tweedie_variance_power`), or XGBoost's name for one;
or a function of y_true and the margins that returns the gradients and the hessians. Those three
parameters are by default those of `xgb_model`, or else 0.5, 1 and 1.5.

{inspect.getdoc(TreeSettings)}"""

    quantile_alpha: float | Sequence[float] | None = None
    huber_slope: float | None = None
    tweedie_variance_power: float | None = None

    _objectives = ("squared", "poisson", "absolute", "quantile", "huber", "gamma", "tweedie")


@public
@takes_xgboost_names
@dataclass(kw_only=True, repr=False, eq=False)
class TreeClassifier(ClassifierMixin, Trees):
    __doc__ = f"""Boosted trees that predict a class.

`objective` is "logistic" or "softmax", or XGBoost's name for one; or a function of the classes'
numbers and the margins that returns the gradients and the hessians.

{inspect.getdoc(TreeSettings)}"""

    _objectives = ("logistic", "softmax")

    def _find_classes(self, targets: Array) -> Array:
        classes = find_classes(targets)
        if len(classes) == 1:
            raise wrong(
                f"y has only one class, {label(classes[0])}", "Give it rows of two or more."
            )
        return classes

    def _answers(self, values: Array) -> Array:
        places = (values > 0.5) * 1 if values.ndim == 1 else values.argmax(1)
        library = library_of(values)
        if self.classes_.dtype.kind in "biuf":
            return library.from_numpy(self.classes_, values)[places]
        return self.classes_[library.to_numpy(places)]

    def predict_proba(
        self,
        X: Any,
        *,
        iteration_range: tuple[int, int] | None = None,
        base_margin: Any = None,
        validate_features: bool = True,
    ) -> Any:
        """For each row, the probability of each of `classes_`."""
        found = self._predict(X, "value", iteration_range, base_margin, validate_features)
        if found.shape[1] > 1:
            return found
        return library_of(found).module.hstack([1 - found, found])


def _part_queries(X: Any) -> tuple[Any, Any]:
    """A frame without its column qid, and that column or None."""
    names = labels_of(X)
    if "qid" not in names:
        return X, None
    others = [name for name in names if name != "qid"]
    return X.select(others) if hasattr(X, "select") else X[others], X["qid"]


def _with_queries(given: Given, qid: Any, group: Any) -> Given:
    X, column = _part_queries(given.X)
    queries = read_queries(column if qid is None and group is None else qid, group, np.shape(X)[0])
    weights = None if given.weights is None else on_host(given.weights, "sample_weight")
    if weights is not None and weights.shape != queries.shape:
        distinct, places = np.unique(queries, return_inverse=True)
        weights = weights[places] if weights.shape == distinct.shape else weights
    return Given(X, given.y, weights, given.base_margins, queries)


@public
@takes_xgboost_names
@dataclass(kw_only=True, repr=False, eq=False)
class TreeRanker(Trees):
    __doc__ = f"""Boosted trees that order the rows of each query by their relevance (LambdaMART).

`objective` is "rank:ndcg", "rank:map" or "rank:pairwise". With `lambdarank_pair_method` "topk",
each of a query's first `lambdarank_num_pair_per_sample` rows (32) is compared with all after it.
With "mean", each row is compared with so many drawn ones (1).

{inspect.getdoc(TreeSettings)}"""

    lambdarank_pair_method: str = "topk"
    lambdarank_num_pair_per_sample: int | None = None
    lambdarank_normalization: bool = True
    lambdarank_score_normalization: bool = True
    ndcg_exp_gain: bool = True

    _objectives = ("rank-ndcg", "rank-map", "rank-pairwise")

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        qid: Any = None,
        group: Any = None,
        base_margin: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        eval_qid: Sequence[Any] | None = None,
        eval_group: Sequence[Any] | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        verbose: bool | int = False,
        xgb_model: Any = None,
    ) -> Self:
        """As for the other estimators, with the queries.

        `qid` or a frame's column of that name has each row's, in any order; or `group` has the
        sizes of their runs. `sample_weight` has one for each query, in their sorted order, or for
        each row.
        """
        training = Given(X, y, sample_weight, base_margin)
        sets = given_sets(training, eval_set, sample_weight_eval_set, base_margin_eval_set)
        ids = [qid, *one_for_each(eval_qid, sets[1:], "eval_qid")]
        groups = [group, *one_for_each(eval_group, sets[1:], "eval_group")]
        return self._fit(list(map(_with_queries, sets, ids, groups)), verbose, xgb_model)

    def _read(
        self, X: Any, features: list[Feature] | None, **how: bool
    ) -> tuple[Array, list[Feature]]:
        return super()._read(_part_queries(X)[0], features, **how)

    def score(self, X: Any, y: Any, *, qid: Any = None, group: Any = None) -> float:
        """The last name in `eval_metric`, or else NDCG."""
        scores = np.ascontiguousarray(on_host(self.predict(X), "X"))
        targets = np.ascontiguousarray(
            read_targets(y, len(scores), type(self).__name__), np.float32
        )
        queries = _with_queries(Given(X, y, None, None), qid, group).queries
        rows = (scores[:, None], targets, None, scores, queries)
        with naming_parameters():
            return _core.measure_ranking(rows, self._parameters(self._features, None, None))
