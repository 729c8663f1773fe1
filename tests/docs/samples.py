"""The files that the manual's examples name."""

import datetime as dt
import random
from pathlib import Path

TRIPS = """city,vendor,driver,ts,fare,tip,distance
Oslo,a,ada,2026-01-31T14:05,10.5,1,3.2
Bern,b,bo,2026-02-01T08:00,7,,0.8
Oslo,a,ada,2026-02-02T23:59,0.1,2,1.5
Oslo,b,cy,2025-12-24T17:30,0.2,0,0.1
Bern,a,bo,2026-02-14T12:00,12.5,2.5,4
"""

BANK = """Account 1234, statement for the first quarter

Date;Payee;Amount
02.01.2026;Salary January;3.200,00
05.01.2026;Rent;-1.150,00
17.01.2026;CORNER MARKET 0412;-84,17
02.02.2026;Salary February;3.200,00
05.02.2026;Rent;-1.150,00
09.02.2026;Corner Market 0977;-112,40
21.02.2026;Railway 5531;-59,90
02.03.2026;Salary March;3.310,50
05.03.2026;Rent;-1.150,00
28.03.2026;Corner Market 0412;-67,03
"""


def access_log():
    roll = random.Random(2)
    paths = ["/", "/", "/", "/search?q=tea", "/search?q=jam", "/cart", "/help"]
    for second in sorted(roll.randrange(1200) for _ in range(600)):
        path = roll.choice(paths)
        status = 500 if roll.random() < (0.2 if path == "/cart" else 0.01) else 200
        time = f"31/Jan/2026:14:{second // 60:02}:{second % 60:02} +0000"
        answer = f'"GET {path} HTTP/1.1" {status} {roll.randrange(200, 9000)}'
        yield f'10.0.0.{roll.randrange(40)} - - [{time}] {answer} "-" "curl/8.5.0"\n'


def orders():
    roll = random.Random(3)
    prices = {"tea": "4.20", "jam": "3.15", "oats": "1.99", "honey": "8.75"}
    yield "placed,region_id,product,price,units\n"
    for _ in range(400):
        day = dt.date(2026, 1, 1) + dt.timedelta(roll.randrange(365))
        product = roll.choice(list(prices))
        yield f"{day},{roll.randint(1, 3)},{product},{prices[product]},{roll.randint(1, 9)}\n"


def write_lake(folder):
    import pyarrow
    import pyarrow.parquet

    roll = random.Random(4)
    start = dt.datetime(2025, 12, 1, tzinfo=dt.timezone.utc)
    times = [start + dt.timedelta(minutes=roll.randrange(90 * 1440)) for _ in range(900)]
    requests = [
        {
            "year": time.year,
            "ts": time,
            "service": roll.choice(["cart", "search"]),
            "user": roll.randrange(200),
            "http": {"status": roll.choice([200] * 19 + [503]), "ms": roll.randrange(5, 400)},
        }
        for time in times
    ]
    pyarrow.parquet.write_to_dataset(pyarrow.Table.from_pylist(requests), folder, ["year"])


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
        "cities.csv": "name,country\nOslo,Norway\nBern,Switzerland\n",
        "access.log": "".join(access_log()),
        "bank.csv": BANK,
        "orders.csv": "".join(orders()),
        "regions.csv": "region_id,region\n1,North\n2,South\n3,West\n",
        "book.txt": "The cat saw the dog. The dog, it seems, didn't see the cat.\n",
        "llama-70b.csv": (Path(__file__).parents[2] / "examples/llama-70b.csv").read_text(),
        "houses.csv": table("area,town,price", house),
        "new.csv": "area,town\n80,Oslo\n",
        **{f"part-{n}.csv": table("hour,late", flight) for n in range(2)},
        **{f"logs/{n}.csv": table("user,bytes", visit) for n in range(2)},
    }
    write_lake(folder / "lake")
    (folder / "logs").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
