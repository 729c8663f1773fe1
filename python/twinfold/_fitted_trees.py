"""What an estimator does with the model that it holds: predicting, saving and pickling."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, library_of
from ._callbacks import Log
from ._categories import Feature
from ._errors import wrong
from ._estimator_base import NotFittedError
from ._features import check_column_order, export_rows, read_features
from ._table import Path
from ._targets import classes_of
from ._tree_examples import read_base_margins
from ._tree_parameters import naming_parameters, running
from ._tree_settings import TreeSettings

if TYPE_CHECKING:
    from typing_extensions import Self


class FittedTrees(TreeSettings):
    def _read(
        self, X: Any, features: list[Feature] | None, **how: bool
    ) -> tuple[Array, list[Feature]]:
        return read_features(X, features, type(self).__name__, self.missing, **how)

    def _placed(self, matrix: Array) -> Array:
        """As a NumPy array, unless it is on a GPU and may stay there."""
        library = library_of(matrix)
        stays = library.stream(matrix) is not None and self.device != "cpu"
        return matrix if stays else library.to_numpy(matrix)

    def _adopt(
        self,
        model: _core.Model,
        classes: Array,
        losses: Log,
        score: float | None,
        labels: list[Any],
    ) -> None:
        self._column_labels = labels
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
        if checks_names:
            check_column_order(X, self._column_labels)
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
    def categories_(self) -> list[list[str] | None]:
        """Each feature's categories, whose places an array holds; None for one of numbers."""
        return [categories for _, categories in self._fitted().features()]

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

    def load_model(self, path: Path | bytearray) -> Self:
        """Takes the trees of a file from `save_model`, `twinfold train` or XGBoost, or its bytes.

        Where XGBoost stopped early, it takes those up to `best_iteration`. An estimator with no
        `objective` takes the model's, so that it is fitted again in the same way.
        """
        name = "<bytes>" if isinstance(path, bytearray) else os.fsdecode(path)
        source = (bytes(path), name) if isinstance(path, bytearray) else os.fsencode(path)
        model = _core.Model.load(source).up_to_best_round()
        if model.objective() not in self._objectives:
            raise wrong(
                f"{name}: a {type(self).__name__} cannot have the objective {model.objective()}",
                f"Load it into a {_estimator_for(model)}.",
            )
        self._adopt(model, classes_of(model), {}, None, [])
        if self.objective is None and not model.classes():
            vars(self).update(_loss_of(model))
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
        TreeSettings.__init__(self)
        self._column_labels = []
        vars(self).update(state)
        if "_model" in state:
            self._model = _core.Model.load((state["_model"].encode(), "<pickle>"))
            self._features = self._model.features()
        if "_model" in state and "_best_score" not in state:  # From the first release.
            last = [values for metrics in self._losses.values() for values in metrics.values()]
            self._best_score = last[-1][self.best_iteration] if last else None


def _loss_of(model: _core.Model) -> dict[str, Any]:
    """As an estimator's parameters."""
    objective = model.objective()
    loss: dict[str, Any] = {"objective": objective}
    if objective == "quantile":
        loss["quantile_alpha"] = [float(str(np.float32(each))) for each in model.quantiles()]
    if name := {"huber": "huber_slope", "tweedie": "tweedie_variance_power"}.get(objective):
        loss[name] = float(str(np.float32(model.loss_parameter())))
    return loss


def _estimator_for(model: _core.Model) -> str:
    if model.classes():
        return "TreeClassifier, whose predict_proba gives its probabilities"
    return "TreeRanker" if model.objective().startswith("rank") else "TreeRegressor"
