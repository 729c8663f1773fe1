"""--lookup and --on."""

import datetime as dt
import gzip
import json
import random
from collections import Counter

import pytest
from conftest import lines_of, rows_of, table_of

ORDERS = b"id,name,price\n7,first,1\n07,second,2\n8,third,4\n,fourth,8\n7,fifth,16\n"


@pytest.fixture
def lookup(tmp_path):
    def write(text, keys, name="shops.csv"):
        (tmp_path / name).write_bytes(text)
        return ["--lookup", tmp_path / name, "--on", keys]

    return write


def test_a_chain_of_tables_against_dicts(every_way, lookup, tmp_path):
    roll = random.Random(1)
    shops = {f"s{i}": (roll.randrange(45), roll.randrange(1, 9)) for i in range(600)}
    regions = {i: f"region {i % 11}" for i in range(40)}
    orders = [{"shop": f"s{roll.randrange(700)}", "day": i % 999, "v": i} for i in range(20_000)]
    (tmp_path / "orders.csv").write_bytes(table_of(orders))
    first = table_of([{"shop": k, "town": town, "rate": rate} for k, (town, rate) in shops.items()])
    second = table_of([{"region": name, "id": town} for town, name in regions.items()])
    flags = [*lookup(first, "shop"), *lookup(second, "town=id", "regions.csv")]
    flags += ["--where", "rate is null or rate > 2", "--by", "region,day"]
    flags += ["--sum", "v * coalesce(rate, 1)"]
    sums = Counter()
    for order in orders:
        town, rate = shops.get(order["shop"], (None, None))
        if rate is None or rate > 2:
            sums[regions.get(town, ""), order["day"]] += order["v"] * (rate or 1)
    found = every_way("group", tmp_path / "orders.csv", *flags, memory="400K")
    assert rows_of(found) == [[name, str(day), str(v)] for (name, day), v in sorted(sums.items())]


