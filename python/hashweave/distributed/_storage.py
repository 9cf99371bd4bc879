"""Files that the client names and the workers read."""

from __future__ import annotations

import errno
import os
import socket
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hashweave import _arguments
from hashweave._errors import InputError


def require_regular(name: str, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), name)
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{name} is a pipe or a device, but a cluster needs a file on shared storage")


def unshared(what: object) -> InputError:
    return InputError(
        f"a worker on {socket.gethostname()} cannot see {what}: workers need the same storage under the same path"
    )


@dataclass(frozen=True)
class SharedInput:
    name: str
    path: Path
    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: _arguments.Path) -> SharedInput:
        name = os.fsdecode(_arguments.path(path))
        status = os.stat(name)
        require_regular(name, status)
        return cls(name, Path(name).absolute(), status.st_size, status.st_mtime_ns)

    def require_unchanged(self) -> None:
        """On the client, after work that no digest checks."""
        status = self.path.stat()
        if (status.st_size, status.st_mtime_ns) != (self.size, self.modified_ns):
            raise InputError(f"{self.path} has changed while it was being read")

    def checked(self) -> Path:
        """On a worker: the path, if it leads to what the client saw."""
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            raise unshared(self.path) from None
        # In whole seconds, since two mounts of one file may differ in precision.
        if (status.st_size, status.st_mtime_ns // 10**9) != (self.size, self.modified_ns // 10**9):
            raise InputError(f"{self.path} has changed, or is another file for a worker on {socket.gethostname()}")
        return self.path

    def read(self, spans: Iterable[tuple[int, int]]) -> list[bytes]:
        """Each span is an offset and a length."""
        pieces = []
        with self.checked().open("rb") as file:
            for offset, length in spans:
                file.seek(offset)
                pieces.append(file.read(length))
        self.checked()
        return pieces
