"""Schemes that a user writes in Python, and what the library does when they go wrong."""

import functools
import pickle
import random
from dataclasses import replace

import pytest

import hashweave as hw
import wire
from support import SCHEMES, assert_refused, content_of, flipped, run_python

ACCEPTED, REDUNDANT, POLLUTED, MALFORMED, FOREIGN = hw.Verdict

ORDER, WIDTH = 2**130 - 5, 17
BLOCKS, SYMBOLS = 4, 5
CONTENT = content_of(9 * SYMBOLS * 16 + 7)  # generations of 4, 4 and 2 blocks
FAULTS = {}
"""For a method's name, a function that is given its true result and returns another, or raises."""


def breakable(method):
    @functools.wraps(method)
    def wrapper(*arguments):
        return FAULTS.get(method.__name__, lambda result: result)(method(*arguments))

    return wrapper


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True)) % ORDER


def drawn(seed, count):
    rng = random.Random(seed)
    return [rng.randrange(1, ORDER) for _ in range(count)]


class Lister(hw.schemes.Publisher):
    """Lists a linear checksum of each block. Its weights are public, so it catches accidents only."""

    def __init__(self, secret, symbols):
        self.weights = drawn(secret, symbols)

    @breakable
    def public_key(self):
        return wire.pack(self.weights, WIDTH)

    @breakable
    def add_blocks(self, blocks):
        return wire.pack([dot(self.weights, block) for block in blocks], WIDTH)


class Signer(Lister):
    """Sends the checksum in the packet instead, with a mask for each block that comes from the file's id."""

    def __init__(self, secret, symbols):
        super().__init__(secret, symbols)
        self.sums = []

    @breakable
    def add_blocks(self, blocks):
        self.sums += [dot(self.weights, block) for block in blocks]
        return b""

    @breakable
    def sign(self, file_id):
        masks = drawn(file_id, len(self.sums))
        return [wire.pack([(total - mask) % ORDER], WIDTH) for total, mask in zip(self.sums, masks, strict=True)]


class Checker(hw.schemes.Verifier):
    def __init__(self, published, per_block):
        if len(published.public_key) != published.symbols * WIDTH:
            raise hw.ManifestError("there must be a weight for each symbol")
        self.weights = wire.unpack(published.public_key, WIDTH)
        self.per_block = wire.pieces(per_block, published.blocks)

    def expected(self, claim):
        listed = sum(dot(self.per_block[generation], c) for generation, c in claim.coefficients.items())
        return (listed + wire.number(claim.signature)) % ORDER

    @breakable
    def judge(self, claims):
        return [dot(self.weights, claim.payload) == self.expected(claim) for claim in claims]


class SignatureChecker(Checker):
    @breakable
    def screen(self, signatures):
        return [wire.number(signature) < ORDER for signature in signatures]

    @breakable
    def combine(self, weights, signatures):
        return [wire.pack([dot(row, map(wire.number, signatures))], WIDTH) for row in weights]


class Listed(hw.schemes.Scheme):
    name, order = "test-listed", ORDER

    @breakable
    def publisher(self, secret, blocks, symbols):
        return Lister(secret, symbols)

    @breakable
    def verifier(self, published):
        return Checker(published, wire.unpack(published.public_values, WIDTH))


class Signed(hw.schemes.Scheme):
    name, order, signature_bytes = "test-signed", ORDER, WIDTH

    @breakable
    def publisher(self, secret, blocks, symbols):
        return Signer(secret, symbols)

    @breakable
    def verifier(self, published):
        return SignatureChecker(published, drawn(published.file_id, published.total_blocks))


class OwnError(Exception):
    pass


def fail(_):
    raise OwnError("from the scheme")


@pytest.fixture(scope="module", autouse=True)
def _registered():
    hw.schemes.register(Listed())
    hw.schemes.register(Signed())


@pytest.fixture(autouse=True)
def _no_faults():
    yield
    FAULTS.clear()


def publish(scheme="test-signed", content=CONTENT, **options):
    return hw.publish(content, scheme=scheme, blocks=BLOCKS, symbols=SYMBOLS, **options)


def variant(base=Listed, **attributes):
    return type("Variant", (base,), {"name": "test-variant"} | attributes)()


def ranks(receiver):
    return [receiver.rank(generation) for generation in range(3)]


def faults(**functions):
    """Each fault with the exception that it must cause."""
    named = {"raises": (fail, OwnError)} | {name: (fault, hw.InputError) for name, fault in functions.items()}
    return [pytest.param(*pair, id=name) for name, pair in named.items()]


