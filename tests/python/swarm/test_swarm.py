"""Honest peers on 127.0.0.1, through the public API."""

import asyncio
import contextlib
import threading
from dataclasses import replace

import pytest

import hashweave as hw
from hashweave.swarm import Peer, StalledError, _protocol, _quarantine, _schedule
from hashweave.swarm._throttle import Throttle
from support import SIGNED_CASES, Swarm, cases, content_of, flipped, load, run_python, small_group

ANY_PORT = "127.0.0.1:0"


async def fetch(decoder, *peers, **options):
    async with Peer(decoder, peers=[peer.address for peer in peers], timeout=20, **options) as peer:
        await peer.wait_complete()
    return peer


def holding(swarm, count, seed, manifest=None):
    decoder = hw.Decoder(manifest or swarm.manifest)
    decoder.add(swarm.encoder(seed=seed).packets(count=count))
    return decoder


def test_every_scheme_passes_through_a_peer_that_is_still_downloading(each):
    first, second = hw.Decoder(each.manifest), hw.Decoder(each.manifest)

    async def main():
        async with (
            Peer(each.encoder(), listen=ANY_PORT) as seeder,
            Peer(first, peers=[seeder.address], listen=ANY_PORT, gossip=False) as relay,
        ):
            last = await fetch(second, relay)
        assert last.traffic.verdicts[hw.Verdict.ACCEPTED] == 10
        assert (relay.traffic.banned, last.traffic.banned, last.address) == (0, 0, None)

    asyncio.run(main())
    assert first.read() == second.read() == each.content


def test_the_bound_on_a_packet_covers_the_deepest_recoding(each):
    packets = each.encoder(seed=1).packets()
    for hop in range(24):
        assert max(map(len, packets)) <= each.manifest.max_packet_bytes
        relay = hw.Recoder(each.manifest, seed=hop)
        relay.add(packets)
        packets = relay.packets(0, 6)


def test_peers_of_equal_rank_finish_each_other_without_a_seeder(each):
    decoders = [holding(each, 1, seed) for seed in range(5)]

    async def main():
        async with contextlib.AsyncExitStack() as stack:
            peers = []
            for decoder in decoders:
                peer = Peer(decoder, peers=[peer.address for peer in peers], listen=ANY_PORT, timeout=20)
                peers.append(await stack.enter_async_context(peer))
            await asyncio.gather(*(peer.wait_complete() for peer in peers))

    asyncio.run(main())
    assert [decoder.read() for decoder in decoders] == [each.content] * 5


@cases(SIGNED_CASES)
def test_a_peer_without_the_blocks_signatures_declines_and_is_not_blamed(each, tmp_path):
    finished = hw.Decoder(each.manifest.for_receivers(), output=tmp_path / "copy")
    finished.add(each.encoder().packets(count=6))

    async def main():
        async with Peer(finished, listen=ANY_PORT) as mute:
            async with Peer(hw.Decoder(each.manifest), peers=[mute.address], timeout=0.3) as peer:
                with pytest.raises(StalledError, match="has nothing new"):
                    await peer.wait_complete()
            assert (peer.traffic.banned, peer.traffic.verdicts.total()) == (0, 0)
            assert mute.traffic.sent_bytes < 500

    asyncio.run(main())


@pytest.mark.parametrize(
    "options", [{"loopback_gossip": True}, {}, {"loopback_gossip": True, "gossip": False}], ids=str
)
def test_the_seeder_is_found_by_gossip_alone(swarm, options):
    """The go-between keeps no packet, so it has only an address to give. By default, one on loopback is not taken."""
    gossip = options == {"loopback_gossip": True}

    class Deaf(hw.Decoder):
        def add(self, packets):
            return [hw.Verdict.REDUNDANT] * len(packets)

    async def main():
        async with (
            Peer(swarm.encoder(), listen=ANY_PORT) as seeder,
            Peer(Deaf(swarm.manifest), peers=[seeder.address], listen=ANY_PORT, loopback_gossip=True) as between,
        ):
            while not between.connected:
                await asyncio.sleep(0.01)
            timeout = 20 if gossip else 0.5
            async with Peer(hw.Decoder(swarm.manifest), peers=[between.address], timeout=timeout, **options) as peer:
                with contextlib.nullcontext() if gossip else pytest.raises(StalledError):
                    await peer.wait_complete()
                assert (seeder.address in peer.connected) == gossip

    asyncio.run(main())


