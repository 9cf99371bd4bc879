"""DLPack's names for devices, and both sides of its protocol."""

from typing import Any

from hashweave import _native
from hashweave._errors import InputError

_CPU, _CUDA, _PINNED_HOST, _MANAGED = 1, 2, 3, 13
_LEGACY_DEFAULT_STREAM = 1


def device_code(device: str) -> tuple[int, int]:
    kind, _, ordinal = device.partition(":")
    on_one_card = kind == "cuda" and ordinal != "all"  # cuda:all keeps its arrays in host memory
    return (_CUDA, int(ordinal)) if on_one_card else (_CPU, 0)


def give(
    array: _native.Array, device: str, wanted: tuple[int, int] | None, *, copy: bool | None, versioned: bool
) -> Any:
    """A capsule on the wanted device. With `copy` None, it holds a copy only if sharing is impossible."""
    here = device_code(device)
    there = here if wanted is None else (wanted[0], wanted[1])
    if there not in (here, (_CPU, 0)):
        raise BufferError(f"the array is on {device}: move it with .to() first")
    backwards = _native.runs_backwards(array)  # a negative stride aborts PyTorch
    if copy is False and (backwards or there != here):
        raise BufferError(f"the array {'runs backwards' if backwards else f'is on {device}'}, so it needs a copy")
    given = array.copy() if backwards or (copy and there == here) else array
    if there != here:
        given = given.to(_native.Device("cpu"))
    elif backwards and not copy and versioned:
        given = given.broadcast_to(given.shape)  # read-only, since writes to it would not reach the array
    return _native.to_dlpack(given, there, versioned, given is not array)


def take(tensor: Any, preferred_device: str) -> tuple[Any, str]:
    """The tensor's capsule, and the device that can use its memory."""
    if not hasattr(tensor, "__dlpack__"):
        raise InputError(f"{type(tensor).__name__} does not support DLPack")
    kind, ordinal = tensor.__dlpack_device__()
    if kind in (_CUDA, _MANAGED):
        device, stream = f"cuda:{ordinal}", _LEGACY_DEFAULT_STREAM
    elif kind in (_CPU, _PINNED_HOST):
        device, stream = "reference" if preferred_device == "reference" else "cpu", None
    else:
        raise InputError(f"memory of DLPack device type {kind} cannot be used")
    try:
        return tensor.__dlpack__(stream=stream, max_version=(1, 0)), device
    except TypeError:  # the protocol's own way to tell a producer from before version 1
        return tensor.__dlpack__(stream=stream), device
