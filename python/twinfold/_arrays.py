"""What differs among NumPy, PyTorch and CuPy. Each method is on the path of every small call."""

import sys
from typing import Any

import numpy as np

from ._errors import wrong, wrong_type

Array = Any
Shape = int | tuple[int, ...]


class _TypeNames(dict[Any, str]):
    def __missing__(self, dtype: Any) -> str:
        self[dtype] = str(dtype).removeprefix("torch.")
        return self[dtype]


TYPE_NAMES = _TypeNames()


class Library:
    """NumPy's ways, from which the others differ."""

    module: Any = np
    array_type: Any = np.ndarray

    def take(self, given: Any, name: str, like: Array = None) -> Array:
        """`given` as a contiguous array of this library, which must be on the device of `like`."""
        if type(given) is not np.ndarray:
            if isinstance(given, np.ma.MaskedArray):
                raise wrong_type(f"`{name}` has a mask, which would be lost", "Call filled on it.")
            if (other := library_of(given)) is not self:
                given = np.from_dlpack(self._placed(other.take(given, name), name, "cpu"))
            given = np.asarray(given)
        flags = given.flags
        if flags.c_contiguous and flags.aligned and given.dtype.isnative:
            return given
        return given.astype(given.dtype.newbyteorder("="), order="C")

    def _placed(self, array: Array, name: str, wanted: str) -> Array:
        if (found := library_of(array).place(array)) != wanted:
            raise wrong(
                f"`{name}` is on {found}, but the first array is on {wanted}",
                "Put all arrays on one device.",
            )
        return array

    def check_output(self, out: Array, like: Array) -> bool:
        """Whether it can be written in place."""
        if not out.flags.writeable:
            raise wrong("`out` is read-only", "Give an array that can be written.")
        return bool(out.flags.c_contiguous and out.flags.aligned)

    def place(self, array: Array) -> str:
        return "cpu"

    def stream(self, array: Array) -> int | None:
        """The current one of its GPU, or None on the host."""
        return None

    def export(self, array: Array) -> object:
        """What the module takes, with no copy and no wait."""
        return array

    def export_bytes(self, array: Array) -> object:
        """The same for any type, where only the size of an item matters."""
        if array.dtype.hasobject:
            raise wrong_type("`values` holds Python objects", "Repeat their indices instead.")
        is_usual = array.dtype.kind in "biuf" and array.itemsize <= 8
        return array if is_usual else array[..., None].view(np.uint8)

    def dtype(self, name: Any) -> Any:
        return np.dtype(name)

    def empty(self, shape: Shape, dtype: Any, like: Array) -> Array:
        return np.empty(shape, dtype)

    def cast(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype, copy=False)

    def to_numpy(self, array: Array) -> Array:
        return array

    def from_numpy(self, array: Array, like: Array) -> Array:
        return array


