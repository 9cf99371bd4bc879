"""Other libraries, each in a program of its own that the build installs beside this file."""

import importlib.util
import json
import secrets
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hashweave._group import Group
from hashweave.bench._measuring import Tell, announced, summary
from hashweave.bench._report import Row, figure_text

FOLDER = Path(__file__).with_name("peers")

_MATRIX_OPERATIONS = "encode", "product", "inverse", "decode", "solve", "det"
_COUNTERPARTS = {"encode-host": "encode", "decode-host": "decode", "receive": "decode"}
# A relay does what an encoder does, after it has checked its packets.
_JOB_COUNTERPARTS = {"encode": "encode-gf256", "relay": "encode-gf256", "decode": "decode-gf256"}


@dataclass(frozen=True)
class Peer:
    name: str
    program: str
    operations: tuple[str, ...]
    remedy: str
    module: str | None = None
    """What a program in Python imports."""

    @property
    def is_installed(self) -> bool:
        return (FOLDER / self.program).exists() and (self.module is None or bool(importlib.util.find_spec(self.module)))

    @property
    def command(self) -> list[str]:
        return [*([sys.executable] if self.module else []), str(FOLDER / self.program)]


PEERS = (
    Peer("NTL", "ntl", _MATRIX_OPERATIONS, "install libntl-dev, then build hashweave again"),
    Peer("FLINT", "flint_peer.py", (*_MATRIX_OPERATIONS, "rank", "rref"), "pip install 'hashweave[bench]'", "flint"),
    Peer("ISA-L", "isal", ("encode-gf256", "decode-gf256"), "install libisal-dev, then build hashweave again"),
    Peer("GMP", "gmp", ("hash", "power"), "install libgmp-dev, then build hashweave again"),
    Peer("OpenSSL", "openssl", ("hash", "hash-p256", "power"), "install libssl-dev, then build hashweave again"),
)


class PeerError(RuntimeError):
    """A peer is absent or has failed."""


def counterpart(row: Row) -> tuple[str, str]:
    """The operation and the group of the peers' rows that a row of ours is compared with."""
    if "job" in row:
        return _JOB_COUNTERPARTS.get(row["job"], ""), row["group"]
    operation, group = str(row["operation"]), row["group"]
    on_curve = (operation, group) == ("hash", "ristretto255")
    return "hash-p256" if on_curve else _COUNTERPARTS.get(operation, operation), group


@dataclass(frozen=True)
class Job:
    peer: Peer
    operation: str
    group: str
    unit: str
    bytes_each: float

    def __str__(self) -> str:
        return f"{self.peer.name}: {self.operation}"

    def run(self, settings: dict[str, Any]) -> Row:
        if not self.peer.is_installed:
            raise PeerError(f"{self.peer.name} is missing: {self.peer.remedy}")
        group, bits = Group(self.group, allow_weak=True), settings["bits"]
        modulus = {"hash": group.modulus, "power": secrets.randbits(bits) | 1 << bits - 1 | 1}.get(self.operation, 0)
        sizes = settings["threads"], f"{settings['seconds']:f}", settings["blocks"], settings["symbols"]
        command = [*self.peer.command, self.operation, *map(str, (*sizes, group.order, modulus))]
        ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if ended.returncode:
            said = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise PeerError(f"{self.peer.name} failed and is left out: {said or f'status {ended.returncode}'}")
        printed = json.loads(ended.stdout)
        times, size = summary(printed["runs"]), round(printed["count"] * self.bytes_each)
        return {
            "operation": self.operation,
            "group": self.group,
            "peer": printed["name"],
            "count": printed["count"],
            "unit": self.unit,
            "bytes": size,
            **times,
            "setup_seconds": printed["setup_seconds"],
            "bytes_per_second": size / times["median_seconds"],
        }


def jobs_for(rows: Iterable[Row]) -> list[Job]:
    """Each once, though several rows may need it."""
    wanted = {counterpart(row): (row["unit"], row["bytes"] / row["count"]) for row in rows}
    return [Job(peer, *key, *size) for key, size in wanted.items() for peer in PEERS if key[0] in peer.operations]


def add_peers(data: dict[str, Any], rows: list[Row], tell: Tell, start: float) -> None:
    """Runs the peers of those rows, and compares each row with them."""
    for job in announced(jobs_for(rows), tell, start):
        try:
            data["peers"].append(job.run(data))
        except PeerError as error:
            data["missing_peers"] = list(dict.fromkeys([*data["missing_peers"], str(error)]))
    for row in rows:
        _compare(row, data["peers"])


def ratio_text(row: Row) -> str:
    return figure_text(row.get("times_best_peer"), f" x {row.get('best_peer', '').partition(' ')[0]}")


def _compare(row: Row, theirs: Iterable[Row]) -> None:
    """Adds the ratio to the fastest peer, if there is one."""
    rivals = [other for other in theirs if (other["operation"], other["group"]) == counterpart(row)]
    if rivals:
        best = max(rivals, key=lambda other: other["bytes_per_second"])
        row["best_peer"], row["times_best_peer"] = best["peer"], row["bytes_per_second"] / best["bytes_per_second"]
