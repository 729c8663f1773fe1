"""Makes inputs, and times whole processes."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from workloads import Workload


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
    only: list[str] | None

    def chosen(self, workloads: Iterable[Workload]) -> list[Workload]:
        return [each for each in workloads if self.only is None or each.name in self.only]

    def devices(self) -> str:
        return subprocess.check_output([self.build / "twinfold", "devices"], text=True).rstrip()

    def input(self, workload: Workload, size: float | None = None) -> Path:
        """Makes the file unless it is there, and reads it into the page cache."""
        count = int(self.scale * (size or workload.size))
        path = self.data / f"{workload.kind}-{count}"
        if not path.exists():
            self.data.mkdir(parents=True, exist_ok=True)
            generator = self.build / "bench/twinfold_generate"
            subprocess.check_call([str(generator), workload.kind, str(count), str(path)])
            os.sync()  # Or writing it to the disk would run beside the first timings.
        subprocess.check_call(["cat", str(path)], stdout=subprocess.DEVNULL)
        return path

    def output(self, contestant: str) -> Path:
        return self.data / f"{contestant}.csv"

    def twinfold(
        self,
        workload: Workload,
        path: Path,
        device: str,
        flags: Sequence[str] = (),
        ranks: int = 1,
        name: str = "",
    ) -> Timing:
        output = self.output(name or device)
        output.unlink(missing_ok=True)
        command = [str(self.build / "twinfold"), *workload.arguments(str(path)), *flags]
        if ranks > 1:
            command = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks), *command]
        return time_process(
            [*command, "--device", device, "--stats", "-o", str(output)], map_seconds
        )

    def race(self, contestants: Mapping[str, Callable[[], Timing]]) -> dict[str, Timing]:
        """Medians. The contestants take turns, so that a busy spell slows them all."""
        rounds = [{name: run() for name, run in contestants.items()} for _ in range(self.repeats)]
        return {
            name: Timing(
                statistics.median(each[name].seconds for each in rounds),
                statistics.median(each[name].inner_seconds for each in rounds),
                max(each[name].peak_bytes for each in rounds),
                rounds[-1][name].said,
            )
            for name in contestants
        }
