"""Makes inputs, and times whole processes."""

import json
import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from workloads import Workload

T = TypeVar("T")


@dataclass(frozen=True)
class Timing:
    seconds: float
    inner_seconds: float  # The part that the process reports: a peer's query, or our map phase.
    peak_bytes: int
    said: str

    def bytes_in(self, phase: str) -> int:
        """As --stats counts them."""
        lines = (line.split() for line in self.said.splitlines())
        return sum(int(cells[3]) for cells in lines if cells[:1] == [phase])


class ProcessError(SystemExit):
    pass


def time_process(command: list[str], inner_seconds: Callable[[str], float]) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout is not None
        said = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        raise ProcessError(f"{' '.join(command)} failed:\n{said}")
    return Timing(seconds, inner_seconds(said), usage.ru_maxrss * 1024, said)


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    del result  # Freeing it is no part of the work.
    return seconds


def map_seconds(stats: str) -> float:
    return max(float(line.split()[2]) for line in stats.splitlines() if line.startswith("map"))


def print_table(*header: str) -> None:
    print()
    print_row(*header)
    print("|---" + "|---:" * (len(header) - 1) + "|")


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


@dataclass(frozen=True)
class Harness:
    build: Path
    data: Path
    scale: float
    repeats: int
    case_seconds: float  # A case is not repeated once it has taken this long.
    only: list[str] | None
    baseline: Path | None  # Another build of the command.
    results: Path | None

    def wants(self, name: str) -> bool:
        return self.only is None or name in self.only

    def wants_among(self, name: str, alike: Iterable[str]) -> bool:
        """Where none of `alike` has been named, all are wanted."""
        return self.wants(name) or not any(map(self.wants, alike))

    def chosen(
        self, usual: Iterable[Workload], if_named: Iterable[Workload] = ()
    ) -> list[Workload]:
        offered = [*usual, *(if_named if self.only else ())]
        return [each for each in offered if self.wants(each.name)]

    def devices(self) -> str:
        return subprocess.check_output([self.build / "twinfold", "devices"], text=True).rstrip()

    def cores(self) -> int:
        """As the command counts them, within a container's quota."""
        found = re.search(r"(\d+) thread", self.devices())
        assert found
        return int(found[1])

    def rows(self, workload: Workload, times: float = 1) -> int:
        return round(self.scale * times * workload.rows)

    def input(self, workload: Workload, times: float = 1) -> Path:
        """The workload's file, with `times` its rows."""
        return self.generated(workload.kind, "--rows", str(self.rows(workload, times)))

    def input_of_size(self, workload: Workload, size: float) -> Path:
        """The same with `size` bytes at scale 1."""
        return self.generated(workload.kind, str(round(self.scale * size)))

    def generated(self, *arguments: str) -> Path:
        """Makes the file unless it is there, and reads it into the page cache."""
        path = self.data / "-".join(each.lstrip("-") for each in arguments)
        if not path.exists():
            self.data.mkdir(parents=True, exist_ok=True)
            generator = self.build / "bench/twinfold_generate"
            subprocess.check_call([generator, *arguments, path])
            os.sync()  # Or writing it to the disk would run beside the first timings.
        subprocess.check_call(["cat", str(path)], stdout=subprocess.DEVNULL)
        return path

    def output(self, contestant: str) -> Path:
        return self.data / f"{contestant}.csv"

    def remove_output(self, contestant: str) -> None:
        path = self.output(contestant)
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def twinfold(
        self,
        workload: Workload,
        path: Path,
        device: str,
        flags: Sequence[str] = (),
        ranks: int = 1,
        name: str = "",
        program: Path | None = None,
        in_parts: bool = False,
    ) -> Timing:
        output = self.output(name or device)
        self.remove_output(name or device)
        command = [str(program or self.build / "twinfold"), *workload.arguments(str(path)), *flags]
        if ranks > 1:
            command = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks), *command]
        return time_process(
            [*command, "--device", device, "--stats", "-o", f"{output}{'/' * in_parts}"],
            map_seconds,
        )

    def rounds(self, contestants: Mapping[str, Callable[[], T]]) -> list[dict[str, T]]:
        """The contestants take turns, so that a busy spell slows them all."""
        deadline = time.perf_counter() + self.case_seconds
        done: list[dict[str, T]] = []
        while not done or (len(done) < self.repeats and time.perf_counter() < deadline):
            done.append({name: run() for name, run in contestants.items()})
        return done

    def median_seconds(self, calls: Mapping[str, Callable[[], object]]) -> dict[str, float]:
        rounds = self.rounds({name: partial(seconds_of, call) for name, call in calls.items()})
        return {name: statistics.median(each[name] for each in rounds) for name in calls}

    def save(
        self, suite: str, workload: str, rows: int, seconds: dict[str, float], **more: object
    ) -> None:
        """Adds a line of JSON to the results, so that a run which is cut short keeps its own."""
        if self.results:
            case = {"suite": suite, "workload": workload, "rows": rows}
            result = {**case, "cores": self.cores(), "seconds": seconds, **more}
            with self.results.open("a") as file:
                print(json.dumps(result), file=file)

    def race(self, contestants: Mapping[str, Callable[[], Timing]]) -> dict[str, Timing]:
        """Medians of whole processes."""
        rounds = self.rounds(contestants)
        return {
            name: Timing(
                statistics.median(each[name].seconds for each in rounds),
                statistics.median(each[name].inner_seconds for each in rounds),
                max(each[name].peak_bytes for each in rounds),
                rounds[-1][name].said,
            )
            for name in contestants
        }
