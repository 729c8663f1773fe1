"""Checks peers' answers against ours: answers.py KEY_COLUMNS OURS.csv THEIRS.csv...

Keys and their order must match exactly, and numbers as nearly as sums of doubles can. Files are
checked in a process of their own, since a child's peak of memory starts from its parent's.
"""

import csv
import importlib.util
import itertools
import math
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from polars import DataFrame

TOLERANCE = 1e-9


def check_same_answers(key_columns: int, ours: Path, *theirs: Path) -> None:
    if subprocess.call([sys.executable, __file__, str(key_columns), ours, *theirs]) != 0:
        raise SystemExit(1)


def check_same_frames(ours: "DataFrame", theirs: "DataFrame", key_columns: int, whose: str) -> None:
    import polars as pl

    if ours.shape != theirs.shape:
        raise SystemExit(f"{whose} has the shape {theirs.shape} where ours has {ours.shape}")
    checks = []
    for index in range(ours.width):
        our_cells, their_cells = pl.nth(index), pl.nth(ours.width + index)
        if index < key_columns:
            checks.append(our_cells.eq_missing(their_cells))
        else:
            a, b = our_cells.cast(pl.Float64), their_cells.cast(pl.Float64)
            is_close = a.is_close(b, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
            checks.append(is_close.fill_null(a.is_null() & b.is_null()))
    both = pl.DataFrame({str(i): column for i, column in enumerate([*ours, *theirs])})
    for row in both.lazy().filter(~pl.all_horizontal(checks)).head(1).collect().rows():
        raise SystemExit(f"{whose} has {row[ours.width :]} where ours has {row[: ours.width]}")


def check_with_polars(key_columns: int, ours: str, others: list[str]) -> None:
    import polars as pl

    def read(path: str) -> "DataFrame":
        """An empty key is the same with quotes and without."""
        cells = pl.read_csv(path, infer_schema=False)
        return cells.with_columns(pl.nth(range(key_columns)).fill_null(""))

    our_frame = read(ours)
    for theirs in others:
        check_same_frames(our_frame, read(theirs), key_columns, theirs)


def check_row_by_row(key_columns: int, ours: str, others: list[str]) -> None:
    """Far slower, for a machine without Polars."""
    for theirs in others:
        with open(ours, newline="") as our_file, open(theirs, newline="") as their_file:
            rows = itertools.zip_longest(
                csv.reader(our_file), csv.reader(their_file), fillvalue=[""]
            )
            for our_row, their_row in itertools.islice(rows, 1, None):
                if our_row != their_row and not rows_agree(our_row, their_row, key_columns):
                    raise SystemExit(f"{theirs} has {their_row} where ours has {our_row}")


def rows_agree(ours: list[str], theirs: list[str], key_columns: int) -> bool:
    return (
        len(ours) == len(theirs)
        and ours[:key_columns] == theirs[:key_columns]
        and all(
            math.isclose(float(a), float(b), rel_tol=TOLERANCE, abs_tol=TOLERANCE)
            if a and b
            else a == b
            for a, b in zip(ours[key_columns:], theirs[key_columns:])
        )
    )


if __name__ == "__main__":
    check = check_with_polars if importlib.util.find_spec("polars") else check_row_by_row
    check(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
