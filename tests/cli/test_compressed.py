"""Archives of many members or frames, which are unpacked on several threads."""

import collections
import gzip
import random
import struct
import zlib

import pyarrow as pa
import pytest
from conftest import rows_of

RNG = random.Random(5)
PAIRS = [(RNG.randrange(50), RNG.randrange(10**9)) for _ in range(300_000)]
TEXT = ("k,v\n" + "".join(f"{key},{value}\n" for key, value in PAIRS)).encode()
QUERY = ["group", "--by", "k", "--sum", "v", "--last", "v"]


def expected():
    sums = collections.Counter()
    for key, value in PAIRS:
        sums[key] += value
    return [[str(key), str(sums[key]), str(last)] for key, last in sorted(dict(PAIRS).items())]


def member(text, flags=0, fields=b""):
    head = b"\x1f\x8b\x08" + bytes([flags]) + b"\0\0\0\0\0\xff" + fields
    if flags & 2:
        head += struct.pack("<H", zlib.crc32(head) & 0xFFFF)
    packer = zlib.compressobj(1, wbits=-15)
    return (
        head
        + packer.compress(text)
        + packer.flush()
        + struct.pack("<II", zlib.crc32(text), len(text))
    )


def bgzf_block(text):
    size = len(member(text)) + 8
    return member(text, 4, b"\6\0BC\2\0" + struct.pack("<H", size - 1))


def pieces(size):
    return [TEXT[at : at + size] for at in range(0, len(TEXT), size)]


def zstd(text):
    return pa.compress(text, "zstd", asbytes=True)


BGZF = b"".join(map(bgzf_block, pieces(60_000)))
BGZF_END = bgzf_block(b"")
SKIPPABLE_FRAME = struct.pack("<II", 0x184D2A50, 3) + b"abc"
ARCHIVES = {
    "gzip": lambda: gzip.compress(TEXT, 1),
    "members": lambda: b"".join(map(member, pieces(700_001))),
    "long header": lambda: member(TEXT, 2 | 8 | 16, b"n" * 300_000 + b"\0comment\0"),
    "bgzf": lambda: BGZF + BGZF_END,
    "bgzf then gzip": lambda: bgzf_block(TEXT[:999]) + member(TEXT[999:]) + BGZF_END,
    "zstd": lambda: zstd(TEXT),
    "frames": lambda: SKIPPABLE_FRAME.join(map(zstd, pieces(100_003))),
    "uneven frames": lambda: zstd(TEXT[:10]) + zstd(TEXT[10:-10]) + zstd(b"") + zstd(TEXT[-10:]),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_all_of_an_archive_is_read_in_order(twinfold, tmp_path, name):
    path = tmp_path / "archive"
    path.write_bytes(ARCHIVES[name]())
    for threads in (1, 4):
        output, remarks = twinfold.told(*QUERY, path, "--threads", threads)
        assert (rows_of(output), remarks) == (expected(), "")
    assert rows_of(twinfold(*QUERY, "--threads", 3, stdin=path.read_bytes())) == expected()


def flushed_often(text, strategy, level):
    packer = zlib.compressobj(level, wbits=31, strategy=strategy)
    parts = (text[at : at + 400_000] for at in range(0, len(text), 400_000))
    return b"".join(packer.compress(p) + packer.flush(zlib.Z_SYNC_FLUSH) for p in parts) + (
        packer.flush()
    )


@pytest.mark.parametrize(
    ("strategy", "level"),
    [(zlib.Z_DEFAULT_STRATEGY, level) for level in (0, 1, 4)]
    + [(strategy, 1) for strategy in (zlib.Z_FIXED, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE)],
)
def test_threads_share_one_member(twinfold, tmp_path, strategy, level):
    """Blank lines in the middle expand far more than the rows around them."""
    rows = TEXT.partition(b"\n")[2]
    archive = flushed_often(TEXT + b"\n" * 9_000_000 + rows + rows, strategy, level)
    (tmp_path / "archive").write_bytes(archive)
    thrice = [[key, str(3 * int(total)), last] for key, total, last in expected()]
    small_pieces = ["--threads", 6, "--memory", "80M"]
    for flags in (small_pieces, ["--threads", 9]):
        assert rows_of(twinfold(*QUERY, *flags, tmp_path / "archive")) == thrice
    assert rows_of(twinfold(*QUERY, *small_pieces, stdin=archive)) == thrice
    other_checksum = archive[:-8] + bytes([archive[-8] ^ 1]) + archive[-7:]
    assert "checksum" in twinfold.fails(1, *QUERY, *small_pieces, stdin=other_checksum)
    assert "cut off" in twinfold.fails(1, *QUERY, *small_pieces, stdin=archive[:-300_000])


@pytest.mark.parametrize("name", ["gzip", "bgzf", "zstd", "frames"])
def test_an_archive_that_is_cut_off_is_an_error(twinfold, name):
    archive = ARCHIVES[name]()
    for threads in (1, 4):
        for end in (len(archive) * 3 // 4, len(archive) - 1):
            assert "cut off" in twinfold.fails(1, *QUERY, "--threads", threads, stdin=archive[:end])


@pytest.mark.parametrize("name", ["gzip", "bgzf"])
def test_damage_is_an_error(twinfold, name):
    archive = bytearray(ARCHIVES[name]())
    archive[len(archive) * 3 // 4] ^= 0x10
    assert "damaged" in twinfold.fails(1, *QUERY, "--threads", 4, stdin=bytes(archive))


def test_bgzf_without_its_end_marker_gets_a_warning(twinfold):
    output, remarks = twinfold.told(*QUERY, stdin=BGZF)
    assert rows_of(output) == expected()
    assert "no end marker" in remarks


def test_a_window_counts_against_the_memory(twinfold):
    def frame(window_bits):
        block = struct.pack("<I", 8 << 3 | 1)[:3] + b"k,v\na,1\n"
        return b"\x28\xb5\x2f\xfd\0" + bytes([window_bits - 10 << 3]) + block

    assert rows_of(twinfold(*QUERY, "--memory", "64M", stdin=frame(24))) == [["a", "1", "1"]]
    assert "Raise --memory" in twinfold.fails(1, *QUERY, "--memory", "64M", stdin=frame(27))