def test_a_peer_reconnects_to_a_seeder_that_comes_back(swarm):
    decoder, first_packet = hw.Decoder(swarm.manifest), asyncio.Event()

    async def main():
        async with contextlib.AsyncExitStack() as stack:
            async with Peer(swarm.encoder(), listen=ANY_PORT, upload_limit=1) as slow:
                peer = Peer(decoder, peers=[slow.address], progress=lambda _: first_packet.set())
                await stack.enter_async_context(peer)
                await first_packet.wait()
            assert peer.traffic.verdicts.total() == 1  # the limit allowed no second
            async with Peer(swarm.encoder(), listen=slow.address):
                await peer.wait_complete()

    asyncio.run(main())
    assert decoder.read() == swarm.content


def test_packets_are_verified_once_in_batches_off_the_event_loop():
    large = Swarm(content_of(200_000), small_group(), blocks=32, symbols=16)
    batches, threads, told = [], set(), []

    class Watched(hw.Decoder):
        def add(self, packets):
            batches.append(packets)
            threads.add(threading.current_thread())
            return super().add(packets)

    async def main():
        async with Peer(large.encoder(), listen=ANY_PORT) as seeder:
            await fetch(decoder, seeder, progress=told.append)

    decoder = Watched(large.manifest)
    asyncio.run(main())
    assert decoder.read() == large.content
    packets = [packet for batch in batches for packet in batch]
    assert len(packets) == len(set(packets)) == 391
    assert max(map(len, batches)) > 8
    assert threading.main_thread() not in threads
    assert told == sorted(set(told))
    assert told[-1] == len(large.content)


def test_a_download_finishes_within_the_smallest_buffers(swarm, monkeypatch):
    monkeypatch.setattr(_quarantine, "MAX_BYTES", 1)
    monkeypatch.setattr(_schedule, "IN_FLIGHT_BYTES", 1)
    monkeypatch.setattr(_protocol, "_PACKET_FRAME_BYTES", 1)
    decoder, sizes = hw.Decoder(swarm.manifest), []
    add = decoder.add
    decoder.add = lambda packets: sizes.append(len(packets)) or add(packets)

    async def main():
        async with Peer(swarm.encoder(), listen=ANY_PORT) as one, Peer(swarm.encoder(), listen=ANY_PORT) as two:
            await fetch(decoder, one, two)

    asyncio.run(main())
    assert (decoder.read(), set(sizes)) == (swarm.content, {1})


def test_two_peers_that_dial_each_other_keep_one_connection(swarm):
    async def main():
        async with (
            Peer(swarm.encoder(), listen=ANY_PORT) as first,
            Peer(swarm.encoder(), listen=ANY_PORT) as second,
        ):
            both = [first.address, second.address]
        halves = [holding(swarm, 2, seed) for seed in (1, 2)]
        one, two = (Peer(half, peers=both, listen=address) for half, address in zip(halves, both, strict=True))
        async with one, two:
            await asyncio.gather(one.wait_complete(), two.wait_complete())
            assert (one.connected, two.connected) == ([two.address], [one.address])

    asyncio.run(main())


def test_an_empty_file_needs_no_packet():
    async def main():
        async with Peer(hw.Encoder(manifest, b""), listen=ANY_PORT) as seeder:
            assert (await fetch(decoder, seeder)).held_bytes == 0

    manifest = hw.publish(b"", group=small_group())
    decoder = hw.Decoder(manifest)
    asyncio.run(main())
    assert decoder.read() == b""


