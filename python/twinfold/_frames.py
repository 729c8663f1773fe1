"""Data frames and arrays, in the three forms in which the module can ask for only some columns."""

import importlib
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ._errors import InputError

# A capsule of an Arrow stream; the two of an Arrow device array; or a format, a length and buffers.
Exported = object


@dataclass
class Stream:
    """Gives all its columns, once."""

    name: str
    exported: Exported


@dataclass
class Columns:
    """Is in memory, and gives each column by itself."""

    name: str
    names: list[str]
    rows: int
    export: Callable[[int], Exported]
    # The GPU that has the columns, and the handle of the caller's stream there.
    place: tuple[int, int] | None = None


@dataclass
class Query:
    """Is read or computed when it is told the columns that are needed."""

    name: str
    empty: Stream | Columns
    run: Callable[[list[int]], Stream | Columns]
    # The module holds no reference to these.
    results: list[Stream | Columns] = field(default_factory=list)

    def select(self, columns: list[int]) -> Stream | Columns:
        # With no column at all, some would lose their rows.
        self.results.append(self.run(columns or [0]))
        return self.results[-1]


Frame = Stream | Columns | Query


def _is_a(data: Any, module: str, name: str) -> bool:
    """It imports nothing."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def export_arrow(data: Any) -> Exported:
    """None where `data` has none of Arrow's interfaces."""
    if hasattr(data, "__arrow_c_stream__") and getattr(data, "is_cpu", True):
        return data.__arrow_c_stream__()
    for method in ("__arrow_c_device_stream__", "__arrow_c_device_array__"):
        if hasattr(data, method):
            return getattr(data, method)()
    return None


def export_series(series: Any, name: str) -> Exported:
    """For a pandas Series or Index."""
    from ._buffers import export_array, is_plain

    if is_plain(series.dtype):
        return export_array(series.to_numpy(), name)
    pyarrow = importlib.import_module("pyarrow")
    try:
        column = pyarrow.array(series, from_pandas=True)
    except pyarrow.ArrowException as failure:
        raise InputError(
            f"column {name!r} has no one type: {failure}\n  Cast it with astype."
        ) from failure
    return export_arrow(column)


def _pandas_columns(frame: Any, name: str) -> Columns:
    names = [str(column) for column in frame.columns]
    width = len(names)
    if not _is_a(frame.index, "pandas", "RangeIndex"):
        for level, label in enumerate(frame.index.names):
            is_free = label is not None and str(label) not in names
            names.append(str(label) if is_free else f"__index_level_{level}__")

    def export(at: int) -> Exported:
        series = frame.iloc[:, at] if at < width else frame.index.get_level_values(at - width)
        return export_series(series, names[at])

    return Columns(name, names, len(frame), export)


def _polars_columns(frame: Any, name: str) -> Columns:
    # The frame's own export would first copy each column into one chunk.
    return Columns(name, frame.columns, frame.height, lambda at: export_arrow(frame.to_series(at)))


def _polars_query(query: Any, name: str) -> Query:
    empty = sys.modules["polars"].DataFrame(schema=query.collect_schema())
    nth = sys.modules["polars"].nth
    return Query(
        name,
        _polars_columns(empty, name),
        lambda columns: _polars_columns(query.select(nth(columns)).collect(), name),
    )


def _dataset_query(dataset: Any, name: str) -> Query:
    def run(columns: list[int]) -> Stream:
        scanner = dataset.scanner(columns=[dataset.schema.names[at] for at in columns])
        return Stream(name, export_arrow(scanner.to_reader()))

    return Query(name, Stream(name, export_arrow(dataset.schema.empty_table())), run)


def _checked_reader(reader: Any) -> Any:
    """The C interface does not say what a batch's types are, and pyarrow does not check them."""

    def batches() -> Iterator[Any]:
        for batch in reader:
            if batch.schema.types != reader.schema.types:
                raise ValueError(f"a batch does not fit its schema: it has {batch.schema.types}")
            yield batch

    return sys.modules["pyarrow"].RecordBatchReader.from_batches(reader.schema, batches())


def frame_of(data: Any) -> Frame | None:
    name = f"<{type(data).__name__}>"
    if isinstance(data, Mapping):
        from ._buffers import columns_of

        return columns_of(data, name)
    if _is_a(data, "polars", "DataFrame"):
        return _polars_columns(data, name)
    if _is_a(data, "polars", "LazyFrame"):
        return _polars_query(data, name)
    if _is_a(data, "pandas", "DataFrame"):
        return _pandas_columns(data, name)
    if _is_a(data, "pyarrow", "Table") and getattr(data, "is_cpu", True):
        return Columns(name, data.column_names, len(data), lambda at: export_arrow(data.column(at)))
    if _is_a(data, "pyarrow.dataset", "Dataset"):
        return _dataset_query(data, "<Dataset>")
    exported = export_arrow(
        _checked_reader(data) if _is_a(data, "pyarrow", "RecordBatchReader") else data
    )
    return None if exported is None else Stream(name, exported)
