"""Checks a peer's answer against ours."""

import csv
import itertools
import math
from pathlib import Path


def check_same_answer(ours: Path, theirs: Path, key_columns: int) -> None:
    """Keys and their order must match exactly, and numbers as nearly as sums of doubles can."""
    with ours.open(newline="") as our_file, theirs.open(newline="") as their_file:
        pairs = itertools.zip_longest(csv.reader(our_file), csv.reader(their_file), fillvalue=[""])
        for our_row, their_row in itertools.islice(pairs, 1, None):
            if our_row != their_row and not rows_agree(our_row, their_row, key_columns):
                raise SystemExit(f"{theirs} has {their_row} where {ours} has {our_row}")


def rows_agree(ours: list[str], theirs: list[str], key_columns: int) -> bool:
    numbers = zip(ours[key_columns:], theirs[key_columns:])
    return (
        len(ours) == len(theirs)
        and ours[:key_columns] == theirs[:key_columns]
        and all(math.isclose(float(a), float(b), rel_tol=1e-9, abs_tol=1e-9) for a, b in numbers)
    )
