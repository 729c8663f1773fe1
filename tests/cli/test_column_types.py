"""What a column of text holds, whatever the order of its rows; and infinities."""

import json

import pytest
from conftest import rows_of

PENDING = ["a,pending"] * 1100
NUMBERS = [f"b,{i}" for i in range(1, 5001)]
ZIPS = [f"a,{i}" for i in range(10_000, 11_100)]
WORDS = [f"a,w{i}x" for i in range(3000)]


def write(path, *parts):
    path.write_text("\n".join(["k,v", *(line for part in parts for line in part)]))
    return path


@pytest.mark.parametrize("parts", [(PENDING, NUMBERS), (NUMBERS, PENDING)])
def test_stray_text_among_numbers_stops_in_any_order(on_device, tmp_path, parts):
    query = ["group", "--by", "k", "--max", "v"]
    whole = write(tmp_path / "whole.csv", *parts)
    files = [write(tmp_path / f"{i}.csv", part) for i, part in enumerate(parts)]
    for inputs in ([whole], files):
        assert '"pending": that is not a number' in on_device.fails(1, *query, *inputs)
        assert rows_of(on_device(*query, *inputs, "--skip-bad-rows")) == [["b", "5000"]]


@pytest.mark.parametrize("early", [999, 1000, 1100])
def test_a_late_padded_number_keeps_its_zero(on_device, tmp_path, early):
    path = write(tmp_path / "zips.csv", ZIPS[:early], ["b,02134"])
    found = on_device("group", path, "--by", "k", "--first", "v")
    assert rows_of(found) == [["a", "10000"], ["b", "02134"]]


def test_late_words_are_not_skipped_as_bad_numbers(on_device, tmp_path):
    path = write(tmp_path / "codes.csv", ["b,7"] * 1000, WORDS)
    found = on_device("group", path, "--by", "k", "--max", "v", "--skip-bad-rows")
    assert rows_of(found) == [["a", "w9x"], ["b", "7"]]


def test_a_pipe_cannot_be_read_again(on_device, tmp_path):
    text = write(tmp_path / "zips.csv", ZIPS, ["b,02134"]).read_bytes()
    assert "Put :number, :date or :text" in on_device.fails(1, "group", "--last", "v", stdin=text)
    assert rows_of(on_device("group", "--last", "v:text", stdin=text)) == [["02134"]]


def test_ranks_share_what_they_have_seen(mpirun, tmp_path):
    path = write(tmp_path / "zips.csv", ZIPS, ["b,02134"])
    assert mpirun((3, "group", path, "--last", "v")).stdout == "last_v\n02134\n"


INFINITIES = b"k,v\na,1\na,inf\nb,-Infinity\nb,2\nc,+INF\nc,-inf\n"


def test_infinities_are_numbers(on_device):
    flags = "--by k --sum v --mean v --min v --median v --var v --sort min_v:desc".split()
    assert rows_of(on_device("group", *flags, stdin=INFINITIES)) == [
        ["a", "inf", "inf", "1", "inf", ""],
        ["b", "-inf", "-inf", "-inf", "-inf", ""],
        ["c", "", "", "-inf", "", ""],
    ]
    assert rows_of(on_device("group", "--where", "v > 1", stdin=INFINITIES)) == [["3"]]
    as_json = on_device("group", "--max", "v", "--format", "json", stdin=INFINITIES)
    assert json.loads(as_json) == [{"max_v": "inf"}]


def test_an_infinity_may_be_declared_missing(on_device):
    found = on_device("group", "--sum", "v", "--missing", "inf", stdin=b"v\n1\ninf\n2\n")
    assert rows_of(found) == [["3"]]
