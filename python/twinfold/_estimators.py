from __future__ import annotations

import inspect
import os
import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, library_of
from ._errors import UsageError, wrong
from ._estimator_base import BaseEstimator, ClassifierMixin, NotFittedError, RegressorMixin
from ._features import Feature, integer_category_types, label, read_features
from ._public import public
from ._table import Path
from ._targets import (
    find_classes,
    looks_typed,
    number_targets,
    read_classes,
    read_targets,
    read_weights,
)

if TYPE_CHECKING:
    from typing_extensions import Self

_OBJECTIVES = {
    "reg:squarederror": "squared",
    "count:poisson": "poisson",
    "binary:logistic": "logistic",
    "multi:softprob": "softmax",
    "multi:softmax": "softmax",
}
_METRICS = {
    "squared": "rmse",
    "poisson": "poisson-deviance",
    "logistic": "logloss",
    "softmax": "mlogloss",
}
_PARAMETERS_OF_FLAGS = {
    "--rounds": "n_estimators",
    "--bins": "max_bin",
    "--l2": "reg_lambda",
    "--min-gain": "gamma",
    "--column-sample": "colsample_bytree",
    "--early-stopping": "early_stopping_rounds",
    "--validation": "an eval_set",
}


def _in_our_words(message: str) -> str:
    return re.sub(
        r"--[a-z][a-z0-9-]*",
        lambda flag: _PARAMETERS_OF_FLAGS.get(flag[0], flag[0][2:].replace("-", "_")),
        message,
    )


