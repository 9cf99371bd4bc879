"""The rules for addresses and bans. No socket is opened here."""

import pytest

import hashweave as hw
from hashweave.swarm import Address, _addresses, _protocol
from hashweave.swarm._addresses import AddressBook, may_pass, origin

PUBLIC, OTHER_PUBLIC = "100.0.0.1", "100.0.0.2"
NODE = bytes(16)


def learn(book, addresses, teller=PUBLIC, now=0.0):
    book.learn(addresses, teller=Address(teller, 7000), dialled=True, own_host="100.0.0.9", now=now)


@pytest.mark.parametrize("text", ["127.0.0.1:0", "localhost:65535", "[::1]:7000"])
def test_addresses_round_trip(text):
    assert str(Address.parse(text)) == str(Address.parse(tuple(Address.parse(text)))) == text


@pytest.mark.parametrize("text", ["", "host", ":1", "host:", "host:-1", "host:65536", "::1:7000", "a..b:1", "a\0:1"])
def test_bad_addresses_are_refused(text):
    with pytest.raises(hw.InputError):
        Address.parse(text)


@pytest.mark.parametrize(
    ("told", "teller"),
    [
        (OTHER_PUBLIC, PUBLIC),
        ("2600::1", PUBLIC),
        ("10.1.2.3", "10.9.9.9"),
        ("fd00::1", "fd00::2"),
    ],
)
def test_an_address_passes_within_its_realm_on_an_unprivileged_port(told, teller):
    assert may_pass(Address(told, 1024), teller)
    assert not may_pass(Address(told, 1023), teller)


@pytest.mark.parametrize(
    ("told", "teller"), [("127.0.0.1", "127.0.0.2"), ("::ffff:127.0.0.1", "127.0.0.1"), ("::1", "::1")]
)
def test_a_loopback_address_passes_only_on_request(told, teller):
    assert not may_pass(Address(told, 7000), teller)
    assert may_pass(Address(told, 7000), teller, loopback=True)
    assert not may_pass(Address(told, 7000), PUBLIC, loopback=True)


@pytest.mark.parametrize("dialled", [True, False])
def test_reconnecting_on_loopback_gains_no_quota(dialled):
    """A caller comes from a new port each time."""
    book = AddressBook([], loopback=True)
    for visit in range(3):
        told = [Address("127.0.0.1", 2000 + 50 * visit + i) for i in range(50)]
        teller = Address("127.0.0.1", 7000 if dialled else 40_000 + visit)
        book.learn(told, teller=teller, dialled=dialled, own_host="127.0.0.1", now=0.0)
    assert len(book.contacts) == 64


@pytest.mark.parametrize("told", ["127.0.0.1", "::1", "::ffff:127.0.0.1", "10.0.0.1", "172.16.0.1", "fd00::1"])
@pytest.mark.parametrize("teller", [PUBLIC, "192.168.1.1"])
def test_a_local_address_is_not_taken_from_outside_its_network(told, teller):
    assert not may_pass(Address(told, 7000), teller)


@pytest.mark.parametrize(
    "special",
    [
        *("0.0.0.0", "169.254.1.1", "100.64.0.1", "224.0.0.1", "255.255.255.255", "192.0.2.1"),
        *("::", "fe80::1", "ff0e::1", "::127.0.0.1", "64:ff9b::10.0.0.1", "2002:7f00:1::1"),
    ],
)
def test_a_special_address_is_taken_from_nobody(special):
    assert not any(may_pass(Address(special, 7000), teller) for teller in (PUBLIC, "127.0.0.1", "10.0.0.1", special))


def test_addresses_survive_the_wire():
    addresses = [Address("127.0.0.1", 1), Address("2001:db8::1", 65535)]
    frame = _protocol.peers_frames(addresses)
    assert frame[:23] == b"\x03\x24\0\0\0" + bytes(10) + b"\xff\xff\x7f\0\0\x01\x01\0"
    assert _protocol.parse_peers(frame[5:]) == addresses


def test_the_book_applies_the_rules_and_keeps_out_our_own_host():
    book, good = AddressBook([]), Address(OTHER_PUBLIC, 7000)
    learn(book, [Address("127.0.0.1", 7000), Address("100.0.0.9", 7000), good, good])
    assert list(book.contacts) == [good]


def test_dead_addresses_count_against_their_teller_until_they_are_forgotten():
    book = AddressBook([])
    learn(book, [Address(OTHER_PUBLIC, port) for port in range(2000, 2100)])
    assert len(book.due(0.0, ())) == 64
    for contact in book.contacts.values():
        contact.failures, contact.tried_at = _addresses.LEARNED_TRIES, 0.0
    more = [Address(OTHER_PUBLIC, 3000)]
    learn(book, more, now=599.0)
    assert book.due(599.0, ()) == []
    learn(book, more, now=601.0)
    assert list(book.contacts) == more


def test_the_book_is_bounded_and_a_named_peer_is_never_given_up():
    named = Address("localhost", 22)
    book = AddressBook([named])
    for teller in range(20):
        learn(book, [Address(f"100.0.1.{teller}", 2000 + i) for i in range(64)], teller=f"100.0.2.{teller}")
    assert len(book.contacts) == 1 + 1024
    book.contacts[named].failures, book.contacts[named].tried_at = 10**6, 0.0
    assert book.due(7.9, ())[0].address != named
    assert book.due(8.0, ())[0].address == named


def test_a_ban_covers_the_host_whatever_its_port_and_node_id():
    book = AddressBook([])
    book.ban(origin(OTHER_PUBLIC, NODE), origin("2600::1", NODE), origin("127.0.0.1", NODE))
    fresh = b"\1" * 16
    assert all(book.is_banned(origin(host, fresh)) for host in (OTHER_PUBLIC, f"::ffff:{OTHER_PUBLIC}", "2600::2"))
    assert not any(book.is_banned(origin(host, fresh)) for host in (PUBLIC, "2600:0:0:1::1", "127.0.0.1"))
    assert not book.is_banned(origin(PUBLIC, NODE))
    learn(book, [Address(OTHER_PUBLIC, 9000)])
    assert book.due(0.0, ()) == []
