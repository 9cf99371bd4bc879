"""The files that a command names."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence

import hashweave as hw
from hashweave import _arguments, _native

STANDARD = "-"


def open_input(name: str) -> _native.Source:
    return _native.Source.descriptor(0, "standard input") if name == STANDARD else _arguments.source(name)


def _status(name: str, descriptor: int) -> os.stat_result:
    return os.stat(descriptor if name == STANDARD else name)


def check_inputs(names: Sequence[str]) -> None:
    """Reports a missing input before any work is done."""
    if names.count(STANDARD) > 1:
        raise hw.InputError("standard input can be read only once")
    for name in names:
        _status(name, 0)


def total_size(names: Sequence[str]) -> int | None:
    """None if one is a pipe."""
    statuses = [_status(name, 0) for name in names]
    return sum(status.st_size for status in statuses) if all(stat.S_ISREG(s.st_mode) for s in statuses) else None


def is_standard_output(name: str) -> bool:
    return name == STANDARD or (os.path.exists(name) and os.path.samestat(os.stat(name), os.stat(1)))


@contextlib.contextmanager
def open_output(
    name: str, inputs: Sequence[str], *, binary: bool = True, resuming: hw.Manifest | None = None
) -> Iterator[_native.Output]:
    """Whatever has not been committed by the end is removed, unless it is for `resuming` that manifest's file."""
    check_inputs(inputs)
    if name == STANDARD or os.path.exists(name):
        existing = _status(name, 1)
        if stat.S_ISREG(existing.st_mode) and any(os.path.samestat(existing, _status(i, 0)) for i in inputs):
            raise hw.InputError(f"the output {name} is also an input, and would replace it")
    if is_standard_output(name):
        if binary and os.isatty(1):
            raise hw.InputError("standard output is a terminal: redirect it, or name a file with -o")
        output = _native.Output.descriptor(1, "standard output" if name == STANDARD else os.fsencode(name))
    elif resuming is not None:
        output = _native.Output.resumable_file(_arguments.path(name), resuming._manifest.id)
    else:
        output = _native.Output.file(_arguments.path(name))
    try:
        yield output
    finally:
        output.discard()
