"""--plot with -o NAME.svg."""

from xml.etree import ElementTree

import pytest


@pytest.fixture
def chart(twinfold, tmp_path):
    """Gives a function that finds the chart's elements by their tag."""

    def draw(table, flags):
        path = tmp_path / "chart.svg"
        twinfold("group", *flags.split(), "--plot", "-o", path, stdin=table.encode())
        root = ElementTree.parse(path).getroot()
        return lambda tag: root.findall(f".//{{*}}{tag}")

    return draw


def test_bars_are_in_proportion_and_labels_are_escaped(chart):
    find = chart("k,v\n<a&b>,30\nc\x01,10\nd,-20\n", "--by k --sum v --total")
    widths = [float(each.get("width")) for each in find("rect")[-3:]]
    assert [30 * each / widths[0] for each in widths] == pytest.approx([30, 10, 20], abs=0.05)
    labels = [each.text for each in find("text")]
    assert ("<a&b>" in labels, "Total" in labels, find("polyline")) == (True, False, [])


@pytest.mark.parametrize("flags", ["--by ts:day,k", "--by ts --pivot k"])
def test_time_gets_a_line_for_each_value(chart, flags):
    table = (
        "ts,k,v\n2026-01-01,a,1\n2026-01-02,a,3\n2026-01-05,a,2\n2026-01-01,b,5\n2026-01-05,b,5\n"
    )
    first, second = (
        [tuple(map(float, point.split(","))) for point in line.get("points").split()]
        for line in chart(table, f"{flags} --sum v")("polyline")
    )
    (x0, y0), (x1, y1), (x2, y2) = first
    assert ((x2 - x0) / (x1 - x0), (y0 - y1) / (y0 - y2)) == pytest.approx((4, 2), abs=0.02)
    assert [x for x, _ in second] == [x0, x2]
    assert second[0][1] == second[1][1] < y1


@pytest.mark.parametrize("part", ["year", "quarter", "month", "week", "hour", "5min"])
def test_every_bucket_is_time(chart, part):
    assert (
        len(chart("ts\n2025-03-01T10:00\n2026-03-01T10:00\n", f"--by ts:{part}")("polyline")) == 1
    )


@pytest.mark.parametrize(("keys", "most", "tag"), [("k", 500, "rect"), ("day,k", 24, "polyline")])
def test_the_most_that_is_drawn(twinfold, chart, tmp_path, keys, most, tag):
    table = "day,k\n" + "".join(f"2026-01-01,k{i}\n" for i in range(most))
    assert len(chart(table, f"--by {keys}")(tag)) >= most
    flags = ["--by", keys, "--plot", "-o", tmp_path / "more.svg"]
    assert str(most) in twinfold.fails(2, "group", *flags, stdin=f"{table}2026-01-01,z\n".encode())
    assert not (tmp_path / "more.svg").exists()
