"""The caller's own memory, on the host or on a GPU, as an input or an output."""

import math
import mmap
from typing import Any

from hashweave import _native
from hashweave._errors import InputError


def is_on_gpu(value: object) -> bool:
    return hasattr(value, "__cuda_array_interface__")


def _gpu_bytes(array: Any, *, writing: bool) -> tuple[_native.Device, int, int, object]:
    """The device, the address and the size of an array's bytes, and their owner."""
    interface = array.__cuda_array_interface__
    address, read_only = interface["data"]
    if interface.get("strides") is not None or (writing and read_only):
        raise InputError(f"an array on a GPU must be contiguous{' and writable' if writing else ''}")
    device = f"cuda:{array.__dlpack_device__()[1]}" if hasattr(array, "__dlpack_device__") else "cuda"
    return _native.Device(device), address, math.prod(interface["shape"]) * int(interface["typestr"][2:]), array


def host_room_like(array: Any) -> memoryview:
    """As many bytes on the host. They take memory only once they are written to."""
    size = _gpu_bytes(array, writing=True)[2]
    return memoryview(mmap.mmap(-1, size + 1, mmap.MAP_PRIVATE))[:size]


def gpu_source(array: Any) -> _native.Source:
    return _native.Source.on_device(*_gpu_bytes(array, writing=False))


def gpu_output(array: Any) -> _native.Output:
    return _native.Output.on_device(*_gpu_bytes(array, writing=True))
