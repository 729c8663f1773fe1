from __future__ import annotations

import html
import importlib
import importlib.util
import json
import os
import warnings
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._errors import InputWarning
from ._public import public
from ._statistics import Facts, Statistics, statistics_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

Format = Literal["csv", "tsv", "json", "jsonl", "table", "markdown", "excel", "parquet"]
Path = str | os.PathLike[str]

_SHOWN_ROWS = 20


class _SharedArray:
    """Numbers that `from_dlpack` of NumPy, PyTorch or CuPy takes with no copy."""

    def __init__(self, array: _core.FlatArray) -> None:
        self._array = array

    def __dlpack__(self, **_: object) -> object:
        # They have all been written, so no stream has anything to wait for.
        return self._array.capsule()

    def __dlpack_device__(self) -> tuple[int, int]:
        cpu, cuda = 1, 2
        gpu = self._array.gpu()
        return (cpu, 0) if gpu is None else (cuda, gpu)


@public
class Table:
    """What `group` or `count` found, as Arrow columns.

    `polars.DataFrame(table)`, `pyarrow.table(table)` and DuckDB take it with no copy, any number of
    times.
    """

    def __init__(self, rows: _core.Table, facts: Facts) -> None:
        self._rows = rows
        self._facts = facts

    @property
    def stats(self) -> Statistics:
        """How the run went."""
        return statistics_of(self._facts)

    @property
    def columns(self) -> list[str]:
        """The keys' names, and then the aggregates'."""
        return [name for name, *_ in self._rows.fields()]

    def __len__(self) -> int:
        return self._rows.rows()

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A copy of one column, in which a null is NaN, NaT or None."""
        from ._columns import to_numpy

        if name not in self.columns:
            raise KeyError(name)
        return to_numpy(self._rows, self.columns.index(name))

    def array(self, name: str) -> _SharedArray:
        """One column of numbers for `from_dlpack`, on the GPU if the input's columns were there.

        >>> torch.from_dlpack(table.array("sum_spend"))
        """
        if name not in self.columns:
            raise KeyError(name)
        return _SharedArray(self._rows.array(self.columns.index(name)))

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __arrow_c_schema__(self) -> object:
        return self._rows.schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.stream()

    def to_pandas(self) -> Any:
        """A pandas DataFrame. Only with pyarrow do keys keep their categories and time zones."""
        if importlib.util.find_spec("pyarrow"):
            return importlib.import_module("pyarrow").table(self).to_pandas()
        pandas = importlib.import_module("pandas")
        return pandas.DataFrame({name: self[name] for name in self.columns}, copy=False)

    def to_string(self, format: Format = "csv") -> str:
        """All rows, in one of the command's text formats."""
        return self._rows.to_string({"format": format})

    def write(self, path: Path, format: Format | None = None) -> None:
        """Writes a file, by default in the format of its extension, and replaces any that is there
        only once the new one is whole."""
        if remark := self._rows.write(os.fsencode(path), {"format": format}):
            warnings.warn(remark, InputWarning, stacklevel=2)

    def _summary(self) -> str:
        shown = f"the first {_SHOWN_ROWS} of " if len(self) > _SHOWN_ROWS else ""
        return f"{shown}{len(self):,} {'row' if len(self) == 1 else 'rows'}"

    def __repr__(self) -> str:
        return (
            f"{self._rows.to_string({'format': 'table', 'rows': _SHOWN_ROWS})}({self._summary()})"
        )

    def _repr_html_(self) -> str:
        text = self._rows.to_string({"format": "json", "rows": _SHOWN_ROWS})
        rows = [row.values() for row in json.loads(text, parse_int=str, parse_float=str)]
        sides = ["right" if kind == "number" else "left" for _, kind, *_ in self._rows.fields()]

        def line(tag: str, cells: Any) -> str:
            return "".join(
                f'<{tag} style="text-align: {side}">{html.escape(cell or "")}</{tag}>'
                for cell, side in zip(cells, sides)
            ).join(["<tr>", "</tr>"])

        body = "".join(line("td", row) for row in rows)
        return (
            f"<table><thead>{line('th', self.columns)}</thead><tbody>{body}</tbody></table>"
            f"<small>{self._summary()}</small>"
        )

    def __reduce__(self) -> Any:
        raise TypeError("a Table cannot be pickled\n  Pickle to_pandas() or pyarrow.table(table).")
