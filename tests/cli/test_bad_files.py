"""Files that cannot be read rightly get a message that names the cause."""

import bz2
import gzip
import io
import lzma
import random
import resource
import subprocess
import tarfile
import zipfile

import pytest

SUM = ("group", "--by", "k", "--sum", "v")
TABLE = b"k,v\n" + b"".join(b"a,%d\n" % row for row in range(300_000))
PAST_THE_SAMPLE = b"a;1\n" * 300_000


def zipped(name, content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr(name, content)
    return archive.getvalue()


def tarred(content):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as members:
        member = tarfile.TarInfo("a.csv")
        member.size = len(content)
        members.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]


PACKED = gzip.compress(TABLE, 1)
STORED = gzip.compress(TABLE, 0)

REFUSED = {
    "cut-off gzip": (PACKED[:-2000], "the gzip archive is cut off"),
    "gzip with no checksum": (PACKED[:-8], "the gzip archive is cut off"),
    "gzip damaged into a bad row": (flipped(STORED, STORED.index(b"a,5000\n") + 1), "is damaged"),
    "gzip with more after it": (PACKED + b"more", "the gzip archive is damaged"),
    "cut-off zstd": (b"\x28\xb5\x2f\xfd\x04\x58", "the zstd archive is cut off"),
    "binary": (random.Random(1).randbytes(5000), "this is a binary file"),
    "xlsx": (zipped("xl/workbook.xml", ""), "an Excel workbook (.xlsx)"),
    "parquet": (b"PAR1\x15\x04\x15\x20", "Parquet file is cut off"),
    "unmarked utf-16": ("k,v\na,1\n".encode("utf-16-le"), "Give --encoding UTF-16LE"),
    "cut-off utf-16": ("k,v\na,1".encode("utf-16")[:-1], ":2: it ends in the middle of a char"),
    "only thousands or decimals": (b'k,v\na,2\na,"1,234"\n', ':3:4: column "v" holds "1,234": its'),
    "the same with a point": (b"k;v\na;1.200\n", "--decimal point or --decimal comma"),
    "a late doubtful number": (b"k;v\n" + PAST_THE_SAMPLE + b"a;1.200\n", ":300002:3: "),
    "two decimal marks": (b"k;v\na;1,5\na;2.5\n", ':3:3: column "v" holds "2.5": it has a decimal'),
    "a late decimal comma": (b"k;v\n" + PAST_THE_SAMPLE + b"a;2,5\n", "--decimal comma"),
    "two symbols": ("k,v\na,$1\na,€2\n".encode(), 'symbol "€", but the column\'s is "$"'),
    "a late symbol": (b"k;v\n" + PAST_THE_SAMPLE + b"a;$2\n", "give --symbol '$'"),
    "a late cell after a last delimiter": (b"k,v\na,1,\na,2,\na,3,4\n", ":4: the row has 3 fields"),
    "a name that two columns share": (b"K,v, k\n", 'columns 1 and 3 are both called "k"'),
    "an unknown name": (b"alpha,beta,key,v\n", 'nearest names on line 1 are "v", "key", '),
    "too many digits": (b"k,v\na," + b"1" * 1001, "out of range"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_cause_is_named(on_device, name):
    data, cause = REFUSED[name]
    assert cause in on_device.fails(1, *SUM, stdin=data)


@pytest.mark.parametrize(
    "data",
    [
        zipped("a.csv", "k,v\na,3\n"),
        tarred(b"k,v\na,3\n"),
        lzma.compress(b"k,v\na,3\n"),
        bz2.compress(b"k,v\na,3\n"),
    ],
    ids=["zip", "tar", "xz", "bzip2"],
)
def test_the_conversion_that_is_offered_works(twinfold, tmp_path, data):
    path = tmp_path / "it's a file"
    path.write_bytes(data)
    conversion = twinfold.fails(1, *SUM, path).split("way in: ")[1].split(" | twinfold")[0]
    converted = subprocess.check_output(conversion, shell=True)
    assert twinfold(*SUM, stdin=converted) == b"k,sum_v\na,3\n"


def test_a_wrong_encoding_is_named_after_any_earlier_fault(on_device):
    data = TABLE + b"\x81,1\n"
    message = on_device.fails(1, *SUM, "--encoding", "cp1252", stdin=data)
    assert r":300002: the bytes \x81\x2C are not cp1252" in message
    message = on_device.fails(1, *SUM, "--encoding", "cp1252", stdin=TABLE + b"a,x\n\x81,1\n")
    assert ":300002:3: " in message
    assert "iconv -l" in on_device.fails(2, *SUM, "--encoding", "klingon")


def test_files_may_not_differ_in_their_symbols(on_device, tmp_path):
    paths = [tmp_path / name for name in "abc"]
    for path, cell in zip(paths, ["1", "$2", "£3"]):
        path.write_text(f"k,v\na,{cell}\n")
    assert f'{paths[2]}: column "v" has the symbol "£"' in on_device.fails(1, *SUM, *paths)


def test_the_first_fault_wins_when_archives_unpack_together(on_device, tmp_path):
    first, second = tmp_path / "first.gz", tmp_path / "second.gz"
    first.write_bytes(gzip.compress(TABLE + b"a,late\n", 1))
    second.write_bytes(gzip.compress(b"k,v\na,early\n"))
    assert f"{first}:300002:3: " in on_device.fails(1, *SUM, first, second, "--threads", 3)


@pytest.mark.parametrize("chunk_size", ["7", "64K"])
def test_bad_rows_are_skipped_whole_and_the_first_are_named(on_device, chunk_size):
    data = b"k,v,w\n" + b"a,1,1\na,1,x\nb\na,1,1,1\n" * 50
    flags = ("--sum", "w", "--count", "--skip-bad-rows", "--chunk-size", chunk_size)
    output, said = on_device.told(*SUM, *flags, stdin=data)
    assert output == b"k,sum_v,sum_w,count\na,50,50,50\n"
    count, *places = said.splitlines()
    assert "skipped 150 bad rows" in count
    assert [int(place.split(":")[1]) for place in places] == [3, 4, 5, 7, 8]


def test_skipping_does_not_hide_what_is_not_the_rows_fault(on_device):
    assert "--decimal" in on_device.fails(1, *SUM, "--skip-bad-rows", stdin=b"k;v\na;1.200\n")
    assert "never closed" in on_device.fails(1, *SUM, "--skip-bad-rows", stdin=b'k,v\n"a,1\nb,2\n')


def test_a_log_line_may_not_leave_a_quote_open(on_device):
    data = b'k v\na 1\n"a 2\na 4\n'
    flags = (*SUM, "--delimiter", "space")
    assert ":3: a quote is not closed on its line" in on_device.fails(1, *flags, stdin=data)
    assert on_device(*flags, "--skip-bad-rows", stdin=data) == b"k,sum_v\na,5\n"


@pytest.mark.parametrize(
    ("start", "repeated", "mebibytes", "cause"),
    [
        (b"k,v\na,", b"x", 4000, "longer than the limit of 256 MiB"),
        (b"k,v\na,1\n", b",x", 100, ":3: the row has more fields than the limit of 100000"),
        (b"", b"k,", 4000, ":1: the row has more fields than the limit of 100000"),
        (b"k,v\na,", b"1", 100, "out of range"),
        (b"k,v\na,1e", b"9", 100, "out of range"),
    ],
    ids=["row", "fields", "columns", "digits", "exponent"],
)
def test_what_is_past_a_limit_is_refused_in_bounded_memory_and_time(
    twinfold, is_sanitized, start, repeated, mebibytes, cause
):
    if is_sanitized:
        pytest.skip("the sanitizer takes memory of its own")

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1200 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    mebibyte = gzip.compress(repeated * ((1 << 20) // len(repeated)))
    data = gzip.compress(start) + mebibyte * mebibytes
    flags = ("--device", "cpu", "--threads", 2, "--memory", "1G")
    assert cause in twinfold.fails(1, *SUM, *flags, stdin=data, preexec_fn=limit)


def test_the_most_columns_are_read(on_device, tmp_path):
    header = ",".join(f"c{column}" for column in range(100_000))
    row = ",".join(map(str, range(100_000)))
    paths = [tmp_path / "lower", tmp_path / "upper"]
    paths[0].write_text(f"{header}\n{row}\n")
    paths[1].write_text(f"{header.upper()}\n{row}\n")
    assert on_device("group", *paths, "--sum", "c99999") == b"sum_c99999\n199998\n"