class _Trees(BaseEstimator):
    """The parameters have the names of XGBoost's, and the defaults of `twinfold train`.

    n_estimators, max_depth, learning_rate
        The rounds, each of which adds a tree or one for each class; a tree's depth; its step.
    max_bin, reg_lambda, min_child_weight, gamma
        The bins of a feature, up to 256; the penalty on leaves; the least sum of hessians in a
        leaf; what a split must gain.
    subsample, colsample_bytree, random_state
        The part of the rows for each round; of the features for each tree; the seed for both.
    early_stopping_rounds
        Stops after this many rounds with no lower loss on the last `eval_set`, and keeps the trees
        up to the best.
    device, n_jobs
        "auto", "cpu" or "cuda", and the threads, which by default OMP_NUM_THREADS limits. The
        model is the same bytes for all of them.
    """

    _objectives: tuple[str, ...]
    _model: _core.Model
    _features: list[Feature]

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_depth: int = 6,
        learning_rate: float = 0.1,
        objective: str | None = None,
        max_bin: int = 256,
        reg_lambda: float = 1.0,
        min_child_weight: float = 1.0,
        gamma: float = 0.0,
        subsample: float = 1.0,
        colsample_bytree: float = 1.0,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        early_stopping_rounds: int | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.objective = objective
        self.max_bin = max_bin
        self.reg_lambda = reg_lambda
        self.min_child_weight = min_child_weight
        self.gamma = gamma
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.random_state = random_state
        self.early_stopping_rounds = early_stopping_rounds
        self.device = device
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        verbose: bool | int = False,
    ) -> Self:
        """Trains on an array, in which NaN is missing, or a pandas, Polars or Arrow data frame.

        A frame's text and categorical columns become categories. PyTorch and CuPy arrays on a GPU
        stay there. The last pair of `eval_set` has its loss tracked, and `verbose` prints that
        every so many rounds.
        """
        owner = type(self).__name__
        matrix, features = read_features(X, None, owner)
        for count, noun in zip(matrix.shape, ["sample", "feature"]):
            if count == 0:
                raise wrong(
                    f"X has 0 {noun}(s) (shape={tuple(matrix.shape)}) "
                    "while a minimum of 1 is required.",
                    "Give it some.",
                )
        matrix = self._placed(matrix)
        targets = read_targets(y, len(matrix), owner)
        classes = self._find_classes(targets)
        objective = self._objective(classes)

        def examples(rows: Array, targets: Array, weights: Any) -> tuple[object, ...]:
            numbers = targets if classes is None else number_targets(targets, classes)
            return _examples(rows, numbers, read_weights(weights, len(rows)), matrix)

        validation = None
        history = _History(_METRICS[objective], eval_set or [], (X, y), verbose)
        if eval_set:
            rows, _ = read_features(eval_set[-1][0], features, owner)
            weights = sample_weight_eval_set[-1] if sample_weight_eval_set else None
            validation = examples(rows, read_targets(eval_set[-1][1], len(rows), owner), weights)
        try:
            model = _core.train(
                examples(matrix, targets, sample_weight),
                validation,
                features,
                [] if classes is None else [label(each) for each in classes],
                {
                    **vars(self),
                    **self._running(),
                    "objective": objective,
                    "random_state": self._seed(),
                },
                history.add if eval_set else None,
                library_of(matrix).stream(matrix),
            )
        except UsageError as error:
            raise UsageError(_in_our_words(str(error))) from None
        model = model.with_types(looks_typed(classes), integer_category_types(X, features))
        self._adopt(model, classes, history.losses)
        return self

    def _find_classes(self, targets: Array) -> Array:
        return None

    def _objective(self, classes: Array) -> str:
        if self.objective is None:
            return self._objectives[classes is not None and len(classes) > 2]
        if (found := _OBJECTIVES.get(self.objective, self.objective)) not in self._objectives:
            names = [name for name, ours in _OBJECTIVES.items() if ours in self._objectives]
            raise wrong(
                f"objective cannot be {self.objective!r}",
                f"Give {type(self).__name__} one of {', '.join([*self._objectives, *names])}.",
            )
        return found

    def _seed(self) -> Any:
        draws = getattr(self.random_state, "bytes", None)
        return int.from_bytes(draws(8), "little") if draws else self.random_state

    def _running(self) -> dict[str, Any]:
        device = "cuda" if self.device in ("gpu", "cuda:0") else self.device
        if device not in ("auto", "cpu", "cuda"):
            raise wrong(
                f"device cannot be {device!r}",
                "Give it auto, cpu or cuda. CUDA_VISIBLE_DEVICES picks among GPUs.",
            )
        threads = self.n_jobs or 0
        # joblib sets this in its workers, which would otherwise each take every core.
        cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        if threads in (0, -1) and cap.isdecimal():
            threads = min(int(cap), len(os.sched_getaffinity(0)))
        if threads < -1:
            threads = max(1, len(os.sched_getaffinity(0)) + 1 + threads)
        return {"device": device, "threads": max(0, threads)}

    def _placed(self, matrix: Array) -> Array:
        """As a NumPy array, unless it is on a GPU and may stay there."""
        library = library_of(matrix)
        stays = library.stream(matrix) is not None and self.device != "cpu"
        return matrix if stays else library.to_numpy(matrix)

    def _adopt(self, model: _core.Model, classes: Array, losses: dict[str, Any]) -> None:
        self._model = model
        self._features = model.features()
        self._losses = losses
        self.n_features_in_ = len(self._features)
        vars(self).pop("feature_names_in_", None)
        if self._features[0][0]:
            self.feature_names_in_ = np.array([name for name, _ in self._features], object)
        if classes is not None:
            self.classes_ = classes
            self.n_classes_ = len(classes)

    def _fitted(self) -> _core.Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"this {type(self).__name__} is not fitted\n  Call fit or load_model first."
            )
        return self._model

    def _predict(self, X: Any, wants_margins: bool) -> Array:
        """A row of results for each, of the kind of X and on its device."""
        model = self._fitted()
        given, _ = read_features(X, self._features, type(self).__name__)
        matrix = self._placed(given)
        library = library_of(matrix)
        stream, running = library.stream(matrix), self._running()
        running["through_gpu"] = stream is None and running["device"] == "cuda"
        results = library.empty((len(matrix), model.outputs()), matrix.dtype, matrix)
        model.predict(
            library.export(matrix), library.export(results), wants_margins, running, stream
        )
        return library_of(given).from_numpy(results, given) if library is NUMPY else results

    @property
    def feature_importances_(self) -> Array:
        """Each feature's part of the gain of all splits."""
        return np.array(self._fitted().importance())

    @property
    def best_iteration(self) -> int:
        """The last round that the model has kept, counted from 0."""
        return self._fitted().tree_count() // self._model.outputs() - 1

    @property
    def best_score(self) -> float:
        """The loss on the last `eval_set` at `best_iteration`."""
        if not self.evals_result():
            raise AttributeError("there is no best_score\n  Give fit an eval_set.")
        (losses,) = list(self._losses.values())[-1].values()
        return float(losses[self.best_iteration])

    def evals_result(self) -> dict[str, dict[str, list[float]]]:
        """Each round's losses, like {"validation_0": {"rmse": [...]}}."""
        self._fitted()
        return self._losses

    def save_model(self, path: Path) -> None:
        """For `twinfold predict` and XGBoost: JSON, or UBJSON to a name that ends in .ubj."""
        self._fitted().save(os.fsencode(path))

    def load_model(self, path: Path) -> Self:
        """Takes the trees of a file from `save_model`, `twinfold train` or XGBoost.

        Where XGBoost stopped early, it takes those up to `best_iteration`.
        """
        model = _core.Model.load(os.fsencode(path)).up_to_best_round()
        if model.objective() not in self._objectives:
            raise wrong(
                f"{os.fspath(path)}: a {type(self).__name__} cannot have the objective "
                + model.objective(),
                f"Load it into a {'TreeClassifier' if model.classes() else 'TreeRegressor'}.",
            )
        labels = model.classes()
        classes = np.array(labels, object) if model.has_text_classes() else read_classes(labels)
        self._adopt(model, classes if labels else None, {})
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags

    # Pickles hold the model as its file, which every later release reads.
    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_features"}
        if self.__sklearn_is_fitted__():
            state["_model"] = self._model.to_json()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        _Trees.__init__(self)
        vars(self).update(state)
        if "_model" in state:
            self._model = _core.Model.load((state["_model"].encode(), "<pickle>"))
            self._features = self._model.features()


