"""--memory, --gpu-memory and --temp-dir."""

import contextlib
import filecmp
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
import wide_queries
from conftest import rows_of, table_of
from reference_report import flags_of, report
from wide_queries import HOLISTIC, QUERIES, TOTALS

MIB = 1 << 20


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return wide_queries.write_table(tmp_path_factory.mktemp("memory"))


@pytest.mark.parametrize("query", QUERIES)
def test_tiny_limits_give_the_plain_run(twinfold, on_device, table, query):
    plain, phases = twinfold.phases(*QUERIES[query], table, "--device", "cpu")
    assert ("spill", "cpu") not in phases
    for limit in ("64K", "700K"):
        found, phases = on_device.phases(*QUERIES[query], table, "--memory", limit)
        assert found == plain
        # Groups that a GPU finishes take none of the host's memory.
        assert ("spill", "cpu") in phases or ("order", "gpu") in phases or limit != "64K"


@pytest.mark.parametrize(("query", "asked"), [("totals", TOTALS), ("holistic", HOLISTIC)])
def test_a_key_larger_than_memory_gets_exact_answers(on_device, table, query, asked):
    found = on_device(*QUERIES[query], "--memory", "64K", stdin=table.read_bytes())
    assert rows_of(found) == report(wide_queries.rows(), lambda row: row["k"], asked)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("query", QUERIES)
def test_a_full_gpu_hands_over_to_the_host(twinfold, table, query):
    plain = twinfold(*QUERIES[query], table, "--device", "cpu")
    is_ordered_there = []
    for limits in (["64K"], ["4M"], ["4M", "--memory", "200K"], ["4G"]):
        flags = ["--device", "gpu", "--chunk-size", "16K", "--gpu-memory", *limits]
        found, phases = twinfold.phases(*QUERIES[query], table, *flags)
        assert found == plain
        is_ordered_there.append(("order", "gpu") in phases)
    assert not is_ordered_there[0]
    # The other queries meet numbers or texts that only the host can keep.
    assert is_ordered_there[-1] or query not in ("top", "limit", "words", "lines")


@pytest.fixture(scope="module")
def large_table(tmp_path_factory, build):
    path = tmp_path_factory.mktemp("large") / "table.csv"
    subprocess.check_call([build / "bench/twinfold_generate", "table", "1e8", path])
    yield path
    path.unlink()


@pytest.mark.parametrize(
    "query",
    [
        "group --by id1,id2,id3,id4,id5,id6 --sum v3 --count",
        "group --by id3,id6 --mean v3 --sort mean_v3",
        "group --median v3 --count-distinct v3",
        "count",
    ],
)
def test_the_process_stays_within_its_limit(twinfold, peak_memory, large_table, query):
    line = twinfold.line(*query.split(), large_table, "--device", "cpu", "--threads", 16)
    allowed = (48 * 1.2 + 32) * MIB
    assert peak_memory([*line, "--memory", "48M"]) < allowed < peak_memory(line)


@pytest.mark.usefixtures("mpirun")
def test_ranks_give_back_what_they_have_sent(twinfold, peak_memory, large_table, tmp_path):
    query = "group --by id1,id2,id3,id4,id5,id6 --sum v3 --count --device cpu --threads 1"
    line = twinfold.line(*query.split(), large_table, "-o")
    alone = peak_memory([*line, tmp_path / "alone.csv"])
    assert peak_memory(["mpirun", "-n", "2", *line, tmp_path / "ranks.csv"]) < 0.9 * alone
    assert filecmp.cmp(tmp_path / "alone.csv", tmp_path / "ranks.csv", shallow=False)


def test_a_row_may_have_a_quarter_of_the_limit(twinfold, peak_memory, tmp_path):
    def with_rows_of(size):
        rows = (bytes([letter]) * size + b",1\n" for letter in b"abcdefgh")
        (tmp_path / "long.csv").write_bytes(b"k,v\nshort,1\n" + b"".join(rows))
        return [
            "group",
            tmp_path / "long.csv",
            "--memory",
            "48M",
            "--device",
            "cpu",
            "--threads",
            4,
        ]

    message = twinfold.fails(1, *with_rows_of(12 * MIB))
    assert "long.csv:3: " in message
    assert "--memory" in message
    flags = with_rows_of(size := 12 * MIB - 8)
    assert [len(row) for row in twinfold(*flags, "--by", "k").split()] == [7, *[size + 2] * 8, 7]
    assert peak_memory(twinfold.line(*flags, "--by", "v")) < (48 * 1.2 + 32) * MIB


