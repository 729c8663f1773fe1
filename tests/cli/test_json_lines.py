"""Reading JSON. The references are Python's own parser, and the same table as CSV."""

import gzip
import json
import random

import pytest
from conftest import rows_of
from stored_tables import random_queries, random_table, write_csv, write_json_lines
from tree_tables import houses, learn, write

FILLER = b'{"k": "a", "v": 1, "note": "' + b"x" * 70 + b'"}\n'
SAMPLE_LINES = (1 << 20) // len(FILLER)


@pytest.mark.parametrize("seed", range(10))
def test_random_tables_give_the_bytes_of_their_csv(on_device, twinfold, tmp_path, seed):
    if on_device.device != "cpu" and seed % 5 != 0:
        pytest.skip("a GPU is slow to start")
    rng = random.Random(seed)
    table = random_table(seed)
    text = write_csv(table, tmp_path / "t.csv")
    lines = write_json_lines(table, tmp_path / "t.data", rng)
    for query in random_queries(rng, len(table), 8 if on_device.device == "cpu" else 3):
        running = ["--threads", rng.choice([1, 3]), "--chunk-size", rng.choice(["100", "1M"])]
        assert on_device("group", lines, *query, *running) == twinfold("group", text, *query), query


def test_values_are_read_from_their_own_text(on_device):
    lines = [
        '{"k": "007", "v": 0.1}',
        '{"k": 7, "v": 123456789012345678901234567890.5}',
        '{"v": 2e-1, "k": "007"}',
        "",
        '  {"k": true, "v": "3"}\r',
        '{"k": null, "v": NaN}',
        '{"\\u006b": "\\u00e9\\t\\"\\u001f", "v": -Infinity}',
        "{}",
    ]
    query = ["group", "--by", "k", "--count", "--sum", "v"]
    assert sorted(rows_of(on_device(*query, stdin="\n".join(lines).encode()))) == [
        ["", "2", ""],
        ["007", "2", "0.3"],
        ["7", "1", "123456789012345678901234567890.5"],
        ["true", "1", "3"],
        ['é\t"\x1f', "1", "-inf"],
    ]


def test_nested_fields_have_dots(twinfold):
    lines = b"""{"http": {"status": 200, "of": {"status": 1}}, "status": 9}
        {"http": null}
        {"http.status": 200, "list": [{"http": {"status": 5}}]}
        {"http": {}, "other": {"http": {"status": 6}}}"""
    assert rows_of(twinfold("group", "--by", "http.status", stdin=lines)) == [
        ["200", "2"],
        ["", "2"],
    ]
    assert '"http.NAME"' in twinfold.fails(1, "group", "--by", "http", stdin=lines)
    assert ':3: field "list" holds a list' in twinfold.fails(
        1, "group", "--by", "list", stdin=lines
    )


@pytest.mark.parametrize("lines", [1, SAMPLE_LINES - 1, SAMPLE_LINES + 1])
def test_a_field_of_the_last_line_counts(twinfold, lines):
    text = FILLER * lines + b'{"k": "b", "late": {"ms": 2.5}}'
    query = ["group", "--by", "k", "--sum", "late.ms", "--max", "late.ms"]
    assert rows_of(twinfold(*query, stdin=text)) == [["a", "", ""], ["b", "2.5", "2.5"]]
    message = twinfold.fails(1, "group", "--by", "k", "--sum", "notes", stdin=text)
    assert 'no column "notes"' in message
    assert 'nearest names are "note"' in message


