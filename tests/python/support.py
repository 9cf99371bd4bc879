"""Small groups, sample files, and arithmetic on Python integers."""

import contextlib
import functools
import hashlib
import itertools
import math
import random
import signal
import subprocess
import sys

import gmpy2
import numpy as np

import derive_group
import hashweave as hw
import wire


def prime_below(limit):
    return next(n for n in range(limit - 1, 1, -1) if gmpy2.is_prime(n))


@functools.cache
def small_group(order_bits=257, modulus_bits=320):
    """Far too weak for use, but quick. Half of the order's range is unused, so x + q often has the width of x."""
    order = int(gmpy2.next_prime(1 << (order_bits - 1)))
    candidates = itertools.count(((1 << modulus_bits - 1) // order + 2) // 2 * 2 * order + 1, 2 * order)
    return hw.Group.modp(next(p for p in candidates if gmpy2.is_prime(p)), order, allow_weak=True)


def custom_generators(group, count):
    framed = derive_group.frame(b"hashweave/v1/group", wire.shortest(group.modulus), wire.shortest(group.order))
    derivation = derive_group.Derivation(group.modulus.bit_length(), hashlib.sha256(framed).digest())
    return [derivation.generator(group.modulus, group.order, number) for number in range(count)]


def content_of(size, seed=0):
    return random.Random(seed).randbytes(size)


def carry_heavy(order, shape, seed=0):
    """Nested lists of elements made of long runs of 0 and 1 bits, and of the field's extremes."""
    rng = random.Random(seed)
    bits = order.bit_length()

    def element():
        runs = functools.reduce(int.__xor__, ((1 << rng.randint(0, bits)) - 1 for _ in range(4)))
        return rng.choice([runs, runs, order - 1 - runs, order - 1, rng.randrange(order)]) % order

    def nested(lengths):
        return [nested(lengths[1:]) for _ in range(lengths[0])] if lengths else element()

    return nested(shape)


def product(left, right, order):
    columns = list(zip(*right, strict=True))
    return [[sum(a * b for a, b in zip(row, column, strict=True)) % order for column in columns] for row in left]


def objects(values):
    """Python integers in a NumPy array, which is the model for shapes and broadcasting."""
    return np.array(values, dtype=object)


def assert_same(array, model):
    assert isinstance(array, hw.Array)
    assert (array.shape, array.tolist()) == (objects(model).shape, objects(model).tolist())


def run_python(code, *arguments, **options):
    """The output of a fresh interpreter, which must end cleanly."""
    command = [sys.executable, "-c", code, *arguments]
    result = subprocess.run(command, capture_output=True, check=False, timeout=120, **options)
    assert (result.returncode, result.stderr.decode()) == (0, "")
    return result.stdout


@contextlib.contextmanager
def started(command):
    """A process on pipes that is killed at the end. It heeds Ctrl-C even if the tests run as a background job."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        try:
            yield process
        finally:
            process.kill()


def identity(size):
    return [[int(i == j) for j in range(size)] for i in range(size)]


def hash_of(block, generators, modulus):
    return math.prod(pow(g, symbol, modulus) for g, symbol in zip(generators, block, strict=True)) % modulus


class Swarm:
    """A published file, and packets for it that are computed without the library."""

    def __init__(self, content, group, *, blocks=4, symbols=5, device=None):
        self.content = content
        self.manifest = hw.publish(content, group=group, blocks=blocks, symbols=symbols, device=device)
        self.record = wire.Manifest.parse(bytes(self.manifest))
        self.order = group.order
        self.codec = wire.Codec(self.record, self.order)

    def encoder(self, **options):
        return hw.Encoder(self.manifest, self.content, **options)

    def blocks(self, generation):
        return self.record.split(self.content)[generation]

    def honest(self, coefficients, generation=0):
        [payload] = product([coefficients], self.blocks(generation), self.order)
        return wire.Packet(self.record.id, generation, coefficients, payload)

    def is_honest(self, data):
        packet = self.codec.parse(data)
        return packet == self.honest(packet.coefficients, packet.generation)

    def forge(self, data, error=1, symbol=0):
        """The packet with an error added to one symbol, in the field."""
        packet = self.codec.parse(data)
        packet.payload[symbol] = (packet.payload[symbol] + error) % self.order
        return self.codec.build(packet)

    def decode(self, packets, device=None):
        decoder = hw.Decoder(self.manifest, device=device)
        decoder.add(packets)
        return decoder.read()
