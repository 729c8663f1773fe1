"""Parquet, JSON lines, Markdown, compressed text and folders as output."""

import decimal
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import rows_of
from stored_tables import random_table

TRIPS = ["--by", "city", "--count", "--sum", "fare", "--mean", "tip"]


@pytest.fixture
def many(tmp_path):
    """Arguments whose result has several parts."""
    path = tmp_path / "many.csv"
    path.write_text("k,v\n" + "".join(f"key{n * 7919 % 150_001},{n}.5\n" for n in range(200_000)))
    return ["group", path, "--by", "k", "--sum", "v", "--count"]


def read_with_peer(peer, path):
    if peer == "pyarrow":
        return pq.read_table(path).to_pylist()
    module = pytest.importorskip(peer)
    if peer == "polars":
        return module.read_parquet(path).to_dicts()
    return pa.table(module.read_parquet(str(path))).to_pylist()


@pytest.mark.parametrize("peer", ["pyarrow", "polars", "duckdb"])
def test_peers_read_its_parquet(twinfold, trips, tmp_path, peer):
    out = tmp_path / "out.parquet"
    twinfold("group", trips, *TRIPS, "-o", out)
    assert read_with_peer(peer, out) == [
        {"city": "Bern", "count": 1, "sum_fare": 7.0, "mean_tip": None},
        {"city": "Oslo", "count": 3, "sum_fare": 16.5, "mean_tip": 1.0},
    ]
    twinfold("group", trips, *TRIPS, "--where", "fare > 99", "-o", out)
    assert read_with_peer(peer, out) == []

    table = random_table(3, 3000)
    pq.write_table(table, tmp_path / "in.parquet")
    keys = ["row", *table.column_names[:-1]]
    twinfold("group", tmp_path / "in.parquet", "--by", ",".join(keys), "-o", out)
    assert read_with_peer(peer, out) == [row | {"count": 1} for row in table.to_pylist()]


def test_parquet_types_come_from_the_query(twinfold, tmp_path):
    out = tmp_path / "out.parquet"
    query = ["group", "--by", "k,at:day", "--sum", "v", "--count", "-o", out]
    text = b"k,at,v\n007,2026-01-02T10:00,0.1\n007,2026-01-02,0.2\n"
    twinfold(*query, stdin=text)
    schema = pq.read_schema(out)
    assert [schema.types[at] for at in (2, 3)] == [pa.float64(), pa.int64()]
    twinfold(*query, stdin=b"k,at,v\n1,2026-01-02,1\n")
    assert pq.read_schema(out) == schema
    twinfold(*query, "--exact", stdin=text)
    row = list(pq.read_table(out).to_pylist()[0].values())
    assert row == ["007", "2026-01-02", decimal.Decimal("0.3"), 2]


@pytest.mark.parametrize("name", ["out.parquet", "out.csv.gz", "out.jsonl.zst"])
def test_the_bytes_do_not_depend_on_how_it_ran(on_device, twinfold, many, tmp_path, name):
    out = tmp_path / name
    twinfold(*many, "--threads", 1, "--device", "cpu", "-o", out)
    alone = out.read_bytes()
    on_device(*many, "--threads", 3, "--memory", "64M", "-o", out)
    assert out.read_bytes() == alone


def test_ranks_write_the_same_parquet(twinfold, mpirun, many, tmp_path):
    twinfold(*many, "-o", tmp_path / "alone.parquet")
    assert mpirun((3, *many, "-o", tmp_path / "ranks.parquet")).returncode == 0
    assert (tmp_path / "ranks.parquet").read_bytes() == (tmp_path / "alone.parquet").read_bytes()
    assert pq.read_table(tmp_path / "ranks.parquet").to_pylist() == [
        {"k": key, "sum_v": float(total), "count": int(count)}
        for key, total, count in rows_of(twinfold(*many))
    ]


def test_compressed_text(twinfold, many, tmp_path):
    twinfold(*many, "-o", tmp_path / "out.tsv.gz")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()) == twinfold(
        *many, "--format", "tsv"
    )
    twinfold(*many, "-o", tmp_path / "out.zst")
    assert pa.input_stream(tmp_path / "out.zst").read() == twinfold(*many)


def test_json_lines_and_markdown(twinfold, trips, tmp_path):
    twinfold("group", trips, *TRIPS, "-o", tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == json.loads(
        twinfold("group", trips, *TRIPS, "--format", "json")
    )
    twinfold("group", "--by", "k", "-o", tmp_path / "out.md", stdin=b'k\n"a|b\nc"\n')
    assert (tmp_path / "out.md").read_text().splitlines() == [
        r"| k        | count |",
        r"| -------- | ----: |",
        r"| a\|b\\nc |     1 |",
    ]


def test_another_formats_extension_gets_csv_and_a_warning(twinfold, trips, tmp_path):
    _, remarks = twinfold.told("group", trips, *TRIPS, "-o", tmp_path / "out.html")
    assert "holds CSV" in remarks
    assert (tmp_path / "out.html").read_bytes() == twinfold("group", trips, *TRIPS)


@pytest.mark.parametrize("order", [[], ["--sort", "sum_v:desc"], ["--top", "5"]])
def test_each_rank_writes_its_part(twinfold, mpirun, many, tmp_path, order):
    out = tmp_path / "out"
    assert mpirun((3, *many, *order, "-o", f"{out}/")).returncode == 0
    parts = sorted(out.iterdir())
    assert [part.name for part in parts] == [f"part-0000{rank}.csv" for rank in range(3)]
    expected = rows_of(twinfold(*many, *order))
    assert [row for part in parts for row in rows_of(part.read_bytes())] == expected


def test_a_failure_leaves_the_earlier_parts_and_success_none(twinfold, mpirun, trips, tmp_path):
    out = tmp_path / "out.parquet"
    assert mpirun((2, "group", trips, *TRIPS, "-o", f"{out}/")).returncode == 0
    before = {part.name: part.read_bytes() for part in out.iterdir()}
    assert mpirun((2, "group", trips, "--sum", "city", "-o", f"{out}/")).returncode == 1
    assert {part.name: part.read_bytes() for part in out.iterdir()} == before
    assert pq.read_table(out)["count"].to_pylist() == [1, 3]
    twinfold("group", trips, "--count", "-o", f"{out}/")
    assert pq.read_table(out).to_pylist() == [{"count": 4}]
