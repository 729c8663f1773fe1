"""Expressions mean what they mean to DuckDB."""

import datetime as dt
import random

import pytest
from conftest import named, rows_of
from reference_duckdb import assert_agree, connect
from reference_expressions import OF_DECIMALS, OF_INTEGERS, Generator

COLUMNS = """id INT, k INT, i BIGINT, j BIGINT, x DECIMAL(9, 2), y DECIMAL(9, 2), s TEXT, t TEXT,
    due DATE, paid DATE, ts TIMESTAMP, seen TIMESTAMP"""
PIECES = ["a", "b", "ab", "B", "é", "Ø", "日本", " ", "-", "/", "%", "_", "'", '"', ",", "x7", "\n"]


@pytest.fixture(scope="module")
def duckdb():
    roll = random.Random(8)

    def text():
        return "".join(roll.choices(PIECES, k=roll.randrange(6))) + roll.choice("abcé")

    def time():
        """Often at the turn of a month or a year, and on both sides of 1970."""
        first = dt.datetime(
            roll.choice([1900, 1969, 2000, 2021, 2024, 2026]), roll.choice([1, 1, 3, 8]), 1
        )
        return first + dt.timedelta(seconds=roll.randrange(-400_000, 400_000))

    makers = [lambda: roll.randrange(-9, 10)] * 2 + [lambda: roll.randrange(-999, 999) / 100] * 2
    makers += [text] * 2 + [lambda: time().date()] * 2 + [time] * 2

    def literal(make):
        return "NULL" if roll.random() < 0.08 else "'{}'".format(str(make()).replace("'", "''"))

    rows = (f"({i}, {i % 7}, {', '.join(map(literal, makers))})" for i in range(200))
    connection = connect()
    connection.execute(f"CREATE TABLE given ({COLUMNS}); INSERT INTO given VALUES {','.join(rows)}")
    return connection


@pytest.fixture(scope="module", params=["csv", "parquet"])
def table(request, duckdb, tmp_path_factory):
    path = tmp_path_factory.mktemp("duckdb") / f"given.{request.param}"
    duckdb.execute(f"COPY given TO '{path}'")
    return path


def check_each_row(command, duckdb, table, expressions, source="given"):
    """An expression is its text, or a pair of ours and DuckDB's."""
    ours, theirs = zip(*((each, each) if isinstance(each, str) else each for each in expressions))
    found = rows_of(command("group", table, "--by", "id", *named("--by", ours)))
    expected = duckdb.sql(f"SELECT id, {', '.join(theirs)}, 1 FROM {source} ORDER BY id")
    assert_agree(found, expected.fetchall(), ["id", *ours, "count"])


def test_random_integers(on_device, duckdb, table):
    # DuckDB rounds integers through doubles, and may refuse to divide by zero.
    forms = {f: each for f, each in OF_DECIMALS.items() if not f.startswith(("floor", "ceil"))}
    forms |= {f.replace("N)", "nullif(N, 0))"): each for f, each in OF_INTEGERS.items()}
    make = Generator(random.Random(1), ["i", "j", "k"], ["0", "1", "-3", "12"], forms)
    texts = [kind(3).text for kind in (make.number, make.test) for _ in range(20)]
    check_each_row(on_device, duckdb, table, texts)


def test_random_decimals(on_device, duckdb, table):
    make = Generator(random.Random(2), ["x", "y", "i"], ["0", "1", "-0.5", "2.25"], OF_DECIMALS)
    texts = [kind(2).text for kind in (make.number, make.test) for _ in range(20)]
    wide = "(SELECT id, x::DECIMAL(20, 2) x, y::DECIMAL(20, 2) y, i::DECIMAL(20) i FROM given)"
    check_each_row(on_device, duckdb, table, texts, wide)


PRECEDENCE = """i + j * k - 2; i - j - k; i * j % 4; 100 // (k + 1) // 2; -i * -j; i - -j; - k ^ 2
    2 ^ k ^ 2; 2 * k ** 2; x / 4 / 2; x / 4 * y; i < j or j < k and x > 0; not i < j and x > 0
    not i is null; i + 1 between j and k + 2 and x > 0; i + 1 in (j, 2) or y is null
    i == j; i != j; I + J; ABS(i) IS NOT NULL; ifnull(i, j); (i > 0) = (j > 0); .5 * x + 1e2
    cast(x as integer); x::integer + 1; '12'::integer + i; (i + 0)::boolean
    i::text || 'x'; x > '1.5'"""

# Those that a GPU runs.
READING_TEXT = """length(s); strlen(s); substr(s, 2); substr(s, 2, 3); substr(s, -2)
    substr(s, 0, 2); substr(s, k, k); substr(s, 9, 1); split_part(s, '-', 1); split_part(s, '/', 2)
    split_part(s, 'ab', -1); trim(s); ltrim(s); rtrim(s, 'aé'); trim(s, 'ab日'); starts_with(s, 'a')
    ends_with(s, 'é'); contains(s, '日本'); contains(s, t); starts_with(s, ''); s like 'a%'
    s like '%b_'; s not like '%a%b%'; s like '_'; s like '__%é'; s like t; s like '%''%'; s < t
    s >= 'b'; s = t; s between 'a' and 'c'; s in ('a', 'é', t); least(s, t); greatest(s, t, 'b')
    coalesce(s, t, 'none'); nullif(s, 'a'); case when i > 0 then s else 'it''s' end"""

