"""XGBoost's protocol for callbacks, by which its own and Optuna's work too."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._arrays import Array
from ._errors import wrong
from ._public import public
from ._tree_examples import Examples

Log = dict[str, dict[str, list[float]]]


@public
class TrainingCallback:
    """`epoch` counts from 0, and `evals_log` is like `evals_result()`."""

    def before_training(self, model: Any) -> Any:
        """Returns `model`."""
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: Log) -> bool:
        """True stops the training."""
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: Log) -> bool:
        """True stops the training."""
        return False

    def after_training(self, model: Any) -> Any:
        """Returns `model`."""
        return model


@public
class EarlyStopping(TrainingCallback):
    """Stops after `rounds` in which a metric has not got better by over `min_delta`.

    That is the last metric on the last of `eval_set`, unless they are named. Only AUC, PR-AUC, NDCG
    and MAP are maximised, unless `maximize` says otherwise. The model ends at the best round,
    whatever `save_best` is.
    """

    def __init__(
        self,
        rounds: int,
        *,
        metric_name: str | None = None,
        data_name: str | None = None,
        maximize: bool | None = None,
        save_best: bool = True,
        min_delta: float = 0.0,
    ) -> None:
        if not isinstance(rounds, int | np.integer) or rounds < 1:
            raise wrong(f"early_stopping_rounds cannot be {rounds!r}", "Give it a number from 1.")
        self.rounds = rounds
        self.metric_name = metric_name
        self.data_name = data_name
        self.maximize = maximize
        self.min_delta = min_delta

    def after_iteration(self, model: Any, epoch: int, evals_log: Log) -> bool:
        """Whether the best round is `rounds` back."""
        if not evals_log:
            raise wrong("early stopping has no rows to judge by", "Give an eval_set too.")
        metrics = evals_log[_among(evals_log, self.data_name, "data_name")]
        name = _among(metrics, self.metric_name, "metric_name")
        rises = name.rstrip("-").partition("@")[0] in ("auc", "aucpr", "ndcg", "map")
        sign = 1 if (rises if self.maximize is None else self.maximize) else -1
        score, latest = metrics[name][-1], model.num_boosted_rounds() - 1
        if epoch == 0 or sign * (score - self._best_score) > self.min_delta:
            self._best_score: float = score
            self._best_epoch = epoch
            model.set_attr(best_iteration=latest, best_score=score)
        return bool(epoch - self._best_epoch >= self.rounds)


def _among(known: dict[str, Any], name: str | None, parameter: str) -> str:
    if name is not None and name not in known:
        raise wrong(f"{parameter} cannot be {name!r}", f"Give it one of {', '.join(known)}.")
    return name or list(known)[-1]


class GrowingModel:
    """What a callback gets in the place of XGBoost's Booster."""

    def __init__(self, rounds: int) -> None:
        self.rounds = rounds
        self.best_iteration: Any = None
        self.best_score: Any = None

    # Optuna's callback takes anything but a Booster for a cross-validation.
    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return getattr(sys.modules.get("xgboost"), "Booster", GrowingModel)

    def num_boosted_rounds(self) -> int:
        return self.rounds

    def set_attr(self, **attributes: Any) -> None:
        vars(self).update(attributes)
        if self.best_iteration is not None:  # XGBoost's own callback gives text.
            self.best_iteration = int(self.best_iteration)

    def attr(self, name: str) -> Any:
        return vars(self).get(name)

    def __getitem__(self, rounds: slice) -> "GrowingModel":
        """XGBoost's EarlyStopping cuts a model at its best round, as `fit` will."""
        return self

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"a callback cannot use the model's {name}\n"
            "  It can read the metrics, stop the training and set the best round."
        )


def _linked(objective: str, margins: Array) -> Array:
    if objective == "logistic":
        return (1 + np.tanh(margins / 2)) / 2
    if objective == "softmax":
        odds = np.exp(margins - margins.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)
    return np.exp(margins) if objective in ("poisson", "gamma", "tweedie") else margins


class Progress:
    """Keeps each round's metrics, prints them, and calls the callbacks."""

    def __init__(
        self,
        sets: Sequence[tuple[str, Examples]],
        metrics: Sequence[Callable[..., Any]],
        link: str,
        callbacks: Sequence[Any],
        every: int,
        rounds_before: int,
        rounds: int,
    ) -> None:
        """Each of `sets` has the name under which it is printed. `rounds` are those to add."""
        self._sets = sets
        self._metrics = metrics
        self._link = link
        self.callbacks = callbacks
        self._every = every
        self._rounds = rounds
        self._epoch = 0
        self.log: Log = {}
        self.model = GrowingModel(rounds_before)
        for each in callbacks:
            each.before_training(self.model)
        self._asks_to_stop("before_iteration")

    def _asks_to_stop(self, step: str) -> bool:
        return any(
            getattr(each, step)(self.model, self._epoch, self.log) for each in self.callbacks
        )

    def after_round(self, scores: list[tuple[dict[str, float], Array]]) -> bool:
        """Whether to go on."""
        for place, ((values, margins), (_, rows)) in enumerate(zip(scores, self._sets)):
            for metric in self._metrics:
                name = getattr(getattr(metric, "func", metric), "__name__", type(metric).__name__)
                values[name] = rows.score(metric, _linked(self._link, rows.by_row(margins)))
            for name, value in values.items():
                self.log.setdefault(f"validation_{place}", {}).setdefault(name, []).append(value)
        if scores and self._every and self._epoch % self._every == 0:
            self._print([values for values, _ in scores])
        self.model.rounds += 1
        stops = self._asks_to_stop("after_iteration")
        self._epoch += 1
        return not (stops or self._epoch == self._rounds or self._asks_to_stop("before_iteration"))

    def _print(self, scores: list[dict[str, float]]) -> None:
        parts = [
            f"{metric}: "
            + ", ".join(f"{name} {each[metric]:.6g}" for each, (name, _) in zip(scores, self._sets))
            for metric in scores[0]
        ]
        print(f"[{self._epoch}]", *parts, sep="\t")

    def finish(self) -> tuple[int | None, float | None]:
        """The rounds to keep unless that is all, and the last metric at the last of them."""
        model = self.model
        for each in self.callbacks:
            each.after_training(model)
        if model.best_iteration is not None:
            return model.best_iteration + 1, model.best_score and float(model.best_score)
        last = [values[-1] for metrics in self.log.values() for values in metrics.values()]
        return None, last[-1] if last else None
