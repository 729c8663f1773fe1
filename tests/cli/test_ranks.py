"""`group` and `count` under a launcher."""

import gzip
import os
import resource
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
import wide_queries
from conftest import Command, Launcher, has_mpi, table_of
from wide_queries import QUERIES

OVER_TCP = {"OMPI_MCA_btl": "tcp,self", "OMPI_MCA_btl_tcp_if_include": "lo"}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return wide_queries.write_table(tmp_path_factory.mktemp("ranks"))


@pytest.fixture
def old(tmp_path):
    """An output, which must stay as it is and alone in its folder."""
    path = tmp_path / "out/old.csv"
    path.parent.mkdir()
    path.write_text("kept")
    yield path
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "kept")


def output_of(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def the_one_message(done, status):
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert done.stderr.count("twinfold: ") == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(("ranks", "memory"), [(2, "1G"), (3, "64K"), (7, "700K")])
def test_ranks_give_the_plain_run(twinfold, mpirun, table, query, ranks, memory):
    flags = [*QUERIES[query], table, "--device", "cpu"]
    assert output_of(mpirun((ranks, *flags, "--memory", memory))) == twinfold(*flags).decode()


@pytest.mark.parametrize("query", ["holistic", "texts", "sorted", "numeric keys", "lines"])
def test_ranks_give_the_plain_run_for_long_keys(twinfold, mpirun, tmp_path, query):
    (tmp_path / "long.csv").write_bytes(table_of(wide_queries.rows_with_long_keys()))
    flags = [*QUERIES[query], tmp_path / "long.csv", "--device", "cpu"]
    assert output_of(mpirun((3, *flags, "--memory", "200K"))) == twinfold(*flags).decode()


@pytest.mark.parametrize(("ranks", "settings"), [(1, {}), (3, {}), (3, OVER_TCP)])
def test_ranks_write_one_file(twinfold, mpirun, on_device, table, tmp_path, ranks, settings):
    flags = [*QUERIES["holistic"], table, table]
    shared = [*flags, *on_device.flags, "--stats", "-o", tmp_path / "out.csv"]
    done = mpirun((ranks, *shared), settings=settings)
    assert output_of(done) == ""
    assert (tmp_path / "out.csv").read_bytes() == twinfold(*flags)
    assert done.stderr.count("phase") == 1
    assert ("exchange" in done.stderr) == (ranks > 1)


def test_a_compressed_file_or_a_pipe_goes_to_one_rank(twinfold, mpirun, table, tmp_path):
    packed = tmp_path / "wide.csv.gz"
    packed.write_bytes(gzip.compress(table.read_bytes()))
    plain = twinfold(*QUERIES["texts"], table, table, table).decode()
    assert output_of(mpirun((7, *QUERIES["texts"], packed, table, packed))) == plain
    for files in (["-", table, packed], [table, "-", table]):
        done = mpirun((3, *QUERIES["texts"], *files), stdin=table.read_text())
        assert output_of(done) == plain


@pytest.mark.parametrize("text", ["", "k\n", "k\na\n"])
def test_ranks_with_no_input(twinfold, mpirun, tmp_path, text):
    (tmp_path / "short.csv").write_text(text)
    flags = ["group", tmp_path / "short.csv", "--by", "k"]
    assert output_of(mpirun((7, *flags))) == twinfold(*flags).decode()


@pytest.mark.parametrize("row", ["hot,oops,1,a", "hot,1", 'hot,1,1,"open'])
def test_a_bad_row_on_one_rank_gets_its_true_line(twinfold, mpirun, table, tmp_path, old, row):
    bad = tmp_path / "bad.csv"
    bad.write_text(f"{table.read_text()}{row}\n" + "hot,1,1,a\n" * 30_000)
    flags = [*QUERIES["totals"], bad, "-o", old]
    message = the_one_message(mpirun((3, *flags)), 1)
    line = table.read_text().count("\n") + 1
    assert f"bad.csv:{line}:" in message
    assert twinfold.fails(1, *flags) in message


def test_skipped_rows_are_told_once(twinfold, mpirun, tmp_path):
    rows = ("k,oops\n" if i % 900 == 7 else f"k{i % 5},{i}\n" for i in range(5000))
    (tmp_path / "bad.csv").write_text("Sales\n\nk,v\n" + "".join(rows))
    flags = ["group", tmp_path / "bad.csv", "--by", "k", "--sum", "v", "--skip-bad-rows"]
    done = mpirun((3, *flags))
    plain, told = twinfold.told(*flags)
    assert (output_of(done), done.stderr) == (plain.decode(), told)


def test_ranks_must_agree(mpirun, table, trips, old):
    flags = ["group", "--by", 1, "-o", old]
    for other, told in [
        ([trips], "input files"),
        ([table, "--sum", "v"], "options"),
        ([table, "--trim"], "options"),
        ([table, "--limit", 3], "options"),
    ]:
        assert told in the_one_message(mpirun((2, *flags, table), (1, *flags, *other)), 2)


def ranks_of(launcher):
    found = subprocess.run(["pgrep", "-P", str(launcher.pid)], capture_output=True, text=True)
    return sorted(map(int, found.stdout.split()))


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def under_way(mpirun, tmp_path, old):
    """Three ranks, of which the first reads a pipe that stays open."""
    os.mkfifo(tmp_path / "pipe")
    flags = ["count", tmp_path / "pipe", "-o", old, "--memory", "1M", "--temp-dir", old.parent]
    run = mpirun.start((3, *flags), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    with run, open(tmp_path / "pipe", "wb", buffering=0) as pipe:
        pipe.write(b"".join(b"%d\n" % number for number in range(400_000)))
        ranks = ranks_of(run)
        assert len(ranks) == 3
        yield run, ranks, pipe
        run.terminate()
    deadline = time.monotonic() + 30
    while any(map(is_running, ranks)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("victim", [0, 2])
def test_a_killed_rank_ends_all(under_way, victim):
    run, ranks, _ = under_way
    os.kill(ranks[victim], signal.SIGKILL)
    assert run.wait(60) != 0


@pytest.mark.parametrize("victim", [0, 2])
def test_a_full_disk_on_one_rank_ends_all(under_way, victim):
    run, ranks, pipe = under_way
    resource.prlimit(ranks[victim], resource.RLIMIT_FSIZE, (1000, 1000))
    pipe.close()
    told = run.communicate(timeout=60)
    done = subprocess.CompletedProcess(run.args, run.returncode, *told)
    assert "--temp-dir" in the_one_message(done, 1)


def test_ctrl_c_ends_all(under_way):
    run, _, _ = under_way
    run.send_signal(signal.SIGINT)
    assert run.wait(60) != 0


def test_the_library_uses_the_communicator_that_it_is_given(mpirun, build):
    user = Command()
    user.program = build / "tests/twinfold_mpi_user"
    lines = sorted(output_of(Launcher(user)((3,))).splitlines())
    if os.sched_getaffinity(0) >= {0, 1}:
        assert [line[0] for line in lines if "cores" in line] == ["1", "2", "2"]
    assert [line for line in lines if "cores" not in line] == [
        f"{2**28 + 1000} numbers arrived",
        *(f"{label} {total}" for label in ("alone", "shared") for total in ("0 12", "1 16")),
    ]


def test_the_example_writes_a_stretch_on_each_rank(mpirun, build, tmp_path):
    pages = [f"/{number * number % 5003:04}" for number in range(20_000)]
    (tmp_path / "access.log").write_text("".join(f'::1 "GET {page} HTTP/2"\n' for page in pages))
    example = Command()
    example.program = build / "examples/on_ranks"
    output_of(Launcher(example)((3,), cwd=tmp_path))
    parts = [(tmp_path / f"views-{rank}.txt").read_text() for rank in range(3)]
    assert all(parts)
    assert "".join(parts) == "".join(f"{page} {n}\n" for page, n in sorted(Counter(pages).items()))


def test_mpi_off_runs_each_task_alone(mpirun, trips):
    done = mpirun((2, "group", trips, "--mpi", "off", "--format", "csv"))
    assert sorted(output_of(done).split()) == ["4", "4", "count", "count"]


def test_a_copy_without_its_plugin_runs_alone_and_says_what_is_missing(mpirun, trips, tmp_path):
    copy = Command()
    copy.program = Path(shutil.copy(copy.program, tmp_path))
    assert copy("group", trips) == b"count\n4\n"
    assert b"none: MPI cannot be loaded" in copy("devices")
    launched = os.environ | {"OMPI_COMM_WORLD_SIZE": "2"}
    assert "twinfold-mpi.so" in copy.fails(2, "group", trips, env=launched)

    shutil.copy(Command.program.with_name("twinfold-mpi.so"), tmp_path)
    assert output_of(Launcher(copy)((2, "group", trips))) == "count\n4\n"


def test_a_run_alone_does_not_load_mpi(twinfold, trips):
    _, loaded = twinfold.told("group", trips, env=os.environ | {"LD_DEBUG": "files"})
    assert "libtbb" in loaded
    assert "libmpi" not in loaded


@pytest.mark.parametrize("command", [["count"], ["group"], ["train", "--target", "fare"]])
def test_a_build_without_mpi_names_the_flag(twinfold, trips, command):
    launched = {"env": os.environ | {"OMPI_COMM_WORLD_SIZE": "4"}}
    assert twinfold(*command, trips, "--mpi", "off", **launched) == twinfold(*command, trips)
    if not has_mpi():
        assert "--mpi off" in twinfold.fails(2, *command, trips, **launched)


def test_the_shell_of_srun_is_no_launch(twinfold, trips):
    slurm = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"}
    assert twinfold("group", trips, env=os.environ | slurm) == b"count\n4\n"


def test_a_second_start_of_mpi_names_the_flag(mpirun, trips):
    shell = Command()
    shell.program = "sh"

    def twice(*flags):
        line = Command().line("group", trips, *flags)
        # The launcher's default. With no time before it kills the tasks, the message can be lost.
        grace = {"OMPI_MCA_odls_base_sigkill_timeout": "1"}
        return Launcher(shell)((2, "-c", '"$@" && "$@"', "sh", *line), settings=grace)

    assert "--mpi off" in twice().stderr
    assert output_of(twice("--mpi", "off")).count("4") == 4
