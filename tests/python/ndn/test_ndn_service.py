"""The roles on faces, the example and the benchmark."""

import asyncio
import contextlib
import io
import logging
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from ndn.app_support import nfd_mgmt

from hashweave import ibas, ndn
from hashweave.ndn import _forwarder, _latest, _serving
from ndn import appv2, encoding, types
from test_ndn_packets import ALICE, ANSWER, GOVERNMENT, TOPIC, Service

ROOT = Path(__file__).parents[3]
EXAMPLE = [sys.executable, "-W", "error", ROOT / "examples/ndn_moderated.py"]


class Network(Service):
    @contextlib.asynccontextmanager
    async def online(self):
        self.forwarder = ndn.MemoryForwarder()
        connect = self.forwarder.connect
        async with connect() as publisher_app, connect() as moderator_app, connect() as self.app:
            await self.publisher.serve(publisher_app)
            await self.moderator.serve(moderator_app)
            yield

    def run(self, scenario):
        async def main():
            async with self.online():
                return await scenario()

        return asyncio.run(main())

    def fetch(self, *arguments):
        return self.subscriber.fetch(self.app, ALICE, *arguments)

    async def ask(self, name, lifetime=4000):
        *_, context = await self.app.express(name, appv2.pass_all, can_be_prefix=True, lifetime=lifetime)
        return bytes(context["raw_packet"])

    @contextlib.asynccontextmanager
    async def impostor(self, prefix, packets):
        """Takes the prefix, which is longer than the honest one, and answers with each packet in turn."""
        async with self.forwarder.connect() as app:
            app.attach_handler(prefix, lambda _name, _parameters, reply, _context: reply(packets.pop(0)))
            await app.register(prefix)
            yield


@pytest.fixture
def network(tmp_path):
    network = Network(tmp_path)
    for file in tmp_path.glob("master*"):  # no key server is online
        file.unlink()
    network.publisher.publish(b"first")
    network.publisher.publish(b"second")
    return network


def test_the_papers_exchange_takes_four_packets(network):
    assert network.run(lambda: network.fetch(2)).body == b"second"
    packets = network.forwarder.packets
    interests, answers = [*map(encoding.parse_interest, packets[:2])], [*map(encoding.parse_data, packets[2:])]
    names = [encoding.Name.to_str(packet[0]) for packet in interests + answers]
    assert names == [f"{ANSWER}/2", f"{ALICE}/{TOPIC}/2", f"{ALICE}/{TOPIC}/2", f"{ANSWER}/2/1"]
    assert all(interest[1].can_be_prefix and interest[1].must_be_fresh for interest in interests)


def test_the_latest_is_never_an_older_message_from_a_cache_or_another_request(network):
    async def scenario():
        together = await asyncio.gather(network.fetch(1), network.fetch())
        afterwards = await network.fetch()
        network.publisher.publish(b"third")
        return [message.body for message in (*together, afterwards, await network.fetch())]

    assert network.run(scenario) == [b"first", b"second", b"second", b"third"]


def test_the_cache_answers_with_the_lowest_name_that_fits(network):
    def data(last, freshness_ms):
        return bytes(encoding.make_data(f"/a/{last}", encoding.MetaInfo(freshness_period=freshness_ms), b""))

    async def scenario():
        stored = {"10": data(10, 60_000), "9": data(9, 60_000), "1": data(1, 0)}
        async with network.impostor("/a", list(stored.values())):
            for last in stored:
                await network.ask(f"/a/{last}")
        assert await network.ask("/a") == stored["1"]
        assert await _serving.fetch(network.app, "/a", 4000) == stored["9"]
        with pytest.raises(types.InterestNack):
            await network.app.express("/a", appv2.pass_all)

    network.run(scenario)


def test_g2_repeated_interest_gets_identical_bytes(network, monkeypatch):
    monkeypatch.setattr(ndn.MemoryForwarder, "_look_up", lambda *_: None)

    async def scenario():
        await asyncio.gather(*(network.ask(f"{ANSWER}/2") for _ in range(8)))
        for name in f"{ANSWER}/2", f"{ANSWER}/2/1":
            await network.ask(name)
        data = [packet for packet in network.forwarder.packets if packet[0] == encoding.TypeNumber.DATA]
        return {packet for packet in data if b"Government" in packet}

    (answer,) = network.run(scenario)
    network.restart()
    assert network.run(scenario) == {answer}


