"""The keywords of `group`, `count` and `describe`, and their way into the module's forms."""

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from . import _core
from ._errors import wrong, wrong_type
from ._table import Format

Columns = str | int | Sequence[str | int]
Size = int | str
Definitions = str | Sequence[str] | Mapping[str, str]


class RunOptions(TypedDict, total=False):
    format: Format | None
    encoding: str | None
    device: Literal["auto", "cpu", "gpu", "cuda", "both"]
    threads: int | None
    gpu_share: float | None
    chunk_size: Size | None
    memory: Size | None
    gpu_memory: Size | None
    temp_dir: str | os.PathLike[str] | None
    stats: bool


class SharedOptions(RunOptions, total=False):
    sort: Columns | None
    limit: int | None
    top: int | None
    round: int | None
    key_types: Mapping[str, Any] | None


class CountOptions(SharedOptions, total=False):
    words: bool
    ignore_case: bool
    strip_punctuation: bool


class Aggregates(TypedDict, total=False):
    count: bool
    sum: Columns | None
    mean: Columns | None
    min: Columns | None
    max: Columns | None
    median: Columns | None
    quantile: Columns | Mapping[str, float | Sequence[float]] | None
    count_distinct: Columns | None
    var: Columns | None
    stddev: Columns | None
    first: Columns | None
    last: Columns | None
    largest: Columns | Mapping[str, int] | None
    smallest: Columns | Mapping[str, int] | None
    agg: Definitions | None


class ReadingOptions(TypedDict, total=False):
    delimiter: str | None
    quote: Literal["double", "none"]
    escape: Literal["backslash", "none"] | None
    header: bool | None
    no_header: bool
    unnamed: Literal["first", "last"] | None
    skip: int | None
    skip_footer: int
    comment: str | None
    ragged: bool
    trim: bool
    skip_bad_rows: bool
    decimal: Literal["point", "comma"] | None
    symbol: str | None
    missing: str | Sequence[str] | None
    allow_missing_columns: bool
    names: str | Sequence[str] | None
    log: Literal["common", "combined"] | None


class DescribeOptions(RunOptions, ReadingOptions, total=False):
    date_format: str | None


class GroupOptions(SharedOptions, Aggregates, ReadingOptions, total=False):
    where: str | Sequence[str] | None
    date_format: str | None
    exact: bool
    let: Definitions | None
    lookup: Any
    on: str | Sequence[str] | None
    timezone: str | None
    having: str | Sequence[str] | None
    per: Columns | None
    offset: int | None
    total: bool
    subtotals: bool
    pivot: str | None
    plot: bool


TEXT_OPTIONS = frozenset({*ReadingOptions.__annotations__, "encoding"})
_AGGREGATES = frozenset(Aggregates.__annotations__)

_KEY_TYPES = {
    **dict(zip("int8 uint8 int16 uint16 int32 uint32 int64 uint64".split(), "cCsSiIlL")),
    **{"float32": "f", "float64": "g", "bool": "b", "date": "tdD", "datetime": "tsu:"},
    **{"int": "l", "float": "g", "str": "u", "string": "u", "bytes": "z"},
}


def texts(given: Any) -> list[str]:
    if isinstance(given, str):
        return [given]
    is_one = isinstance(given, numbers.Integral) or not isinstance(given, Iterable)
    items = [given] if is_one else list(given)
    return [str(item) if type(item) is int else item for item in items]


def _key_format(name: str, given: Any) -> str:
    if hasattr(given, "__arrow_c_schema__"):
        return _core.format_of(given.__arrow_c_schema__())
    is_class = isinstance(given, type)
    if format := _KEY_TYPES.get(given.__name__ if is_class else str(given)):
        return format
    raise wrong(
        f"key {name!r} cannot have the type {given!r}",
        f"Give one of {', '.join(_KEY_TYPES)}, or a pyarrow type.",
    )


def _definitions(given: Any) -> list[str]:
    if not isinstance(given, Mapping):
        return texts(given)
    return ['"{}" = {}'.format(str(name).replace('"', '""'), text) for name, text in given.items()]


def _aggregates(name: str, given: Any) -> list[tuple[str, str]]:
    if name == "count":
        if given not in (True, False):
            raise wrong_type(f"count cannot be {given!r}", "Give it True: it counts rows.")
        return [("count", "")] if given else []
    if isinstance(given, str):
        return [(name, given)]
    if name == "agg":
        given = _definitions(given)
    if name in ("quantile", "largest", "smallest") and isinstance(given, Mapping):
        given = [f"{column}:{part}" for column, parts in given.items() for part in texts(parts)]
    found = [(name, columns) for columns in texts(given)]
    if not all(isinstance(columns, str) for _, columns in found):
        raise wrong_type(f"{name} cannot be {given!r}", "Give it a column's name, or a list.")
    return found


def settle(call: str, known: type, given: Mapping[str, Any]) -> dict[str, Any]:
    settled: dict[str, Any] = {"aggregates": []}
    for name, value in given.items():
        if name not in known.__annotations__:
            import difflib

            near = difflib.get_close_matches(name, known.__annotations__, 1)
            hint = f". Did you mean {near[0]!r}?" if near else ""
            raise TypeError(f"{call}() got an unexpected keyword argument {name!r}{hint}")
        if value is None:
            continue
        if name in _AGGREGATES:
            settled["aggregates"] += _aggregates(name, value)
        elif name in ("sort", "where", "missing", "having", "per", "on"):
            settled[name] = texts(value)
        elif name == "let":
            settled[name] = _definitions(value)
        elif name == "names":
            settled[name] = value.split(",") if isinstance(value, str) else texts(value)
        elif name == "key_types":
            settled[name] = [(key, _key_format(key, kind)) for key, kind in value.items()]
        else:
            settled[name] = os.fsencode(value) if name == "temp_dir" else value
    return settled
