"""Draws the manual's plot from the times that `compare.py gpu --save` wrote."""

import argparse
import csv
from pathlib import Path

import matplotlib.pyplot as plt
from results import Results, Timing

CALLS = [
    "segment_ids",
    "repeat",
    "for_each_item",
    "run_counts",
    "run_length_encode",
    "reduce int",
    "scan int",
    "repeat rows",
    "reduce rows",
]
BARS = [("Twinfold", "twinfold", "#1f6fb2", -0.2), ("the best peer", "", "#b8b8b8", 0.2)]


def read(path: Path) -> Results:
    with path.open(newline="") as file:
        rows = list(csv.reader(file))
    return Results([Timing(row[0], row[1], row[2], float(row[3]), int(row[4])) for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", type=Path)
    parser.add_argument("card", help="the GPU's name, for the caption")
    parser.add_argument("--output", type=Path, default=Path("docs/images/segments.png"))
    options = parser.parse_args()

    results = read(options.times)
    shapes = [shape for shape in results.shapes if shape != "small"]
    figure, panels = plt.subplots(
        1, len(shapes), sharex=True, sharey=True, figsize=(11, 4.2), layout="constrained"
    )
    for panel, shape in zip(panels, shapes):
        for label, contestant, colour, shift in BARS:
            shares = [results.share(shape, call, contestant) for call in CALLS]
            panel.barh(
                [row + shift for row in range(len(CALLS))], shares, 0.4, color=colour, label=label
            )
        panel.axvline(100, color="black", linewidth=0.6)
        panel.set_title(shape)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(CALLS)), CALLS)
    panels[0].invert_yaxis()
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False
    )
    figure.supxlabel(f"percent of a device copy's bandwidth, {options.card}")
    figure.savefig(options.output, dpi=90)


if __name__ == "__main__":
    main()