def test_refusal_reaches_the_subscriber(network):
    network.publisher.publish(b"rumour")
    with pytest.raises(ndn.RefusedError, match="message 3"):
        network.run(network.fetch)


def test_poll_drops_replays_and_forgeries_change_nothing(network, monkeypatch):
    monkeypatch.setattr(ndn.MemoryForwarder, "_look_up", lambda *_: None)
    old, new = (network.moderator.moderate(network.publisher.packet(sequence)) for sequence in (1, 2))
    replay = new[:-168] + network.rerandomised(new[-168:], ndn.identity(ALICE))
    forged = new.replace(b"\x08\x012\x08\x012", b"\x08\x019\x08\x012")

    async def scenario():
        answers = [(9, forged), (2, new), (2, new), (2, replay), (1, old)]
        async with network.impostor(
            ANSWER, [p for n, answer in answers for p in (_latest.announcement(ANSWER, n), answer)]
        ):
            with pytest.raises(ibas.SignatureError):
                await network.subscriber.poll(network.app, ALICE)
            polled = [await network.subscriber.poll(network.app, ALICE) for _ in range(4)]
        network.publisher.publish(b"third")
        return [*polled, await network.subscriber.poll(network.app, ALICE)]

    assert [message and message.body for message in network.run(scenario)] == [b"second", None, None, None, b"third"]


def test_moderator_outlives_bad_interests_and_a_forged_message(network, caplog, monkeypatch):
    monkeypatch.setattr(ndn.MemoryForwarder, "_look_up", lambda *_: None)
    forged = network.publisher.packet(2).replace(b"second", b"forged")
    tails = (
        "",
        "/nobody",
        "/no/body",
        ALICE,
        f"{ALICE}/x",
        f"{ALICE}/latest/7",
        f"{ALICE}/9",
        f"{ALICE}/1/9",
        f"{ALICE}/v=1",
        f"{ALICE}/2",
        GOVERNMENT,
    )

    async def scenario():
        async with network.impostor(f"{ALICE}/{TOPIC}/2", [forged]):
            for tail in tails:
                with pytest.raises(types.InterestTimeout):
                    await network.ask(f"{GOVERNMENT}/{TOPIC}{tail}", lifetime=50)
        return await network.fetch()

    assert network.run(scenario).body == b"second"
    assert b"forged" not in [message.body for message in network.asked]
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_a_lost_record_is_logged_as_an_error(network, caplog):
    (network.folder / "government.record").unlink()

    async def scenario():
        asking = asyncio.ensure_future(network.ask(f"{ANSWER}/2"))
        while not caplog.records and not asking.done():
            await asyncio.sleep(0.005)
        asking.cancel()
        await asyncio.gather(asking, return_exceptions=True)

    network.run(scenario)
    assert "government.record: it is missing" in caplog.text


def test_slow_decisions_are_bounded_and_a_fetch_can_be_cancelled(network, monkeypatch):
    monkeypatch.setattr(_serving, "_MAX_PENDING", 2)
    decided = threading.Event()
    network.moderator = ndn.Moderator(network.government, TOPIC, lambda _: decided.wait(30))

    async def scenario():
        try:
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.2):
                    await network.fetch(2)
            await asyncio.gather(*(network.ask(f"{ANSWER}/2", lifetime=100) for _ in range(5)), return_exceptions=True)
        finally:
            decided.set()

    network.run(scenario)
    interests = [packet for packet in network.forwarder.packets if packet[0] == encoding.TypeNumber.INTEREST]
    assert sum(b"Government" not in packet for packet in interests) == 2


def test_absent_moderator_gives_a_nack(network):
    subscriber = ndn.Subscriber(network.public_key, "/moderators/Absent", TOPIC)
    with pytest.raises(types.InterestNack):
        network.run(lambda: subscriber.fetch(network.app, ALICE))


def test_failed_registration_can_be_tried_again(network, monkeypatch):
    async def scenario():
        publisher = ndn.Publisher(network.alice, "news")
        with monkeypatch.context() as patch:
            patch.setattr(network.app.registerer, "register", lambda _: asyncio.sleep(0, False))
            with pytest.raises(ConnectionError, match=f"did not register {ALICE}/news"):
                await publisher.serve(network.app)
        await publisher.serve(network.app)

    network.run(scenario)