BUILDING_TEXT = r"""s || t; s || '-' || i; concat(s, i, t); lower(s); upper(s); upper(s) like 'A%'
    replace(s, 'a', 'éé'); replace(s, 'ab', ''); replace(s, '', 'x'); s ilike '%B%'
    s not ilike 'ø%'; length(s || t); regexp_matches(s, '^a|\d'); regexp_matches(s, 'øa', 'i')
    regexp_matches(s, '^.*$'); regexp_matches(s, '^.*$', 's'); regexp_extract(s, '[a-c]+')
    regexp_extract(s, '(.)([ab])', 2); regexp_replace(s, '[ab]', '#')
    regexp_replace(s, '[ab]', '#', 'gi'); regexp_replace(s, '(.)(.)', '\2\1', 'g')"""

PARTS = "year quarter month week day dayofyear dayofweek isodow isoyear hour minute second epoch"
UNITS = "year quarter month week day hour minute second"
DATES = """extract(year from due); date_part('month', ts); dayname(due); monthname(ts); paid - due
    due + 7; due - k; due < paid; ts < seen; due <= '2021-01-01'; ts >= '2000-03-01 12:00'
    due between date '1969-01-01' and date '2021-01-02'; ts < timestamp '2024-01-01 00:00:01'
    least(due, paid); coalesce(ts, seen); ts::date; due::timestamp; ts::time; due < ts
    ts::time < time '9:30'; time_bucket(interval 5 minute, ts); time_bucket(interval '7 days', ts)
    time_bucket(interval 5 hour, ts); time_bucket(interval 3 month, due); due + interval '3 months'
    due - interval 90 day; due + interval 36 hour; year(due + 200) - year(paid); epoch(due)"""


def listed(text):
    return [each.strip() for line in text.splitlines() for each in line.split(";")]


@pytest.mark.parametrize(
    "text", [PRECEDENCE, READING_TEXT, BUILDING_TEXT, DATES], ids=["order", "text", "new", "dates"]
)
def test_operators_and_functions(on_device, duckdb, table, text):
    check_each_row(on_device, duckdb, table, listed(text))


def test_every_part_and_unit(on_device, duckdb, table):
    texts = [f"{part}(ts)" for part in PARTS.split()]
    for unit in UNITS.split():
        texts += [f"date_trunc('{unit}', ts)", f"date_diff('{unit}', ts, seen)"]
        texts += [f"ts + interval 13 {unit}", f"ts - interval 1 {unit}"]
    texts += [("seen - ts", "epoch(seen - ts)"), ("due < 2021-01-02", "due < date '2021-01-02'")]
    texts += [("(ts <= 2020-12-31)", "ts::date <= date '2020-12-31'")]
    texts += [("year(to_timestamp(i * 1e8))", "year(to_timestamp(i * 1e8))")]
    check_each_row(on_device, duckdb, table, texts)


def test_aggregates(on_device, duckdb, table):
    same = """count(*); count(s); count(distinct s); count(distinct i + j); sum(x * y); mean(x)
        max(i) - min(j); sum(x * i) / sum(k + 1); sum(x) filter (where x < 0); stddev(x * 2)
        count(*) filter (where s like 'a%'); corr(x, y); corr(x, i) ^ 2; covar_samp(x, j); min(s)
        max(lower(s)); min(due); max(ts); max(due) - min(paid); year(max(ts)); k * 2 + count(*)
        arg_max(s, id) filter (where s is not null); arg_min(id, ts); median(i); sum(i > 0)
        case when sum(x) > 0 then 'gain' else 'loss' end; max(s) || '!'
        sum(x) filter (where false)"""
    pairs = [(each, each) for each in listed(same)] + [
        ("string_agg(s, '|')", "string_agg(s, '|' ORDER BY id)"),
        ("string_agg(i + 1)", "string_agg((i + 1)::text ORDER BY id)"),
        ("first(s)", "any_value(s ORDER BY id)"),
        ("last(due)", "any_value(due ORDER BY id DESC)"),
        ("sum(x) / total(sum(x))", "sum(x) / sum(sum(x)) OVER ()"),
        ("total(median(i))", "(SELECT median(i) FROM given)"),
        ("total(count(distinct s))", "(SELECT count(distinct s) FROM given)"),
        ("e0 - e1", "count(*) - count(s)"),
    ]
    ours, theirs = zip(*pairs)
    found = rows_of(on_device("group", table, "--by", "k", *named("--agg", ours)))
    expected = duckdb.sql(f"SELECT k, {', '.join(theirs)} FROM given GROUP BY k ORDER BY k")
    assert_agree(found, expected.fetchall(), ["k", *ours])


def test_texts_stay_in_the_order_of_the_input(every_way, duckdb, tmp_path):
    rows = "(SELECT range id, id * id % 97 k, 'w' || id % 1009 s FROM range(8000))"
    duckdb.execute(f"COPY {rows} TO '{tmp_path}/t.csv'")
    asked = ["string_agg(s, ' ')", "arg_max(s, id % 50)", "count(*) / total(count(*))"]
    found = every_way("group", tmp_path / "t.csv", "--by", "k", *named("--agg", asked))
    expected = f"""SELECT k, string_agg(s, ' ' ORDER BY id), first(s ORDER BY id % 50 DESC, id),
        count(*) / 8000 FROM {rows} GROUP BY k ORDER BY k"""
    assert_agree(rows_of(found), duckdb.sql(expected).fetchall())
