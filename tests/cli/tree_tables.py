"""Tables for the tests of `train` and `predict`."""

import csv
import io
import random

CITIES = ["Oslo", "Bern", "Evora", 'a "b", c', "10", "Zurich"]
TARGETS = ["price", "sold", "kind", "visits"]


def houses(count, seed=1):
    """Rows with missing cells, and a target for each objective."""
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        area = round(draw.uniform(20, 200), 1)
        age = draw.choice(["", *range(0, 80, 7)])
        city = draw.choice([*CITIES, ""])
        price = area * (3 + len(city)) + (-90 if age == "" else -age) + draw.gauss(0, 30)
        rows.append(
            {
                "id": f"h{number}",
                "area": area,
                "age": age,
                "city": city,
                "price": round(price, 2),
                "sold": "yes" if price > 750 else "no",
                "kind": "flat" if area < 70 else "villa" if price > 1000 else "hütte",
                "visits": int(abs(price) / 200 + draw.random()),
            }
        )
    return rows


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def read(output):
    return list(csv.DictReader(io.StringIO(output.decode())))


def learn(target, rounds=8):
    """The flags that train on `houses` for one of its targets."""
    others = [name for name in ["id", *TARGETS] if name != target]
    return ["--target", target, "--ignore", ",".join(others), "--rounds", rounds]
