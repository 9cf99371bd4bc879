"""Reads a packet file piece by piece, in any order, and finds in each what one reader of the whole file would.

A scanner remembers only its undecided bytes, which are at most a packet and a header. One that starts that far before
a piece is therefore in the same state when it gets there, and each packet belongs to the one piece that decides it.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import hashweave as hw
from hashweave import _native
from hashweave.distributed._ranges import cut
from hashweave.distributed._storage import SharedInput

_TELLING_BYTES = 1 << 16  # a scanner tells a file's kind by so many


def _reach(manifest: hw.Manifest) -> int:
    return _native.PacketReader(manifest._manifest, _native.Source.memory(b"")).reach


@dataclass(frozen=True)
class Findings:
    packets: int
    foreign_packets: int
    skipped_bytes: int
    diagnosis: str


@dataclass(frozen=True)
class Piece:
    """Bytes that a PacketReader takes as one batch. An empty span stands for the end of the file."""

    source: SharedInput
    span: range

    @classmethod
    def all_of(cls, source: SharedInput) -> list[Piece]:
        return [cls(source, span) for span in (*cut(source.size), range(source.size, source.size))]

    def scan(self, manifest: hw.Manifest) -> tuple[hw.Packets, Findings, list[tuple[int, int, int]]]:
        """The packets, the counts, and each packet's offset, length and generation."""
        start = max(0, self.span.start - _reach(manifest))
        [content] = self.source.read([(start, self.span.stop - start)])
        scanner = _native.PacketReader(manifest._manifest, _native.Source.memory(content))
        scanner.read(self.span.start - start)
        foreign, skipped, diagnosis = scanner.foreign_packets, scanner.skipped_bytes, scanner.diagnosis
        found, _ = scanner.read(len(self.span) or 1)
        if self.span:  # the end would diagnose the lead-in as if it were the file's start
            diagnosis = scanner.diagnosis
        packets = hw.Packets(found)
        findings = Findings(len(packets), scanner.foreign_packets - foreign, scanner.skipped_bytes - skipped, diagnosis)
        return packets, findings, [(start + offset, size, generation) for offset, size, generation in scanner.places()]


def _diagnose_file(manifest: hw.Manifest, source: SharedInput, findings: Sequence[Findings], ended: bool) -> str:
    if not any(found.skipped_bytes for found in findings):
        return ""
    diagnosis = next((found.diagnosis for found in reversed(findings) if found.diagnosis), "")
    if diagnosis or not ended:
        return diagnosis
    reader = hw.PacketReader(manifest, *source.read([(0, _TELLING_BYTES + _reach(manifest))]))
    starts_with_packets = sum(map(len, reader)) + reader.foreign_packets > 0
    merely_damaged = not starts_with_packets and any(found.packets or found.foreign_packets for found in findings)
    return "" if merely_damaged else reader.diagnosis


def diagnose(manifest: hw.Manifest, pieces: Sequence[Piece], findings: Sequence[Findings]) -> str:
    """As PacketReader.diagnosis, with the name of the first file that has one. The findings may stop early."""
    for source, group in itertools.groupby(zip(pieces, findings, strict=False), lambda pair: pair[0].source):
        own_pieces, own_findings = zip(*group, strict=True)
        if diagnosis := _diagnose_file(manifest, source, own_findings, ended=not own_pieces[-1].span):
            return f"{source.name}: {diagnosis}"
    return ""