FORMS = {
    "shops.csv": b"id,town\n7,Oslo\n8,Bern\n",
    "semicolons.csv": b'\xef\xbb\xbftown;id\r\n"Oslo";7\r\nBern;8\r\n',
    "shops.tsv.gz": gzip.compress(b"id\ttown\n7\tOslo\n8\tBern\n"),
    "shops.json": json.dumps([{"id": 7, "town": "Oslo"}, {"id": "8", "town": "Bern"}]).encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_keys_match_as_text_and_the_rest_are_counted(on_device, lookup, name):
    flags = [*lookup(FORMS[name], "id", name), "--by", "town", "--sum", "price"]
    found, remarks = on_device.told("group", *flags, stdin=ORDERS)
    assert rows_of(found) == [["", "10"], ["Bern", "4"], ["Oslo", "17"]]
    assert "2 rows" in remarks


def test_ranks_count_unmatched_rows_together(mpirun, lookup, tmp_path):
    (tmp_path / "orders.csv").write_text("id\n" + "7\n9\n" * 400)
    flags = [*lookup(FORMS["shops.csv"], "id"), "--by", "town", "--device", "cpu"]
    done = mpirun((3, "group", tmp_path / "orders.csv", *flags))
    assert (done.stdout, done.stderr.count("400 rows")) == ("town,count\n,400\nOslo,400\n", 1)


def test_typed_keys_match_by_value(twinfold, tmp_path):
    pa, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    shops = {"id": [7, 8], "day": [dt.date(2026, 1, 31), dt.date(2026, 2, 1)], "rate": [0.1, 3.0]}
    parquet.write_table(pa.table(shops), tmp_path / "shops.parquet")
    table = b"id,day\n07,31.01.2026\n7.0,31.01.2026\n8,01.02.2026\n"
    for keys in ("id", "day", "id,day"):
        flags = ["--lookup", tmp_path / "shops.parquet", "--on", keys, "--date-format", "%d.%m.%Y"]
        assert twinfold.told("group", *flags, "--sum", "rate", stdin=table) == (
            b"sum_rate\n3.2\n",
            "",
        )


def test_several_keys_do_not_run_together(twinfold, lookup):
    flags = lookup(b"x,y,v\na,bc,1\nab,c,2\n", "a=x,b=y")
    found = twinfold("group", *flags, "--sum", "v", stdin=b"a,b\nab,c\nab,c\na,bc\na,c\n")
    assert rows_of(found) == [["5"]]


def test_a_name_that_both_have(twinfold, lookup):
    flags = [*lookup(b"id,name\n8,Corner\n", "id"), "--where", "shops.name = Corner"]
    found = twinfold("group", *flags, "--by", "name,shops.name", stdin=ORDERS)
    assert lines_of(found) == ["name,shops.name,count", "third,Corner,1"]


def test_what_is_refused(twinfold, lookup):
    def message(status, *flags):
        return twinfold.fails(status, "group", *flags, "--by", "town", stdin=ORDERS)

    repeated = message(1, *lookup(b"id,town\n7,Oslo\n55,Bern\n55,Graz\n", "id"))
    assert ("shops.csv" in repeated, "55" in repeated) == (True, True)
    assert "code" in message(1, *lookup(b"code,town\n7,Oslo\n", "id"))
    assert "--on" in message(2, *lookup(FORMS["shops.csv"], "id")[:2])
    assert "--lookup" in message(2, "--on", "id")
    assert "absent.csv" in message(1, "--lookup", "absent.csv", "--on", "id")


def test_a_table_must_fit_in_memory(twinfold, lookup):
    table = b"id,town\n" + b"".join(b"%d,town %d\n" % (i, i) for i in range(40_000))
    flags = ["group", *lookup(table, "id"), "--max", "town"]
    assert rows_of(twinfold(*flags, "--memory", "64M", stdin=ORDERS)) == [["town 8"]]
    assert "--memory" in twinfold.fails(1, *flags, "--memory", "500K", stdin=ORDERS)


def ids_up_to(count):
    return table_of([{"id": i} for i in range(count)])


# The first thousand cells are all that a guess sees.
@pytest.mark.parametrize("early", [999, 1100])
@pytest.mark.parametrize("through_pipe", [False, True])
def test_types_come_from_all_rows_of_the_table(twinfold, lookup, tmp_path, early, through_pipe):
    rows = [
        {"id": i, "zip": f"{i:05}" if i >= early else 10_000 + i, "x": i if i >= early else "tbd"}
        for i in range(12_000)
    ]
    (tmp_path / "ids.csv").write_bytes(ids_up_to(2000))
    flags = ["--lookup", "-", "--on", "id"] if through_pipe else lookup(table_of(rows), "id")
    line = ["group", tmp_path / "ids.csv", *flags, "--where", "id >= 1500"]
    stdin = table_of(rows) if through_pipe else b""
    assert twinfold(*line, "--first", "zip", stdin=stdin) == b"first_zip\n01500\n"
    assert "tbd" in twinfold.fails(1, *line, "--max", "x", stdin=stdin)
    assert twinfold(*line, "--max", "x", "--missing", "tbd", stdin=stdin) == b"max_x\n1999\n"


@pytest.mark.parametrize(
    ("table", "flags", "mean"),
    [
        (b"id,p\n0,5\n1,-999\n", ["--missing", "-999"], b"5"),
        (b"id;p\n0;1.500\n1;850\n", ["--decimal", "comma"], b"1175"),
        (b"id,p\n 0 ,5\n1 ,6\n", ["--trim"], b"5.5"),
    ],
)
def test_flags_for_the_spelling_of_cells_reach_the_table(twinfold, lookup, table, flags, mean):
    found = twinfold("group", *lookup(table, "id"), "--mean", "p", *flags, stdin=ids_up_to(2))
    assert found.split() == [b"mean_p", mean]


def test_an_empty_table_is_named(twinfold, lookup):
    message = twinfold.fails(1, "group", *lookup(b"", "id"), stdin=ORDERS)
    assert "shops.csv: as a look-up table, it has no columns" in message


def test_a_folder_gives_its_name_to_the_columns(twinfold, tmp_path):
    (tmp_path / "towns").mkdir()
    (tmp_path / "towns" / "part-0.csv").write_bytes(b"id,name\n8,Oslo\n")
    flags = ["--lookup", f"{tmp_path}/towns/", "--on", "id", "--where", "id = 8"]
    assert b"Oslo" in twinfold("group", *flags, "--by", "towns.name", stdin=ORDERS)
