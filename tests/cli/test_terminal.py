"""What a terminal shows: tables that fit, bars, and help."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import unicodedata

import pytest
from conftest import lines_of
from test_output import read_until_closed


@pytest.fixture
def shown(twinfold, tmp_path):
    """The lines that `group` writes to a terminal of that width."""

    def run(table, flags, width=80):
        (tmp_path / "t.csv").write_text(table)
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        line = twinfold.line("group", tmp_path / "t.csv", *flags.split())
        settings = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
        with subprocess.Popen(line, stdout=theirs, env=settings) as process:
            os.close(theirs)
            output = read_until_closed(ours)
        assert process.returncode == 0
        return lines_of(output)

    return run


def numbered(count):
    return "k\n" + "".join(f"{i}\n" for i in range(count))


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(each) == "W" else 1 for each in line)


def test_decimal_points_line_up(shown):
    assert shown("k,v\na,1.125\nb,-200\nc,30.5\n", "--by k --sum v")[2:] == [
        "a     1.125",
        "b  -200",
        "c    30.5",
    ]


@pytest.mark.parametrize("width", [30, 61, 200])
def test_long_cells_are_cut_to_fit(shown, width):
    lines = shown(f"k,v\n{'日本' * 40},123456789\n{'x' * 90},1\n", "--by k --sum v", width)
    assert max(map(width_of, lines)) <= width
    assert ("…" in lines[3], lines[3].endswith(" 123456789")) == (width < 200, True)


def test_columns_that_do_not_fit_are_left_out(shown):
    lines = shown(numbered(30), "--pivot k", width=60)
    assert max(map(len, lines)) <= 60
    assert (lines[0].split()[:3], "30 columns" in lines[-1]) == (["0", "1", "2"], True)


@pytest.mark.parametrize(
    ("rows", "flags", "is_whole"),
    [
        (40, "", True),
        (41, "", False),
        (1000, "--limit 1000", True),
        (1001, "--limit 1001", False),
        (50, "--top 50", True),
        (50, "--format table", True),
    ],
)
def test_a_long_result_shows_its_ends(shown, rows, flags, is_whole):
    lines = shown(numbered(rows), f"--by k {flags}")
    keys = [line.split()[0] for line in lines[2:]]
    if is_whole:
        assert keys == list(map(str, range(rows)))
    else:
        assert keys[:-1] == list(map(str, [*range(20), "…", *range(rows - 20, rows)]))
        assert f"{rows} rows" in lines[-1]


def test_bars_are_in_proportion_and_leave_out_the_total(shown):
    table = "k,v\na,40\nb,10\nc,0\nd,\n"
    lines = shown(table, "--by k --sum v --plot --total")
    assert [line.count("█") for line in lines[2:]] == [40, 10, 0, 0, 0]
    assert max(map(len, shown(table, "--by k --sum v --plot", width=30))) == 30


def test_a_negative_bar_ends_where_the_others_start(shown):
    gain, loss = shown("k,v\na,30\nb,-10\n", "--by k --sum v --plot")[2:]
    assert (gain.count("█"), loss.count("▒"), len(loss)) == (30, 10, gain.index("█"))


def test_waiting_for_typed_rows_is_said(twinfold):
    ours, theirs = pty.openpty()
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(twinfold.line("group", "--sum", "v"), stdin=theirs, **pipes) as process:
        has_spoken = select.select([process.stderr], [], [], 60)[0]
        os.write(ours, b"v\n1\n2\n\x04")
        output, remarks = process.communicate(timeout=60)
    os.close(ours)
    os.close(theirs)
    assert (bool(has_spoken), output, b"standard input" in remarks) == (True, b"sum_v\n3\n", True)
    assert twinfold.told("group", stdin=b"v\n1\n")[1] == ""


@pytest.mark.parametrize("command", ["group", "count", "describe", "train", "predict", "plan"])
def test_help_is_one_screen_with_examples_first(twinfold, command):
    short, whole = (twinfold(command, flag).decode() for flag in ("--help", "--help-all"))
    assert len(short.splitlines()) <= 24
    assert short.index(f"Examples:\n  twinfold {command}") < short.index("\n  -")
    assert "--help-all" in short
    assert whole.count("\n  -") > short.count("\n  -")
