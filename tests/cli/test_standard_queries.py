"""TPC-H's Q1 and Q6, and ClickBench's aggregate queries, on small tables against DuckDB."""

from dataclasses import dataclass

import pytest
from conftest import named, rows_of
from reference_duckdb import assert_agree, connect


@dataclass
class Query:
    """Stated once, for the command and as SQL. Lists are parted by semicolons."""

    keys: str = ""
    aggregates: str = "count(*)"
    where: str = ""
    having: str = ""
    by_largest: int | None = None  # The aggregate to sort by.
    limit: int = 0
    offset: int = 0

    def __post_init__(self):
        self.keys, self.aggregates = (
            [each.strip() for each in text.split(";") if each]
            for text in (self.keys, self.aggregates)
        )

    def flags(self):
        sort = "" if self.by_largest is None else f"e{self.by_largest}:desc"
        given = {"where": self.where, "having": self.having, "sort": sort}
        given |= {"limit": self.limit, "offset": self.offset}
        rest = [part for name, value in given.items() if value for part in (f"--{name}", value)]
        return [*named("--by", self.keys, "k"), *named("--agg", self.aggregates), *rest]

    def sql(self, table):
        order = [] if self.by_largest is None else [f"{len(self.keys) + self.by_largest + 1} DESC"]
        order += [str(i + 1) for i in range(len(self.keys))]
        return f"""SELECT {", ".join(self.keys + self.aggregates)} FROM {table}
            WHERE {self.where or "true"} GROUP BY ALL HAVING {self.having or "true"}
            ORDER BY {", ".join(order) or 1} LIMIT {self.limit or "ALL"} OFFSET {self.offset}"""


def top(keys, aggregates="count(*)", where="", by_largest=0, **more):
    return Query(keys, aggregates, where, by_largest=by_largest, **{"limit": 10} | more)


def generated(folder, name, rows, columns):
    """In a column's SQL, `draw(n)` is a number below n and `pick(list)` one of the list."""
    duckdb = connect()
    duckdb.execute("CREATE MACRO below(row, salt, n) AS (hash(salt || row) % n)::BIGINT")
    duckdb.execute("CREATE MACRO one_of(row, salt, xs) AS xs[1 + below(row, salt, len(xs))]")
    cells = [
        sql.replace("draw(", f"below(range, '{column}', ").replace(
            "pick(", f"one_of(range, 'p{column}', "
        )
        + f" AS {column}"
        for column, sql in columns.items()
    ]
    duckdb.execute(f"CREATE TABLE {name} AS SELECT {', '.join(cells)} FROM range({rows})")
    for form in ("csv", "parquet"):
        duckdb.execute(f"COPY {name} TO '{folder}/{name}.{form}'")
    return duckdb, folder


LINEITEM = {
    "l_quantity": "(1 + draw(50))::DECIMAL(15, 2)",
    "l_extendedprice": "((90000 + draw(10400000)) * 0.01)::DECIMAL(15, 2)",
    "l_discount": "(draw(11) * 0.01)::DECIMAL(15, 2)",
    "l_tax": "(draw(9) * 0.01)::DECIMAL(15, 2)",
    "l_returnflag": "pick(['A', 'N', 'R'])",
    "l_linestatus": "pick(['F', 'O'])",
    "l_shipdate": "DATE '1992-01-02' + draw(2526)::INT",
}
NET = "l_extendedprice * (1 - l_discount)"
TPC_H = {
    "Q1": Query(
        "l_returnflag; l_linestatus",
        f"""sum(l_quantity); sum(l_extendedprice); sum({NET}); sum({NET} * (1 + l_tax));
        avg(l_quantity); avg(l_extendedprice); avg(l_discount); count(*)""",
        "l_shipdate <= date '1998-12-01' - interval 90 day",
    ),
    "Q6": Query(
        aggregates="sum(l_extendedprice * l_discount)",
        where="""l_shipdate >= '1994-01-01' and l_shipdate < date '1994-01-01' + interval 1 year
        and l_discount between 0.06 - 0.01 and 0.06 + 0.01 and l_quantity < 24""",
    ),
}


@pytest.fixture(scope="module")
def lineitem(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("tpch"), "lineitem", 30_000, LINEITEM)


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("name", TPC_H)
def test_tpc_h_digit_for_digit(on_device, lineitem, name, form):
    duckdb, folder = lineitem
    found = on_device("group", folder / f"lineitem.{form}", *TPC_H[name].flags())
    assert_agree(rows_of(found), duckdb.sql(TPC_H[name].sql("lineitem")).fetchall())


