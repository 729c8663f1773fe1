"""The files that the manual's examples name."""

import random
from pathlib import Path

TRIPS = """city,vendor,driver,ts,fare,tip,distance
Oslo,a,ada,2026-01-31T14:05,10.5,1,3.2
Bern,b,bo,2026-02-01T08:00,7,,0.8
Oslo,a,ada,2026-02-02T23:59,0.1,2,1.5
Oslo,b,cy,2025-12-24T17:30,0.2,0,0.1
Bern,a,bo,2026-02-14T12:00,12.5,2.5,4
"""


def write_samples(folder):
    roll = random.Random(1)

    def table(header, row, count=500):
        return "".join(f"{line}\n" for line in [header, *(row() for _ in range(count))])

    def house():
        area, town = roll.randrange(30, 200), roll.randrange(3)
        return f"{area},{['Oslo', 'Bern', 'Graz'][town]},{area * (town + 2)}"

    def flight():
        hour = roll.randrange(24)
        return f"{hour},{'yes' if hour > roll.randrange(24) else 'no'}"

    def visit():
        return f"u{roll.randrange(50)},{roll.randrange(9999)}"

    files = {
        "trips.csv": TRIPS,
        "book.txt": "The cat saw the dog. The dog, it seems, didn't see the cat.\n",
        "llama-70b.csv": (Path(__file__).parents[2] / "examples/llama-70b.csv").read_text(),
        "houses.csv": table("area,town,price", house),
        "new.csv": "area,town\n80,Oslo\n",
        **{f"part-{n}.csv": table("hour,late", flight) for n in range(2)},
        **{f"logs/{n}.csv": table("user,bytes", visit) for n in range(2)},
    }
    (folder / "logs").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
