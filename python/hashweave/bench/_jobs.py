"""Users' whole jobs through the Python API, from host memory to host memory."""

from __future__ import annotations

import hashlib
import os
import random
import time
import timeit
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import hashweave as hw
from hashweave import _arguments
from hashweave._display import plural, size_text
from hashweave.bench import _measuring, _peers
from hashweave.bench._measuring import DEFAULTS
from hashweave.bench._report import Report, Row, Table, figure_text, milliseconds_text, spread_text

if TYPE_CHECKING:
    from hashweave.bench._figure import Plot

_CPU_FILE_BYTES = 32 << 20
_MAX_GENERATIONS = 1024
_DIGEST_BYTES = 8 << 20
_MIN_RUNS = 3


def notes(rows: list[Row]) -> list[str]:
    method = [
        "Every receiver in a whole job loads the manifest anew. It gets packets that a relay has mixed, unless they "
        "are uncoded.",
        "A decoder is timed until it is complete. SHA-256 is timed on one thread.",
    ]
    peer = "ISA-L codes generations of the same size over GF(2^8), and verifies nothing. A relay's peer is its encoder."
    return [*method, peer] if any("best_peer" in row for row in rows) else method


class _Job(NamedTuple):
    run: Callable[[], Any]
    is_right: Callable[[Any], bool]


class _Transfer:
    """A random file, and the packets that the jobs receive."""

    def __init__(self, generations: int, device: str, **shape: Any) -> None:
        self.device = device
        self.shape: dict[str, Any] = shape | {"allow_weak": True}
        empty = hw.publish(b"", device="cpu", **self.shape)
        self.content = os.urandom(generations * empty.blocks * empty.symbols * empty.symbol_bytes)
        self.manifest = self.publish()
        self.stored_manifest = bytes(self.manifest)
        self.order = hw.Group(shape["group"], allow_weak=True).order
        self.uncoded = hw.Encoder(self.manifest, self.content, systematic=True, device=device).packets()

    @cached_property
    def mixed(self) -> hw.Packets:
        return self.relay(self.encode())

    @cached_property
    def lossy(self) -> hw.Packets:
        """Each block is lost with a chance of a tenth, and a coded packet makes up for it."""
        encoder, blocks, packets = hw.Encoder(self.manifest, self.content, device=self.device), self.manifest.blocks, []
        for generation in range(self.manifest.generations):
            kept = [self.uncoded[generation * blocks + i] for i in range(blocks) if random.random() >= 0.1]
            packets += [*kept, *encoder.packets(generation, blocks - len(kept))]
        return hw.Packets(packets)

    @cached_property
    def forged(self) -> hw.Packets:
        """In each generation, one packet comes after a copy of itself in which a symbol has changed."""
        width, blocks, packets = (self.order.bit_length() + 7) // 8, self.manifest.blocks, list(self.mixed)
        for start in reversed(range(0, len(packets), blocks)):
            place = start + random.randrange(blocks)
            symbol = (int.from_bytes(packets[place][-width:], "little") + 1) % self.order
            packets.insert(place, packets[place][:-width] + symbol.to_bytes(width, "little"))
        return hw.Packets(packets)

    def unseen(self) -> hw.Manifest:
        return hw.Manifest.load(self.stored_manifest, allow_weak=True)

    def publish(self) -> hw.Manifest:
        return hw.publish(self.content, device=self.device, **self.shape)

    def encode(self) -> hw.Packets:
        return hw.Encoder(self.manifest, self.content, device=self.device).packets()

    def relay(self, packets: hw.Packets) -> hw.Packets:
        relay = hw.Recoder(self.unseen(), device=self.device)
        relay.add(packets)
        return relay.packets()

    def decode(self, packets: hw.Packets) -> hw.Decoder:
        decoder = hw.Decoder(self.unseen(), device=self.device)
        decoder.add(packets)
        return decoder

    def has_file(self, decoder: hw.Decoder) -> bool:
        return decoder.complete and decoder.read() == self.content

    def rebuilds(self, packets: hw.Packets) -> bool:
        return self.has_file(self.decode(packets))

    def jobs(self) -> dict[str, _Job]:
        """The first run of a job, which is not timed, makes its packets."""
        return {
            "publish": _Job(self.publish, lambda manifest: all(hw.verify(manifest, self.uncoded, device="cpu"))),
            "encode": _Job(self.encode, self.rebuilds),
            "verify": _Job(lambda: hw.verify(self.unseen(), self.mixed, device=self.device), all),
            "relay": _Job(lambda: self.relay(self.mixed), self.rebuilds),
            "relay, a forgery in each generation": _Job(lambda: self.relay(self.forged), self.rebuilds),
            "decode": _Job(lambda: self.decode(self.mixed), self.has_file),
            "decode, uncoded": _Job(lambda: self.decode(self.uncoded), self.has_file),
            "decode, uncoded with a tenth lost": _Job(lambda: self.decode(self.lossy), self.has_file),
        }


