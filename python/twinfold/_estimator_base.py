"""scikit-learn's base classes where it is installed, or else the little of them that is used."""

import contextlib
import inspect
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import UsageError, wrong


class BaseEstimator:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, by name."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Any:
        """Sets parameters, and returns the estimator."""
        for name, value in params.items():
            if name not in self.get_params():
                raise wrong(f"there is no parameter {name!r}", "See get_params().")
            setattr(self, name, value)
        return self


class ClassifierMixin:
    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that it gets right."""
        return float(np.average(self.predict(X) == np.asarray(y), weights=sample_weight))


class RegressorMixin:
    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, R²."""
        y = np.asarray(y)
        error = np.average((y - self.predict(X)) ** 2, weights=sample_weight)
        spread = np.average((y - np.average(y, weights=sample_weight)) ** 2, weights=sample_weight)
        return float(1 - error / spread if spread else error == 0)


class NotFittedError(UsageError, AttributeError):
    pass


class DataConversionWarning(UserWarning):
    pass


if not TYPE_CHECKING:
    with contextlib.suppress(ImportError):
        from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: F401, F811
        from sklearn.exceptions import DataConversionWarning, NotFittedError  # noqa: F401, F811
