"""DuckDB's answers, compared with the cells of ours."""

import datetime as dt
import math
from decimal import Decimal

import pytest


def connect():
    connection = pytest.importorskip("duckdb").connect(config={"threads": 1})
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return connection


def agrees(cell, value):
    """Only DuckDB's doubles may differ, since it rounds at each step."""
    if value is None or cell == "":
        return cell == "" and value in (None, "")
    if isinstance(value, bool):
        return cell == str(value).lower()
    if isinstance(value, float):
        return math.isclose(float(cell), value, rel_tol=1e-9, abs_tol=1e-9)
    if isinstance(value, int | Decimal):
        return Decimal(cell) == value
    if isinstance(value, dt.datetime):
        return dt.datetime.fromisoformat(cell) == value
    return cell == str(value)


def assert_agree(found, expected, names=None):
    assert len(found) == len(expected) > 0
    for ours, theirs in zip(found, expected):
        for i, (cell, value) in enumerate(zip(ours, theirs, strict=True)):
            assert agrees(cell, value), (names[i] if names else i, cell, value, ours[:4])
