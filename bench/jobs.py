"""Times whole jobs through the Python API, from host memory to host memory, and checks each result.

usage: python bench/jobs.py [--device D]... [--generations N] [--runs N] [JOB...]
Every receiver loads the manifest anew, and gets packets that a relay has already mixed.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import hashweave as hw

BLOCKS, BLOCK_BYTES = 128, 512 * 31


class Job(NamedTuple):
    run: Callable[[str], Any]  # takes the device
    is_right: Callable[[Any], bool]
    payload_bytes: int


def make_jobs(generations: int) -> dict[str, Job]:
    content = os.urandom(generations * BLOCKS * BLOCK_BYTES)
    manifest = hw.publish(content, device="cpu")
    stored_manifest = bytes(manifest)
    first_relay = hw.Recoder(manifest, device="cpu")
    first_relay.add(hw.Encoder(manifest, content, device="cpu").packets())
    packets = first_relay.packets()

    def encode(device: str) -> hw.Packets:
        return hw.Encoder(manifest, content, device=device).packets()

    def verify(device: str) -> list[hw.Verdict]:
        return hw.verify(hw.Manifest.load(stored_manifest), packets, device=device)

    def relay(device: str) -> hw.Packets:
        recoder = hw.Recoder(hw.Manifest.load(stored_manifest), device=device)
        recoder.add(packets)
        return recoder.packets()

    def decode(device: str, received: hw.Packets = packets) -> bytes:
        decoder = hw.Decoder(hw.Manifest.load(stored_manifest), device=device)
        decoder.add(received)
        return decoder.read()

    def rebuilds(received: hw.Packets) -> bool:
        return decode("cpu", received) == content

    return {
        "publish": Job(lambda device: hw.publish(content, device=device), manifest.__eq__, len(content)),
        "encode": Job(encode, rebuilds, len(content)),
        "verify": Job(verify, all, len(content)),
        "relay": Job(relay, rebuilds, len(content)),
        "decode": Job(decode, content.__eq__, len(content)),
        "one-packet": Job(lambda device: hw.verify(manifest, [packets[0]], device=device), all, BLOCK_BYTES),
    }


def seconds_of(name: str, job: Job, device: str) -> float:
    start = time.perf_counter()
    result = job.run(device)
    seconds = time.perf_counter() - start
    if job.is_right(result) is not True:
        raise RuntimeError(f"{name} gave a wrong result on {device}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", help="The jobs to time (default: all).")
    parser.add_argument("--device", action="append", help="A device to time (default: each GPU, and the CPU).")
    parser.add_argument("--generations", type=int, default=32, help="The file's size in generations of 2 MB.")
    parser.add_argument("--runs", type=int, default=5, help="The timed runs of each job, after its first.")
    options = parser.parse_args()

    jobs = make_jobs(options.generations)
    print(f"{'job':<12}{'device':<8}{'first, ms':>11}{'median, ms':>12}{'spread':>8}{'MB/s':>9}")
    for name in options.jobs or jobs:
        for device in options.device or [device for device in hw.devices() if device != "reference"]:
            first, *later = (seconds_of(name, jobs[name], device) for _ in range(1 + options.runs))
            median = statistics.median(later)
            print(
                f"{name:<12}{device:<8}{1e3 * first:>11.2f}{1e3 * median:>12.2f}"
                f"{(max(later) - min(later)) / median:>8.0%}{jobs[name].payload_bytes / median / 1e6:>9.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
