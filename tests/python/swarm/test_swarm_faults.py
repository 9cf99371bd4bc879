"""A peer among faulty ones. Those are mocks on 127.0.0.1, written from docs/swarm.md."""

import asyncio
import contextlib
import os
import struct

import pytest

import hashweave as hw
from hashweave.swarm import Peer, StalledError, _addresses, _network, _peer, _schedule
from support import Swarm, content_of, small_group

ANY_PORT = "127.0.0.1:0"
RANKS, REQUEST, DECLINE, PEERS, PACKETS = range(5)
GREETING_BYTES = 56


@pytest.fixture(autouse=True)
def _short_timers(monkeypatch):
    monkeypatch.setattr(_peer, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(_schedule, "PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(_addresses, "FIRST_RETRY_SECONDS", 0.01)


def frame(kind, body):
    return struct.pack("<BI", kind, len(body)) + body


def greeting(manifest, node=None, port=0):
    return b"\x89HWS\x01\x00" + bytes.fromhex(manifest.id) + (node or os.urandom(16)) + struct.pack("<H", port)


def telling_of(address):
    return frame(PEERS, bytes(10) + b"\xff\xff\x7f\0\0\x01" + struct.pack("<H", address[1]))


async def until(condition):
    for _ in range(2000):
        if condition():
            return
        await asyncio.sleep(0.01)
    pytest.fail("the condition never came to hold")


class Mock:
    """Claims the whole file, and replies to each request with `answer(generation, count)`."""

    def __init__(self, manifest, answer=lambda *_: b"", *, node=None, first=b""):
        self.manifest, self.answer, self.node, self.first = manifest, answer, node, first
        self.connections = self.open = self.asked = 0
        self._tasks = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._start, "127.0.0.1", 0)
        self.address = self._server.sockets[0].getsockname()
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for writer, task in self._tasks:
            writer.transport.abort()
            await task

    async def dial(self, address):
        self._start(*await asyncio.open_connection(*address))

    def _start(self, reader, writer):
        self.connections += 1
        self.open += 1
        self._tasks.append((writer, asyncio.create_task(self._talk(reader, writer))))

    async def _talk(self, reader, writer):
        ranks = b"".join(struct.pack("<IH", g, self.manifest.blocks_in(g)) for g in range(self.manifest.generations))
        with contextlib.suppress(EOFError, ConnectionError), contextlib.closing(writer):
            writer.write(greeting(self.manifest, self.node) + self.first + frame(RANKS, ranks))
            await reader.readexactly(GREETING_BYTES)
            while True:
                kind, length = struct.unpack("<BI", await reader.readexactly(5))
                body = await reader.readexactly(length)
                for generation, count, _ in struct.iter_unpack("<IH?", body if kind == REQUEST else b""):
                    self.asked += count
                    writer.write(self.answer(generation, count))
        self.open -= 1


def sending(swarm, change=lambda packet: packet):
    encoder = swarm.encoder()
    return lambda generation, count: frame(PACKETS, b"".join(map(change, encoder.packets(generation, count))))


def repeating(swarm):
    return lambda generation, count: frame(PACKETS, swarm.encoder(seed=5).packets(generation, 1)[0] * count)


def stopping(swarm):
    """Honest for long enough to be counted on."""
    honest, answers = sending(swarm), iter(range(2))
    return lambda generation, count: b"" if next(answers, None) is None else honest(generation, count)


def of_another_file(swarm):
    return sending(Swarm(content_of(len(swarm.content), seed=1), small_group()))


USELESS = {
    "silent": lambda swarm: lambda *_: b"",
    "declining": lambda swarm: lambda *request: frame(DECLINE, struct.pack("<IH", *request)),
    "repeating": repeating,
    "stopping": stopping,
    "foreign": of_another_file,
}


async def finish_with_a_late_seeder(swarm, peer):
    async with Mock(swarm.manifest, sending(swarm)) as seeder:
        await seeder.dial(peer.address)
        await peer.wait_complete()


@pytest.mark.parametrize("fault", USELESS)
def test_a_useless_peer_is_worked_around_and_not_banned(swarm, fault):
    decoder = hw.Decoder(swarm.manifest)

    async def main():
        async with (
            Mock(swarm.manifest, USELESS[fault](swarm)) as mock,
            Peer(decoder, peers=[mock.address], listen=ANY_PORT, timeout=20) as peer,
        ):
            await until(lambda: mock.asked >= (4 if fault in ("stopping", "repeating") else 3))
            await finish_with_a_late_seeder(swarm, peer)
            assert (peer.traffic.banned, mock.connections) == (0, 1)

    asyncio.run(main())
    assert decoder.read() == swarm.content


@pytest.mark.parametrize("fault", USELESS)
def test_a_useless_peer_alone_ends_in_a_time_out_and_is_asked_little(swarm, fault):
    async def main():
        async with (
            Mock(swarm.manifest, USELESS[fault](swarm)) as mock,
            Peer(hw.Decoder(swarm.manifest), peers=[mock.address], timeout=0.5) as peer,
        ):
            with pytest.raises(StalledError, match=r"no peer gave a new packet for 0\.5 seconds: .* has nothing new"):
                await peer.wait_complete()
        assert 0 < mock.asked < 40

    asyncio.run(main())


@pytest.mark.parametrize("verdict", [hw.Verdict.POLLUTED, hw.Verdict.MALFORMED])
def test_a_sender_of_a_bad_packet_is_banned_for_good(each, verdict):
    decoder = hw.Decoder(each.manifest)
    change = each.forge if verdict is hw.Verdict.POLLUTED else lambda packet: packet[:5] + b"\x09" + packet[6:]

    async def main():
        async with (
            Mock(each.manifest, sending(each, change), node=b"p" * 16) as polluter,
            Peer(decoder, peers=[polluter.address], listen=ANY_PORT, timeout=20) as peer,
        ):
            await until(lambda: polluter.connections and not polluter.open)
            asked = polluter.asked
            await polluter.dial(peer.address)
            await until(lambda: not polluter.open)
            await asyncio.sleep(0.05)  # several ticks, at any of which it could be dialled again
            await finish_with_a_late_seeder(each, peer)
            assert (polluter.connections, polluter.asked, peer.traffic.banned) == (2, asked, 1)
            assert peer.traffic.verdicts[verdict] > 0

    asyncio.run(main())
    assert decoder.read() == each.content


def test_only_the_polluter_in_a_shared_batch_is_blamed(swarm):
    class Watched(hw.Decoder):
        def add(self, packets):
            verdicts = super().add(packets)
            batches.append(set(verdicts))
            return verdicts

    async def main():
        async with (
            Mock(swarm.manifest, sending(swarm, swarm.forge)) as polluter,
            Mock(swarm.manifest, sending(swarm)) as honest,
            Peer(Watched(swarm.manifest), peers=[polluter.address, honest.address], timeout=20) as peer,
        ):
            await peer.wait_complete()
            assert (peer.connected, honest.connections) == ([honest.address], 1)

    batches = []
    asyncio.run(main())
    assert any({hw.Verdict.ACCEPTED, hw.Verdict.POLLUTED} <= batch for batch in batches)


VIOLATIONS = {
    "a frame of 4 GiB": struct.pack("<BI", PACKETS, 2**32 - 1),
    "too many addresses": struct.pack("<BI", PEERS, 18 * 65),
    "an unknown kind": frame(9, b""),
    "half a record": frame(RANKS, bytes(3)),
    "a rank too high": frame(RANKS, struct.pack("<IH", 2, 3)),
    "a rank that falls": frame(RANKS, struct.pack("<IHIH", 0, 2, 0, 1)),
    "a rank of no generation": frame(RANKS, struct.pack("<IH", 3, 1)),
    "a request of no generation": frame(REQUEST, struct.pack("<IH?", 3, 1, False)),
    "a request for too much": frame(REQUEST, struct.pack("<IH?", 0, 5, False)),
    "a request made twice": frame(REQUEST, struct.pack("<IH?", 0, 1, False) * 2),
    "a decline of nothing": frame(DECLINE, struct.pack("<IH", 0, 1)),
    "an unasked packet": frame(PACKETS, bytes(52)),
    "a cut packet": frame(PACKETS, bytes(51)),
}


async def replies_until_closed(address, data):
    reader, writer = await asyncio.open_connection(*address)
    received = b""
    with contextlib.suppress(ConnectionError), contextlib.closing(writer):
        writer.write(data)
        while piece := await asyncio.wait_for(reader.read(4096), 10):
            received += piece
    return received


@pytest.mark.parametrize("violation", VIOLATIONS)
def test_a_broken_frame_ends_its_connection_and_no_other(swarm, violation):
    async def main():
        async with Peer(swarm.encoder(), listen=ANY_PORT) as seeder:
            await replies_until_closed(seeder.address, greeting(swarm.manifest) + VIOLATIONS[violation])
            async with Peer(decoder, peers=[seeder.address], timeout=20) as peer:
                await peer.wait_complete()
            assert seeder.traffic.banned == 0

    decoder = hw.Decoder(swarm.manifest)
    asyncio.run(main())
    assert decoder.read() == swarm.content


def test_a_listener_says_nothing_without_the_right_greeting(swarm, monkeypatch):
    monkeypatch.setattr(_network, "GREETING_SECONDS", 0.1)
    right = greeting(swarm.manifest)

    async def main():
        async with Peer(swarm.encoder(), listen=ANY_PORT) as seeder:
            for wrong in b"", right[:-1], right[:4] + b"\x02" + right[5:], right[:6] + bytes(32) + right[38:]:
                assert await replies_until_closed(seeder.address, wrong) == b""

    asyncio.run(main())


def test_a_silent_peer_is_dropped_and_dialled_again_but_an_idle_one_is_kept(swarm, monkeypatch):
    monkeypatch.setattr(_network, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(_network, "KEEPALIVE_SECONDS", 0.02)

    async def main():
        async with (
            Mock(swarm.manifest) as silent,
            Peer(hw.Decoder(swarm.manifest), listen=ANY_PORT, gossip=False) as idle,
            Peer(hw.Decoder(swarm.manifest), peers=[silent.address, idle.address]),
        ):
            await until(lambda: idle.connected)
            first = idle.connected
            await until(lambda: silent.connections == 3)
            assert idle.connected == first

    asyncio.run(main())


def test_a_peer_that_asks_without_reading_holds_up_nobody():
    large = Swarm(content_of(16 << 20), small_group(), blocks=16, symbols=512, scheme="kfm-trapdoor")
    requests = b"".join(struct.pack("<IH?", g, 16, False) for g in range(64))

    async def main():
        async with Peer(large.encoder(), listen=ANY_PORT) as seeder:
            _, writer = await asyncio.open_connection(*seeder.address)
            with contextlib.closing(writer):
                writer.write(greeting(large.manifest) + frame(REQUEST, requests))
                async with Peer(hw.Decoder(large.manifest), peers=[seeder.address], timeout=20) as peer:
                    await peer.wait_complete()
                assert seeder.traffic.sent_bytes - peer.traffic.received_bytes < 12 << 20

    asyncio.run(main())


def test_a_full_listener_makes_room_by_closing_a_useless_connection(swarm, monkeypatch):
    monkeypatch.setattr(_network, "MAX_INCOMING", 1)
    monkeypatch.setattr(_network, "SILENCE_SECONDS", 0.3)
    monkeypatch.setattr(_network, "KEEPALIVE_SECONDS", 0.02)

    async def main():
        async with Peer(swarm.encoder(), listen=ANY_PORT) as seeder:
            reader, writer = await asyncio.open_connection(*seeder.address)
            writer.write(greeting(swarm.manifest))
            await until(lambda: seeder.connected)
            assert await replies_until_closed(seeder.address, greeting(swarm.manifest)) == b""
            async with Peer(decoder, peers=[seeder.address], timeout=20) as peer:
                with contextlib.suppress(ConnectionError), contextlib.closing(writer):
                    while await reader.read(4096):
                        writer.write(frame(PEERS, b""))
                await peer.wait_complete()

    decoder = hw.Decoder(swarm.manifest)
    asyncio.run(main())
    assert decoder.read() == swarm.content


@pytest.mark.parametrize("proven", [False, True])
def test_a_stranger_is_believed_only_after_a_good_packet(swarm, proven):
    async def main():
        async with (
            Mock(swarm.manifest) as told,
            Mock(swarm.manifest, USELESS["stopping" if proven else "silent"](swarm)) as stranger,
            Peer(hw.Decoder(swarm.manifest), listen=ANY_PORT, loopback_gossip=True) as peer,
        ):
            stranger.first = telling_of(told.address)
            await stranger.dial(peer.address)
            await until(lambda: told.connections if proven else stranger.asked)
            await asyncio.sleep(0.1)
            assert told.connections == proven

    asyncio.run(main())


def test_a_learned_address_of_another_swarm_is_given_up(swarm):
    async def main():
        async with (
            Mock(hw.publish(b"other", group=small_group(), symbols=5)) as other,
            Mock(swarm.manifest, first=telling_of(other.address)) as teller,
            Peer(hw.Decoder(swarm.manifest), peers=[teller.address], loopback_gossip=True),
        ):
            await until(lambda: other.connections == 3)
            await asyncio.sleep(0.3)
            assert (other.connections, other.asked) == (3, 0)

    asyncio.run(main())
