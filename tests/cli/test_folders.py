"""Folders as input, their name=value columns, and files that differ."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import rows_of, table_of

WRITERS = {
    "csv": lambda path, rows: path.write_bytes(table_of(rows)),
    "jsonl": lambda path, rows: path.write_text("\n".join(map(json.dumps, rows))),
    "parquet": lambda path, rows: pq.write_table(pa.Table.from_pylist(rows), path),
}


@pytest.fixture(params=WRITERS)
def store(request, tmp_path):
    def write(name, *rows):
        path = tmp_path / f"{name}.{request.param}"
        path.parent.mkdir(parents=True, exist_ok=True)
        WRITERS[request.param](path, list(rows))
        return path

    write.form = request.param
    return write


def test_a_folder_is_its_data_files_in_order(twinfold, store, tmp_path):
    for name in ("b", "a/deep/z", "c/x"):
        store(name, {"k": "all", "v": name})
    for name in ("_temporary/0/part", ".hidden"):
        store(name, {"k": "all", "v": "left out"})
    for name in ("_SUCCESS", ".b.crc", "c/x.crc", "_metadata"):
        (tmp_path / name).write_bytes(b"\0\1\2")
    output = twinfold("group", tmp_path, "--count", "--first", "v", "--last", "v")
    assert rows_of(output) == [["3", "a/deep/z", "c/x"]]


def test_folders_are_columns(on_device, store, tmp_path):
    store("year=2025/shop=007/p", {"k": "a", "v": 1}, {"k": 'b"', "v": 2})
    store("year=2026/shop=a%2Fb%20c/p", {"k": "a", "v": 4})
    store("year=2026/shop=__HIVE_DEFAULT_PARTITION__/p", {"k": "a", "v": 8})
    output = on_device("group", tmp_path, "--by", "year,shop", "--sum", "v,year")
    assert rows_of(output) == [
        ["2025", "007", "3", "4050"],
        ["2026", "", "8", "2026"],
        ["2026", "a/b c", "4", "2026"],
    ]
    assert rows_of(on_device("group", tmp_path, "--by", "year")) == [["2025", "2"], ["2026", "2"]]
    message = on_device.fails(1, "group", tmp_path, "--sum", "shop")
    assert '"shop"' in message
    assert "a/b c" in message or store.form == "parquet"


def test_a_files_own_column_wins(twinfold, store, tmp_path):
    store("v=3/p", {"k": "a", "v": 10})
    store("v=4/p", {"k": "a", "v": 20})
    assert rows_of(twinfold("group", tmp_path, "--sum", "v")) == [["30"]]
    assert rows_of(twinfold("group", tmp_path, "--sum", "v", "--where", "v > 3")) == [["30"]]


def test_a_filter_leaves_other_folders_unopened(twinfold, store, tmp_path):
    store("day=1/p", {"k": "a", "v": 1}).write_bytes(b"\x1f\x8b\x08 damaged")
    store("day=2/p", {"k": "a", "v": 2})
    store("day=10/p", {"k": "a", "v": 4})
    assert rows_of(twinfold("group", tmp_path, "--sum", "v", "--where", "day >= 2")) == [["6"]]
    assert "day=1/" in twinfold.fails(1, "group", tmp_path, "--sum", "v")


def test_files_are_matched_by_name_and_types_widen(on_device, store, tmp_path):
    store("a", {"k": "a", "v": 1})
    store("b", {"v": 0.5, "more": 1, "k": "a"})
    assert rows_of(on_device("group", tmp_path, "--by", "k", "--sum", "v")) == [["a", "1.5"]]


def test_a_column_that_a_file_lacks(on_device, store, tmp_path):
    store("a", {"k": "a", "v": 1})
    lacking = store("b", {"k": "a", "late": 2})
    query = ["group", tmp_path, "--by", "k", "--count", "--sum", "v"]
    if store.form != "jsonl":
        message = on_device.fails(1, *query)
        assert lacking.name in message
        assert "--allow-missing-columns" in message
    output = on_device(*query, "--sum", "late", "--allow-missing-columns")
    assert rows_of(output) == [["a", "2", "1", "2"]]


def test_ranks_share_a_folder(twinfold, mpirun, store, tmp_path):
    for part in range(5):
        store(f"part={part % 2}/{part}", *({"k": n % 3, "v": n + part} for n in range(50)))
    query = ["group", tmp_path, "--by", "part,k", "--sum", "v", "--last", "v"]
    assert mpirun((3, *query)).stdout == twinfold(*query).decode()


def test_a_folder_without_data_is_an_error(twinfold, tmp_path):
    (tmp_path / "_SUCCESS").touch()
    assert str(tmp_path) in twinfold.fails(1, "group", tmp_path, "--count")
