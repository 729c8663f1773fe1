"""Tops, offsets, extremes, totals and pivots, against DuckDB's windows and roll-ups."""

import functools
import json
import shlex

import pytest
from conftest import lines_of, rows_of
from reference_duckdb import connect

# A third of the rows share one value of `a`. Sums often tie, and some are missing.
TABLE = """SELECT 'a' || if(range % 3 = 0, 0, hash(5 * range + 1) % ({rows} // 5)) a,
    (hash(5 * range + 2) % {rows})::INT b, 'c' || hash(5 * range + 3) % 3 c,
    nullif((hash(5 * range + 4) % 40)::INT - 9, 0) v, (hash(5 * range + 5) % 1000)::INT w
    FROM range({rows})"""
SUMS = "SELECT a, b, sum(v) s FROM t GROUP BY ALL"
MEDIAN = r"regexp_replace(median(w)::TEXT, '\.0$', '')"


def ranked(per, order, places, groups=SUMS):
    rank = f"row_number() OVER (PARTITION BY {per} ORDER BY {order})"
    return f"FROM ({groups}) QUALIFY {rank} {places} ORDER BY {per}, {order}"


def rolled_up(keys, aggregates, having="true", within=""):
    """The first key that a row leaves out is `Total`."""
    masks = [f"grouping({', '.join(keys[: i + 1])})" for i in range(len(keys))]
    cells = [f"if({mask} = 1, 'Total', {key}::TEXT)" for key, mask in zip(keys, masks)]
    order = [f"t.{key} NULLS LAST" for key in keys]
    order[-1:-1] = [masks[-1], within] if within else []
    return f"""SELECT {", ".join(cells)}, {aggregates} FROM t GROUP BY ROLLUP ({", ".join(keys)})
        HAVING {having} ORDER BY {", ".join(order)}"""


def spread(*aggregates):
    return ", ".join(f"{each} FILTER (c = 'c{i}')" for i in range(3) for each in aggregates)


ON_LARGE_RESULTS = {
    "--by a,b --sum v --top 2 --per a": ranked("a", "s DESC, b", "<= 2"),
    "--by a,b --sum v --offset 100000": f"{SUMS} ORDER BY a, b OFFSET 100000",
    "--by b --largest w:2": ranked("b", "w DESC", "<= 2", "SELECT b, w FROM t"),
    "--by a,b --sum v --count-distinct w --subtotals --total": rolled_up(
        "ab", "sum(v), count(DISTINCT w)"
    ),
    "--by b --pivot c --sum v": f"SELECT b, {spread('sum(v)')} FROM t GROUP BY b ORDER BY b",
}
ON_SMALL_RESULTS = {
    "--by a,b --sum v --top 2 --per a --offset 1": ranked("a", "s DESC, b", "IN (2, 3)"),
    "--by a,b --sum v --top 1 --per b": ranked("b", "s DESC, a", "= 1"),
    "--by a,b --sum v --sort sum_v --limit 3 --per a": ranked("a", "s, b", "<= 3"),
    "--by a,b --sum v --top 2 --per a --having 'sum_v < 9'": ranked(
        "a", "s DESC, b", "<= 2", f"{SUMS} HAVING s < 9"
    ),
    "--by a,c,b --sum v --top 2 --per a,c": ranked(
        "a, c", "s DESC, b", "<= 2", "SELECT a, c, b, sum(v) s FROM t GROUP BY ALL"
    ),
    "--by a,b --sum v --top 7 --offset 5": f"{SUMS} ORDER BY s DESC, a, b LIMIT 7 OFFSET 5",
    "--by a,b --sum v --limit 9 --offset 2000": f"{SUMS} ORDER BY a, b LIMIT 9 OFFSET 2000",
    "--by a --agg 'r = max(w) - min(v)' --top 9": """SELECT a, max(w) - min(v) r FROM t GROUP BY a
        ORDER BY r DESC, a LIMIT 9""",
    "--by a --count --largest w:2 --smallest w:3": """SELECT a, n, unnest(high), unnest(low) FROM
        (SELECT a, count(*) n, max(w, 2) high, min(w, 3) low FROM t GROUP BY a ORDER BY a)""",
    "--smallest v:100": "SELECT v FROM t ORDER BY v LIMIT 100",
    "--by c,a,b --count --median w --max v --subtotals --total": rolled_up(
        "cab", f"count(*), {MEDIAN}, max(v)"
    ),
    "--by c,a --sum w --subtotals --limit 500": rolled_up("ca", "sum(w)") + " LIMIT 500",
    "--by c,a --sum w --subtotals --sort sum_w:desc": rolled_up(
        "ca", "sum(w)", "grouping(c) = 0", "sum(w) DESC"
    ),
    "--by c,a --median w --subtotals --total --having 'count(*) < 3'": rolled_up(
        "ca", MEDIAN, "count(*) < 3 OR grouping(a) = 1"
    ),
    "--by a --median w --top 3 --total --where 'v > 0'": f"""
        (SELECT a, {MEDIAN} FROM t WHERE v > 0 GROUP BY a ORDER BY median(w) DESC, a LIMIT 3)
        UNION ALL SELECT 'Total', {MEDIAN} FROM t WHERE v > 0""",
    "--by a --pivot c --count --max v --total": rolled_up("a", spread("count(*)", "max(v)")),
    "--by a,b --pivot c --sum w --subtotals": rolled_up("ab", spread("sum(w)"), "grouping(a) = 0"),
    "--by a --pivot c --max w --sort c1:desc --limit 20": f"""SELECT a, {spread("max(w)")} FROM t
        GROUP BY a ORDER BY 3 DESC, a LIMIT 20""",
    "--by a --pivot c --sum w --top 20": f"""SELECT a, {spread("sum(w)")} FROM t GROUP BY a
        ORDER BY sum(w) DESC, a LIMIT 20""",
    "--pivot c --sum v": f"SELECT {spread('sum(v)')} FROM t",
}


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """The arguments of a query on that many rows, and the lines that it should give."""
    folder = tmp_path_factory.mktemp("shapes")

    @functools.cache
    def table(rows):
        duckdb = connect()
        duckdb.execute(f"CREATE TABLE t AS {TABLE.format(rows=rows)}")
        return duckdb.execute(f"COPY t TO '{folder}/{rows}.csv'")

    @functools.cache
    def make(flags, rows):
        query = (ON_LARGE_RESULTS | ON_SMALL_RESULTS)[flags]
        table(rows).execute(f"COPY ({query}) TO '{folder}/answer.csv' (HEADER false)")
        arguments = ["group", folder / f"{rows}.csv", *shlex.split(flags)]
        return arguments, (folder / "answer.csv").read_text().splitlines()

    return make


