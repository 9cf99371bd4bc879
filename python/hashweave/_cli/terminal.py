"""Messages and progress bars, on standard error."""

import contextlib
import sys
import time
from collections.abc import Iterator

_BAR_WIDTH = 30
_REDRAW_SECONDS = 0.1


def say(message: str) -> None:
    """One line, even if a file's name holds line breaks or terminal codes."""
    with contextlib.suppress(OSError):  # the exit status must still be the command's own
        print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in message), file=sys.stderr)


def size_text(count: float) -> str:
    for unit in "B", "kB", "MB":
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} GB" if count < 999.5 else f"{count:.0f} GB"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


class Bar:
    def __init__(self, label: str, total: int | None, *, counts_bytes: bool) -> None:
        self.total = total
        self._label = label
        self._counts_bytes = counts_bytes
        self._start = time.monotonic()
        self._drawn = -_REDRAW_SECONDS

    def show(self, done: int) -> None:
        elapsed = time.monotonic() - self._start
        if elapsed - self._drawn < _REDRAW_SECONDS or not sys.stderr.isatty():
            return
        self._drawn = elapsed
        parts = [self._label]
        if self.total:
            share = min(done / self.total, 1)
            parts.append(f"[{'#' * round(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {share:4.0%}")
        if self._counts_bytes and done:
            parts.append(f"{size_text(done)}  {size_text(done / max(elapsed, 1e-6))}/s")
        print("\r" + "  ".join(parts) + "\x1b[K", end="", file=sys.stderr, flush=True)


@contextlib.contextmanager
def progress(label: str, total: int | None, *, counts_bytes: bool = True) -> Iterator[Bar]:
    """A bar on a terminal, wiped at the end; nothing elsewhere."""
    bar = Bar(label, total, counts_bytes=counts_bytes)
    bar.show(0)
    try:
        yield bar
    finally:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
