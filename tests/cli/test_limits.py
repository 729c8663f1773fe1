"""What is skipped takes no memory, and a process with little room finishes or says why."""

import gzip
import os
import resource
import subprocess

import pytest

MEBIBYTE = 1 << 20
TABLE = b"k,v\na,1\n"
LINE = b"1234567,some text,12.5\n"
LINES = 3_000_000

# Each is over twice what the run may take, and stands above the table or below it.
LEFT_OUT = {
    "skipped lines": (LINE * LINES, b"", ["--skip", LINES]),
    "one skipped line": (b"x" * (64 * MEBIBYTE) + b"\r\n", b"", ["--skip", 1]),
    "comments": ((b"#" + LINE) * LINES, b"", ["--comment", "#"]),
    "blank lines": ((b"\n" * 60 + b" \r\n") * MEBIBYTE, b"", []),
    "a footer": (b"", LINE * LINES, ["--skip-footer", LINES]),
    "blank lines after a footer": (b"", b"end" + b"\n" * (64 * MEBIBYTE), ["--skip-footer", 1]),
}


@pytest.mark.parametrize("is_stream", [False, True], ids=["file", "stream"])
@pytest.mark.parametrize("name", LEFT_OUT)
def test_what_is_left_out_takes_no_memory(twinfold, peak_memory, tmp_path, name, is_stream):
    above, below, flags = LEFT_OUT[name]
    path, result = tmp_path / "table", tmp_path / "result"
    data = above + TABLE + below
    path.write_bytes(gzip.compress(data, 1) if is_stream else data)
    line = twinfold.line(
        "group", path, "--sum", "v", "--device", "cpu", "--threads", 1, "-o", result, *flags
    )
    assert peak_memory(line) < 32 * MEBIBYTE
    assert result.read_text() == "sum_v\n1\n"


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r", b"\r\r\n"])
def test_lines_are_counted_alike_on_both_sides_of_a_block(twinfold, tmp_path, end):
    """Lines of several sizes put their ends across those of the blocks that are read."""
    path = tmp_path / "table"
    for width in (1, 2, 3):
        count = 400_000
        others = (b"x" * width + end) * count
        data = others + b"v" + end + b"5" + end + b"y" + end + others + end
        path.write_bytes(data)
        flags = ("--sum", "v", "--count", "--skip", count, "--skip-footer", count + 1)
        assert (
            twinfold("group", path, *flags)
            == twinfold("group", *flags, stdin=data)
            == b"sum_v,count\n5,1\n"
        )


def limited(address_space):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (address_space,) * 2)}


@pytest.fixture
def plain_build(is_sanitized):
    if is_sanitized:
        pytest.skip("the sanitizer takes memory of its own, and must be loaded first")


@pytest.mark.usefixtures("plain_build")
def test_a_first_row_past_the_limit_is_held_only_once(twinfold):
    data = gzip.compress(b"a" * MEBIBYTE) * 300
    flags = ("--memory", "4G", "--threads", 1, "--device", "cpu")
    message = twinfold.fails(1, "group", *flags, stdin=data, **limited(400 * MEBIBYTE))
    assert ":1: the row is longer than the limit of 256 MiB" in message


@pytest.mark.usefixtures("plain_build")
@pytest.mark.parametrize(("mebibytes", "threads"), [(150, 2), (400, 64)])
def test_under_a_limit_on_addresses_a_run_spills_and_finishes(twinfold, mebibytes, threads):
    rows = b"".join(b"%d,1.5\n" % key for key in range(3_000_000))
    flags = ("--by", "k", "--sum", "v", "--threads", threads, "--device", "cpu")
    output, phases = twinfold.phases(
        "group", *flags, stdin=b"k,v\n" + rows, **limited(mebibytes * MEBIBYTE)
    )
    assert output == b"k,sum_v\n" + rows
    assert mebibytes > 150 or ("spill", "cpu") in phases


@pytest.mark.usefixtures("plain_build")
@pytest.mark.parametrize("threads_allowed", [0, 1, 3])
def test_a_run_goes_on_without_threads_that_cannot_start(twinfold, few_threads, threads_allowed):
    rows = b"".join(b"%d\n" % key for key in range(400_000))
    flags = ("--by", "k", "--threads", 8, "--device", "cpu")
    environment = os.environ | few_threads(threads_allowed)
    output, said = twinfold.told("group", *flags, stdin=b"k\n" + rows, env=environment)
    assert output == b"k,count\n" + rows.replace(b"\n", b",1\n")
    assert "refused" in said


@pytest.fixture(scope="module")
def few_threads(tmp_path_factory):
    """Gives the environment of a process in which only so many threads can start."""
    library = tmp_path_factory.mktemp("threads") / "few_threads.so"
    source = """
        #include <dlfcn.h>
        #include <errno.h>
        #include <stdlib.h>
        #include <unistd.h>
        typedef int starter(void*, void*, void*, void*);
        int pthread_create(void* thread, void* attributes, void* body, void* argument) {
          static _Atomic int started;
          starter* real = (starter*)dlsym(RTLD_NEXT, "pthread_create");
          if (started++ < atoi(getenv("THREADS_ALLOWED")))
            return real(thread, attributes, body, argument);
          return write(2, "refused", 7) ? EAGAIN : 0;
        }
    """
    line = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(line, input=source.encode(), check=True)
    return lambda count: {"LD_PRELOAD": str(library), "THREADS_ALLOWED": str(count)}