class _PyTorch(Library):
    def __init__(self, torch: Any) -> None:
        self.module = torch
        self.array_type = torch.Tensor
        # The same as __dlpack__ and current_stream, in a tenth of their time.
        self.export = self.export_bytes = torch.utils.dlpack.to_dlpack  # type: ignore[method-assign]
        self._stream = getattr(
            torch._C,
            "_cuda_getCurrentRawStream",
            lambda at: torch.cuda.current_stream(at).cuda_stream,
        )
        self._forward = torch.autograd.forward_ad

    def _refuse_gradients(self, tensor: Array, name: str) -> None:
        if (tensor.requires_grad and self.module.is_grad_enabled()) or (
            self._forward._current_level >= 0
            and self._forward.unpack_dual(tensor).tangent is not None
        ):
            raise wrong(
                f"`{name}` needs a gradient, which this call would lose",
                "Use the calls of twinfold.torch, or else detach it.",
            )

    def take(self, given: Any, name: str, like: Array = None) -> Array:
        if not isinstance(given, self.array_type):
            other = library_of(given)
            if not hasattr(given, "__dlpack__"):
                return self.from_numpy(other.take(given, name), like)
            given = self._placed(other.take(given, name), name, self.place(like))
            return (
                self.from_numpy(given, like) if other is NUMPY else self.module.from_dlpack(given)
            )
        if like is not None and given.get_device() != like.get_device():
            self._placed(given, name, self.place(like))
        if not (given.is_cuda or given.is_cpu):
            raise wrong(f"`{name}` is on {given.device}", "Move it to the CPU or an NVIDIA GPU.")
        if given.requires_grad or self._forward._current_level >= 0:
            self._refuse_gradients(given, name)
        if given.is_neg() or given.is_conj():
            given = given.resolve_neg().resolve_conj()
        if given._is_zerotensor():  # Autograd's own, which has no memory.
            return self.module.zeros(given.shape, dtype=given.dtype, device=given.device)
        return given.contiguous()

    def check_output(self, out: Array, like: Array) -> bool:
        if out.get_device() != like.get_device():
            self._placed(out, "out", self.place(like))
        if out.requires_grad:
            self._refuse_gradients(out, "out")
        # So that autograd notices if it has saved the old values.
        self.module.autograd.graph.increment_version(out)
        return bool(out.is_contiguous() and not out.is_neg() and not out.is_conj())

    def place(self, array: Array) -> str:
        return str(array.device)

    def stream(self, array: Array) -> int | None:
        return int(self._stream(array.get_device())) if array.is_cuda else None

    def dtype(self, name: Any) -> Any:
        return getattr(self.module, name) if isinstance(name, str) else name

    def empty(self, shape: Shape, dtype: Any, like: Array) -> Array:
        return like.new_empty(shape, dtype=dtype)

    def cast(self, array: Array, dtype: Any) -> Array:
        return array.to(dtype)

    def to_numpy(self, array: Array) -> Array:
        is_brain_float = array.dtype == self.module.bfloat16
        return (array.float() if is_brain_float else array).numpy(force=True)

    def from_numpy(self, array: Array, like: Array) -> Array:
        shared = array if array.flags.writeable else array.copy()
        return self.module.from_numpy(shared).to(like.device)


class _CuPy(Library):
    def __init__(self, cupy: Any) -> None:
        self.module = cupy
        self.array_type = cupy.ndarray

    def take(self, given: Any, name: str, like: Array = None) -> Array:
        if not isinstance(given, self.array_type):
            other = library_of(given)
            if not hasattr(given, "__dlpack__"):
                return self.from_numpy(other.take(given, name), like)
            given = other.take(given, name)
            return self.module.from_dlpack(self._placed(given, name, self.place(like)))
        if like is not None and given.data.device_id != like.data.device_id:
            self._placed(given, name, self.place(like))
        return given if given.flags.c_contiguous else self.module.ascontiguousarray(given)

    def check_output(self, out: Array, like: Array) -> bool:
        if out.data.device_id != like.data.device_id:
            self._placed(out, "out", self.place(like))
        return bool(out.flags.c_contiguous)

    def place(self, array: Array) -> str:
        return f"cuda:{array.device.id}"

    def stream(self, array: Array) -> int | None:
        return int(self.module.cuda.get_current_stream(array.data.device_id).ptr)

    def export(self, array: Array) -> object:
        return array.__dlpack__(stream=-1)

    export_bytes = export

    def empty(self, shape: Shape, dtype: Any, like: Array) -> Array:
        if like.data.device_id == self.module.cuda.runtime.getDevice():
            return self.module.ndarray(shape, dtype)
        with like.device:
            return self.module.ndarray(shape, dtype)

    def to_numpy(self, array: Array) -> Array:
        return array.get()

    def from_numpy(self, array: Array, like: Array) -> Array:
        with like.device:
            return self.module.asarray(array)


NUMPY = Library()
_KNOWN: dict[type, Library] = {np.ndarray: NUMPY}


def library_of(given: Any) -> Library:
    """NumPy for all that is not the others'. It imports neither of those."""
    if found := _KNOWN.get(type(given)):
        return found
    for name, array_type, kind in [("torch", "Tensor", _PyTorch), ("cupy", "ndarray", _CuPy)]:
        module = sys.modules.get(name)
        if module and isinstance(given, base := getattr(module, array_type, ())):
            found = _KNOWN.setdefault(base, kind(module))  # type: ignore[arg-type]
            return _KNOWN.setdefault(type(given), found)
    return NUMPY
