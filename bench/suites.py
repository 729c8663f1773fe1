"""What is measured. Each suite prints one table."""

import dataclasses
import filecmp
import itertools
import subprocess
import sys
from functools import partial
from pathlib import Path

from answers import check_same_answers
from harness import Harness, Timing, print_row, print_table, time_process
from peers import installed_peers
from workloads import AWKWARD, BY_NAME, ON_FILES, Workload

DEVICES = ("cpu", "gpu", "both", "auto")


def time_peer(harness: Harness, peer: str, workload: Workload, path: Path, *memory: int) -> Timing:
    harness.output(peer).unlink(missing_ok=True)
    script = Path(__file__).with_name("peers.py")
    arguments = (sys.executable, script, peer, workload.name, path, harness.output(peer), *memory)
    return time_process(list(map(str, arguments)), lambda said: float(said.split()[-1]))


def time_on_cpu(harness: Harness, workload: Workload, path: Path) -> Timing:
    return harness.race({"cpu": partial(harness.twinfold, workload, path, "cpu")})["cpu"]


def size_of(path: Path) -> str:
    files = path.rglob("*.parquet") if path.is_dir() else [path]
    size = sum(each.stat().st_size for each in files)
    unit, name = (1e9, "GB") if size >= 1e9 else (1e6, "MB") if size >= 1e6 else (1e3, "KB")
    return f"{size / unit:.3g} {name}"


def needed_peers() -> dict[str, str]:
    if peers := installed_peers():
        return peers
    raise SystemExit("neither DuckDB nor Polars is here\n  Install bench/requirements.txt.")


def race_peers(harness: Harness, suite: str, workload: Workload, path: Path, label: str) -> None:
    """Our whole process on the CPU, against the query alone of DuckDB and Polars."""
    theirs = {peer: partial(time_peer, harness, peer, workload, path) for peer in needed_peers()}
    times = harness.race({"cpu": partial(harness.twinfold, workload, path, "cpu"), **theirs})
    outputs = list(map(harness.output, times))
    check_same_answers(workload.key_count, *outputs)
    for output in outputs:
        output.unlink()
    ours = times["cpu"].seconds
    queries = {peer: times[peer].inner_seconds for peer in theirs}
    cells = [f"{seconds:.3f} s" for seconds in (ours, *queries.values())]
    print_row(label, size_of(path), *cells, f"{min(queries.values()) / ours:.2f}x")
    harness.save(suite, label, harness.rows(workload), {"twinfold": ours, **queries})


def beside_peers(harness: Harness) -> None:
    print_table("workload", "size", "twinfold", *needed_peers().values(), "ratio")
    for workload in harness.chosen(ON_FILES, if_named=AWKWARD):
        race_peers(harness, "peers", workload, harness.input(workload), workload.name)


def growth(harness: Harness) -> None:
    """Time and memory on the CPU at ten times the size, awkward keys included."""
    print_table("workload", "size", "time", "memory", "time at 10x", "memory at 10x", "growth")
    for workload in harness.chosen(ON_FILES + AWKWARD):
        path = harness.input(workload)
        small = time_on_cpu(harness, workload, path)
        large_path = harness.input(workload, times=10)
        large = time_on_cpu(harness, workload, large_path)
        large_path.unlink()
        cells = [
            cell
            for each in (small, large)
            for cell in (f"{each.seconds:.2f} s", f"{each.peak_bytes >> 20} MiB")
        ]
        print_row(workload.name, size_of(path), *cells, f"{large.seconds / small.seconds:.1f}x")


def start_up(harness: Harness) -> None:
    """A file of 1 KB, from start to exit."""
    harness = dataclasses.replace(harness, scale=1, repeats=40 * harness.repeats)
    path = harness.input_of_size(BY_NAME["q1"], 1000)
    times = harness.race({"auto": partial(harness.twinfold, BY_NAME["q1"], path, "auto")})
    print_table("size", "start to exit")
    print_row(size_of(path), f"{1000 * times['auto'].seconds:.1f} ms")


def race_devices(
    harness: Harness, workload: Workload, path: Path, baseline: Path | None = None
) -> dict[str, Timing]:
    contestants = {each: partial(harness.twinfold, workload, path, each) for each in DEVICES}
    if baseline:
        contestants["baseline"] = partial(contestants["gpu"], name="baseline", program=baseline)
    times = harness.race(contestants)
    for name in list(times)[1:]:
        if not filecmp.cmp(harness.output("cpu"), harness.output(name), shallow=False):
            raise SystemExit(f"{workload.name}: cpu and {name} give different bytes")
    for name in times:
        harness.output(name).unlink()
    return times


def auto_over_best(times: dict[str, Timing]) -> str:
    best = min(times[device].seconds for device in DEVICES if device != "auto")
    return f"{times['auto'].seconds / best:.2f}"


def devices(harness: Harness) -> None:
    """Each choice of device on large files, and the GPU's map beside the rate it can be fed at. A
    baseline runs with `--device gpu`."""
    ratios = ("cpu/gpu", "faster/both", "auto/best")
    beside = ("baseline", "baseline/gpu", "its share") if harness.baseline else ()
    print_table("workload", "size", *DEVICES, *ratios, "GPU map", "feed", "share", *beside)
    sizes = {"weather": 20e9, "words": 20e9, "q1": 20e9, "q3": 20e9, "q6": 2.6e9, "q10": 2.6e9}
    sizes |= {"quoted": 5e9, "long": 5e9, "hot": 5e9}
    chosen = harness.chosen(BY_NAME[name] for name in sizes)
    for (_, size), sharing in itertools.groupby(chosen, lambda each: (each.kind, sizes[each.name])):
        for workload in sharing:
            path = harness.input_of_size(workload, size)
            print_row(workload.name, size_of(path), *device_cells(harness, workload, path))
        path.unlink()


def device_cells(harness: Harness, workload: Workload, path: Path) -> list[str]:
    times = race_devices(harness, workload, path, harness.baseline)
    feed = float(subprocess.check_output([harness.build / "bench/twinfold_feed", path]))
    gigabytes = path.stat().st_size / 1e9
    rate = gigabytes / times["gpu"].inner_seconds
    cpu, gpu, both, _ = (times[device].seconds for device in DEVICES)
    cells = [f"{times[device].seconds:.2f} s" for device in DEVICES]
    cells += [f"{cpu / gpu:.2f}", f"{min(cpu, gpu) / both:.2f}", auto_over_best(times)]
    cells += [f"{rate:.1f} GB/s", f"{feed:.1f} GB/s", f"{rate / feed:.0%}"]
    if baseline := times.get("baseline"):
        share = gigabytes / baseline.inner_seconds / feed
        cells += [f"{baseline.seconds:.2f} s", f"{baseline.seconds / gpu:.2f}", f"{share:.0%}"]
    return cells


def automatic_choice(harness: Harness) -> None:
    """auto against the best choice, at the sizes where that choice changes."""
    print_table("workload", "size", *DEVICES, "auto/best")
    for workload in harness.chosen(BY_NAME[name] for name in ("weather", "q1", "q3", "words")):
        for size in (1e3, 1e8, 1e9, 2e9, 5e9):
            path = harness.input_of_size(workload, size)
            times = race_devices(harness, workload, path)
            cells = [f"{times[device].seconds:.3f} s" for device in DEVICES]
            print_row(workload.name, size_of(path), *cells, auto_over_best(times))
