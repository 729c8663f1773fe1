"""The workloads that need expressions, extremes, look-ups or a log, in each contestant's terms."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workloads import Workload

if TYPE_CHECKING:
    from polars import LazyFrame

PRODUCTS = "products.csv"  # The table to look up, which lies beside the orders.
LOG_FIELDS = "host ident user time zone request status bytes referer user_agent".split()


def products_beside(source: str) -> str:
    return str(Path(source).with_name(PRODUCTS))


@dataclass(frozen=True, kw_only=True)
class Report(Workload):
    options: Mapping[str, str | list[str]]  # Of `twinfold.group`, and so the command's flags.
    sql: str  # With {table}, and perhaps {products}.
    in_polars: Callable[
        [Any, Any, str], "LazyFrame"
    ]  # Takes the module, the lazy table and its path.
    reads: tuple[str, ...] = ()  # The columns, where it is run on a frame.
    duckdb_csv: str = "delim=',', header=true"  # Each peer's options for reading text.
    polars_csv: Callable[[Any], Mapping[str, Any]] = lambda _: {}

    @property
    def key_count(self) -> int:
        return len(self.keys)

    @property
    def columns(self) -> list[str]:
        return list(self.reads)

    def keywords(self) -> dict[str, Any]:
        return {"by": list(self.keys), **self.options}

    def arguments(self, path: str) -> list[str]:
        arguments = ["group", path]
        for name, given in self.keywords().items():
            for value in [given] if isinstance(given, str) else given:
                arguments += [f"--{name}", products_beside(path) if name == "lookup" else value]
        return arguments

    def duckdb_query(self, table: str, source: str) -> str:
        return self.sql.format(table=table, products=source and products_beside(source))

    def polars_query(self, table: "LazyFrame", source: str) -> "LazyFrame":
        return self.in_polars(importlib.import_module("polars"), table, source)


def amounts(pl: Any, *names: str) -> list[Any]:
    """As doubles, since Polars rounds a product of decimals to the places of its factors."""
    return [pl.col(f"l_{name}").cast(pl.Float64) for name in names]


def pricing_summary(pl: Any, table: Any, _: str) -> Any:
    quantity, price, discount, tax = amounts(pl, "quantity", "extendedprice", "discount", "tax")
    net = price * (1 - discount)
    totals = [each.sum() for each in (quantity, price, net, net * (1 + tax))]
    totals += [*(each.mean() for each in (quantity, price, discount)), pl.len()]
    keys = ["l_returnflag", "l_linestatus"]
    shipped = table.filter(pl.col("l_shipdate") <= date(1998, 9, 2))
    return (
        shipped.group_by(keys).agg(each.alias(str(i)) for i, each in enumerate(totals)).sort(keys)
    )


def revenue_change(pl: Any, table: Any, _: str) -> Any:
    price, discount = amounts(pl, "extendedprice", "discount")
    return table.filter(
        pl.col("l_shipdate").is_between(date(1994, 1, 1), date(1994, 12, 31)),
        pl.col("l_discount").is_between(0.05, 0.07),
        pl.col("l_quantity") < 24,
    ).select((price * discount).sum())


def widest_range(pl: Any, table: Any, _: str) -> Any:
    return table.group_by("id3").agg(pl.max("v1") - pl.min("v2")).sort("id3")


def largest_two(pl: Any, table: Any, _: str) -> Any:
    pairs = table.group_by("id6").agg(pl.col("v3").top_k(2)).explode("v3")
    return pairs.sort("id6", "v3", descending=[False, True])


def squared_correlation(pl: Any, table: Any, _: str) -> Any:
    return table.group_by("id2", "id4").agg(pl.corr("v1", "v2") ** 2).sort("id2", "id4")


def sales_by_category(pl: Any, table: Any, source: str) -> Any:
    joined = table.join(pl.scan_csv(products_beside(source)), on="product", how="left")
    return joined.group_by("category").agg(pl.sum("amount")).sort("category")


def top_paths(pl: Any, table: Any, _: str) -> Any:
    path = pl.col("request").str.split_exact(" ", 1).struct.field("field_1").alias("path")
    return table.group_by(path).len().sort("len", "path", descending=[True, False]).head(10)


def with_dates(pl: Any) -> dict[str, Any]:
    return {"schema_overrides": {"l_shipdate": pl.Date}}


NET = "l_extendedprice * (1 - l_discount)"
PRICING = [
    f"sum({each})" for each in ("l_quantity", "l_extendedprice", NET, f"{NET} * (1 + l_tax)")
]
PRICING += ["avg(l_quantity)", "avg(l_extendedprice)", "avg(l_discount)", "count(*)"]
SHIPPED = "l_shipdate <= '1998-09-02'"
DISCOUNTED = (
    "l_shipdate between '1994-01-01' and '1994-12-31' "
    "and l_discount between 0.05 and 0.07 and l_quantity < 24"
)

TPC_H = (
    Report(
        "tpch-q1",
        "lineitem",
        ("l_returnflag", "l_linestatus"),
        rows=6_000_000,
        options={"where": SHIPPED, "agg": [f"a{i} = {each}" for i, each in enumerate(PRICING)]},
        sql=f"SELECT l_returnflag, l_linestatus, {', '.join(PRICING)} FROM {{table}} "
        f"WHERE {SHIPPED} GROUP BY 1, 2 ORDER BY 1, 2",
        in_polars=pricing_summary,
        polars_csv=with_dates,
    ),
    Report(
        "tpch-q6",
        "lineitem",
        rows=6_000_000,
        options={"where": DISCOUNTED, "sum": "revenue = l_extendedprice * l_discount"},
        sql=f"SELECT sum(l_extendedprice * l_discount) FROM {{table}} WHERE {DISCOUNTED}",
        in_polars=revenue_change,
        polars_csv=with_dates,
    ),
)

DB_BENCHMARK = (
    Report(
        "q7",
        "table",
        ("id3",),
        options={"agg": "spread = max(v1) - min(v2)"},
        sql="SELECT id3, max(v1) - min(v2) FROM {table} GROUP BY 1 ORDER BY 1",
        in_polars=widest_range,
        reads=("id3", "v1", "v2"),
    ),
    Report(
        "q8",
        "table",
        ("id6",),
        options={"largest": "v3:2"},
        sql="SELECT id6, unnest(max(v3, 2)) FROM {table} GROUP BY 1 ORDER BY 1, 2 DESC",
        in_polars=largest_two,
        reads=("id6", "v3"),
    ),
    Report(
        "q9",
        "table",
        ("id2", "id4"),
        options={"agg": "r2 = corr(v1, v2) ^ 2"},
        sql="SELECT id2, id4, corr(v1, v2) ^ 2 FROM {table} GROUP BY 1, 2 ORDER BY 1, 2",
        in_polars=squared_correlation,
        reads=("id2", "id4", "v1", "v2"),
    ),
)

LOOKUP = Report(
    "lookup",
    "orders",
    ("category",),
    options={"lookup": PRODUCTS, "on": "product", "sum": "amount"},
    sql="SELECT category, sum(amount) FROM {table} LEFT JOIN read_csv('{products}') "
    "USING (product) GROUP BY 1 ORDER BY 1",
    in_polars=sales_by_category,
)

PATHS = Report(
    "paths",
    "access",
    ("path",),
    rows=5_000_000,
    options={"log": "combined", "top": "10"},
    sql="SELECT split_part(request, ' ', 2), count(*) FROM {table} "
    "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
    in_polars=top_paths,
    duckdb_csv="delim=' ', header=false, quote='\"', escape='\\', auto_detect=false, "
    f"columns={dict.fromkeys(LOG_FIELDS, 'TEXT')}",
    polars_csv=lambda pl: {
        "separator": " ",
        "has_header": False,
        "schema": dict.fromkeys(LOG_FIELDS, pl.String),
    },
)

REPORTS = {each.name: each for each in (*TPC_H, *DB_BENCHMARK, LOOKUP, PATHS)}
