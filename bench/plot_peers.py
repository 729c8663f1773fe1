"""Draws the README's plot from the first table of results in docs/benchmarks.md."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"
JOBS = {
    "weather": "min, mean and max by 413 keys",
    "few": "a sum by 100 keys",
    "many": "a sum and a mean by 50,000 keys",
    "unique": "five million groups",
    "words": "a word count",
    "median": "a median and a deviation",
    "distinct": "a distinct count",
}
COLOURS = {"Twinfold": "#1f6fb2", "DuckDB": "#8a8a8a", "Polars": "#c4c4c4"}


def read_seconds() -> dict[str, list[float]]:
    section = (DOCS / "benchmarks.md").read_text().split("## Beside DuckDB and Polars")[1]
    table = next(part for part in section.split("\n\n") if part.startswith("|"))
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    return {row[0]: [float(cell.split()[0]) for cell in row[2:5]] for row in rows}


def main() -> None:
    seconds = read_seconds()
    figure, axes = plt.subplots(figsize=(8, 4.2), layout="constrained")
    for place, (name, colour) in enumerate(COLOURS.items()):
        rows = [row + 0.28 * (place - 1) for row in range(len(JOBS))]
        bars = axes.barh(
            rows, [seconds[job][place] for job in JOBS], 0.28, color=colour, label=name
        )
        axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    axes.set_yticks(range(len(JOBS)), JOBS.values())
    axes.invert_yaxis()
    axes.set_xlabel("seconds from CSV to sorted CSV, on two cores")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(DOCS / "images/peers.png", dpi=100)


if __name__ == "__main__":
    main()
