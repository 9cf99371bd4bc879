"""Times single messages that are cut into 10 chunks and checked one by one, as in coded gossip.

usage: python bench/messages.py [--threads N] [--cold]
Each message is within a tenth of the stated size, and has a manifest that the receiver has not seen before.
"""

import argparse
import os
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

import hashweave as hw

CHUNKS = 10
SYMBOL_BYTES = 31
# The bytes in a message, and how many messages are sent.
RUNS = [(120_000, 100), (2_000_000, 20)]

Result = TypeVar("Result")
Times = dict[str, list[float]]


def timed(seconds: list[float], work: Callable[..., Result], *arguments: object, **options: object) -> Result:
    start = time.perf_counter()
    result = work(*arguments, **options)
    seconds.append(time.perf_counter() - start)
    return result


def symbols_for(size: int) -> int:
    return -(-size // (CHUNKS * SYMBOL_BYTES))


def send(size: int, times: Times) -> None:
    content = os.urandom(size)
    manifest = timed(times["publish"], hw.publish, content, blocks=CHUNKS, symbols=symbols_for(size), device="cpu")
    relay = hw.Recoder(manifest, device="cpu")
    relay.add(hw.Encoder(manifest, content, device="cpu").packets())
    *chunks, last = relay.packets()
    decoder = hw.Decoder(hw.Manifest.load(bytes(manifest)), device="cpu")
    for chunk in chunks:
        timed(times["add"], decoder.add, chunk)
    timed(times["last"], decoder.add, last)
    if decoder.read() != content:
        raise RuntimeError("a message was decoded wrongly")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--cold", action="store_true", help="let the tables grow by themselves, without hw.prepare")
    arguments = parser.parse_args()
    hw.set_num_threads(arguments.threads)
    print(f"{'ms':<10}" + "".join(f"{name:>14}" for name in ("publish", "add a chunk", "slowest add", "last chunk")))
    for size, count in RUNS:
        if not arguments.cold:
            hw.prepare(symbols=symbols_for(size * 11 // 10), device="cpu")
        times: Times = defaultdict(list)
        for _ in range(count):
            send(random.randint(size * 9 // 10, size * 11 // 10), times)
        medians = {step: statistics.median(seconds) for step, seconds in times.items()}
        figures = medians["publish"], medians["add"], max(times["add"]), medians["last"]
        print(f"{f'{size // 1000:,} kB':<10}" + "".join(f"{1e3 * seconds:>14.2f}" for seconds in figures))


if __name__ == "__main__":
    main()