def test_a_seeder_whose_file_has_changed_stops_and_sends_nothing_wrong(swarm):
    async def main():
        with pytest.raises(hw.InputError, match="generation 0 has changed"):
            async with Peer(hw.Encoder(swarm.manifest, swarm.content[::-1]), listen=ANY_PORT):
                pass
        async with (
            Peer(hw.Encoder(swarm.manifest, flipped(swarm.content, 700)), listen=ANY_PORT) as seeder,
            Peer(hw.Decoder(swarm.manifest), peers=[seeder.address]) as peer,
        ):
            with pytest.raises(hw.InputError, match="generation 1 has changed"):
                await seeder.serve_forever()
        assert all(peer.traffic.verdicts)

    asyncio.run(main())


def test_the_throttle_keeps_to_its_rate_and_saves_up_little():
    throttle, now = Throttle(1000), 0.0
    for _ in range(100):
        throttle.note_overhead(20)
        now += throttle.delay_after(480, now)
    assert now == pytest.approx(50 - 0.05)
    assert throttle.delay_after(1000, now + 3600) == pytest.approx(0.95)
    throttle.note_overhead(10**9)
    assert throttle.delay_after(1000, now + 7200) == pytest.approx(1.95)
    assert Throttle(None).delay_after(10**12, 5.0) == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "needs a peer to dial"),
        ({"peers": "127.0.0.1:7000"}, "list of addresses"),
        ({"peers": ["127.0.0.1"]}, "not HOST:PORT"),
        ({"peers": [ANY_PORT]}, "port 0"),
        ({"listen": 7000}, "not HOST:PORT"),
        ({"listen": ANY_PORT, "upload_limit": 0}, "upload_limit must be a positive"),
        ({"listen": ANY_PORT, "upload_limit": "80k"}, "upload_limit must be a positive"),
        ({"listen": ANY_PORT, "timeout": float("nan")}, "timeout must be a positive"),
    ],
)
def test_bad_options_are_named(swarm, options, cause):
    with pytest.raises(hw.InputError, match=cause):
        Peer(hw.Decoder(swarm.manifest), **options)


def test_misuse_is_named(swarm):
    with pytest.raises(hw.InputError, match="Encoder or a Decoder, not Manifest"):
        Peer(swarm.manifest, listen=ANY_PORT)
    with pytest.raises(hw.InputError, match="dials nobody"):
        Peer(swarm.encoder())
    with pytest.raises(hw.InputError, match="async with"):
        asyncio.run(Peer(swarm.encoder(), listen=ANY_PORT).serve_forever())


def test_other_commands_do_not_import_the_swarm():
    code = "import sys, hashweave._cli; print({'asyncio', 'hashweave.swarm'} & set(sys.modules))"
    assert run_python(code) == b"set()\n"


@cases(SIGNED_CASES)
def test_a_damaged_block_signature_stops_a_seeder_at_once_and_a_downloader_not_at_all(each):
    signatures = each.record.block_signatures
    damaged = load(replace(each.record, block_signatures=flipped(signatures, len(signatures) - 9), checksum=b""))
    last = hw.Decoder(each.manifest)

    async def main():
        with pytest.raises(hw.ManifestError, match="generation 2"):
            async with Peer(hw.Encoder(damaged, each.content), listen=ANY_PORT):
                pass
        async with Peer(holding(each, 4, 1, damaged), listen=ANY_PORT) as middle:
            for _ in range(2):
                with pytest.raises(StalledError, match="has nothing new"):
                    async with Peer(last, peers=[middle.address], timeout=1) as peer:
                        await peer.wait_complete()

    asyncio.run(main())
    assert [last.rank(generation) for generation in range(3)] == [4, 4, 0]


def test_leaving_stops_the_work_in_the_peers_threads(swarm):
    class Endless(hw.Decoder):
        def add(self, packets):
            busy.set()
            hw.Zmod(2**4095 + 1)([3, 5]) ** (1 << 2**29)  # hours of work

    async def main():
        async with (
            Peer(swarm.encoder(), listen=ANY_PORT) as seeder,
            Peer(Endless(swarm.manifest), peers=[seeder.address]),
        ):
            assert await asyncio.to_thread(busy.wait, 60)

    busy = threading.Event()
    asyncio.run(main())
