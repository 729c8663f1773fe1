from typing import NamedTuple

from . import _core
from ._public import public


@public
class Gpu(NamedTuple):
    """`problem` says why jobs cannot run on it, and is empty where they can."""

    name: str
    architecture: str
    memory_bytes: int
    problem: str


@public
class Devices(NamedTuple):
    """`why_no_gpu` is set where `gpus` is empty."""

    threads: int
    vector_instructions: str
    gpus: list[Gpu]
    why_no_gpu: str


@public
def devices() -> Devices:
    """The cores and GPUs that can be used. This starts CUDA."""
    threads, instructions, gpus, why_no_gpu = _core.devices()
    return Devices(threads, instructions, [Gpu(*gpu) for gpu in gpus], why_no_gpu)


@public
def release_memory() -> None:
    """Gives back the pinned buffers and GPU memory that are kept from call to call, as for another
    library to use. What a running call or a living result holds goes back when that ends."""
    _core.release_memory()
