"""Reading Parquet. The references are pyarrow, and the same table as CSV."""

import collections
import decimal
import gzip
import random
import struct
import uuid

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from conftest import rows_of
from stored_tables import PARQUET_WRITERS, answer_of, random_queries, random_table, write_csv
from tree_tables import houses, learn, write


def stored(folder, name="t.parquet", options=(), **columns):
    pq.write_table(pa.table(columns), folder / name, **dict(options))
    return folder / name


def plain_cells(column):
    """As a key has them: NaN is missing, and text is bytes."""
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        column = pa.chunked_array([part.storage for part in column.chunks], kind.storage_type)
    elif pa.types.is_timestamp(kind):
        return [(tick, kind.unit) for tick in column.cast(pa.int64()).to_pylist()]
    cells = [cell.encode() if isinstance(cell, str) else cell for cell in column.to_pylist()]
    return [None if cell != cell else cell for cell in cells]


def test_public_files_agree_with_pyarrow(on_device, public_data, tmp_path):
    files = sorted((public_data / "parquet").glob("*.parquet"))
    assert len(files) > 50
    for path in files[:: 1 if on_device.device == "cpu" else 6]:
        if path.stem == "int96_from_spark":
            continue
        table = pq.read_table(path)
        while any(pa.types.is_struct(kind) for kind in table.schema.types):
            table = table.flatten()
        names = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
        for keys in (names[at : at + 8] for at in range(0, len(names), 8)):
            by = [part for key in keys for part in ("--by", key)]
            on_device("group", path, *by, "--count", "-o", tmp_path / "out.parquet")
            *found, counts = map(plain_cells, pq.read_table(tmp_path / "out.parquet").columns)
            expected = collections.Counter(zip(*(plain_cells(table[key]) for key in keys)))
            assert dict(zip(zip(*found), counts)) == expected, (path.name, keys)


def test_int96_beyond_the_years_of_nanoseconds(twinfold, public_data, tmp_path):
    path = public_data / "parquet/int96_from_spark.parquet"
    twinfold("group", path, "--by", "a", "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["a"].cast(pa.int64()).to_pylist() == [
        1704070800000000,
        1704141296123456,
        1735599600000000,
        253402225200000000,
        9089380393200000000,
        None,
    ]


@pytest.mark.parametrize(
    ("writer", "seed"),
    [("pyarrow", seed) for seed in range(24)]
    + [(writer, seed) for writer in ("polars", "duckdb") for seed in range(24, 32)],
)
def test_random_tables_give_the_answer_of_their_csv(on_device, twinfold, tmp_path, writer, seed):
    if on_device.device != "cpu" and seed % 8 != 0:
        pytest.skip("a GPU is slow to start")
    rng = random.Random(seed)
    table = random_table(seed)
    text = write_csv(table, tmp_path / "t.csv")
    PARQUET_WRITERS[writer](table, tmp_path / "t.parquet", rng)
    for query in random_queries(rng, len(table), 8 if on_device.device == "cpu" else 3):
        running = ["--threads", rng.choice([1, 3]), "--chunk-size", rng.choice(["2K", "1M"])]
        found = on_device("group", tmp_path / "t.parquet", *query, *running)
        assert answer_of(found) == answer_of(twinfold("group", text, *query)), query