@pytest.fixture(scope="module")
def longest_keys(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "table.csv"
    start = b"x" * (12 * MIB - 16)
    path.write_bytes(b"k,v\n" + b"".join(b"%s%d,%d\n" % (start, i % 5, i) for i in range(7)))
    yield path
    path.unlink()


@pytest.mark.parametrize(
    ("ranks", "query"),
    [
        (1, "group --by k --sum v --sort sum_v"),
        (1, "group --by k --median v --format json"),
        (1, "count"),
        (2, "group --by k --sum v --sort k:desc --format table"),
    ],
)
def test_the_longest_keys_stay_within_the_limit(
    twinfold, peak_memory, longest_keys, request, ranks, query
):
    line = twinfold.line(*query.split(), longest_keys, "--device", "cpu", "--memory", "48M")
    if ranks > 1:
        request.getfixturevalue("mpirun")
        line = ["mpirun", "-n", str(ranks), *line]
    assert peak_memory(line) < (48 * 1.2 + 32) * MIB


@pytest.mark.parametrize("asked", [TOTALS, HOLISTIC])
@pytest.mark.parametrize("order", ["k:desc", "count"])
def test_long_keys_get_exact_answers(on_device, asked, order):
    rows = wide_queries.rows_with_long_keys()
    asked = [("--count",), *(each for each in asked if each != ("--count",))]
    expected = sorted(report(rows, lambda row: row["k"], asked))
    if order == "count":
        expected.sort(key=lambda row: int(row[1]))
    else:
        expected.reverse()
    flags = ["--by", "k", *flags_of(asked), "--sort", order, "--memory", "64K"]
    assert rows_of(on_device("group", *flags, stdin=table_of(rows))) == expected


def test_long_texts_of_a_few_groups_are_picked(on_device):
    rows = [{"k": i % 3, "t": f"t{i * 37 % 200:03}" * 2000} for i in range(200)]
    found = on_device("group", "--by", "k", "--max", "t", "--memory", "64K", stdin=table_of(rows))
    assert rows_of(found) == [[str(k), max(row["t"] for row in rows[k::3])] for k in range(3)]


def files_open_in(folder, pid):
    found = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if link.readlink().is_relative_to(folder):
                found.append(link.stat())
    return found


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("is_named", [True, False])
def test_temporary_files_are_private_and_vanish(twinfold, tmp_path, ending, is_named):
    flags = ["--temp-dir", tmp_path] if is_named else []
    with subprocess.Popen(
        twinfold.line("count", "--memory", "64K", "--device", "cpu", *flags),
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": "/absent" if is_named else str(tmp_path)},
        preexec_fn=lambda: (os.umask(0), signal.signal(signal.SIGINT, signal.SIG_DFL)),
    ) as run:
        run.stdin.write(b"".join(b"%d\n" % number for number in range(500_000)))
        deadline = time.monotonic() + 60
        while not (files := files_open_in(tmp_path, run.pid)) and time.monotonic() < deadline:
            time.sleep(0.01)
        run.send_signal(ending)
        assert run.wait() == -ending
    assert {(each.st_mode & 0o777, each.st_nlink) for each in files} == {(0o600, 0)}
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_leaves_the_old_output_whole(twinfold, table, tmp_path):
    old = tmp_path / "old.csv"
    old.write_text("kept")
    message = twinfold.fails(
        1,
        *[*QUERIES["totals"], table, "--memory", "64K", "--temp-dir", tmp_path, "-o", old],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert str(tmp_path) in message
    assert "--temp-dir" in message
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "kept")


def test_wrong_limits_and_folders_are_told_before_any_work(twinfold, trips, tmp_path):
    assert "like 512M or 2G" in twinfold.fails(2, "count", trips, "--memory", 2)
    assert "--gpu-memory cannot be" in twinfold.fails(2, "count", trips, "--gpu-memory", "lots")
    assert "No such file" in twinfold.fails(1, "count", trips, "--temp-dir", tmp_path / "absent")


def test_the_default_limit_follows_what_the_process_may_use(twinfold, large_table, is_sanitized):
    if is_sanitized:
        pytest.skip("the sanitizer reserves terabytes")
    flags = ["count", large_table, "--device", "cpu", "--threads", 2, "--limit", 1000]
    found, phases = twinfold.phases(
        *flags, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (160 * MIB,) * 2)
    )
    assert ("spill", "cpu") in phases
    assert found == twinfold(*flags)


@pytest.mark.parametrize(
    ("flags", "limit"),
    [
        ("--sum v --sort sum_v:desc", None),
        ("--median v --sort median_v:desc", None),
        ("--max v --top 10001", 10_001),
    ],
)
def test_sizes_on_both_sides_of_where_each_phase_spills(twinfold, tmp_path, flags, limit):
    spills = set()
    for groups in (int(1500 * 1.2**step) for step in range(14)):
        rows = [[f"key{i:05}", str(i * 7919 % 10_007)] for i in range(groups)]
        (tmp_path / "in.csv").write_text("\n".join(map(",".join, [["k", "v"], *rows])))
        query = ["group", tmp_path / "in.csv", "--by", "k", *flags.split()]
        found, phases = twinfold.phases(*query, "--memory", "3M", "--threads", 1)
        assert rows_of(found) == sorted(rows, key=lambda row: -int(row[1]))[:limit]
        spills.add(("spill", "cpu") in phases)
    assert spills == {False, True}


def test_long_numbers_stay_within_the_limit(twinfold, peak_memory, tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("v\n" + "".join(f"{10**40 + i}\n" for i in range(1_000_000)))
    line = twinfold.line("group", path, "--max", "v", "--memory", "16M", "-o", tmp_path / "o.csv")
    assert peak_memory(line) < (16 * 1.2 + 32) * MIB
    assert (tmp_path / "o.csv").read_text() == f"max_v\n{10**40 + 999_999}\n"