def _examples(rows: Array, targets: Array, weights: Array, like: Array) -> tuple[object, ...]:
    """All on the device of `like`."""
    library = library_of(like)
    if library_of(rows) is not library or library.place(rows) != library.place(like):
        rows = library.from_numpy(library_of(rows).to_numpy(rows), like)
    columns = [np.ascontiguousarray(targets, np.float32), weights]
    # A row that counts for nothing must not move a bin's edge either.
    if weights is not None and not weights.all():
        kept = np.flatnonzero(weights)
        rows, columns = rows[library.from_numpy(kept, like)], [each[kept] for each in columns]
    arrays = [rows, *(None if each is None else library.from_numpy(each, like) for each in columns)]
    return tuple(None if each is None else library.export(each) for each in arrays)


class _History:
    """The losses of the last `eval_set`, and of any other that is the training set."""

    def __init__(
        self, metric: str, eval_set: Sequence[Any], training: tuple[Any, Any], every: int
    ) -> None:
        self._every = int(every)
        self._metric = metric
        self._training: list[float] = []
        self._validation: list[float] = []
        self.losses = {}
        for place, (X, y) in enumerate(eval_set):
            if place + 1 == len(eval_set):
                self.losses[f"validation_{place}"] = {metric: self._validation}
            elif X is training[0] and y is training[1]:
                self.losses[f"validation_{place}"] = {metric: self._training}
            else:
                warnings.warn(f"eval_set[{place}] is not tracked: only the last is", stacklevel=3)

    def add(self, training: float, validation: float) -> None:
        round = len(self._training)
        self._training.append(training)
        self._validation.append(validation)
        if self._every and round % self._every == 0:
            print(
                f"[{round}]\t{self._metric}: training {training:.6g}, validation {validation:.6g}"
            )


@public
class TreeRegressor(RegressorMixin, _Trees):
    __doc__ = f"""Boosted trees that predict a number: `objective` is "squared" or "poisson".

{inspect.getdoc(_Trees)}"""

    _objectives = ("squared", "poisson")

    def predict(self, X: Any, *, output_margin: bool = False) -> Any:
        """A float32 for each row. An unseen category counts as missing, with a warning.

        With `output_margin`, it is the sum of the leaves, before any exp.
        """
        return self._predict(X, output_margin)[:, 0]


@public
class TreeClassifier(ClassifierMixin, _Trees):
    __doc__ = f"""Boosted trees that predict a class: `objective` is "logistic" or "softmax".

{inspect.getdoc(_Trees)}"""

    _objectives = ("logistic", "softmax")

    def _find_classes(self, targets: Array) -> Array:
        classes = find_classes(targets)
        if len(classes) == 1:
            raise wrong(
                f"y has only one class, {label(classes[0])}", "Give it rows of two or more."
            )
        return classes

    def predict_proba(self, X: Any) -> Any:
        """For each row, the probability of each of `classes_`."""
        found = self._predict(X, False)
        if found.shape[1] > 1:
            return found
        return library_of(found).module.hstack([1 - found, found])

    def predict(self, X: Any, *, output_margin: bool = False) -> Any:
        """Each row's most probable class. An unseen category counts as missing, with a warning.

        With `output_margin`, it is the sum of the leaves, before the logistic function or softmax.
        """
        found = self._predict(X, output_margin)
        is_binary = found.shape[1] == 1
        if output_margin:
            return found[:, 0] if is_binary else found
        places = (found[:, 0] > 0.5) * 1 if is_binary else found.argmax(1)
        library = library_of(found)
        if self.classes_.dtype.kind in "biuf":
            return library.from_numpy(self.classes_, found)[places]
        return self.classes_[library.to_numpy(places)]