def assert_lines(output, expected):
    """Shows only the first difference, since pytest takes minutes to compare long lists."""
    found = lines_of(output.replace(b'""', b""))[1:]
    assert next((pair for pair in zip(found, expected) if pair[0] != pair[1]), None) is None
    assert len(found) == len(expected) > 0


@pytest.mark.parametrize("flags", ON_SMALL_RESULTS)
def test_small_results(on_device, case, flags):
    arguments, expected = case(flags, 3000)
    assert_lines(on_device(*arguments), expected)
    assert_lines(on_device(*arguments, "--memory", "64K"), expected)


@pytest.mark.parametrize("flags", ON_LARGE_RESULTS)
def test_results_of_many_ranges(every_way, case, flags):
    arguments, expected = case(flags, 210_000)
    assert_lines(every_way(*arguments, memory="2M"), expected)


SALES = b"k,n,q,v\na,10,2026-01-05,1\na,9,2026-04-01,2\na,9,2026-04-02,6\nb,10,,4\n"


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        ("--by k --pivot n --sum v", "k,9,10 a,8,1 b,,4"),
        ("--by k --pivot q:quarter", "k,(missing),2026-Q1,2026-Q2 a,0,1,2 b,1,0,0"),
        (
            "--by k --pivot n --sum v --count",
            "k,9_sum_v,9_count,10_sum_v,10_count a,8,2,1,1 b,,0,4,1",
        ),
        ("--by k --pivot n --sum v --having 'sum(v) > 1'", "k,9,10 a,8, b,,4"),
        ("--by k --pivot 'v > 1' --sum v", "k,false,true a,1,8 b,,4"),
        ("--by k --quantile v:0.5,0.75", "k,p50_v,p75_v a,2,4 b,4,4"),
        ("--by k --largest q:2", "k,largest_q a,2026-04-02 a,2026-04-01 b,"),
        (
            "--by k --agg 'f = sum(v) / total(sum(v))' --total --round 2",
            "k,f a,0.69 b,0.31 Total,1",
        ),
        ("--by m=q:month --having \"m >= '2026-02'\"", "m,count 2026-04,2"),
        ("--by n --having 'n > 9' --agg 'x = n * 2'", "n,x 10,20"),
        ("--by k --offset 2", "k,count"),
        ("--by k --mean v --having 'count(*) > 9' --total", "k,mean_v Total,3.25"),
    ],
)
def test_names_and_empty_cells(on_device, flags, lines):
    assert lines_of(on_device("group", *shlex.split(flags), stdin=SALES)) == lines.split()


def test_a_total_is_null_in_a_typed_key(twinfold):
    def keys(key):
        found = twinfold("group", "--by", key, "--total", "--format", "json", stdin=SALES)
        return [next(iter(row.values())) for row in json.loads(found)]

    assert keys("n") == ["9", "10", "Total"]
    assert keys("n + 1") == [10, 11, None]


def test_the_most_columns_of_a_pivot(twinfold):
    table = b"k,v\n" + b"".join(b"%d,%d\n" % (i, -i) for i in range(1, 1001))
    flags = ["group", "--pivot", "k", "--sum", "v"]
    assert rows_of(twinfold(*flags, stdin=table)) == [[str(-i) for i in range(1, 1001)]]
    done = twinfold.run(*flags, stdin=table + b"0,0\n")
    assert (done.returncode in (1, 2), done.stdout, b"1,000" in done.stderr) == (True, b"", True)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--by k,n --per k", "--per"),
        ("--by k --top 1 --per n", "--per"),
        ("--by k,n --top 1 --subtotals", "--per"),
        ("--by k --largest v", "--largest"),
        ("--by k --largest v:0", "from 1"),
        ("--by k --offset -1", "--offset"),
        ("--by k --quantile v:0.5,2", "2"),
        ("--by k,n --subtotals --plot", "--subtotals"),
    ],
)
def test_flags_that_do_not_fit(twinfold, flags, named):
    assert named in twinfold.fails(2, "group", *flags.split(), stdin=SALES)
