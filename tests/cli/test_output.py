import contextlib
import csv
import io
import json
import os
import pty
import resource
import signal
import subprocess
import time

import pytest


def test_the_format_follows_the_extension(twinfold, trips, tmp_path):
    def written(name, *flags):
        assert twinfold("group", trips, "--by", "city", "-o", tmp_path / name, *flags) == b""
        return (tmp_path / name).read_text()

    assert written("a.csv") == written("a") == "city,count\nBern,1\nOslo,3\n"
    assert written("a.TSV") == written("a.csv", "--format", "tsv")
    assert written("a.tsv") == "city\tcount\nBern\t1\nOslo\t3\n"
    assert json.loads(written("a.json"))[1] == {"city": "Oslo", "count": 3}


def read_until_closed(terminal):
    shown = b""
    with contextlib.suppress(OSError):
        while more := os.read(terminal, 4096):
            shown += more
    os.close(terminal)
    return shown.replace(b"\r\n", b"\n")


def test_a_terminal_gets_a_table(twinfold, trips):
    ours, theirs = pty.openpty()
    twinfold("group", trips, "--by", "city", stdout=theirs)
    os.close(theirs)
    assert read_until_closed(ours) == b"city  count\n----  -----\nBern      1\nOslo      3\n"


@pytest.mark.parametrize("pause", [0, 1.3])
def test_long_work_shows_progress_on_a_terminal(twinfold, pause):
    ours, theirs = pty.openpty()
    line = twinfold.line("count", "--device", "cpu")
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=theirs
    ) as run:
        os.close(theirs)
        lines = b"x\n" * 1_000_000 if pause else b"x\n"
        run.stdin.write(lines)
        time.sleep(pause)
        output, _ = run.communicate(lines)
    assert output == b"line,count\nx,%d\n" % len(lines)
    shown = read_until_closed(ours)
    assert (b"reading" in shown and shown.endswith(b"\r\x1b[K")) if pause else shown == b""


def test_a_failed_run_leaves_the_old_file_alone(twinfold, trips, tmp_path):
    old = tmp_path / "old.csv"
    old.write_text("kept")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    twinfold.fails(1, "group", trips, "--sum", "city", "-o", old)
    message = twinfold.fails(1, "count", trips, "-o", old, preexec_fn=limit_file_size)
    assert "cannot write" in message
    assert old.read_text() == "kept"
    assert sorted(tmp_path.iterdir()) == [old, trips]


def test_ctrl_c_leaves_the_old_file_and_no_other(twinfold, tmp_path):
    old = tmp_path / "old.csv"
    old.write_text("kept")
    line = twinfold.line("count", "-o", old, "--device", "cpu")
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        run.stdin.write(b"x\n" * 2_000_000)  # More than a pipe holds, so the run has begun.
        run.send_signal(signal.SIGINT)
        assert run.wait() == -signal.SIGINT
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "kept")


@pytest.mark.parametrize("name", ["out.xlsx", "out.Feather", "out.csv.xz"])
def test_text_is_not_put_under_the_name_of_another_format(twinfold, trips, tmp_path, name):
    assert "cannot be written" in twinfold.fails(2, "group", trips, "-o", tmp_path / name)
    assert list(tmp_path.iterdir()) == [trips]


ODD_KEYS = [
    "",
    " ",
    "=1+1",
    " -2",
    "@a",
    "\t+b",
    "a;=b",
    'q"',
    "a,b",
    "x\r",
    "\n",
    "\0",
    "\ufeff",
    "é",
]


def table_of(name, keys):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([(name, "v"), *((key, -1) for key in keys)])
    return text.getvalue().encode()


@pytest.mark.parametrize("form", ["csv", "tsv"])
def test_the_output_reads_back_to_the_same_keys(on_device, form):
    written = on_device("group", "--by", 1, "--format", form, stdin=table_of("a;b|c", ODD_KEYS))
    found = json.loads(on_device("group", "--by", 1, "--format", "json", stdin=written))
    assert [row["a;b|c"] for row in found] == sorted(ODD_KEYS, key=str.encode)


def test_no_text_for_excel_starts_a_formula(on_device):
    data = table_of("=k", ODD_KEYS[:9])
    written = on_device("group", "--by", 1, "--sum", "v", "--format", "excel", stdin=data)
    assert written.decode().split("\n") == [
        "\ufeff'=k,sum_v",
        *(f"{key},-1" for key in ['""', '"\'\t+b"', " ", "' -2", "'=1+1", "'@a"]),
        *(f'"{key}",-1' for key in ["a,b", "a;=b", 'q""']),
        "",
    ]


def test_the_output_may_replace_the_input_through_a_link(twinfold, trips, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(trips)
    trips.chmod(0o600)
    twinfold("group", trips, "-o", link)
    assert link.is_symlink()
    assert (trips.read_text(), trips.stat().st_mode & 0o777) == ("count\n4\n", 0o600)


def test_a_failed_write_is_an_error(twinfold, trips, tmp_path):
    assert "No space left" in twinfold.fails(1, "group", trips, "-o", "/dev/full")
    assert "No such file" in twinfold.fails(1, "group", trips, "-o", tmp_path / "absent/out.csv")
    assert "Is a directory" in twinfold.fails(1, "group", trips, "-o", tmp_path)


def test_a_closed_pipe_ends_it_quietly(twinfold, trips):
    reader, writer = os.pipe()
    os.close(reader)
    done = twinfold.run("count", trips, stdout=writer, restore_signals=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")
