"""A file that many workers write, and that the client checks before it gets its name."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import hashweave as hw
from hashweave import _arguments, _native
from hashweave.distributed._job import ClusterError
from hashweave.distributed._storage import SharedInput, require_regular, unshared

_PAGE_BYTES = 1 << 16  # the largest that Linux commonly uses
_READ_BYTES = 1 << 20


@dataclass(frozen=True)
class Stored:
    """What a worker meant to store."""

    span: range
    sha256: bytes

    def parts(self) -> tuple[range, range, range]:
        """The bytes before its first whole page, its whole pages, and the bytes after them."""
        start = min(-(-self.span.start // _PAGE_BYTES) * _PAGE_BYTES, self.span.stop)
        stop = max(self.span.stop // _PAGE_BYTES * _PAGE_BYTES, start)
        return range(self.span.start, start), range(start, stop), range(stop, self.span.stop)


@dataclass(frozen=True)
class SharedOutput:
    """The draft of an output, and a hidden folder beside it. The names are random, so whoever finds them shares them.

    An NFS client may extend a write to whole pages, and so undo another host's write to the same page. Workers
    therefore write only whole pages of the draft. They leave the ends of their ranges in the folder, for the client.
    """

    name: str
    draft: Path

    @property
    def folder(self) -> Path:
        return self.draft.with_suffix(".pieces")

    @contextlib.contextmanager
    def named_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.name) from None

    @contextlib.contextmanager
    def _writing(self, path: Path, offset: int) -> Iterator[BinaryIO]:
        """Never truncates: a worker that was given up for dead may yet write the same bytes again."""
        if not self.draft.exists():
            raise unshared(f"the folder {self.draft.parent}")
        flags, mode = os.O_WRONLY | (0 if path == self.draft else os.O_CREAT), self.draft.stat().st_mode & 0o777
        with self.named_errors(), open(os.open(path, flags, mode), "wb") as file:
            file.seek(offset)
            yield file
            file.flush()
            os.fsync(file.fileno())

    def write(self, offset: int, pieces: Iterable[_arguments.Buffer]) -> None:
        """Straight into the draft."""
        with self._writing(self.draft, offset) as file:
            file.writelines(pieces)

    def set_aside(self, label: str, content: _arguments.Buffer) -> None:
        with self._writing(self.folder / label, 0) as file:
            file.write(content)

    def take_back(self, label: str) -> bytes:
        """A missing file gives no bytes, which a check of their digest then reports."""
        with self.named_errors(), contextlib.suppress(FileNotFoundError):
            return (self.folder / label).read_bytes()
        return b""

    def store(self, offset: int, content: _arguments.Buffer) -> Stored:
        """On a worker."""
        stored = Stored(range(offset, offset + len(content)), hashlib.sha256(content).digest())
        head, pages, tail = stored.parts()
        self.write(pages.start, [memoryview(content)[pages.start - offset : pages.stop - offset]])
        for end in filter(None, (head, tail)):
            self.set_aside(f"end-{end.start}", memoryview(content)[end.start - offset : end.stop - offset])
        return stored

    def _is_intact(self, stored: Stored) -> bool:
        digest = hashlib.sha256()
        with self.named_errors(), self.draft.open("rb") as file:  # opened anew, so that NFS looks at its server again
            file.seek(stored.span.start)
            for start in stored.span[::_READ_BYTES]:
                digest.update(file.read(min(_READ_BYTES, stored.span.stop - start)))
        return digest.digest() == stored.sha256

    def complete(self, pieces: Sequence[Stored]) -> None:
        """On the client, once every worker has finished: writes the ends, and reads the whole draft back."""
        with self._writing(self.draft, 0) as file:
            for end in filter(None, (end for piece in pieces for end in piece.parts()[::2])):
                file.seek(end.start)
                file.write(self.take_back(f"end-{end.start}"))
        with ThreadPoolExecutor(hw.num_threads()) as pool:
            for piece, intact in zip(pieces, pool.map(self._is_intact, pieces), strict=True):
                if not intact:
                    pool.shutdown(cancel_futures=True)
                    raise ClusterError(
                        f"{self.name} was not written: the shared storage has lost or changed what a worker stored "
                        f"from byte {piece.span.start} on"
                    )


class Draft:
    """The client's side of an output. Whatever has not been committed by the end of its `with` block is removed."""

    def __init__(self, path: _arguments.Path, inputs: Iterable[SharedInput]) -> None:
        name = os.fsdecode(_arguments.path(path))
        if not os.path.basename(name):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), name)
        with contextlib.suppress(FileNotFoundError):
            require_regular(name, existing := os.stat(name))
            if any(os.path.samestat(existing, source.path.stat()) for source in inputs):
                raise hw.InputError(f"the output {name} is also an input, and would replace it")
        self._output = _native.Output.file(os.fsencode(name))
        if not self._output.draft:
            raise hw.InputError(f"{name} is an open descriptor, but a cluster needs a file on shared storage")
        target = Path(name).absolute()
        while target.is_symlink():  # only the last step: the workers may mount the folders above in another way
            target = target.parent / target.readlink()
        self.shared = SharedOutput(name, target.with_name(os.path.basename(os.fsdecode(self._output.draft))))

    def __enter__(self) -> Draft:
        with self.shared.named_errors():
            self.shared.folder.mkdir()
        return self

    def __exit__(self, *_: object) -> None:
        self._output.discard()
        with contextlib.suppress(OSError):  # renamed first, so that a task that is still running cannot add to it
            shutil.rmtree(self.shared.folder.rename(self.shared.folder.with_suffix(".discarded")))

    def commit(self, pieces: Sequence[Stored]) -> None:
        """The pieces are the whole file, in order."""
        self.shared.complete(pieces)
        self._output.commit(pieces[-1].span.stop if pieces else 0)
