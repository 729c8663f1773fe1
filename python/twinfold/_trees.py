"""What the three estimators share."""

from __future__ import annotations

import inspect
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, library_of
from ._callbacks import EarlyStopping, Log, Progress
from ._errors import InputWarning, wrong
from ._estimator_base import BaseEstimator, NotFittedError
from ._features import Feature, export_rows, integer_category_types, label, read_features
from ._table import Path
from ._targets import classes_of, looks_typed, number_targets, read_targets, read_weights
from ._tree_examples import Examples, gradient_writer, read_base_margins
from ._tree_parameters import (
    OBJECTIVES,
    directions,
    in_our_names,
    naming_parameters,
    running,
    seed_of,
)

if TYPE_CHECKING:
    from typing_extensions import Self

Metric = str | Callable[..., float]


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


@dataclass(kw_only=True, repr=False, eq=False)
class Trees(BaseEstimator):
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

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        base_margin: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        verbose: bool | int = False,
        xgb_model: Any = None,
    ) -> Self:
        """Trains on an array, a SciPy sparse matrix, or a pandas, Polars or Arrow data frame.

        NaN is missing, as is a cell that a sparse matrix lacks. A frame's text and categorical
        columns become categories. PyTorch and CuPy arrays on a GPU stay there. Each pair of
        `eval_set` has its metrics tracked, and `verbose` prints them every so many rounds.
        `xgb_model` is a model to add the rounds to: a file, an estimator or XGBoost's Booster.
        """
        sets = given_sets(
            Given(X, y, sample_weight, base_margin),
            eval_set,
            sample_weight_eval_set,
            base_margin_eval_set,
        )
        return self._fit(sets, verbose, xgb_model)

    def _fit(self, sets: list[Given], verbose: bool | int, xgb_model: Any) -> Self:
        initial = _model_of(xgb_model)
        X = sets[0].X
        matrix, features = self._read(X, initial.features() if initial else None, learns=True)
        for count, noun in zip(matrix.shape, ["sample", "feature"]):
            if count == 0:
                raise wrong(
                    f"X has 0 {noun}(s) (shape={tuple(matrix.shape)}) "
                    "while a minimum of 1 is required.",
                    "Give it some.",
                )
        matrix = self._placed(matrix)
        targets = read_targets(sets[0].y, matrix.shape[0], type(self).__name__)
        classes = (
            getattr(xgb_model, "classes_", classes_of(initial))
            if initial
            else self._find_classes(targets)
        )
        parameters = self._parameters(features, classes, initial)
        outputs = {"softmax": classes, "quantile": parameters["quantile_alpha"]}.get(
            parameters["objective"], [0]
        )

        def examples(given: Given) -> Examples:
            rows = matrix if given.X is X else self._read(given.X, features)[0]
            count = rows.shape[0]
            y = targets if given is sets[0] else read_targets(given.y, count, type(self).__name__)
            return Examples(
                rows,
                np.ascontiguousarray(
                    y if classes is None else number_targets(y, classes), np.float32
                ),
                read_weights(given.weights, count),
                read_base_margins(given.base_margins, count, len(outputs)),
                given.queries,
            )

        training, *validation = map(examples, sets)
        progress = self._progress(sets, validation, parameters["objective"], verbose, initial)
        gradients = gradient_writer(self.objective, training) if callable(self.objective) else None
        training = training if gradients else training.without_weightless()
        with naming_parameters():
            model, remarks = _core.train(
                [each.export(matrix) for each in [training, *validation]],
                features,
                [] if classes is None else [label(each) for each in classes],
                parameters,
                initial,
                gradients,
                progress.after_round if validation or progress.callbacks else None,
                library_of(matrix).stream(matrix),
            )
        for remark in remarks:
            warnings.warn(remark, InputWarning, stacklevel=3)
        rounds, score = progress.finish()
        model = model.first_rounds(rounds) if rounds else model
        model = model.with_types(looks_typed(classes), integer_category_types(X, features))
        self._adopt(model, classes, progress.log, score)
        return self

    def _read(
        self, X: Any, features: list[Feature] | None, **how: bool
    ) -> tuple[Array, list[Feature]]:
        return read_features(X, features, type(self).__name__, self.missing, **how)

    def _find_classes(self, targets: Array) -> Array:
        return None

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
        if quantiles is None:
            quantiles = (initial and initial.quantiles()) or 0.5
        return {
            **vars(self),
            **running(self.device, self.n_jobs),
            "objective": self._objective(classes, initial),
            "random_state": seed_of(self.random_state),
            "monotone_constraints": directions(self.monotone_constraints, features),
            "quantile_alpha": np.ravel(quantiles).tolist(),
            "eval_metric": [each for each in self._metrics() if not callable(each)],
        }

    def _progress(
        self,
        sets: list[Given],
        validation: list[Examples],
        objective: str,
        verbose: bool | int,
        initial: _core.Model | None,
    ) -> Progress:
        names = [
            "training"
            if each.X is sets[0].X
            else "validation"
            if each is sets[-1]
            else f"validation_{place}"
            for place, each in enumerate(sets[1:])
        ]
        stopping = [EarlyStopping(self.early_stopping_rounds)] if self.early_stopping_rounds else []
        before = initial.rounds() if initial else 0
        return Progress(
            list(zip(names, validation)),
            [each for each in self._metrics() if callable(each)],
            "squared" if callable(self.objective) else objective,
            [*(self.callbacks or []), *stopping],
            int(verbose or 0),
            before,
            self.n_estimators,
        )

    def _placed(self, matrix: Array) -> Array:
        """As a NumPy array, unless it is on a GPU and may stay there."""
        library = library_of(matrix)
        stays = library.stream(matrix) is not None and self.device != "cpu"
        return matrix if stays else library.to_numpy(matrix)

    def _adopt(self, model: _core.Model, classes: Array, losses: Log, score: float | None) -> None:
        self._model = model
        self._features = model.features()
        self._losses = losses
        self._best_score = score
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

    def _predict(
        self,
        X: Any,
        kind: str,
        iteration_range: Any,
        base_margin: Any = None,
        checks_names: bool = True,
    ) -> Array:
        """A row of results for each, of the kind of X and on its device."""
        model = self._fitted()
        given, _ = self._read(X, self._features, checks_names=checks_names)
        matrix = self._placed(given)
        library, rows = library_of(matrix), matrix.shape[0]
        stream = library.stream(matrix)
        options = running(self.device, self.n_jobs) | {
            "kind": kind,
            "iteration_range": iteration_range,
        }
        options["through_gpu"] = stream is None and options["device"] == "cuda"
        base = read_base_margins(base_margin, rows, model.outputs())
        if base is not None:
            base = library.export(library.from_numpy(base, matrix))
        with naming_parameters():
            results = library.empty((rows, model.results_per_row(options)), matrix.dtype, matrix)
            model.predict(export_rows(matrix), base, library.export(results), options, stream)
        return library_of(given).from_numpy(results, given) if library is NUMPY else results

    def predict(
        self,
        X: Any,
        *,
        output_margin: bool = False,
        pred_contribs: bool = False,
        pred_leaf: bool = False,
        iteration_range: tuple[int, int] | None = None,
        base_margin: Any = None,
        validate_features: bool = True,
    ) -> Any:
        """Each row's number or class. An unseen category counts as missing, with a warning.

        `output_margin` gives the sum of the leaves, before any link. `pred_contribs` gives each
        feature's SHAP value and then the bias, which add up to that. With several classes or
        quantiles, both have an axis for those after the rows'. `pred_leaf` is `apply`.
        `iteration_range` is the first round to use, from 0, and the one after the last.
        """
        kind = (
            "leaves"
            if pred_leaf
            else "contributions"
            if pred_contribs
            else "margin"
            if output_margin
            else "value"
        )
        found = self._predict(X, kind, iteration_range, base_margin, validate_features)
        outputs = self._model.outputs()
        if kind == "contributions" and outputs > 1:
            return found.reshape(len(found), outputs, self.n_features_in_ + 1)
        if kind in ("leaves", "contributions"):
            return found
        found = found[:, 0] if outputs == 1 else found
        return found if kind == "margin" else self._answers(found)

    def _answers(self, values: Array) -> Array:
        return values

    def apply(self, X: Any, iteration_range: tuple[int, int] | None = None) -> Any:
        """For each row and tree, the number of the node that it ends in."""
        return self.predict(X, pred_leaf=True, iteration_range=iteration_range)

    @property
    def feature_importances_(self) -> Array:
        """Each feature's part of the `importance_type` of all splits."""
        return np.array(self._fitted().importance(vars(self)))

    @property
    def best_iteration(self) -> int:
        """The last round that the model has kept, counted from 0."""
        return self._fitted().rounds() - 1

    @property
    def best_score(self) -> float:
        """The last metric on the last `eval_set` at `best_iteration`."""
        self._fitted()
        if self._best_score is None:
            raise AttributeError("there is no best_score\n  Give fit an eval_set.")
        return self._best_score

    def evals_result(self) -> Log:
        """Each round's metrics, like {"validation_0": {"rmse": [...]}}."""
        self._fitted()
        return self._losses

    evals_result_ = property(evals_result)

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
                f"Load it into a {_estimator_for(model)}.",
            )
        self._adopt(model, classes_of(model), {}, None)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    # Pickles hold the model as its file, which every later release reads.
    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_features"}
        if self.__sklearn_is_fitted__():
            state["_model"] = self._model.to_json()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        Trees.__init__(self)
        vars(self).update(state)
        if "_model" in state:
            self._model = _core.Model.load((state["_model"].encode(), "<pickle>"))
            self._features = self._model.features()
        if "_model" in state and "_best_score" not in state:  # From the first release.
            last = [values for metrics in self._losses.values() for values in metrics.values()]
            self._best_score = last[-1][self.best_iteration] if last else None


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


def _estimator_for(model: _core.Model) -> str:
    if model.classes():
        return "TreeClassifier"
    return "TreeRanker" if model.objective().startswith("rank") else "TreeRegressor"


def _model_of(given: Any) -> _core.Model | None:
    if given is None or isinstance(given, Trees):
        return None if given is None else given._fitted()
    booster = given.get_booster() if hasattr(given, "get_booster") else given
    if hasattr(booster, "save_raw"):
        return _core.Model.load((bytes(booster.save_raw("ubj")), "<xgb_model>"))
    return _core.Model.load(os.fsencode(given))
