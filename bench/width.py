"""Times hashweave on shapes that it was not tuned for, each beside a peer or a bound, and lists the worst first.

usage: python bench/width.py [--device D] [--only PART,...]
It runs on one thread, and takes some minutes.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import hashweave as hw
import hashweave.bench

GROUPS = ["ristretto255", "modp3072", "modp2048", "modp1024"]
# Blocks, symbols and generations. A payload of 45 symbols holds 1,400 bytes.
SHAPES = [
    (1, 1, 1),
    (1, 1, 3000),
    (1, 100_000, 1),
    (3, 7, 1000),
    (10, 388, 8),
    (16, 45, 200),
    (17, 1001, 5),
    (32, 45, 100),
    (32, 512, 8),
    (127, 513, 2),
    (200, 1, 2),
    (301, 90, 1),
]
LARGEST = (2048, 33, 1)
"""The peers would take an hour to invert it."""


class Case(NamedTuple):
    name: str
    seconds: float
    bound: float
    """What it must not exceed."""
    bound_name: str


def seconds_of(work: Callable[[], object], budget: float = 0.2) -> float:
    """The median of as many runs as fit."""
    runs: list[float] = []
    while len(runs) < 3 or (sum(runs) < budget and len(runs) < 200):
        start = time.perf_counter()
        work()
        runs.append(time.perf_counter() - start)
    return statistics.median(runs)


def require(condition: bool) -> None:
    if not condition:
        raise RuntimeError("a result that was timed is wrong")


def shape_cases(blocks: int, symbols: int, count: int, names: list[str]) -> Iterator[Case]:
    label = f"{count} x {blocks} x {symbols}"
    field = hw.Group().field
    short, full = field.random((count, blocks, blocks), bits=32), field.random((count, blocks, blocks))
    data = field.random((count, blocks, symbols))
    in_python: dict[str, Callable[[], Any]] = {
        "encode": lambda: short @ data,
        "product": lambda: full @ data,
        "inverse": lambda: hw.linalg.inv(full),
        "solve": lambda: hw.linalg.solve(full, data),
        "det": lambda: hw.linalg.det(full),
        "rref": lambda: hw.linalg.rref(full),
    }
    if "solve" in names:
        require((full @ in_python["solve"]() == data).all())
        require((in_python["inverse"]() @ in_python["product"]() == data).all())
    probe = field.random((count, symbols, 1))
    require((in_python["encode"]() @ probe == short @ (data @ probe)).all())
    report = hashweave.bench.run(names, device=field.device, blocks=blocks, symbols=symbols, count=count, seconds=0.1)
    peer = {}
    for row in report.data["results"]:
        name, seconds = row["operation"], row["median_seconds"]
        peer[name] = seconds * row["times_best_peer"], row["best_peer"]
        yield Case(f"C++ {name}, {label}", seconds, *peer[name])
        yield Case(f"Python {name}, {label}", seconds_of(in_python[name]), *peer[name])

    # The peers only do the algebra. An encoder also digests each generation and each header.
    content = os.urandom(count * blocks * symbols * 31)
    manifest = hw.publish(content, blocks=blocks, symbols=symbols, scheme="kfm-trapdoor")
    yield Case(f"Encoder, {label}", seconds_of(lambda: hw.Encoder(manifest, content).packets()), *peer["encode"])
    if "solve" not in peer:
        return
    packets = hw.Encoder(manifest, content).packets()
    stored = bytes(manifest)  # A receiver has not seen it before, and so must check its hashes.
    checking = seconds_of(lambda: require(all(hw.verify(hw.Manifest.load(stored), packets))))

    def decode() -> None:
        decoder = hw.Decoder(hw.Manifest.load(stored))
        decoder.add(packets)
        require(decoder.read() == content)

    yield Case(f"Decoder, {label}", seconds_of(decode), peer["solve"][0] + checking, f"{peer['solve'][1]} + our verify")


def power_cases(device: str) -> Iterator[Case]:
    settings: list[tuple[str, dict[str, Any]]] = [
        *(("hash", {"group": group, "symbols": n}) for group in ("ristretto255", "modp2048") for n in (1, 37, 3001)),
        *(("hash", {"group": group, "count": 1}) for group in ("ristretto255", "modp2048")),
        *(("power", {"bits": bits, "count": count}) for bits in (61, 521, 3001) for count in (1, 67)),
    ]
    for name, options in settings:
        [row] = hashweave.bench.run(name, device=device, table_blocks=256, seconds=0.1, **options).data["results"]
        label = f"C++ {name}, {', '.join(f'{key} {value}' for key, value in options.items())}"
        yield Case(label, row["median_seconds"], row["median_seconds"] * row["times_best_peer"], row["best_peer"])


def forged(packet: bytes, width: int) -> bytes:
    return packet[:-width] + bytes([packet[-width] ^ 1]) + packet[1 - width :]


def packet_cases(name: str) -> Iterator[Case]:
    group = hw.Group(name, allow_weak=True)
    content = os.urandom(128 * 512 * 31)
    manifest = hw.publish(content, group=group)
    relay = hw.Recoder(manifest)
    relay.add(hw.Encoder(manifest, content).packets())
    packets = list(relay.packets())
    hashing = hw.HomomorphicHash(group, 512, expected_blocks=4 * len(packets))
    block = group.field.random((512,))
    hashing(block)
    one_hash = seconds_of(lambda: hashing(block)) * len(packets)

    def singly(judge: Callable[[bytes], list[hw.Verdict]]) -> None:
        require(all(judge(packet)[0] for packet in packets))

    verifying = seconds_of(lambda: singly(partial(hw.verify, manifest)))
    yield Case(f"verify singly, {name}", verifying, 2 * one_hash, "2 hashes each")
    yield Case(
        f"decode singly, {name}", seconds_of(lambda: singly(hw.Decoder(manifest).add)), 2 * one_hash, "2 hashes each"
    )

    def under_attack(percent: int) -> Iterator[Case]:
        bad = set(random.sample(range(len(packets)), -(-percent * len(packets) // 100)))
        batch = [forged(p, (group.order.bit_length() + 7) // 8) if i in bad else p for i, p in enumerate(packets)]
        expected = [hw.Verdict.POLLUTED if i in bad else hw.Verdict.ACCEPTED for i in range(len(batch))]
        verify = seconds_of(lambda: require(hw.verify(manifest, batch) == expected))
        decode = seconds_of(lambda: require(hw.Decoder(manifest).add(batch) == expected))
        for what, seconds in ("verify", verify), ("decode", decode):
            yield Case(f"{what} {percent}% forged, {name}", seconds, 2 * verifying, "2 x singly")

    for percent in 0, 1, 50, 100:
        yield from under_attack(percent)


def command_cases(group: str) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        content = os.urandom(1000)
        Path(folder, "file").write_bytes(content)
        for line in [
            f"publish file -o m --group {group}",
            "encode file -m m -o a",
            "recode a -m m -o b",
            "verify b -m m",
            "decode b -m m -o copy",
        ]:
            command = [sys.executable, "-m", "hashweave", *line.split(), "--allow-weak"]
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            yield Case(f"command {line.split()[0]}, 1 kB, {group}", time.perf_counter() - start, 0.5, "0.5 s")
        require(Path(folder, "copy").read_bytes() == content)


def stage_seconds(blocks: int, symbols: int, count: int) -> dict[str, float]:
    """Of first calls: each stage has a fresh copy of the manifest."""
    content = os.urandom(count * blocks * symbols * 31)
    made: dict[str, Any] = {}
    stages: dict[str, Callable[[], object]] = {
        "publish": lambda: bytes(hw.publish(content, blocks=blocks, symbols=symbols)),
        "encode": lambda: hw.Encoder(hw.Manifest.load(made["publish"]), content).packets(),
        "verify": lambda: require(all(hw.verify(hw.Manifest.load(made["publish"]), made["encode"]))),
        "decode": lambda: require(all(hw.Decoder(hw.Manifest.load(made["publish"])).add(made["encode"]))),
    }

    def keep(name: str) -> None:
        made[name] = stages[name]()

    return {name: seconds_of(partial(keep, name)) for name in stages}


def growth_cases() -> Iterator[Case]:
    start = (20, 300, 10)
    before = stage_seconds(*start)
    for axis, dimension in enumerate(["blocks", "symbols", "generations"]):
        grown = [10 * length if i == axis else length for i, length in enumerate(start)]
        for stage, seconds in stage_seconds(*grown).items():
            # Coding is a product of blocks x blocks x symbols. A fifth is left for noise.
            work = 100 if dimension == "blocks" and stage in ("encode", "decode") else 10
            yield Case(f"{stage}, tenfold {dimension}", seconds, 1.2 * work * before[stage], f"1.2 x {work} x before")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", help="shapes, largest, powers, packets, commands or growth")
    arguments = parser.parse_args()
    os.environ["HASHWEAVE_DEVICE"] = arguments.device
    hw.set_num_threads(1)
    parts = {
        "shapes": (
            case
            for shape in SHAPES
            for case in shape_cases(*shape, ["encode", "product", "inverse", "solve", "det", "rref"])
        ),
        "largest": shape_cases(*LARGEST, ["encode", "product"]),
        "powers": power_cases(arguments.device),
        "packets": (case for group in GROUPS[:2] for case in packet_cases(group)),
        "commands": (case for group in GROUPS for case in command_cases(group)),
        "growth": growth_cases(),
    }
    chosen = arguments.only.split(",") if arguments.only else list(parts)
    if not set(chosen) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    cases = [case for name in chosen for case in parts[name]]
    print(f"{'case':<44}{'ms':>10}{'bound':>10}{'share':>7}")
    for name, seconds, bound, bound_name in sorted(cases, key=lambda case: case.bound / case.seconds):
        print(f"{name:<44}{1e3 * seconds:>10.3f}{1e3 * bound:>10.3f}{seconds / bound:>7.2f}  {bound_name}")


if __name__ == "__main__":
    main()
