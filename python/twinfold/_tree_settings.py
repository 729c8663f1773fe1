"""The estimators' parameters, and what the module is given for them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from . import _core
from ._arrays import Array
from ._categories import Feature
from ._errors import wrong
from ._estimator_base import BaseEstimator
from ._tree_parameters import OBJECTIVES, directions, in_our_names, running, seed_of

if TYPE_CHECKING:
    from typing_extensions import Self

Metric = str | Callable[..., float]


@dataclass(kw_only=True, repr=False, eq=False)
class TreeSettings(BaseEstimator):
    """The parameters have XGBoost's names and meanings, and the defaults of `twinfold train`.

    n_estimators, learning_rate
        The rounds, each of which adds a tree or one for each class; a tree's step.
    max_depth, max_leaves, grow_policy
        A tree's limits, of which 0 is none; "depthwise", or "lossguide" for the best leaf first.
    max_bin, min_child_weight, gamma
        The bins of a feature; the least sum of hessians in a leaf; what a split must gain.
    reg_alpha, reg_lambda, max_delta_step
        The penalties on leaves' sizes and on their squares; the largest leaf.
    subsample, colsample_bytree, colsample_bylevel, colsample_bynode, random_state
        The part of the rows for each round; of the features for each tree, depth and node;
        the seed.
    monotone_constraints
        1, -1 or 0 for each feature, or a dict by name.
    max_cat_threshold, max_cat_to_onehot
        The most categories on a split's smaller side; with fewer than the second, a split
        picks one.
    base_score, scale_pos_weight, missing
        The prediction before the first tree; the weight of the positive class; what counts as NaN.
    eval_metric, early_stopping_rounds, callbacks
        Names like "auc", or functions of y_true and y_pred. Training stops after so many rounds
        with no better last metric on the last of `eval_set`, and keeps the trees up to the best.
    importance_type
        "total_gain", "gain", "total_cover", "cover" or "weight".
    device, n_jobs
        "auto", "cpu" or "cuda", and the threads, which by default OMP_NUM_THREADS limits. The
        model is the same bytes for all of them.
    tree_method, enable_categorical, verbosity
        These change nothing: the method is always "hist", and categories are always taken.
    """

    n_estimators: int = 100
    max_depth: int = 6
    learning_rate: float = 0.1
    objective: str | Callable[..., Any] | None = None
    max_bin: int = 256
    reg_lambda: float = 1.0
    min_child_weight: float = 1.0
    gamma: float = 0.0
    subsample: float = 1.0
    colsample_bytree: float = 1.0
    random_state: int | np.random.RandomState | np.random.Generator | None = 0
    early_stopping_rounds: int | None = None
    device: str = "auto"
    n_jobs: int | None = None
    max_leaves: int = 0
    grow_policy: str = "depthwise"
    reg_alpha: float = 0.0
    max_delta_step: float | None = None
    colsample_bylevel: float = 1.0
    colsample_bynode: float = 1.0
    monotone_constraints: dict[str, int] | Sequence[int] | str | None = None
    max_cat_threshold: int = 64
    max_cat_to_onehot: int = 4
    base_score: float | None = None
    scale_pos_weight: float = 1.0
    missing: float | None = None
    eval_metric: Metric | Sequence[Metric] | None = None
    callbacks: Sequence[Any] | None = None
    importance_type: str = "total_gain"
    tree_method: str = "hist"
    enable_categorical: bool = True
    verbosity: int | None = None

    _objectives: ClassVar[tuple[str, ...]]

    def set_params(self, **params: Any) -> Self:
        """Sets parameters, and returns the estimator."""
        known = inspect.signature(type(self)).parameters
        super().set_params(**in_our_names(params, type(self).__name__, known))
        return self

    def _objective(self, classes: Array, initial: _core.Model | None) -> str:
        name = self.objective if isinstance(self.objective, str) else None
        if name is None and initial is None:
            return self._objectives[classes is not None and len(classes) > 2]
        found = initial.objective() if initial and name is None else OBJECTIVES.get(str(name), name)
        if found is None or found not in self._objectives:
            names = [theirs for theirs, ours in OBJECTIVES.items() if ours in self._objectives]
            raise wrong(
                f"objective cannot be {name or found!r}",
                f"Give {type(self).__name__} one of {', '.join([*self._objectives, *names])}.",
            )
        # XGBoost's classifier does the same, and this objective is its default.
        return (
            "softmax"
            if name == "binary:logistic" and classes is not None and len(classes) > 2
            else found
        )

    def _metrics(self) -> list[Any]:
        given = self.eval_metric
        return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]

    def _parameters(
        self, features: list[Feature], classes: Array, initial: _core.Model | None
    ) -> dict[str, Any]:
        if self.tree_method not in (None, "auto", "hist", "approx"):
            raise wrong(
                f"tree_method cannot be {self.tree_method!r}",
                'Give it "hist", and device="cuda" for a GPU.',
            )
        quantiles = vars(self).get("quantile_alpha")
        return {
            **vars(self),
            **running(self.device, self.n_jobs),
            "objective": self._objective(classes, initial),
            "random_state": seed_of(self.random_state),
            "monotone_constraints": directions(self.monotone_constraints, features),
            "quantile_alpha": None if quantiles is None else np.ravel(quantiles).tolist(),
            "eval_metric": [each for each in self._metrics() if not callable(each)],
        }
