"""--log, --names, and fields between runs of blanks."""

import random
import re
from collections import Counter

import pytest
from conftest import lines_of, rows_of

COMMON = [
    '10.0.0.1 - ada [31/Jan/2026:23:58:00 -0700] "GET /a?q=1 HTTP/1.1" 200 512',
    '::1 - - [01/Feb/2026:07:01:30 +0100] "POST /b HTTP/2.0" 304 -',
    '10.0.0.1 - - [01/Feb/2026:07:04:59 +0100] "-" 400 7',
]
AGENTS = [' "https://example.com/" "Agent/1.0 (X11; \\"Linux\\")"', ' "-" "curl"', ' "-" "-"']
COMBINED = "".join(f"{line}{agent}\n" for line, agent in zip(COMMON, AGENTS)).encode()


def test_the_columns_of_a_log(on_device):
    columns = "status,host,user,zone,request,method,path,protocol,referer,user_agent"
    found = on_device(
        "group", "--log", "combined", "--by", columns, "--sum", "bytes", stdin=COMBINED
    )
    assert rows_of(found)[:2] == [
        ["200", "10.0.0.1", "ada", "-0700", "GET /a?q=1 HTTP/1.1", "GET", "/a?q=1", "HTTP/1.1"]
        + ["https://example.com/", 'Agent/1.0 (X11; "Linux")', "512"],
        ["304", "::1", "-", "+0100", "POST /b HTTP/2.0", "POST", "/b", "HTTP/2.0", "-", "curl", ""],
    ]


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        (["--by", "time:5min"], "2026-01-31T23:55,1 2026-02-01T07:00,2"),
        (["--by", "time:hour", "--timezone", "UTC"], "2026-02-01T06,3"),
        (["--where", "time > 2026-02-01T06:30Z", "--sum", "bytes"], "512"),
        (["--agg", "n = count(user)", "--agg", "s = max(time) - min(time)"], "1,3390"),
        (["--where", "path is not null", "--by", "split_part(path, '?', 1)"], "/a,1 /b,1"),
    ],
)
def test_queries_on_both_forms(on_device, flags, lines):
    for form, log in [("common", "\n".join(COMMON).encode()), ("combined", COMBINED)]:
        assert lines_of(on_device("group", "--log", form, *flags, stdin=log))[1:] == lines.split()


def test_a_long_log(every_way, tmp_path):
    roll = random.Random(1)
    paths = [f"/{'p' * roll.randrange(70)}{roll.randrange(99)}" for _ in range(5000)]
    lines = (COMMON[0].replace("/a?q=1", path) + roll.choice(AGENTS) + "\n" for path in paths)
    (tmp_path / "access.log").write_text("".join(lines))
    found = every_way("group", tmp_path / "access.log", "--log", "combined", "--by", "path")
    assert rows_of(found) == [[path, str(n)] for path, n in sorted(Counter(paths).items())]


def test_what_is_no_such_log(twinfold, trips):
    assert "trips.csv:1" in twinfold.fails(1, "group", trips, "--log", "common")
    assert "--log common" in twinfold.fails(
        1, "group", "--log", "combined", stdin=COMMON[0].encode()
    )
    assert "combined" in twinfold.fails(2, "group", trips, "--log", "apache")


def test_a_log_that_is_read_as_a_table_is_pointed_to_its_flag(twinfold):
    assert "--log combined" in twinfold.told("describe", stdin="\n".join(COMMON).encode())[1]


def test_names(on_device, tmp_path):
    flags = ["group", "--names", "k,v", "--by", "k", "--sum", "v"]
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for path in files:
        path.write_text("a,1\nb,2\n")
    assert on_device.told(*flags, *files) == (b"k,sum_v\na,2\nb,4\n", "")
    assert "--names" in on_device.fails(1, *flags, stdin=b"a,1,x\nb,2,y\n")
    found, remarks = on_device.told(*flags[:-2], stdin=b"city,fare\na,1.5\nb,2.5\n")
    assert (rows_of(found)[-1], "header" in remarks) == (["city", "1"], True)


def fields_of(line):
    """Two backslashes stay two, and escape nothing."""
    found = re.findall(r'"((?:\\.|[^"\\])*)"|([^ \t]+)', line)
    return tuple(bare or quoted.replace('\\"', '"') for quoted, bare in found)


@pytest.mark.parametrize("share_quoted", [0, 0.02, 0.5])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_blanks_at_every_place_in_a_block(on_device, share_quoted, line_end):
    roll = random.Random(7)

    def blanks(*lengths):
        return "".join(roll.choices(" \t", [5, 1], k=roll.choice(lengths)))

    def field():
        length = roll.choice([0, 1, 2, 5, 9, 61, 62, 63, 64, 130])
        if roll.random() < share_quoted:
            return '"' + "".join(roll.choices(["a", "é", " ", "\t", '\\"', "\\\\"], k=length)) + '"'
        return "w" + "".join(roll.choices('ab,"', [9, 9, 1, share_quoted], k=length))

    lines = [
        blanks(0, 0, 1, 70)
        + blanks(1, 1, 2, 64).join([field(), field()])
        + blanks(1, 3, 129)
        + field()
        + blanks(0, 0, 1, 65)
        for _ in range(1500)
    ]
    text = "".join(line + line_end * roll.choice([1] * 9 + [2]) for line in lines).rstrip("\r\n")
    flags = ["--delimiter", "space", "--names", "a,b,c", "--by", "a,b,c", "--chunk-size", "16K"]
    found = rows_of(on_device("group", *flags, stdin=text.encode()))
    assert {tuple(row[:3]): int(row[3]) for row in found} == Counter(map(fields_of, lines))
