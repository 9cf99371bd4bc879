"""Makes fork() wait for open transactions.

SQLite keeps a table of the process's file locks. A child forked during a transaction would inherit an entry that
nothing ever clears, and could then neither use that record nor let others use it.
"""

import contextlib
import os
import threading
from collections.abc import Iterator

_gate = threading.RLock()  # held by a thread that is forking, so that no transaction starts
_changed = threading.Condition()
_threads_inside: list[int] = []


@contextlib.contextmanager
def fork_waits() -> Iterator[None]:
    with _gate, _changed:
        _threads_inside.append(threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _threads_inside.remove(threading.get_ident())
            _changed.notify_all()


def _before_fork() -> None:
    _gate.acquire()
    _changed.acquire()
    _changed.wait_for(lambda: set(_threads_inside) <= {threading.get_ident()})


def _in_parent() -> None:
    _changed.release()
    _gate.release()


def _in_child() -> None:
    global _gate, _changed
    _gate, _changed = threading.RLock(), threading.Condition()


os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
