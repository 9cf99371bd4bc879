"""Derives a named group from its public seed, and prints its file for host/groups/named/.

usage: derive_group.py BITS

It shares no code with the library, so the tests also use it as an oracle.
"""

import hashlib
import itertools
import sys
from dataclasses import dataclass

import gmpy2

SHIPPED_GENERATORS = 512


def frame(*parts: bytes | int) -> bytes:
    encoded = (part.to_bytes(4, "big") if isinstance(part, int) else part for part in parts)
    return b"".join(len(part).to_bytes(4, "big") + part for part in encoded)


@dataclass(frozen=True)
class Derivation:
    bits: int
    seed: bytes = b"hashweave"
    prefix: bytes = b"hashweave/"

    def _xof(self, length: int, label: bytes, *counters: int) -> int:
        message = frame(self.prefix + label, self.seed, self.bits, *counters)
        return int.from_bytes(hashlib.shake_256(message).digest(length), "big")

    def order(self) -> int:
        candidates = (self._xof(32, b"v1/q", i) | 1 << 256 | 1 for i in itertools.count())
        return next(q for q in candidates if gmpy2.is_prime(q))

    def modulus(self, order: int) -> int:
        starts = (self._xof(self.bits // 8, b"v1/p", j) | 1 << (self.bits - 1) for j in itertools.count())
        candidates = (x - x % (2 * order) + 1 for x in starts)
        return next(p for p in candidates if p.bit_length() == self.bits and (p - 1) % order**2 and gmpy2.is_prime(p))

    def generator(self, modulus: int, order: int, number: int) -> int:
        hashed = (self._xof((self.bits + 7) // 8 + 16, b"v1/g", number, t) for t in itertools.count())
        candidates = (int(gmpy2.powmod(x, (modulus - 1) // order, modulus)) for x in hashed)
        return next(g for g in candidates if g > 1)


def main() -> None:
    derivation = Derivation(int(sys.argv[1]))
    order = derivation.order()
    modulus = derivation.modulus(order)
    for number in (order, modulus, *(derivation.generator(modulus, order, k) for k in range(SHIPPED_GENERATORS))):
        print(f"{number:x}")


if __name__ == "__main__":
    main()
