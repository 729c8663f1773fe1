"""What a piece of work takes from PyTorch's allocator."""

import itertools
import os
from collections.abc import Callable
from typing import NamedTuple

import torch


class MemoryUse(NamedTuple):
    """In bytes, above what was allocated before the work."""

    peak: int
    held: int


def memory_use(work: Callable[[], object], device: torch.device) -> MemoryUse:
    """On the CPU, memory that is freed counts only if it was allocated in a call of this too."""
    if device.type == "cpu":
        # Its allocator keeps no totals, and reports to the profiler alone.
        os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # Or it announces each start and stop.
        with torch.autograd.profiler.profile(profile_memory=True) as profiler:
            work()
        assert profiler.kineto_results is not None
        events = [each for each in profiler.kineto_results.events() if each.name() == "[memory]"]
        events.sort(key=lambda each: each.start_ns())
        levels = list(itertools.accumulate((each.nbytes() for each in events), initial=0))
        return MemoryUse(max(levels), levels[-1])
    allocator = torch.get_device_module(device)
    before = allocator.memory_allocated(device)
    allocator.reset_peak_memory_stats(device)
    work()
    return MemoryUse(
        allocator.max_memory_allocated(device) - before, allocator.memory_allocated(device) - before
    )
