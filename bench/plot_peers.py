"""Draws the README's plot from what `run.py peers parquet frames --save` wrote, on any machines."""

import argparse
import json
import math
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
from workloads import ON_FILES

PANELS = {
    "peers": "CSV to sorted CSV",
    "parquet": "Parquet, the worst of three writers",
    "frames": "Polars frame to sorted frame",
}
LABELS = {
    "q1": "q1: a sum by 100 keys",
    "q2": "q2: a sum by two keys",
    "q3": "q3: many text keys",
    "q4": "q4: three means",
    "q5": "q5: many integer keys",
    "q6": "q6: median and deviation",
    "q10": "q10: all keys differ",
    "distinct": "a distinct count",
    "repeats": "a distinct count of 100 values",
    "weather": "min, mean and max by 413 keys",
    "doubles": "a sum of 17-digit doubles",
    "skewed": "long skewed keys",
    "words": "a word count",
}
COLOURS = ("#1f6fb2", "#9cc3e4", "#8a8a8a")

Ratios = dict[tuple[str, int], dict[str, float]]  # By suite and cores, then by workload.


def read_ratios(paths: list[Path]) -> Ratios:
    """The faster peer's time over ours. A later result replaces an earlier one."""
    latest = {
        (result["suite"], result["cores"], result["workload"]): result["seconds"]
        for path in paths
        for result in map(json.loads, path.read_text().splitlines())
    }
    ratios: Ratios = defaultdict(dict)
    for (suite, cores, label), seconds in latest.items():
        name = label.partition(",")[0]  # The rest names the file's writer.
        if suite in PANELS and name in LABELS:
            ours = seconds.pop("twinfold")
            found = ratios[suite, cores]
            found[name] = min(found.get(name, math.inf), min(seconds.values()) / ours)
    return ratios


def draw(ratios: Ratios, image: Path) -> None:
    names = [workload.name for workload in ON_FILES]
    machines = sorted({cores for _, cores in ratios})
    height = 0.8 / len(machines)
    figure, panels = plt.subplots(
        1, len(PANELS), figsize=(11, 5), sharex=True, sharey=True, layout="constrained"
    )
    legend = {}
    for axes, (suite, title) in zip(panels, PANELS.items()):
        for place, cores in enumerate(machines):
            found = ratios.get((suite, cores), {})
            rows = [names.index(name) - 0.4 + height * (place + 0.5) for name in found]
            bars = axes.barh(rows, list(found.values()), height, color=COLOURS[place % 3])
            axes.bar_label(bars, fmt="%.1f", padding=3, fontsize=8)
            if found:
                legend[f"{cores} cores"] = bars
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_title(title, fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(names)), [LABELS[name] for name in names])
    panels[0].invert_yaxis()
    panels[-1].legend(legend.values(), legend.keys(), frameon=False, loc="lower right")
    figure.supxlabel("times the speed of the faster of DuckDB and Polars", fontsize=10)
    figure.savefig(image, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    usual_image = Path(__file__).parents[1] / "docs/images/peers.png"
    parser.add_argument("-o", "--output", type=Path, default=usual_image)
    options = parser.parse_args()
    ratios = read_ratios(options.results)
    if not ratios:
        parser.error("those files hold no result of the suites peers, parquet and frames")
    draw(ratios, options.output)


if __name__ == "__main__":
    main()
