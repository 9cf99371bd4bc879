"""A file sent through two relays, with an attacker on every link."""

import contextlib
import os
import random
import sys
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

import hashweave as hw
from hashweave import _arguments
from hashweave._cli import files
from hashweave._cli.terminal import progress
from hashweave._display import plural, size_text
from hashweave._runs import generation_runs

_SAMPLE_BYTES = 4 << 20
_REFERENCE_SAMPLE_BYTES = 64 << 10  # it hashes some twenty times more slowly
_FORGERIES_PER_BATCH = 2


class _Stages:
    """What each stage took and caught, in the order that they first ran."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.forged: Counter[str] = Counter()
        self.caught: Counter[str] = Counter()

    @contextlib.contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - start

    def attack(self, stage: str, receiver: hw.Recoder | hw.Decoder, honest: hw.Packets) -> None:
        """Puts copies of some packets, each with one bit of its last symbol flipped, just ahead of the originals."""
        symbol_width = (hw.Group().order.bit_length() + 7) // 8
        packets = list(honest)
        forgeries: list[int] = []
        for position in sorted(random.sample(range(len(honest)), min(_FORGERIES_PER_BATCH, len(honest)))):
            forgery = bytearray(honest[position])
            forgery[-symbol_width] ^= 1
            forgeries.append(position + len(forgeries))
            packets.insert(forgeries[-1], bytes(forgery))
        with self.timing(stage):
            verdicts = receiver.add(packets)
        self.forged[stage] += len(forgeries)
        self.caught[stage] += sum(verdicts[position] is hw.Verdict.POLLUTED for position in forgeries)


def _content(name: str | None, device: str) -> bytes:
    if name is None:
        return os.urandom(_REFERENCE_SAMPLE_BYTES if device == "reference" else _SAMPLE_BYTES)
    if name == files.STANDARD:
        return sys.stdin.buffer.read()
    with open(name, "rb") as file:
        return file.read()


def demo(arguments: Namespace) -> int:
    """Send a file through two relays under attack, and show each stage's speed."""
    chosen = _arguments.device(arguments.device)
    device = chosen.name
    content = _content(arguments.file, device)
    print(f"Sending {size_text(len(content))} through two relays on {device} ({chosen.description}).")
    print("On every link, an attacker slips in forged packets.\n", flush=True)

    stages = _Stages()
    with progress("publish", len(content)) as bar, stages.timing("publish"):
        manifest = hw.publish(content, device=device, progress=bar.show)
    encoder = hw.Encoder(manifest, content, device=device)
    # Each node checks its own copy of the manifest, as it would on its own machine.
    relays = [hw.Recoder(hw.Manifest.load(bytes(manifest), id=manifest.id), device=device) for _ in range(2)]
    decoder = hw.Decoder(hw.Manifest.load(bytes(manifest), id=manifest.id), device=device)
    with progress("send", len(content)) as bar:
        for run in generation_runs(manifest):
            with stages.timing("encode"):
                packets = encoder.packets(run)
            for number, relay in enumerate(relays, start=1):
                stages.attack(f"relay {number}: verify", relay, packets)
                with stages.timing(f"relay {number}: recode"):
                    packets = relay.packets(run)
                for generation in run:
                    relay.release(generation)
            stages.attack("verify and decode", decoder, packets)
            bar.show(len(content) * run.stop // manifest.generations)

    for stage, seconds in stages.seconds.items():
        speed = size_text(len(content) / seconds)
        caught = f"   caught {stages.caught[stage]} of {plural(stages.forged[stage], 'forged packet')}"
        print(f"  {stage:<18}{seconds:7.2f} s{speed:>10}/s{caught if stages.forged[stage] else ''}")
    if not decoder.complete or decoder.read() != content or stages.caught != stages.forged:
        raise RuntimeError("the demo failed: a forged packet was missed, or the file did not arrive intact")
    print("\nThe decoded file matches the original, byte for byte.")
    return 0
