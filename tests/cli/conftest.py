"""Fixtures for the tests of the command. TWINFOLD_BUILD names the build folder."""

import csv
import functools
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("TWINFOLD_BUILD", Path(__file__).parents[2] / "build")).resolve()

# With both, the devices take turns, since the CPU would finish a small input alone.
DEVICE_FLAGS = {
    "cpu": ["--device", "cpu"],
    "gpu": ["--device", "gpu"],
    "both": ["--device", "both", "--gpu-share", "0.5"],
}

# Open MPI's; other launchers pass them over.
LAUNCHER_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",  # Looking for faster networks takes most of a launch.
}


def rows_of(output, encoding="utf-8"):
    """Of CSV, without its header."""
    return list(csv.reader(io.StringIO(output.decode(encoding), newline="")))[1:]


def lines_of(output):
    return output.decode().splitlines()


def named(flag, expressions, prefix="e"):
    """The flag once for each expression, which is named by its number."""
    return [part for i, text in enumerate(expressions) for part in (flag, f"{prefix}{i} = {text}")]


def table_of(rows):
    """CSV, from dicts."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


class Command:
    program = BUILD / "twinfold"

    def __init__(self, flags=()):
        self.flags = list(flags)

    def line(self, *arguments):
        return [str(part) for part in (self.program, *arguments, *self.flags)]

    def run(self, *arguments, stdin=b"", **options):
        options.setdefault("stdout", subprocess.PIPE)
        if isinstance(stdin, bytes):
            options["input"] = stdin
        else:
            options["stdin"] = stdin
        return subprocess.run(self.line(*arguments), stderr=subprocess.PIPE, timeout=300, **options)

    def __call__(self, *arguments, **options):
        """The output of a run that must succeed."""
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def told(self, *arguments, **options):
        """The output and the remarks of a run that must succeed."""
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout, done.stderr.decode()

    def fails(self, status, *arguments, **options):
        """The message of a run that must fail and print no result."""
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stdout or b"") == (status, b""), done.stderr
        return done.stderr.decode()

    def phases(self, *arguments, **options):
        """The output, and the counts of --stats by phase and device."""
        done = self.run(*arguments, "--stats", **options)
        assert done.returncode == 0, done.stderr
        lines = done.stderr.decode().splitlines()
        header, *rows = (
            line.split() for line in lines if not line.startswith(("read", "twinfold", "the CPU"))
        )
        return done.stdout, {(row[0], row[1]): dict(zip(header, row)) for row in rows}


class Launcher:
    """Each group is a number of ranks, then their arguments."""

    def __init__(self, command):
        self.command = command

    def start(self, *groups, settings=(), **options):
        line = ["mpirun"]
        for count, *arguments in groups:
            line += ["-n", str(count), *self.command.line(*arguments), ":"]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        environment = os.environ | LAUNCHER_SETTINGS | dict(settings)
        return subprocess.Popen(line[:-1], env=environment, text=True, **pipes, **options)

    def __call__(self, *groups, stdin="", **options):
        with self.start(*groups, **options) as run:
            try:
                told = run.communicate(stdin, timeout=120)
            finally:
                run.terminate()
        return subprocess.CompletedProcess(run.args, run.returncode, *told)


@functools.cache
def has_mpi():
    return "none" not in Command()("devices").decode().splitlines()[-1]


@functools.cache
def gpu_line():
    return Command()("devices").decode().splitlines()[1]


def need_gpu():
    if gpu_line().endswith("ready"):
        return
    if os.environ.get("TWINFOLD_REQUIRE_GPU") == "1":
        pytest.fail(gpu_line())
    pytest.skip(gpu_line())


@pytest.fixture
def twinfold():
    return Command()


@pytest.fixture
def gpu():
    need_gpu()


@pytest.fixture(params=DEVICE_FLAGS)
def on_device(request):
    if request.param != "cpu":
        need_gpu()
    command = Command(DEVICE_FLAGS[request.param])
    command.device = request.param
    return command


@pytest.fixture
def mpirun(twinfold):
    if not has_mpi() or not shutil.which("mpirun"):
        pytest.skip("this build has no MPI")
    return Launcher(twinfold)


@pytest.fixture(params=[*DEVICE_FLAGS, "cpu-spilled", "gpu-spilled", "ranks"])
def every_way(request):
    """Runs a query on each device, past `memory` and across ranks, and gives its output."""
    device, _, spills = request.param.partition("-")
    if device in ("gpu", "both"):
        need_gpu()
    mpirun = request.getfixturevalue("mpirun") if device == "ranks" else None

    def run(*arguments, memory="64K"):
        if mpirun:
            done = mpirun((3, *arguments, "--device", "cpu"))
            assert done.returncode == 0, done.stderr
            return done.stdout.encode()
        limits = ["--memory", memory, "--gpu-memory", memory, "--stats"] if spills else []
        output, remarks = Command(DEVICE_FLAGS[device]).told(*arguments, *limits)
        assert request.param != "cpu-spilled" or "\nspill " in remarks
        return output

    return run


@pytest.fixture
def peak_memory(is_sanitized):
    """Runs a command, and gives the most bytes that it or a child of it had resident."""
    if is_sanitized:
        pytest.skip("the sanitizer takes memory of its own")
    # Through a small process, since a child's peak starts at its parent's size.
    measure = (
        "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:], stdout=-3);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return lambda line: (
        1024
        * int(
            subprocess.check_output(
                [sys.executable, "-S", "-c", measure, *line], env=os.environ | LAUNCHER_SETTINGS
            )
        )
    )


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def is_sanitized():
    return b"__asan_init" in Command.program.read_bytes()


@pytest.fixture
def public_data():
    folder = os.environ.get("TWINFOLD_TEST_DATA")
    if not folder:
        pytest.skip("TWINFOLD_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def trips(tmp_path):
    path = tmp_path / "trips.csv"
    path.write_text("city,vendor,fare,tip\nOslo,a,10.5,1\nBern,b,7,\nOslo,a,2,2\nOslo,b,4,0\n")
    return path
