"""From arrays and data frames to the matrix of 32-bit floats that the trees take."""

import math
import reprlib
import sys
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from . import _columns, _core
from ._arrays import NUMPY, TYPE_NAMES, Array, library_of
from ._categories import Feature, in_order, label, places_among, warn_of_places
from ._errors import InputWarning, wrong, wrong_type


class _Column(NamedTuple):
    name: Any
    values: Array
    """Numbers, or places among `texts` and -1 for a missing value."""
    texts: list[str] | None = None


def _refuse_column(name: Any, holds: Any) -> Exception:
    return wrong_type(
        f"column {name!r} of X holds {holds}", "Turn it into numbers or text, or leave it out."
    )


def _pandas_columns(pandas: Any, frame: Any) -> Iterator[_Column]:
    for name, column in frame.items():
        kind = column.dtype.kind
        is_category = isinstance(column.dtype, pandas.CategoricalDtype)
        holds = pandas.api.types.infer_dtype(column) if kind == "O" and not is_category else ""
        if kind in "biuf" and isinstance(column.dtype, np.dtype):
            yield _Column(name, column.to_numpy())  # As it is, since it may hold categories.
        elif kind in "biuf" or holds in (
            "integer",
            "floating",
            "mixed-integer-float",
            "decimal",
            "boolean",
        ):
            yield _Column(name, column.to_numpy(np.float64, na_value=np.nan))
        elif kind in "OUS" and not holds.startswith(("date", "time")):
            places, values = pandas.factorize(column)
            yield _Column(name, places, [label(value) for value in values])
        else:
            raise _refuse_column(name, holds or column.dtype)


def _arrow_columns(frame: Any) -> Iterator[_Column]:
    table = _core.Table.read(frame.__arrow_c_stream__(), "X")
    for place, (name, kind, _, is_encoded) in enumerate(table.fields()):
        if kind in ("time", "other"):
            raise _refuse_column(name, "dates or times" if kind == "time" else "nested values")
        if kind == "text" or is_encoded:
            places, texts = _columns.codes(table, place)
            yield _Column(name, places, [label(text) for text in texts])
        else:
            yield _Column(name, _columns.floats(table, place))


def _frame_columns(X: Any) -> list[_Column] | None:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(X, pandas.DataFrame):
        return list(_pandas_columns(pandas, X))
    if hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"):
        return list(_arrow_columns(X))
    return None


def _encode(column: _Column, categories: list[str] | None) -> Array:
    values, texts = column.values, column.texts
    if categories is None and texts:
        raise wrong(
            f"column {column.name!r} of X holds text, like {texts[0]!r}, but the model has numbers",
            "Give it the type that it had in training.",
        )
    if texts is None and not categories:  # With an empty list, the model knows only the codes.
        return values
    if texts is None:
        distinct, values = np.unique(values, return_inverse=True)
        texts = [label(value) if value == value else "\0" for value in distinct]
    if categories == [] and texts:
        raise wrong(
            f"the model has no names for the categories of {column.name!r}", "Give their codes."
        )
    codes = places_among(categories or [], texts)
    unseen = [place for place, code in enumerate(codes) if code != code and texts[place] != "\0"]
    if cells := np.isin(values, unseen).sum() if unseen else 0:
        warnings.warn(
            f"column {column.name!r} has {cells} cells whose category the model has not seen, like "
            f"{texts[unseen[0]]!r}, counted as missing",
            InputWarning,
            stacklevel=2,
        )
    return np.array([*codes, np.nan], np.float32)[values]


def _check_names(found: list[Any], known: list[str]) -> None:
    if found == known:
        return
    lines = ["The feature names should match those that were passed during fit."]
    for heading, names in [
        ("Feature names unseen at fit time:", set(found) - set(known)),
        ("Feature names seen at fit time, yet now missing:", set(known) - set(found)),
    ]:
        if names:
            lines += [heading, *(f"- {name}" for name in sorted(names)[:5])]
    if len(lines) == 1:
        lines.append("Feature names must be in the same order as they were in fit.")
    raise wrong("\n".join([*lines, ""]), "Give X[model.feature_names_in_].")


def labels_of(X: Any) -> list[Any]:
    """A frame's, one for each column. An array has none."""
    return list(getattr(X, "column_names", getattr(X, "columns", [])))


def _are_names(labels: list[Any]) -> bool:
    return all(isinstance(each, str) and each for each in labels)