class StrictForwarder(ndn.MemoryForwarder):
    """As NFD does, it refuses a command that is stamped no later than the last, with a 403 that has no body."""

    last_stamp = 0

    def forward(self, packet, sender):
        if b"localhost" in packet:
            name, _, _, pointers = encoding.parse_interest(packet)
            if pointers.signature_info.signature_time <= self.last_stamp:
                content = _forwarder._Response()
                content.response = nfd_mgmt.ControlResponse()
                content.response.status_code, content.response.status_text = 403, "authorization rejected"
                return sender(bytes(encoding.make_data(name, encoding.MetaInfo(), content.encode())))
            self.last_stamp = pointers.signature_info.signature_time
        return super().forward(packet, sender)


def test_roles_that_register_at_once_all_succeed_and_a_refusal_is_a_connection_error(network):
    forwarder = StrictForwarder()

    async def main():
        async with contextlib.AsyncExitStack() as stack:
            apps = [await stack.enter_async_context(forwarder.connect()) for _ in range(6)]
            await asyncio.gather(*(ndn.Publisher(network.alice, f"t{i}").serve(app) for i, app in enumerate(apps)))
            assert len(forwarder._routes) == len(apps)
            forwarder.last_stamp = 2**63
            with pytest.raises(ConnectionError, match="did not register"):
                await network.publisher.serve(apps[0])

    asyncio.run(main())


def test_a_nack_for_a_cancelled_fetch_does_not_end_the_app(network):
    absent = ndn.Subscriber(network.public_key, "/moderators/Absent", TOPIC)

    async def scenario():
        for turns in range(1, 5):
            fetching = asyncio.create_task(absent.fetch(network.app, ALICE))
            for _ in range(turns):
                await asyncio.sleep(0)
            fetching.cancel()
            await asyncio.gather(fetching, return_exceptions=True)
        return await network.fetch()

    assert network.run(scenario).body == b"second"


def test_signer_and_validator_plug_into_python_ndn(network):
    name, validator = f"{ALICE}/photo", ndn.Validator(network.public_key)
    packet = bytes(appv2.NDNApp.make_data(name, b"pixels", ndn.Signer(network.alice)))

    async def scenario():
        async with network.impostor(name, [packet.replace(b"pixels", b"pixies"), packet]):
            with pytest.raises(types.ValidationFailure):
                await network.app.express(name, validator)
            return (await network.app.express(name, validator, must_be_fresh=True))[1]

    assert network.run(scenario) == b"pixels"


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def assert_example_ran(result):
    assert (result.returncode, result.stderr) == (0, "")
    for line in "has refused message 1", f"verified: {ANSWER}/2/2", "the same: True", "does not verify":
        assert line in result.stdout


def test_example():
    assert_example_ran(run(*EXAMPLE))


def test_example_through_a_forwarder_on_tcp():
    forwarder = ndn.MemoryForwarder()

    async def relay(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError):
            deliver = writer.write
            while True:
                header = io.BytesIO()
                await encoding.read_tl_num_from_stream(reader, header)
                value = await reader.readexactly(await encoding.read_tl_num_from_stream(reader, header))
                forwarder.forward(header.getvalue() + value, deliver)

    async def main():
        async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
            return await asyncio.to_thread(run, *EXAMPLE, "--nfd", f"127.0.0.1:{server.sockets[0].getsockname()[1]}")

    assert_example_ran(asyncio.run(main()))
    assert len(forwarder.packets) == 8


def test_example_says_when_it_cannot_connect():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        result = run(*EXAMPLE, "--nfd", f"127.0.0.1:{reserved.getsockname()[1]}")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


def test_benchmark_reports_the_real_sizes(network, tmp_path):
    result = run(sys.executable, "-B", ROOT / "bench/ndn/compare.py", "--messages", "2", "--folder", tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    rows = {cells[1].strip(): cells[2:] for line in result.stdout.splitlines() if len(cells := line.split("|")) > 1}
    overheads = [int(rows[name][2].replace(",", "")) for name in ("Aggregate", "Ed25519", "ECDSA P-256", "RSA-2048")]
    assert overheads == sorted(overheads)
    assert overheads[0] == len(network.answer(bytes(100))) - 100
    assert "Verifying two signers" in result.stdout