def expect(error, method):
    return pytest.raises(error, match="from the scheme" if error is OwnError else method)


both = pytest.mark.parametrize("scheme", ["test-listed", "test-signed"])
WRONG_COUNTS = {"none": lambda _: None, "short": lambda items: items[:-1], "long": lambda items: [*items, items[0]]}
WRONG_VERDICTS = faults(**WRONG_COUNTS, strings=lambda items: ["no"] * len(items))
WRONG_SIGNATURES = faults(
    **WRONG_COUNTS,
    narrow=lambda items: [item[:-1] for item in items],
    wide=lambda items: [item + b"\0" for item in items],
    numbers=lambda items: [WIDTH] * len(items),
    strings=lambda items: ["x" * WIDTH] * len(items),
)


@both
def test_file_passes_a_relay_and_a_forgery_does_not(scheme, device):
    manifest = publish(scheme, device=device)
    received = hw.Manifest.load(bytes(manifest.for_receivers()), id=manifest.id)
    assert (received.scheme, received.group, received.symbol_bytes) == (scheme, None, 16)
    assert received.signature_bytes == (WIDTH if scheme == "test-signed" else 0)

    packets = list(hw.Encoder(manifest, CONTENT, device=device).packets())
    forged = flipped(packets[5], len(packets[5]) - 8)
    relay, decoder = hw.Recoder(received, device=device), hw.Decoder(received, device=device)
    assert relay.add([forged, *packets]) == [POLLUTED] + [ACCEPTED] * 10
    decoder.add(relay.packets(count=5))
    assert decoder.read() == CONTENT


@both
@pytest.mark.parametrize("content", [b"", bytes(400), b"\xff" * 400], ids=["empty", "zeros", "ones"])
def test_extreme_files(scheme, content):
    manifest = publish(scheme, content)
    decoder = hw.Decoder(manifest)
    decoder.add(hw.Encoder(manifest, content, systematic=True).packets())
    assert decoder.read() == content


@both
def test_stored_key_gives_the_same_secret_and_a_new_id(scheme):
    key = hw.Key.generate(scheme)
    first, second, other = (wire.Manifest.parse(bytes(publish(scheme, key=k))) for k in (key, key, None))
    assert first.public_key == second.public_key != other.public_key
    assert first.id != second.id


def test_receiver_survives_pickling():
    manifest = publish()
    decoder = hw.Decoder(manifest)
    decoder.add(hw.Encoder(manifest, CONTENT, systematic=True).packets())
    assert pickle.loads(pickle.dumps(decoder)).read() == CONTENT


def test_unfit_values_never_reach_judge():
    manifest = publish()
    codec = wire.Codec(wire.Manifest.parse(bytes(manifest)), ORDER, WIDTH)
    packet = codec.parse(hw.Encoder(manifest, CONTENT).packets(0, 1)[0])
    unfit = [
        replace(packet, signature=wire.pack([wire.number(packet.signature) + ORDER], WIDTH)),
        replace(packet, signature=packet.signature[:-1]),
        replace(packet, payload=[packet.payload[0] + ORDER, *packet.payload[1:]]),
        replace(packet, coefficients=[0] * BLOCKS, payload=[0] * SYMBOLS, signature=bytes(WIDTH)),
    ]
    FAULTS["judge"] = fail
    assert hw.verify(manifest, map(codec.build, unfit)) == [MALFORMED] * len(unfit)


def test_scheme_can_refuse_a_manifest():
    record = replace(wire.Manifest.parse(bytes(publish())), signature=b"")
    assert_refused(replace(record, public_key=record.public_key[:-WIDTH]), "a weight for each symbol")


def test_manifest_cannot_choose_another_order():
    record = replace(wire.Manifest.parse(bytes(publish())), signature=b"")
    assert_refused(replace(record, order=wire.shortest(2**129 + 17)))


@pytest.mark.parametrize("method", ["publisher", "public_key", "add_blocks"])
@pytest.mark.parametrize(("fault", "error"), faults(none=lambda _: None, number=lambda _: 3, text=lambda _: "abc"))
def test_fault_in_publishing(method, fault, error):
    FAULTS[method] = fault
    with expect(error, method):
        publish()


@pytest.mark.parametrize(("fault", "error"), WRONG_SIGNATURES)
def test_fault_in_signing(fault, error):
    FAULTS["sign"] = fault
    with expect(error, "sign"):
        publish()


