"""What is measured. Each suite prints one table."""

import dataclasses
import filecmp
import subprocess
import sys
from functools import partial
from importlib import metadata
from pathlib import Path

from answers import check_same_answer
from harness import Harness, Timing, print_row, print_table, time_process
from peers import PEERS
from workloads import AWKWARD, BY_NAME, MAIN, REPORTS, Workload

DEVICES = ("cpu", "gpu", "both", "auto")


def time_peer(harness: Harness, peer: str, workload: Workload, path: Path, *memory: int) -> Timing:
    harness.output(peer).unlink(missing_ok=True)
    script = Path(__file__).with_name("peers.py")
    arguments = (sys.executable, script, peer, workload.name, path, harness.output(peer), *memory)
    return time_process(list(map(str, arguments)), lambda said: float(said.split()[-1]))


def time_on_cpu(harness: Harness, workload: Workload, path: Path) -> Timing:
    return harness.race({"cpu": partial(harness.twinfold, workload, path, "cpu")})["cpu"]


def size_of(path: Path) -> str:
    size = path.stat().st_size
    unit, name = (1e9, "GB") if size >= 1e9 else (1e6, "MB") if size >= 1e6 else (1e3, "KB")
    return f"{size / unit:.3g} {name}"


def beside_peers(harness: Harness) -> None:
    """The CPU against DuckDB and Polars: their whole processes, and their queries alone."""
    names = [f"{peer} {metadata.version(peer)} (query)" for peer in PEERS]
    print_table("workload", "size", "twinfold", *names, "ratio (to query)")
    for workload in harness.chosen(MAIN + REPORTS):
        path = harness.input(workload)
        peers = {peer: partial(time_peer, harness, peer, workload, path) for peer in PEERS}
        times = harness.race({"cpu": partial(harness.twinfold, workload, path, "cpu"), **peers})
        ours = times.pop("cpu").seconds
        for peer in PEERS:
            check_same_answer(harness.output("cpu"), harness.output(peer), len(workload.keys) or 1)
        whole = min(timing.seconds for timing in times.values()) / ours
        query = min(timing.inner_seconds for timing in times.values()) / ours
        cells = [f"{each.seconds:.2f} s ({each.inner_seconds:.2f})" for each in times.values()]
        print_row(
            workload.name, size_of(path), f"{ours:.3f} s", *cells, f"{whole:.1f}x ({query:.1f}x)"
        )


def growth(harness: Harness) -> None:
    """Time and memory on the CPU at ten times the size, awkward keys included."""
    print_table("workload", "size", "time", "memory", "time at 10x", "memory at 10x", "growth")
    for workload in harness.chosen(MAIN + REPORTS + AWKWARD):
        path = harness.input(workload)
        small = time_on_cpu(harness, workload, path)
        large_path = harness.input(workload, 10 * workload.size)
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
    path = harness.input(BY_NAME["few"], 1000)
    times = harness.race({"auto": partial(harness.twinfold, BY_NAME["few"], path, "auto")})
    print_table("size", "start to exit")
    print_row(size_of(path), f"{1000 * times['auto'].seconds:.1f} ms")


def race_devices(harness: Harness, workload: Workload, path: Path) -> dict[str, Timing]:
    times = harness.race(
        {each: partial(harness.twinfold, workload, path, each) for each in DEVICES}
    )
    for device in DEVICES[1:]:
        if not filecmp.cmp(harness.output("cpu"), harness.output(device), shallow=False):
            raise SystemExit(f"{workload.name}: cpu and {device} give different bytes")
    for device in DEVICES:
        harness.output(device).unlink()
    return times


def auto_over_best(times: dict[str, Timing]) -> str:
    best = min(times[device].seconds for device in DEVICES if device != "auto")
    return f"{times['auto'].seconds / best:.2f}"


def devices(harness: Harness) -> None:
    """Each choice of device on large files, and the GPU's map beside the rate it can be fed at."""
    ratios = ("cpu/gpu", "faster/both", "auto/best")
    print_table("workload", "size", *DEVICES, *ratios, "GPU map", "feed", "share")
    large = [BY_NAME[name] for name in ("weather", "words", "few", "many")]
    smaller = [BY_NAME[name] for name in ("unique", "quoted", "long", "hot")]
    last_path = None
    for workload in harness.chosen(large + smaller):
        if last_path and workload.name != "many":  # That one shares its file with few.
            last_path.unlink()
        path = last_path = harness.input(workload, 20e9 if workload in large else 5e9)
        times = race_devices(harness, workload, path)
        feed = float(subprocess.check_output([harness.build / "bench/twinfold_feed", path]))
        rate = path.stat().st_size / 1e9 / times["gpu"].inner_seconds
        cpu, gpu, both, _ = (times[device].seconds for device in DEVICES)
        print_row(
            workload.name,
            size_of(path),
            *(f"{times[device].seconds:.2f} s" for device in DEVICES),
            *(f"{cpu / gpu:.2f}", f"{min(cpu, gpu) / both:.2f}", auto_over_best(times)),
            *(f"{rate:.1f} GB/s", f"{feed:.1f} GB/s", f"{rate / feed:.0%}"),
        )
    if last_path:
        last_path.unlink()


def automatic_choice(harness: Harness) -> None:
    """auto against the best choice, at the sizes where that choice changes."""
    print_table("workload", "size", *DEVICES, "auto/best")
    for workload in harness.chosen(BY_NAME[name] for name in ("weather", "few", "many", "words")):
        for size in (1e3, 1e8, 1e9, 2e9, 5e9):
            path = harness.input(workload, size)
            times = race_devices(harness, workload, path)
            cells = [f"{times[device].seconds:.3f} s" for device in DEVICES]
            print_row(workload.name, size_of(path), *cells, auto_over_best(times))