def nameless_labels(X: Any) -> list[Any]:
    """Those of a frame that are not all text, and so are not the features' names."""
    labels = labels_of(X)
    return [] if _are_names(labels) else labels


def check_column_order(X: Any, labels: list[Any]) -> None:
    if labels and (found := nameless_labels(X)) != labels and set(found) == set(labels):
        raise wrong(
            "X has the columns that were passed during fit, in another order",
            f"Give them in the order {reprlib.repr(labels)}.",
        )


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsr")


def export_rows(matrix: Array) -> object:
    if not is_sparse(matrix):
        return library_of(matrix).export(matrix)
    starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    return (
        starts,
        np.ascontiguousarray(columns),
        np.ascontiguousarray(matrix.data),
        matrix.shape[1],
    )


def _without(values: Array, missing: float | None) -> Array:
    """With NaN for `missing`, in a copy."""
    if missing is None or missing != missing:
        return values
    library = library_of(values)
    values = library.cast(values, library.dtype("float32"))
    return library.module.where(values == float(missing), math.nan, values)


def _sparse_matrix(X: Any, missing: float | None) -> Array:
    """SciPy's CSR, with each row's columns in order."""
    rows = (X.get() if type(X).__module__.startswith("cupy") else X).tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    values = _without(rows.data.astype(np.float32, copy=False), missing)
    return type(rows)((values, rows.indices, rows.indptr), rows.shape)


def _matrix(X: Any, missing: float | None) -> Array:
    library = library_of(X)
    array = X if is_sparse(X) else np.asarray(X) if library is NUMPY else library.take(X, "X")
    if isinstance(X, np.ma.MaskedArray):
        array = np.ma.filled(X.astype(np.float32), np.nan)
    if TYPE_NAMES[array.dtype].startswith("complex"):
        raise wrong("Complex data not supported", "Give X real numbers.")
    if array.ndim != 2:
        raise wrong(
            f"X has the shape {tuple(array.shape)}, and not rows and columns",
            "Reshape your data: X.reshape(-1, 1) is one feature, and X.reshape(1, -1) one row.",
        )
    if is_sparse(X):
        return _sparse_matrix(X, missing)
    if library is NUMPY:
        array = NUMPY.take(array.astype(np.float32, order="C", copy=False), "X")
    return _without(library.cast(array, library.dtype("float32")), missing)


def _check_width(width: int, features: list[Feature], owner: str) -> None:
    if width != len(features):
        raise wrong(
            f"X has {width} features, but {owner} is expecting {len(features)} features as input",
            "Give the columns that it was trained on, in their order.",
        )


def _stack(columns: list[Array], rows: int) -> Array:
    matrix = np.empty((rows, len(columns)), np.float32)
    # In blocks that stay in the cache, since each column touches all of a block's lines.
    step = max(256, 65_536 // max(1, len(columns)))
    for start in range(0, rows, step):
        block = matrix[start : start + step]
        for place, column in enumerate(columns):
            block[:, place] = column[start : start + step]
    return matrix


def _with_new_categories(feature: Feature, column: _Column) -> Feature:
    name, categories = feature
    if not categories:
        return feature
    texts = in_order(column.texts)
    places = places_among(categories, texts)
    return name, categories + [text for text, place in zip(texts, places) if place != place]


def read_features(
    X: Any,
    features: list[Feature] | None,
    owner: str,
    missing: float | None,
    learns: bool = False,
    checks_names: bool = True,
) -> tuple[Array, list[Feature]]:
    """The matrix, on the device of X. Without `features`, it finds those.

    If it `learns`, categories that they lack are added after theirs.
    """
    columns = _frame_columns(X)
    if columns is None:
        matrix = _matrix(X, missing)
        features = [("", None)] * matrix.shape[1] if features is None else features
        _check_width(matrix.shape[1], features, owner)
        warn_of_places(features)
        return matrix, features

    names = [column.name for column in columns]
    has_names = _are_names(names)
    if features is None:
        features = [
            (column.name if has_names else "", in_order(column.texts) or None) for column in columns
        ]
    else:
        if has_names and features[0][0] and checks_names:
            _check_names(names, [name for name, _ in features])
        _check_width(len(columns), features, owner)
        features = list(map(_with_new_categories, features, columns)) if learns else features
    encoded = [
        _encode(column, categories)
        if categories
        else _without(_encode(column, categories), missing)
        for column, (_, categories) in zip(columns, features)
    ]
    return _stack(encoded, len(X)), features
