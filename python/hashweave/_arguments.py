"""Turns what users pass into what the extension takes, or says what is wrong with it."""

import operator
import os
import re
from collections.abc import Iterable
from typing import Any, TypeVar

from hashweave import _memory, _native
from hashweave._errors import InputError

Path = str | os.PathLike[str]
Buffer = bytes | bytearray | memoryview
"""Or any other object with the buffer protocol."""
Readable = Path | Buffer | _native.Source

ShapeLike = int | Iterable[int]

T = TypeVar("T")

# In a buffer's format, these letters stand for pointers. Field names stand between colons, and Z starts complex types.
_POINTER = re.compile(r"[OPXz&]|Z(?![efdg])")
_FIELD_NAME = re.compile(r":[^:]*:")


def natural(name: str, value: Any, bits: int = 63) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be an integer, not {type(value).__name__}") from None
    if number < 0:
        raise InputError(f"{name} must not be negative")
    if number >> bits:
        raise InputError(f"{name} must be below 2**{bits}")
    return number


def big_natural(name: str, value: Any) -> int:
    """For a modulus or an element. The library has its own limit, which is lower."""
    return natural(name, value, bits=1 << 30)


def shape(value: ShapeLike) -> list[int]:
    return [natural("a dimension", length) for length in (value if isinstance(value, Iterable) else [value])]


def optional_natural(name: str, value: Any, bits: int = 63) -> int | None:
    return None if value is None else natural(name, value, bits)


def instance(name: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise InputError(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")
    return value


def text(name: str, value: object) -> str:
    """A name to look up. Undecodable bytes from a command line become escapes, and so an unknown name."""
    return instance(name, value, str).encode(errors="backslashreplace").decode()


def device(name: str | None) -> _native.Device:
    return _native.Device(None if name is None else text("device", name))


def contiguous(name: str, value: Any) -> Buffer:
    try:
        view = memoryview(value)
    except TypeError:
        raise InputError(f"{name} must be bytes or another buffer, not {type(value).__name__}") from None
    except ValueError as error:
        raise InputError(f"{name} cannot be read as bytes: {error}") from None
    if view.format != "B" and _POINTER.search(_FIELD_NAME.sub("", view.format)):
        raise InputError(f"{name} holds pointers to objects, not their content: convert it to bytes or plain numbers")
    return view if view.c_contiguous else view.tobytes()


def writable(name: str, value: Any) -> Buffer:
    view = contiguous(name, value)
    if not isinstance(view, memoryview) or view.readonly:
        raise InputError(f"{name} must be contiguous and writable, as a bytearray is")
    return view


def path(value: Path) -> bytes:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"a path must be a str or a pathlib.Path, not {type(value).__name__}")
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise InputError("a path cannot hold a null character")
    return encoded


def source(value: Readable) -> _native.Source:
    if isinstance(value, _native.Source):
        return value
    if isinstance(value, str | os.PathLike):
        return _native.Source.file(path(value))
    if _memory.is_on_gpu(value):
        return _memory.gpu_source(value)
    return _native.Source.memory(contiguous("a source that is not a path", value))


def anchored(value: Readable) -> Any:
    """A source that still means the same after the working folder has changed."""
    return os.path.abspath(value) if isinstance(value, str | os.PathLike) else value


def picklable(value: Any) -> str | bytes:
    """An anchored source."""
    return value if isinstance(value, str) else bytes(contiguous("the source of an object that is copied", value))
