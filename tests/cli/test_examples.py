"""Each example against a plain loop."""

import random
import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def example(build, on_device):
    def run(name, *arguments):
        line = [build / "examples" / name, on_device.device, *map(str, arguments)]
        return subprocess.check_output(line, text=True).splitlines()

    return run


@pytest.fixture
def books(tmp_path):
    roll = random.Random(1)
    words = ["".join(roll.choices("abc", k=roll.randint(1, 9))) for _ in range(500)]
    paths = [tmp_path / "one.txt", tmp_path / "two.txt"]
    for path in paths:
        lines = (" ".join(roll.choices(words, k=roll.randint(0, 8))) for _ in range(700))
        path.write_text("\n".join(lines))
    return paths


def to_float(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def write_rows(path, count, width, roll):
    """Small whole numbers, so that floats hold their products exactly."""
    rows = [[roll.randint(-50, 50) for _ in range(width)] for _ in range(count)]
    path.write_bytes(b"".join(struct.pack(f"{width}f", *row) for row in rows))
    return rows


def test_string_match(example, books):
    expected = [
        f"{path}:{line.start()}:{line[0]}"
        for path in books
        for line in re.finditer(".+", path.read_text())
        if "aab c" in line[0]
    ]
    assert len(expected) > 10
    assert example("string_match", "aab c", *books) == expected


def test_inverted_index(example, books):
    places = {}
    for path in books:
        for word in re.finditer(r"\S+", path.read_text()):
            places.setdefault(word[0], [word[0]]).append(f"{path}:{word.start()}")
    assert example("inverted_index", *books) == [" ".join(places[word]) for word in sorted(places)]


def test_page_views(example, tmp_path):
    roll = random.Random(1)
    pages = [f"/wiki/{int(roll.paretovariate(0.5))}" for _ in range(3000)]
    log = tmp_path / "access.log"
    log.write_text("".join(f'::1 - - [1/Mar/2026 +0] "GET {p} HTTP/1.1" 200 5\n' for p in pages))
    views = Counter(pages)
    expected = [
        f"{1 + sum(other > views[page] for other in views.values())} {views[page]} {page}"
        for page in sorted(views, key=lambda page: (-views[page], page))
    ]
    assert example("page_views", log) == expected


def test_similarity(example, tmp_path):
    roll = random.Random(1)
    topics = write_rows(tmp_path / "topics", 9, 64, roll)
    expected = []
    for document in write_rows(tmp_path / "documents", 300, 64, roll):
        scores = [sum(a * b for a, b in zip(document, topic)) for topic in topics]
        expected.append(f"{scores.index(max(scores))} {max(scores)}")
    assert example("similarity", tmp_path / "topics", tmp_path / "documents") == expected


def test_k_means(example, tmp_path):
    points = write_rows(tmp_path / "points", 500, 8, random.Random(1))
    centres = points[:5]
    for _ in range(4):
        members = [[] for _ in centres]
        for point in points:
            distances = [sum((a - b) ** 2 for a, b in zip(point, centre)) for centre in centres]
            members[distances.index(min(distances))].append(point)
        centres = [[to_float(sum(axis) / len(own)) for axis in zip(*own)] for own in members]
    found = example("k_means", tmp_path / "points", 5, 4)
    assert [[to_float(float(number)) for number in line.split()] for line in found] == centres


@pytest.mark.parametrize("where", ["cpu", "gpu"])
def test_the_tutorial(build, request, tmp_path, where):
    if where == "gpu":
        request.getfixturevalue("gpu")
    page = (ROOT / "docs/tutorial.md").read_text()
    for path in (ROOT / "examples/tutorial").iterdir():
        assert path.read_text() in page

    def run(visits):
        (tmp_path / "visits.csv").write_text(visits)
        done = subprocess.run([build / "examples/gaps", where], cwd=tmp_path, capture_output=True)
        return (done.stdout + done.stderr).decode()

    visits, output, message = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
    assert run(visits) == output
    assert run(visits + "bo,soon\n") == message