def test_ranks_give_the_same_bytes(twinfold, mpirun, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(random_table(1, 5000), path, row_group_size=700)
    query = ["group", path, "--by", "small", "--sum", "price", "--last", "row", "--median", "big"]
    assert mpirun((3, *query)).stdout == twinfold(*query).decode()


def test_times_uuids_and_bare_text(twinfold, tmp_path):
    path = stored(
        tmp_path,
        options={"store_schema": False},
        time=pa.array([3_723_004], pa.time32("ms")),
        id=pa.array([uuid.UUID(int=255).bytes], pa.uuid()),
        bare=pa.array([b"abc"]),
    )
    assert rows_of(twinfold("group", path, "--by", "time,id,bare")) == [
        ["01:02:03.004", str(uuid.UUID(int=255)), "abc", "1"]
    ]


def test_a_structs_leaves_are_columns_and_a_list_is_an_error_only_when_used(twinfold, tmp_path):
    path = stored(tmp_path, tags=[[1], [], None], http=[{"status": 200}, None, {"status": None}])
    assert twinfold("group", path, "--by", "http.status") == b"http.status,count\n200,1\n,2\n"
    message = twinfold.run("group", path, "--by", "tags").stderr.decode()
    assert '"tags"' in message
    assert "list" in message


def test_an_enum_keeps_its_order(twinfold, tmp_path):
    polars = pytest.importorskip("polars")
    sizes = polars.Series("size", ["L", "S", "M", "S"], polars.Enum(["S", "M", "L"]))
    sizes.to_frame().write_parquet(tmp_path / "t.parquet", row_group_size=2)
    assert twinfold("group", tmp_path / "t.parquet", "--by", "size") == (
        b"size,count\nS,2\nM,1\nL,1\n"
    )


@pytest.mark.parametrize(
    ("cells", "condition", "count"),
    [
        ([1.0, float("nan"), 3.0, float("nan")], "v is missing", 2),
        ([-0.0, -0.0, 1.0, 2.0], "v >= 0", 4),
        ([0.1, 0.1, 0.2, 0.3], "v = 0.1", 2),
        (pa.array([2**63, 1, 2, 3], pa.uint64()), "v > 100", 1),
        (["é", "a", "b", "c"], "v > 'z'", 1),
        (["2026-01-02T00:00+05:00", "2026-01-01T20:00Z", None, None], "v > 2026-01-01T19:30Z", 1),
        (["x" * 5000 + "b", "x" * 5000 + "a", "a", "b"], f"v = {'x' * 5000}b", 1),
        ([decimal.Decimal(n) for n in ("-1.5", "1.5", "2.5", "3.5")], "v < 0", 1),
        ([None, None, 1, 2], "v != 1", 1),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("unit", ["row_group_size", "max_rows_per_page"])
def test_statistics_hide_no_row(twinfold, tmp_path, cells, condition, count, unit):
    path = stored(tmp_path, options={unit: 2}, v=cells)
    assert rows_of(twinfold("group", path, "--count", "--where", condition)) == [[str(count)]]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_pages_are_skipped_by_their_statistics(on_device, tmp_path, version):
    options = {"max_rows_per_page": 100, "write_page_checksum": True, "data_page_version": version}
    ages = [row % 1000 for row in range(5000)]
    path = stored(tmp_path, options=options, age=ages, row=range(5000))
    damage(path, 0, 0)  # In the last page, which has ages from 900.
    passing = [row for row, age in enumerate(ages) if 250 <= age < 420]
    wanted = ["--where", "age >= 250", "--where", "age < 420"]
    found = on_device("group", path, "--sum", "row", "--first", "row", "--last", "row", *wanted)
    assert rows_of(found) == [[str(sum(passing)), str(passing[0]), str(passing[-1])]]
    assert "checksum" in on_device.fails(1, "group", path, "--count", "--where", "age > 950")


def damage(path, row_group, column):
    """Changes the last byte of a column chunk."""
    chunk = pq.ParquetFile(path).metadata.row_group(row_group).column(column)
    start = chunk.dictionary_page_offset or chunk.data_page_offset
    data = bytearray(path.read_bytes())
    data[start + chunk.total_compressed_size - 1] ^= 0x55
    path.write_bytes(data)


def test_damage_is_named_and_met_only_where_it_is_read(twinfold, tmp_path):
    options = {"row_group_size": 100, "write_page_checksum": True, "compression": "none"}
    path = stored(tmp_path, options=options, k=range(300), v=range(300))
    damage(path, 2, 1)
    message = twinfold.fails(1, "group", path, "--sum", "v")
    assert all(part in message for part in ("t.parquet", "row group 2", '"v"', "checksum"))
    assert rows_of(twinfold("group", path, "--sum", "k")) == [[str(sum(range(300)))]]
    early = twinfold("group", path, "--sum", "v", "--where", "k < 200")
    assert rows_of(early) == [[str(sum(range(200)))]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:-1], "cut off"),
        (lambda data: data[: len(data) // 2], "cut off"),
        (lambda data: data[:-8] + struct.pack("<I", 2**31) + b"PAR1", "damaged"),
        (lambda data: b"PARE" + data[4:-4] + b"PARE", "encrypted"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(twinfold, tmp_path, change, cause):
    path = stored(tmp_path, k=range(300))
    path.write_bytes(change(path.read_bytes()))
    message = twinfold.fails(1, "group", path, "--sum", "k")
    assert "t.parquet" in message
    assert cause in message


def test_it_is_known_by_content_even_in_a_pipe_or_an_archive(twinfold, tmp_path):
    path = stored(tmp_path, "table.csv", k=["a", "b", "a"])
    expected = b"k,count\na,2\nb,1\n"
    assert twinfold("group", path, "--by", "k") == expected
    assert twinfold("group", "--by", "k", stdin=path.read_bytes()) == expected
    assert twinfold("group", "--by", "k", stdin=gzip.compress(path.read_bytes())) == expected


def test_formats_do_not_mix(twinfold, tmp_path, trips):
    path = stored(tmp_path, city=["a"])
    assert "t.parquet: this is Parquet" in twinfold.fails(1, "group", trips, path, "--by", "city")
    assert "trips.csv" in twinfold.fails(1, "group", path, trips, "--by", "city")
    assert "--skip is for text" in twinfold.fails(2, "group", path, "--by", "city", "--skip", "1")


def test_a_bad_cell_gives_its_row_or_is_skipped(on_device, tmp_path):
    cells = ["2026-01-02"] * 1000
    cells[777] = "oops"
    path = stored(tmp_path, options={"row_group_size": 300}, v=cells)
    message = on_device.fails(1, "group", path, "--by", "v:year")
    assert "t.parquet" in message
    assert "777" in message
    assert "oops" in message
    assert rows_of(on_device("group", path, "--by", "v:year", "--skip-bad-rows")) == [
        ["2026", "999"]
    ]


def test_one_giant_row_group_takes_little_memory(twinfold, peak_memory, tmp_path):
    rows = 12_000_000
    rng = np.random.default_rng(1)
    keys, values = rng.integers(0, 5, rows), rng.integers(0, 2**40, rows)
    path = stored(
        tmp_path, options={"row_group_size": rows, "compression": "none"}, k=keys, v=values
    )
    assert pq.ParquetFile(path).num_row_groups == 1
    query = [
        "group",
        path,
        "--by",
        "k",
        "--max",
        "v",
        "--count",
        "--threads",
        "4",
        "--device",
        "cpu",
    ]
    assert rows_of(twinfold(*query)) == [
        [str(key), str(values[keys == key].max()), str((keys == key).sum())] for key in range(5)
    ]
    assert peak_memory(twinfold.line(*query, "--memory", "64M")) < 64 << 20


def test_trees_learn_and_predict_as_from_csv(twinfold, mpirun, tmp_path):
    text = write(tmp_path / "houses.csv", houses(600))
    options = pyarrow.csv.ConvertOptions(strings_can_be_null=True)
    path = tmp_path / "houses.parquet"
    pq.write_table(pyarrow.csv.read_csv(text, convert_options=options), path, row_group_size=170)
    learning = [*learn("price"), "-o"]
    twinfold("train", text, *learning, tmp_path / "a.json")
    twinfold("train", path, *learning, tmp_path / "b.json")
    assert mpirun((2, "train", path, *learning, tmp_path / "c.json")).returncode == 0
    assert len({(tmp_path / f"{name}.json").read_bytes() for name in "abc"}) == 1
    model = tmp_path / "a.json"
    assert twinfold("predict", model, path) == twinfold("predict", model, text)
