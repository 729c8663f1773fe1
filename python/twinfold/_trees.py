"""Training, as the three estimators share it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array, library_of
from ._callbacks import EarlyStopping, Progress
from ._categories import integer_category_types, label
from ._errors import InputWarning, wrong
from ._features import check_column_order, nameless_labels
from ._fitted_trees import FittedTrees
from ._targets import classes_of, looks_typed, number_targets, read_targets, read_weights
from ._tree_examples import Examples, Given, given_sets, gradient_writer, read_base_margins
from ._tree_parameters import naming_parameters

if TYPE_CHECKING:
    from typing_extensions import Self


class Trees(FittedTrees):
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
        labels = nameless_labels(X)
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
        quantiles = parameters["quantile_alpha"] or (initial.quantiles() if initial else [])
        outputs = 1
        if parameters["objective"] in ("softmax", "quantile"):
            outputs = len(classes) if classes is not None else max(1, len(quantiles))

        def examples(given: Given) -> Examples:
            check_column_order(given.X, labels)
            rows = matrix if given.X is X else self._read(given.X, features)[0]
            count = rows.shape[0]
            y = targets if given is sets[0] else read_targets(given.y, count, type(self).__name__)
            return Examples(
                rows,
                np.ascontiguousarray(
                    y if classes is None else number_targets(y, classes), np.float32
                ),
                read_weights(given.weights, count),
                read_base_margins(given.base_margins, count, outputs),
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
        self._adopt(model, classes, progress.log, score, labels)
        return self

    def _find_classes(self, targets: Array) -> Array:
        return None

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


def _model_of(given: Any) -> _core.Model | None:
    if given is None or isinstance(given, Trees):
        return None if given is None else given._fitted()
    booster = given.get_booster() if hasattr(given, "get_booster") else given
    if hasattr(booster, "save_raw"):
        return _core.Model.load((bytes(booster.save_raw("ubj")), "<xgb_model>"))
    return _core.Model.load(os.fsencode(given))
