"""Reading packet files, and reporting what became of their content."""

from __future__ import annotations

import contextlib
import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import hashweave as hw
from hashweave import _native
from hashweave._cli import files
from hashweave._cli.terminal import progress, say
from hashweave._coding import tally
from hashweave._display import plural
from hashweave._runs import file_options


@dataclass
class Intake:
    verdicts: Counter[hw.Verdict]
    skipped_bytes: int
    diagnosis: str

    @classmethod
    def of(cls, intake: _native.Intake) -> Intake:
        return cls(tally(intake.counts), intake.skipped_bytes, os.fsdecode(intake.diagnosis))

    @property
    def clean(self) -> bool:
        return not (self.skipped_bytes or self.verdicts[hw.Verdict.POLLUTED] or self.verdicts[hw.Verdict.MALFORMED])

    def __str__(self) -> str:
        counts = [
            f"{self.verdicts[verdict]} {verdict.name.lower()}" for verdict in hw.Verdict if self.verdicts[verdict]
        ]
        text = f"{plural(self.verdicts.total(), 'packet')}{': ' if counts else ''}{', '.join(counts)}"
        if self.verdicts[hw.Verdict.FOREIGN]:
            text += " (made for another manifest)"
        if self.skipped_bytes:
            text += f"; {plural(self.skipped_bytes, 'byte')} skipped"
        return f"{text}; {self.diagnosis}" if self.diagnosis else text

    def mention_damage(self) -> None:
        if not self.clean:
            say(f"hashweave: {self}")

    def end_verify(self) -> int:
        print(repr(str(self))[1:-1])  # a file's name may hold line breaks, or bytes that are not text
        return 0 if self.clean else 1

    def end_decode(self, lacking: Mapping[int, int], advice: str = "") -> int:
        """`lacking` says how many more packets each unfinished generation needs."""
        if not lacking:
            self.mention_damage()
            return 0
        say(
            f"hashweave: too few packets: {sum(lacking.values())} more needed, in {plural(len(lacking), 'generation')} "
            f"from number {min(lacking)} on ({self}){advice}"
        )
        return 1


@contextlib.contextmanager
def reading(
    label: str, arguments: Namespace, seed: int | None = None, extra: Fraction = Fraction(0)
) -> Iterator[tuple[Callable[[], _native.Source | None], _native.FileOptions]]:
    """Shows a bar. Gives a function that opens a command's packet files one by one, and the options for its job."""
    sources = map(files.open_input, arguments.packets)
    with progress(label, files.total_size(arguments.packets)) as bar:
        yield lambda: next(sources, None), file_options(arguments.device, seed, extra, bar.show)
