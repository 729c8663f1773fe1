import csv
import gzip
import io
import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest
from conftest import rows_of


def debian_file(path, package):
    """TWINFOLD_DEBIAN_FILES names a folder of copies, for a machine that lacks the packages."""
    found = Path(os.environ.get("TWINFOLD_DEBIAN_FILES", Path(path).parent), Path(path).name)
    if not found.exists():
        pytest.skip(f"the package {package} is not installed")
    return found


def test_the_ieee_registry(on_device):
    path = debian_file("/usr/share/ieee-data/oui.csv", "ieee-data")
    expected = Counter(row[2] for row in rows_of(path.read_bytes(), "latin-1"))
    found = rows_of(on_device("group", path, "--by", "Organization Name"), "latin-1")
    assert found == [[name, str(count)] for name, count in sorted(expected.items())]
    if path.stat().st_size == 3_018_430:  # The release of 2022-08-27.
        assert (len(found), expected.total()) == (18_753, 32_530)


def test_the_words_of_a_dictionary(on_device):
    text = gzip.decompress(debian_file("/usr/share/dictd/gcide.dict.dz", "dict-gcide").read_bytes())
    expected = sorted(Counter(text.split()).items(), key=lambda item: (-item[1], item[0]))
    found = rows_of(on_device("count", "--words", stdin=text), "latin-1")
    assert [(word.encode("latin-1"), int(count)) for word, count in found] == expected
    assert (len(found), sum(count for _, count in expected)) == (668_163, 5_399_736)


def test_the_billion_row_samples(on_device, public_data):
    samples = sorted(public_data.glob("1brc/measurements-*.txt"))
    assert len(samples) == 12
    flags = "--no-header --by 1 --min 2 --mean 2 --max 2 --round 1 --format json".split()
    station = re.compile(r"(?:\{|, )(.+?)=(-?[\d.]+)/(-?[\d.]+)/(-?[\d.]+)")
    for sample in samples:
        listed = station.findall(sample.with_suffix(".out").read_text())
        expected = {name: list(map(float, values)) for name, *values in listed}
        rows = json.loads(on_device("group", sample, *flags))
        assert {row.pop("1"): list(row.values()) for row in rows} == expected, sample


def test_flights_beside_the_csv_module(on_device, public_data):
    text = gzip.decompress((public_data / "tables/flights.csv.gz").read_bytes())
    totals = Counter()
    for row in csv.DictReader(io.StringIO(text.decode())):
        totals[int(row["month"]), row["carrier"]] += int(row["distance"])
    found = rows_of(on_device("group", "--by", "month,carrier", "--sum", "distance", stdin=text))
    assert found == [
        [str(month), name, str(total)] for (month, name), total in sorted(totals.items())
    ]


def test_csv_spectrum(on_device, public_data):
    folder = public_data / "csv-spectrum"
    # The expected result of location_coordinates is not that of its CSV.
    paths = [path for path in folder.glob("csvs/*.csv") if path.stem != "location_coordinates"]
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((folder / "json" / f"{path.stem}.json").read_text())
        output = on_device("group", path, "--by", ",".join(expected[0]), "--format", "json")
        found = [row for row in json.loads(output) for _ in range(row.pop("count"))]
        assert sorted(found, key=str) == sorted(expected, key=str), path.name