def _time(name: str, job: _Job, seconds: float) -> Row:
    result = job.run()
    runs: list[float] = []
    while len(runs) < (_MIN_RUNS if seconds else 1) or sum(runs) < seconds:
        del result
        start = time.perf_counter()
        result = job.run()
        runs.append(time.perf_counter() - start)
    if not job.is_right(result):
        raise RuntimeError(f"the job '{name}' gave a wrong result")
    return _measuring.summary(runs)


def _generations(device: str, options: dict[str, Any]) -> int:
    """A GPU needs more to fill its pipeline, and a wide group or the reference far fewer to end soon."""
    group = hw.Group(options["group"], allow_weak=True)
    slowness = max(group.modulus.bit_length() // 256, 1) ** 2 * (1000 if device == "reference" else 1)
    size = _CPU_FILE_BYTES * (2 if device.startswith("cuda") else 1) // slowness
    wanted = size // (options["blocks"] * options["symbols"] * group.order.bit_length() // 8)
    return int(options["count"] or min(max(wanted, 1), _MAX_GENERATIONS))


def sha256_rate() -> float:
    content = os.urandom(_DIGEST_BYTES)
    runs = timeit.repeat(lambda: hashlib.sha256(content).digest(), number=1, repeat=5)
    return float(_DIGEST_BYTES / _measuring.summary(runs)["median_seconds"])


def devices_for_jobs(device: str | None, *, reference: bool) -> list[str]:
    names = (
        [name for name in hw.devices() if name != "reference"] if device is None else [_arguments.device(device).name]
    )
    return list(dict.fromkeys([*names, *["reference"] * reference]))


def measure_jobs(devices: list[str], options: dict[str, Any], tell: _measuring.Tell, end: float) -> list[Row]:
    rows = []
    for device in _measuring.announced(devices, tell, 0, end):
        shape = {name: options[name] for name in ("group", "blocks", "symbols")}
        hw.publish(b"", device="cpu", allow_weak=True, **shape)  # refuses a wrong shape
        transfer = _Transfer(_generations(device, options), device, **shape)
        for name, job in transfer.jobs().items():
            row: Row = {
                "job": name,
                "device": device,
                "group": options["group"],
                "unit": "generations",
                "count": transfer.manifest.generations,
                "bytes": len(transfer.content),
            }
            row |= _time(name, job, options["seconds"])
            rows.append(row | {"bytes_per_second": len(transfer.content) / row["median_seconds"]})
    return rows


def jobs_table(data: dict[str, Any], rows: list[Row]) -> Table:
    sha256 = data["sha256_bytes_per_second"]
    shape = f"{plural(data['blocks'], 'block')} of {plural(data['symbols'], 'symbol')} in {data['group']}"
    cells = [
        {
            "job": row["job"],
            "device": row["device"],
            "file": size_text(row["bytes"]),
            "median": milliseconds_text(row["median_seconds"]),
            "spread": spread_text(row),
            "rate": f"{size_text(row['bytes_per_second'])}/s",
            "x SHA-256": figure_text(row["bytes_per_second"] / sha256),
            "x best peer": _peers.ratio_text(row),
        }
        for row in rows
    ]
    return Table(f"Whole jobs, on generations of {shape}; SHA-256 makes {size_text(sha256)}/s", cells, names=2)


class JobsReport(Report):
    def _tables(self) -> list[Table]:
        return [jobs_table(self.data, self.data["results"])]

    def _notes(self) -> list[str]:
        return [*notes(self.data["results"]), *self.data["missing_peers"]]

    def _draw(self, plot: Plot) -> None:
        [panel] = plot.panels(1, across=1, inches=(10, 4))
        for device in (device["name"] for device in self.data["devices"]):
            own = [row for row in self.data["results"] if row["device"] == device]
            panel.scatter([row["bytes_per_second"] / 1e6 for row in own], [row["job"] for row in own], label=device)
        panel.set(xscale="log", xlabel="MB/s")
        panel.invert_yaxis()
        panel.legend()


def jobs(
    *,
    device: str | None = None,
    group: str | None = None,
    blocks: int = DEFAULTS.blocks,
    symbols: int = DEFAULTS.symbols,
    count: int = 0,
    seconds: float = 0.2,
    peers: bool = True,
    reference: bool = False,
    progress: _measuring.Progress = None,
) -> Report:
    """Times publishing, encoding, verifying, relaying and decoding, on `device` or else on every GPU and the CPU.

    `count` fixes the file's generations. `peers` adds ISA-L if it is installed, and `reference` the device of that
    name.
    """
    options = _measuring.checked_options(group, DEFAULTS.bits, seconds, blocks=blocks, symbols=symbols, count=count)
    devices = devices_for_jobs(device, reference=bool(reference))
    data = _measuring.new_data(**options, sha256_bytes_per_second=sha256_rate(), peers=[], missing_peers=[])
    data["devices"] = [{"name": name, "hardware": _arguments.device(name).description, "rates": []} for name in devices]
    ours_end = 0.9 if peers else 1  # the share of the progress
    with _measuring.telling(progress) as tell:
        data["results"] = measure_jobs(devices, options, tell, ours_end)
        if peers:
            _peers.add_peers(data, data["results"], tell, ours_end)
    return JobsReport(data)
