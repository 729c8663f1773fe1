"""count --ignore-case and --strip-punctuation, against Python's own Unicode tables."""

import unicodedata
from collections import Counter

import pytest
from conftest import rows_of

# Those of Unicode 3.2, which every Python and every utf8proc knows.
CHARACTERS = [
    each
    for each in map(chr, range(0x21, 0x20000))
    if unicodedata.ucd_3_2_0.category(each) not in ("Cn", "Cs", "Co", "Lo")
]
PUNCTUATION = "".join(each for each in CHARACTERS if unicodedata.category(each)[0] == "P")


@pytest.mark.parametrize("flags", ["--ignore-case", "--strip-punctuation", "both"])
def test_every_character(on_device, flags):
    flags = ["--ignore-case", "--strip-punctuation"] if flags == "both" else [flags]
    words = [word for each in CHARACTERS for word in (each, f"{each}longer{each}than8{each}")]
    text = " ".join(words).encode()
    if "--strip-punctuation" in flags:
        words = [word.strip(PUNCTUATION) for word in words]
    if "--ignore-case" in flags:
        words = [word.casefold() for word in words]
    expected = sorted(Counter(filter(None, words)).items(), key=lambda item: (-item[1], item[0]))
    found = rows_of(on_device("count", "--words", *flags, stdin=text))
    assert found == [[word, str(count)] for word, count in expected]


def test_bytes_that_are_not_utf8_stay(on_device):
    text = b"\xc9T\xc9. \xc9t\xc9 \xe2\x80 A\xe2\x80\x9c\x9c \xe0\x80\xa1"
    assert on_device("count", "--words", "--ignore-case", "--strip-punctuation", stdin=text) == (
        b"word,count\n\xc9t\xc9,2\na\xe2\x80\x9c\x9c,1\n\xe0\x80\xa1,1\n\xe2\x80,1\n"
    )


def test_lines_and_their_order(on_device):
    text = "Straße 1\nSTRASSE 1\nb\n\nB\nb\na\n".encode()
    count = ["count", "--ignore-case"]
    assert on_device(*count, "--limit", 2, stdin=text) == b"line,count\nb,3\nstrasse 1,2\n"
    assert on_device(*count, "--sort", "count,line:desc", "--limit", 3, stdin=text) == (
        b'line,count\na,1\n"",1\nstrasse 1,2\n'
    )
    assert "Give --words too" in on_device.fails(2, "count", "--strip-punctuation")
