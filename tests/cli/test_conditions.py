"""Where a plain condition ends and an expression begins, and what is never ordered as text."""

import pytest
from conftest import lines_of, rows_of

TABLE = b"""id,c,other,ph,x,due,paid,t
1,Oslo,Oslo,555-1234,5,2026-01-10,2026-01-05,9:30
2,Trinidad and Tobago,Bern,-679,9,2026-01-10,2026-02-01,10:20
3,paid,paid,555,12,2025-12-31,2025-12-31,23:05
4,Bern,Oslo,1,500,2026-02-01,,0:15
5,New York,,2,,,2026-01-01,
"""


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("c = Trinidad and Tobago", "2"),
        ("c = New York", "5"),
        ("c in Oslo,Bern", "14"),
        ("c in ('Oslo', 'Bern')", "14"),
        ("c not in ('Oslo', 'Bern')", "235"),
        ("c not in Oslo,Bern", "235"),
        ("ph = 555-1234", "1"),
        ('c = "Oslo"', "1"),
        ("c = 'paid'", "3"),
        ("c != Other", "12345"),
        ("c < P", "145"),
        ("c = other", "13"),
        ("c != other", "24"),
        ("due < paid", "2"),
        ("due >= paid", "13"),
        ("x > id", "1234"),
        ("x > id * 4", "124"),
        ("x > 5 and x < 500", "23"),
        ("c = 'Oslo' or x = 9", "12"),
        ("x >= 09", "234"),
        ("x >= '9'", "234"),
        ("x::text < '6'", "134"),
        ("due <= '2026-01-10'", "123"),
        ("due >= 2026-01", "124"),
        ("due <= 2026-01", "123"),
        ("due > 2026-01", "4"),
        ("due between 2026-01-01 and 2026-01-31", "12"),
        ("t > 9:45", "23"),
        ("t <= '09:30'", "14"),
        ("paid is null", "4"),
    ],
)
def test_which_rows_pass(on_device, condition, ids):
    found = on_device("group", "--where", condition, "--by", "id", stdin=TABLE)
    assert "".join(row[0] for row in rows_of(found)) == ids


def test_a_month_beside_dates_of_another_form(on_device):
    flags = ["--date-format", "%d.%m.%Y", "--where", "ts >= 2026-01", "--by", "ts:year"]
    found = on_device("group", *flags, stdin=b"ts\n25.03.2025\n01.04.2026\n")
    assert rows_of(found) == [["2026", "1"]]


@pytest.mark.parametrize("condition", ["x > 1k", "due < yesterday", "t > noon"])
def test_a_word_is_not_ordered_among_numbers_or_times(twinfold, condition):
    done = twinfold.run("group", "--where", condition, stdin=TABLE)
    assert (done.returncode in (1, 2), done.stdout) == (True, b"")
    assert condition.split()[-1] in done.stderr.decode()


def test_remarks_on_what_was_likely_meant(twinfold):
    found, remarks = twinfold.told("group", "--where", "c != Oslo,Bern", stdin=TABLE)
    assert (rows_of(found), "not in" in remarks) == ([["5"]], True)
    assert "bin" in twinfold.run("group", "--by", "x:10", stdin=TABLE).stderr.decode()


def test_extremes_of_clock_times(on_device):
    flags = ["--min", "t", "--max", "t", "--max", "t:time", "--max", "t:text"]
    found = on_device("group", *flags, stdin=b"t\n9:30\n10:20\n\n9:05\n")
    assert rows_of(found) == [["9:05", "10:20", "10:20", "9:30"]]


@pytest.mark.parametrize("early_rows", [10, 12_000], ids=["within 1 MiB", "past it"])
@pytest.mark.parametrize(("early", "condition"), [("NA,NA", "a < b"), ("NA,NA", "a < '10'")])
def test_numbers_that_start_late_are_numbers(on_device, tmp_path, early_rows, early, condition):
    path = tmp_path / "late.csv"
    path.write_text("a,b,pad\n" + f"{early},{'.' * 90}\n" * early_rows + "9,10,\n100,20,\n8,11,\n")
    found = on_device("group", path, "--where", condition, "--by", "a")
    assert lines_of(found) == ["a,count", "8,1", "9,1"]


@pytest.mark.parametrize("early_rows", [10, 12_000], ids=["within 1 MiB", "past it"])
def test_a_guess_of_text_gives_way_to_the_whole_file(on_device, tmp_path, early_rows):
    early = f"skip,tbd,tbd,{'.' * 90}\n" * early_rows
    path = tmp_path / "late.csv"
    path.write_text("k,a,b,pad\n" + early + "use,9,10,\nuse,100,20,\nuse,8,11,\n")
    found = on_device("group", path, "--where", "k = use", "--where", "a < b", "--by", "a")
    assert lines_of(found) == ["a,count", "8,1", "9,1"]
