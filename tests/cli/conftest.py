"""Fixtures for the tests of the command. TWINFOLD_BUILD names the build folder."""

import csv
import functools
import io
import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("TWINFOLD_BUILD", Path(__file__).parents[2] / "build")).resolve()

# With both, the devices take turns, since the CPU would finish a small input alone.
DEVICE_FLAGS = {
    "cpu": ["--device", "cpu"],
    "gpu": ["--device", "gpu"],
    "both": ["--device", "both", "--gpu-share", "0.5"],
}


def rows_of(output, encoding="utf-8"):
    """Of CSV, without its header."""
    return list(csv.reader(io.StringIO(output.decode(encoding), newline="")))[1:]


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
            line.split() for line in lines if not line.startswith(("read", "twinfold"))
        )
        return done.stdout, {(row[0], row[1]): dict(zip(header, row)) for row in rows}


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
