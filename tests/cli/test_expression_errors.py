"""Wrong expressions, bad cells in right ones, and the limits."""

import pytest
from conftest import lines_of, named, rows_of

TABLE = b"city,fare,day\nOslo,2,2026-01-31\nBern,3,2026-02-01\n"


def marked_text(message):
    """The rest of the expression that is shown, from the mark under it."""
    lines = message.splitlines()
    (mark,) = (i for i, line in enumerate(lines) if line.strip().startswith("^"))
    return lines[mark - 1][lines[mark].index("^") :]


@pytest.mark.parametrize(
    ("flag", "text", "status", "place", "advice"),
    [
        ("--let", "x = 1 + faer * 2", 1, "faer", "fare"),
        ("--let", "x = 'é' || ctiy", 1, "ctiy", "city"),
        ("--let", "x = 1 + sqtr(fare)", 2, "sqtr", "sqrt"),
        ("--agg", "x = 1 + medain(fare)", 2, "medain", "median"),
        ("--having", "sum(faer) > 1", 1, "faer", "fare"),
        ("--let", "x = fare + * 2", 2, "* 2", ""),
        ("--let", "x = fare + 1) * 2", 2, ") * 2", ""),
        ("--let", "x = city || 'open", 2, "'open", ""),
        ("--let", "x = 1 + sum(fare)", 2, "sum(", "--agg"),
        ("--agg", "x = sum(max(fare))", 2, "max(", ""),
        ("--agg", "x = count(*) + fare", 2, "fare", ""),
        ("--let", "x = 1 + abs(fare, 2)", 2, "abs(", ""),
    ],
)
def test_an_error_points_at_its_place(twinfold, flag, text, status, place, advice):
    uses = ["--max", "x"] if flag == "--let" else []
    message = twinfold.fails(status, "group", flag, text, *uses, stdin=TABLE)
    assert marked_text(message).startswith(place)
    assert advice in message.replace(text, "")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "(fare",
        "case when fare > 1 then 2",
        "fare between 1",
        "fare in ()",
        "fare::money",
        "regexp_matches(city, '(')",
        "regexp_extract(city, 'a', 2)",
        "date_trunc('fortnight', day)",
        "day < 2026-02-30",
        "fare + 2026-02",
        "year(day) > 'soon'",
        "time_bucket(interval 0 day, day)",
        "(select 1)",
    ],
)
def test_what_is_no_expression(twinfold, text):
    assert "^" in twinfold.fails(2, "group", "--let", f"x = {text}", "--by", "x", stdin=TABLE)


def test_a_bad_cell_is_named_only_where_it_counts(on_device):
    table = b"k,v\n" + b"a,1\n" * 3000 + b"b,tbd\n" + b"a,1\n" * 3000 + b"c,later\n"
    flags = ["group", "--chunk-size", "4K"]
    message = on_device.fails(1, *flags, "--sum", "v * 2", stdin=table)
    assert ':3002:3: column "v" holds "tbd"' in message
    assert "later" in on_device.fails(1, *flags, "--sum", "if(k = 'b', 0, v * 2)", stdin=table)
    for guarded in (
        ["--sum", "case when k = 'a' then v * 2 end"],
        ["--agg", "x = sum(v * 2) filter (where k = 'a')"],
        ["--where", "v * 2 > 0 and k = 'a'", "--sum", "v * 2"],
        ["--let", "unused = v + 1", "--where", "k = a", "--sum", "v * 2"],
    ):
        assert rows_of(on_device(*flags, *guarded, stdin=table)) == [["12000"]]


def total_of(twinfold, *flags):
    return rows_of(twinfold("group", *flags, "--sum", "x", stdin=TABLE))[0][0]


def test_the_length_of_an_expression(twinfold):
    def padded(size):
        return "x = fare +" + "1".rjust(size - len("x = fare +"))

    assert total_of(twinfold, "--let", padded(65_536)) == "7"
    assert "65,536" in twinfold.fails(2, "group", "--let", padded(65_541), stdin=TABLE)


@pytest.mark.parametrize(("start", "end"), [("(", ")"), ("abs(", ")"), ("- ", "")])
def test_the_depth_of_an_expression(twinfold, start, end):
    assert total_of(twinfold, "--let", f"x = {start * 98}fare{end * 98}") == "5"
    for depth in (101, 10_000):
        text = f"x = {start * depth}fare{end * depth}"
        assert "100" in twinfold.fails(2, "group", "--let", text, "--sum", "x", stdin=TABLE)


def test_the_depth_of_a_chain_of_columns(twinfold):
    def chain(length):
        steps = ["fare", *(f"e{i} + fare" for i in range(length))]
        return [*named("--let", steps), "--let", f"x = e{length}"]

    assert total_of(twinfold, *chain(990)) == str(991 * 5)
    assert "1000 deep" in twinfold.fails(2, "group", *chain(1001), "--sum", "x", stdin=TABLE)


def test_the_operations_of_a_query(twinfold):
    def sums(count):
        """Each has about 100 operations that no other has."""
        return named("--sum", [f"fare * {i + 2}" + " + fare" * 98 for i in range(count)])

    (found,) = rows_of(twinfold("group", *sums(95), stdin=TABLE))
    assert found == [str(5 * (i + 100)) for i in range(95)]
    assert "10000 operations" in twinfold.fails(2, "group", *sums(105), stdin=TABLE)


def test_a_column_that_is_used_twice_is_computed_once(twinfold):
    doubled = ["fare", *(f"e{i} + e{i}" for i in range(200))]
    assert total_of(twinfold, *named("--let", doubled), "--let", "x = e200") == str(5 << 200)


@pytest.mark.parametrize("exponent", [400, -400])
def test_the_digits_of_a_computed_number(twinfold, exponent):
    table = f"v\n1e{exponent}\n".encode()
    found = twinfold("group", "--sum", "x = " + " * ".join("v" * 19), stdin=table)
    assert lines_of(found)[1] == ("1" + "0" * 7600 if exponent > 0 else f"0.{'0' * 7599}1")
    assert "8000 places" in twinfold.fails(1, "group", "--sum", " * ".join("v" * 21), stdin=table)


def test_the_years_of_a_computed_date(on_device):
    table = b"day\n9999-12-30\n"
    assert rows_of(on_device("group", "--by", "day::date + 1", stdin=table)) == [
        ["9999-12-31", "1"]
    ]
    assert "9999" in on_device.fails(1, "group", "--by", "day::date + 2", stdin=table)


def test_an_argument_is_first_a_name(twinfold):
    table = b"a,b,a-b,a+b\n5,3,100,200\n"
    flags = ["--sum", "a-b,a+b", "--sum", "a - b", "--max", "2", "--min", "n = a*b, m = a//b"]
    header, row = lines_of(twinfold("group", *flags, stdin=table))
    assert row == "100,200,2,3,15,1"
    assert header.startswith("sum_a-b,sum_a+b,")
    assert header.endswith(",n,m")
    hidden = twinfold(
        "group", "--let", "a = a * 2", "--let", "c = a + b", "--sum", "a,c", stdin=table
    )
    assert lines_of(hidden) == ["sum_a,sum_c", "10,13"]
