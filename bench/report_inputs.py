"""Makes the inputs of the reports that twinfold_generate does not."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from harness import Harness
from reports import PRODUCTS, Report

PRODUCT_COUNT = 100_000

ORDERS = f"""SELECT range AS id, DATE '2026-01-01' + (hash(4 * range + 1) % 365)::INT AS day,
    1 + hash(4 * range + 2) % {PRODUCT_COUNT} AS product, 1 + hash(4 * range + 3) % 9 AS units,
    (hash(4 * range + 4) % 50000)::INT * 0.01 AS amount FROM range({{rows}})"""
CATALOGUE = f"""SELECT range + 1 AS product, 'product ' || range AS name,
    'category ' || hash(range) % 200 AS category
    FROM range({PRODUCT_COUNT}) ORDER BY hash(-range)"""
# Adds a referer and a user agent to each line of a log in the common format.
COMBINED = """SELECT line || if(hash(line) % 3 = 0, ' "-"',
        ' "https://www.example.com/wiki/' || hash(line) % 100000 || '"')
    || ' "' || ['Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0',
        'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) '
        || 'Chrome/126.0.0.0 Safari/537.36', 'curl/8.5.0'][1 + (hash(line) % 7 % 3)::INT] || '"'
    FROM read_csv('{common}', columns={{'line': 'TEXT'}}, quote='', auto_detect=false)"""


def kept(path: Path, write: Callable[[Path], object]) -> Path:
    """Makes the file unless it is there, and reads it into the page cache."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path.with_name("draft"))
        path.with_name("draft").rename(path)
        os.sync()
    subprocess.check_call(["cat", path], stdout=subprocess.DEVNULL)
    return path


def copied(path: Path, query: str, options: str = "HEADER") -> Path:
    import duckdb

    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        return kept(
            path, lambda draft: connection.execute(f"COPY ({query}) TO '{draft}' ({options})")
        )


def lineitem(harness: Harness, form: str) -> Path:
    """TPC-H's table, whose scale factor is the harness's scale."""
    program = shutil.which("tpchgen-cli", path=Path(sys.executable).parent) or "tpchgen-cli"

    def write(draft: Path) -> None:
        flags = ["--scale-factor", str(harness.scale), "--tables", "lineitem", "--quiet"]
        subprocess.check_call([program, form, *flags, "--overwrite", "-o", str(draft.parent)])
        draft.with_name(f"lineitem.{form}").rename(draft)

    return kept(harness.data / f"lineitem-{harness.scale:g}.{form}", write)


def input_of(harness: Harness, report: Report, form: str = "csv") -> Path:
    rows = harness.rows(report)
    if report.kind == "lineitem":
        return lineitem(harness, form)
    if report.kind == "orders":
        copied(harness.data / PRODUCTS, CATALOGUE)
        return copied(harness.data / f"orders-{rows}.csv", ORDERS.format(rows=rows))
    if report.kind == "access":
        query = COMBINED.format(common=harness.generated("log", "--rows", str(rows)))
        return copied(harness.data / f"access-{rows}.log", query, "HEADER false, QUOTE ''")
    return harness.input(report)