ADDRESS = (
    "pick(['http://www.google.com/', 'https://a.google.de/', 'http://b.ru/google', 'x']) || draw(9)"
)
HITS = {
    "WatchID": "9000000000000000000 + draw(3000)",
    "UserID": "(draw(300) - 150) * 61000000000000001",
    "ClientIP": "(draw(40) * 50000000 - 1000000000)::INT",
    "CounterID": "pick([62, 62, 62, 7, 900])::INT",
    "RegionID": "draw(30)::INT",
    "AdvEngineID": "pick([0, 0, 0, 2, 13, 27])::SMALLINT",
    "SearchEngineID": "draw(4)::SMALLINT",
    "TraficSourceID": "(draw(8) - 1)::SMALLINT",
    "ResolutionWidth": "pick([1024, 1368, 1920])::SMALLINT",
    "WindowClientWidth": "(draw(6) * 300)::SMALLINT",
    "WindowClientHeight": "(draw(5) * 200)::SMALLINT",
    "MobilePhone": "draw(5)::SMALLINT",
    "MobilePhoneModel": "pick(['', '', 'iPad', 'iPhone', 'N8'])",
    "SearchPhrase": "if(draw(3) = 0, '', pick(['погода ', 'maps ', 'news ', 'a, b ']) || draw(7))",
    "Title": "pick(['Google ', 'Почта ', 'google ']) || draw(11)",
    "URL": f"if(draw(10) = 0, '', {ADDRESS})",
    "Referer": f"if(draw(5) = 0, '', {ADDRESS})",
    "URLHash": "2868770270353813622 + draw(3)",
    "RefererHash": "3594120000172545465 + draw(2)",
    "EventDate": "DATE '2013-06-29' + draw(35)::INT",
    "EventTime": "TIMESTAMP '2013-07-14 23:00:00' + to_seconds(draw(7200))",
    **dict.fromkeys(["IsRefresh", "DontCountHits", "IsDownload"], "(draw(5) = 0)::SMALLINT"),
    "IsLink": "draw(2)::SMALLINT",
}
USERS = "count(distinct UserID)"
SEARCHED = "SearchPhrase <> ''"
WITH_MODEL = "MobilePhoneModel <> ''"
VISITS = "count(*); sum(IsRefresh); avg(ResolutionWidth)"
JULY = (
    "CounterID = 62 and EventDate >= '2013-07-01' and EventDate <= '2013-07-31' and IsRefresh = 0"
)
COUNTED = f"{JULY} and DontCountHits = 0"
TWO_DAYS = f"{COUNTED} and EventDate between '2013-07-14' and '2013-07-15'"
SITE = r"regexp_replace(Referer, '^https?://(?:www\.)?([^/]+)/.*$', '\1')"
SOURCE = "case when SearchEngineID = 0 and AdvEngineID = 0 then Referer else '' end"

# By ClickBench's numbers, with smaller offsets and thresholds. Its other five list single rows.
CLICKBENCH = {
    0: Query(),
    1: Query(where="AdvEngineID <> 0"),
    2: Query(aggregates="sum(AdvEngineID); count(*); avg(ResolutionWidth)"),
    3: Query(aggregates="avg(UserID)"),
    4: Query(aggregates=USERS),
    5: Query(aggregates="count(distinct SearchPhrase)"),
    6: Query(aggregates="min(EventDate); max(EventDate)"),
    7: top("AdvEngineID", where="AdvEngineID <> 0", limit=0),
    8: top("RegionID", USERS),
    9: top("RegionID", f"sum(AdvEngineID); count(*); avg(ResolutionWidth); {USERS}", by_largest=1),
    10: top("MobilePhoneModel", USERS, WITH_MODEL),
    11: top("MobilePhone; MobilePhoneModel", USERS, WITH_MODEL),
    12: top("SearchPhrase", where=SEARCHED),
    13: top("SearchPhrase", USERS, SEARCHED),
    14: top("SearchEngineID; SearchPhrase", where=SEARCHED),
    15: top("UserID"),
    16: top("UserID; SearchPhrase"),
    17: Query("UserID; SearchPhrase", limit=10),
    18: top("UserID; extract(minute from EventTime); SearchPhrase"),
    20: Query(where="URL like '%google%'"),
    21: top("SearchPhrase", "min(URL); count(*)", f"URL like '%google%' and {SEARCHED}", 1),
    22: top(
        "SearchPhrase",
        f"min(URL); min(Title); count(*); {USERS}",
        f"Title like '%Google%' and URL not like '%.google.%' and {SEARCHED}",
        by_largest=2,
    ),
    27: top(
        "CounterID", "avg(strlen(URL)); count(*)", "URL <> ''", having="count(*) > 900", limit=25
    ),
    28: top(
        SITE,
        "avg(strlen(Referer)); count(*); min(Referer)",
        "Referer <> ''",
        having="count(*) > 500",
        limit=25,
    ),
    29: Query(aggregates=";".join(f"sum(ResolutionWidth + {i})" for i in range(90))),
    30: top("SearchEngineID; ClientIP", VISITS, SEARCHED),
    31: top("WatchID; ClientIP", VISITS, SEARCHED),
    32: top("WatchID; ClientIP", VISITS),
    33: top("URL"),
    34: top("1 + 0; URL"),
    35: top("ClientIP; ClientIP - 1; ClientIP - 2; ClientIP - 3"),
    36: top("URL", where=f"{COUNTED} and URL <> ''"),
    37: top("Title", where=f"{COUNTED} and Title <> ''"),
    38: top("URL", where=f"{JULY} and IsLink <> 0 and IsDownload = 0", offset=10),
    39: top(f"TraficSourceID; SearchEngineID; AdvEngineID; {SOURCE}; URL", where=JULY, offset=100),
    40: top(
        "URLHash; EventDate",
        where=f"{JULY} and TraficSourceID in (-1, 6) and RefererHash = 3594120000172545465",
        offset=10,
    ),
    41: top(
        "WindowClientWidth; WindowClientHeight",
        where=f"{COUNTED} and URLHash = 2868770270353813622",
        offset=10,
    ),
    42: Query("date_trunc('minute', EventTime)", where=TWO_DAYS, limit=10, offset=10),
}


@pytest.fixture(scope="module")
def hits(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("clickbench"), "hits", 5000, HITS)


@pytest.mark.parametrize("number", sorted(set(range(43)) - {19, 23, 24, 25, 26}))
def test_clickbench(on_device, hits, number):
    duckdb, folder = hits
    found = on_device("group", folder / "hits.parquet", *CLICKBENCH[number].flags())
    assert_agree(rows_of(found), duckdb.sql(CLICKBENCH[number].sql("hits")).fetchall())