def test_wrong_signatures_are_never_sent():
    FAULTS["sign"] = lambda signatures: signatures[::-1]
    manifest = publish()
    with pytest.raises(hw.ManifestError, match="signature"):
        hw.Encoder(manifest, CONTENT).packets()


@pytest.mark.parametrize(("fault", "error"), faults(none=lambda _: None))
def test_fault_in_making_a_verifier(fault, error):
    data = bytes(publish())
    FAULTS["verifier"] = fault
    with expect(error, "verifier"):
        hw.Manifest.load(data).validate()


@pytest.mark.parametrize("kind", [hw.Recoder, hw.Decoder])
@pytest.mark.parametrize(
    ("method", "fault", "error"),
    [
        pytest.param(method, *case.values, id=f"{method}-{case.id}")
        for method, cases in [("judge", WRONG_VERDICTS), ("screen", WRONG_VERDICTS), ("combine", WRONG_SIGNATURES)]
        for case in cases
    ],
)
def test_fault_in_receiving_accepts_nothing_and_loses_nothing(kind, method, fault, error):
    manifest = publish()
    packets, receiver = hw.Encoder(manifest, CONTENT, seed=1).packets(), kind(manifest)
    assert all(receiver.add(packets[:2]))
    FAULTS[method] = fault
    with expect(error, method):
        receiver.add(packets[2:])
    assert ranks(receiver) == [2, 0, 0]

    FAULTS.clear()
    assert receiver.add(packets) == [REDUNDANT] * 2 + [ACCEPTED] * 8
    assert ranks(receiver) == [4, 4, 2]


@pytest.mark.parametrize(("fault", "error"), WRONG_SIGNATURES)
def test_fault_in_sending_loses_nothing(fault, error):
    manifest = publish()
    encoder, relay, decoder = hw.Encoder(manifest, CONTENT), hw.Recoder(manifest), hw.Decoder(manifest)
    relay.add(encoder.packets(count=5))
    FAULTS["combine"] = fault
    for sender in encoder, relay:
        with expect(error, "combine"):
            sender.packets()

    FAULTS.clear()
    assert all(hw.verify(manifest, encoder.packets()))
    decoder.add(relay.packets(count=5))
    assert decoder.read() == CONTENT


def test_signatures_need_screen_and_combine():
    def verifier(_, published):
        return Checker(published, drawn(published.file_id, published.total_blocks))

    manifest = publish(variant(Signed, name="test-unfinished", verifier=verifier))
    with pytest.raises(NotImplementedError, match="must define"):
        hw.Encoder(manifest, CONTENT).packets()


def test_publishing_registers_an_instance():
    manifest = publish(variant(name="test-instance"))
    assert {"test-instance", "test-listed", *SCHEMES} <= set(hw.schemes.names())
    assert hw.Manifest.load(bytes(manifest)) == manifest


def test_unregistered_name():
    with pytest.raises(hw.InputError, match="test-absent"):
        publish("test-absent")
    code = """
import sys, hashweave as hw
try:
    hw.Manifest.load(sys.stdin.buffer.read())
except hw.ManifestError as error:
    print(error)
"""
    message = run_python(code, input=bytes(publish())).decode()
    assert "test-signed" in message
    assert "register" in message


@pytest.mark.parametrize("name", SCHEMES)
def test_built_in_name_cannot_be_taken(name):
    for use in hw.schemes.register, publish:
        with pytest.raises(hw.InputError, match=name):
            use(variant(name=name))


@pytest.mark.parametrize(
    "attributes",
    [
        *({"name": name} for name in ["", "Capital", "two words", "x" * 65, None]),
        *({"order": order} for order in [2**127 - 1, 2**130 - 1, 2**4253 - 1, -ORDER, "7"]),
        *({"signature_bytes": count} for count in [-1, 2**40, 1.5]),
    ],
    ids=lambda attributes: str(attributes)[:32],
)
def test_unfit_attributes(attributes):
    before = hw.schemes.names()
    with pytest.raises(hw.InputError, match=next(iter(attributes)).partition("_")[0]):
        hw.schemes.register(variant(**attributes))
    assert hw.schemes.names() == before


@pytest.mark.parametrize("scheme", [Listed, "test-listed", None], ids=["class", "name", "none"])
def test_only_an_instance_can_be_registered(scheme):
    with pytest.raises(hw.InputError, match="Scheme"):
        hw.schemes.register(scheme)