def test_ranks_agree_on_fields_and_lines(twinfold, mpirun, tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_bytes(FILLER * 2 * SAMPLE_LINES + b'{"late": 4}\n{"v": }\n')
    query = ["group", path, "--by", "k", "--sum", "late", "--last", "v"]
    done = mpirun((3, *query, "--skip-bad-rows"))
    assert done.stdout == 'k,sum_late,last_v\n"",4,\na,,1\n'
    assert f"t.jsonl:{2 * SAMPLE_LINES + 2}:" in done.stderr
    typo = mpirun((2, "group", path, "--sum", "lat", "--skip-bad-rows"))
    assert typo.returncode == 1
    assert 'nearest names are "late"' in typo.stderr


BAD_LINES = [
    b'{"k": "a", "v": 1',
    b'{"k": "a, "v": 1}',
    b'{"k": "a" "v": 1}',
    b'{"k": "a", "v": 1,}',
    b'{"k": "a", "v": 1} {"k": "a"}',
    b'{"k": "a", "v": 1},',
    b'{"k": "a", "v": 1}}',
    b'{"k": "a", "o": {"v": 1}',
    b'{"k": a, "v": 1}',
    b'{"k": "a", "v": 1x}',
    b'{"k": "a", "v": 1.}',
    b'{"k": "a", "v": "one"}',
    b'{"k": "a", "o": , "v": 1}',
    b'{"k": "\\x", "v": 1}',
    b'{"k": "\xff", "v": 1}',
    b'{"k": "\t", "v": 1}',
    b'["a", 1]',
    b"Starting the server",
]


@pytest.mark.parametrize("bad", BAD_LINES)
def test_a_bad_line_gives_its_number_or_is_skipped(twinfold, bad):
    # A line break in a string must not count, and the lines around it lie in other windows.
    for before, after in [(0, 0), (500, 500)]:
        text = b'{"k": "a\\nb", "v": 0}\n\n' + FILLER * before + bad + b"\n" + FILLER * after
        query = ["group", "--by", "k", "--count", "--sum", "v"]
        assert f">:{before + 3}: " in twinfold.fails(1, *query, stdin=text)
        output, remarks = twinfold.told(*query, "--skip-bad-rows", stdin=text)
        assert sum(int(row[1]) for row in rows_of(output)) == 1 + before + after
        assert f">:{before + 3}: " in remarks


def test_the_first_fault_is_told(on_device):
    text = FILLER * 3 + b'{"v": "one"}\n{"v": \n' + FILLER
    assert ':4: field "v" holds "one"' in on_device.fails(1, "group", "--sum", "v", stdin=text)


def test_an_object_may_not_go_on_in_the_next_line(twinfold):
    assert ":2: " in twinfold.fails(
        1, "group", "--sum", "v", stdin=FILLER + b'{"o": {}\n,"v": 1}\n'
    )


@pytest.mark.parametrize("size", [(32 << 10) - 20, (32 << 10) - 9, 1 << 21])
def test_long_lines(twinfold, size):
    text = "".join(json.dumps({"k": letter * size}) + "\n" for letter in "aba").encode()
    assert twinfold("group", "--by", "k", stdin=text).split() == [
        b"k,count",
        b"a" * size + b",2",
        b"b" * size + b",1",
    ]


def test_objects_with_ever_new_keys(twinfold):
    text = "".join(json.dumps({f"id{n}": 1, "v": n}) + "\n" for n in range(40_000)).encode()
    assert rows_of(twinfold("group", "--sum", "v,id39999", stdin=text)) == [["799980000", "1"]]


ROWS = [{"k": "a],{", "v": 1}, {"k": 'b"\\', "o": [{"v": 9}], "v": 2}, {"k": "a],{", "v": 4}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "".join(json.dumps(row, indent=1) + "\n" for row in ROWS),
        "\ufeff" + "\r\n".join(map(json.dumps, ROWS)),
    ],
)
def test_arrays_and_objects_of_several_lines(twinfold, text):
    for data in (text.encode(), gzip.compress(text.encode())):
        output = twinfold("group", "--by", "k", "--sum", "v", stdin=data)
        assert rows_of(output) == [["a],{", "5"], ['b"\\', "2"]]


def test_an_arrays_faults_have_their_place(twinfold):
    text = json.dumps([{"v": 1}, {"v": "x"}], indent=1).encode()
    assert ":5: " in twinfold.fails(1, "group", "--sum", "v", stdin=text)
    assert "never closed" in twinfold.fails(1, "group", "--count", stdin=b'[{"v": 1}, {"v": 2}')
    assert twinfold("group", "--by", "k", stdin=b"[]") == b"k,count\n"


@pytest.mark.parametrize("form", ["json", "jsonl"])
def test_it_reads_what_it_writes(twinfold, trips, form):
    written = twinfold("group", trips, "--by", "city,vendor", "--sum", "fare", "--format", form)
    again = twinfold("group", "--by", "city", "--sum", "sum_fare", stdin=written)
    assert rows_of(again) == [["Bern", "7"], ["Oslo", "16.5"]]


def test_trees_learn_from_every_field(twinfold, tmp_path):
    rows = [row | {"late": ""} for row in houses(600)]
    rows[-1]["late"] = 1
    text = write(tmp_path / "houses.csv", rows)
    lines = tmp_path / "houses.jsonl"
    with lines.open("w") as out:
        for row in rows:
            fields = {name: cell for name, cell in row.items() if (name, cell) != ("late", "")}
            out.write(json.dumps(fields) + " " * 2000 + "\n")
    for path in (text, lines):
        twinfold("train", path, *learn("price"), "-o", f"{path}.model.json")
    model = tmp_path / "houses.csv.model.json"
    assert model.read_bytes() == (tmp_path / "houses.jsonl.model.json").read_bytes()
    assert twinfold("predict", model, lines) == twinfold("predict", model, text)
    assert 'no column "' in twinfold.run("predict", model, stdin=b'{"a": 1}').stderr.decode()
