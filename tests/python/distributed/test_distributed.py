"""A real Dask cluster on 127.0.0.1. The oracle is one machine, with batches so small that files take many tasks."""

import contextlib
import logging
import os
import random
import signal
import socket
import stat
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import dask.config
import distributed.comm.tcp
import pytest

import hashweave as hw
import hashweave.distributed as hd
import wire
from commands import WEAK, assert_fails, put, run, snapshot
from distributed import Client, LocalCluster
from hashweave import _cli, _packets
from hashweave.distributed import _job, _output, _scanning, _storage, _worker
from support import Swarm, cases, content_of, flipped, key_for, run_python, small_group

SHAPE = {"group": small_group(), "blocks": 4, "symbols": 5}


@contextlib.contextmanager
def local_cluster(workers, **options):
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    options |= {"protocol": "tcp", "host": "127.0.0.1", "silence_logs": logging.CRITICAL, **loopback}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **options) as started,
        Client(started, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture(scope="module")
def client():
    with dask.config.set({"distributed.scheduler.work-stealing-interval": "20ms"}), local_cluster(2) as connected:
        yield connected


@pytest.fixture(scope="module")
def large():
    """Twelve whole generations and a short one."""
    return Swarm(content_of(12 * 640 + 170), **SHAPE)


@pytest.fixture
def batch_bytes(monkeypatch):
    def set_to(count):
        monkeypatch.setattr(_packets, "BATCH_BYTES", count)

    set_to(1500)
    return set_to


@pytest.fixture(autouse=True)
def _folder(large, batch_bytes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(large)


@pytest.fixture
def command(capfd):
    """Runs a command in this process, where batches are small. Gives its status, what it said, and its output."""

    def run(line, scheduler=None):
        capfd.readouterr()
        arguments = _cli.make_parser().parse_args(
            line.split() + ([] if scheduler is None else ["--scheduler", scheduler])
        )
        before = snapshot()
        status = arguments.run(arguments)
        said = capfd.readouterr()
        made = {name: content for name, content in snapshot().items() if name not in before}
        for name in made:
            os.remove(name)
        if scheduler is None:  # only one machine keeps a decoder's progress
            return status, said.out, said.err.split("; the next decode")[0].strip(), made.get("out")
        assert set(made) <= {"out"}
        return status, said.out, said.err.strip(), made.get("out")

    return run


@pytest.fixture
def as_locally(client, command):
    def compare(line):
        result = command(line, client.scheduler.address)
        assert result == command(line)
        return result

    return compare


def hostile_file(swarm, seed):
    """Shuffled packets of every length, some forged, flipped, cut or foreign, with junk between them."""
    rng = random.Random(seed)
    relay = hw.Recoder(swarm.manifest, seed=seed)
    relay.add(swarm.encoder(seed=seed).packets())
    packets = [*swarm.encoder(seed=seed + 1, systematic=True).packets(count=3), *relay.packets(count=5)]
    foreign = Swarm(b"another file", **SHAPE).encoder(seed=1).packets()[0]
    spoilers = [
        swarm.forge,
        lambda packet: flipped(packet, rng.randrange(len(packet))),
        lambda packet: packet[: rng.randrange(len(packet))],
        lambda packet: packet[:60] + foreign,
        lambda packet: packet[:-33] + b"\xff" * 33,
        lambda packet: foreign + wire.PACKET_MAGIC[: rng.randrange(5)],
        lambda packet: rng.randbytes(rng.randrange(900)),
        lambda packet: packet,
    ]
    packets += [spoilers[i % len(spoilers)](rng.choice(packets)) for i in range(len(packets) // 2)]
    rng.shuffle(packets)
    return b"".join(packets)


@pytest.mark.parametrize("size", [0, 1, 640, 1280, 1281, 7850])
def test_manifest_is_that_of_one_machine(client, size):
    Path("file").write_bytes(content_of(size))
    done = []
    assert bytes(hd.publish(client, "file", progress=done.append, **SHAPE)) == bytes(hw.publish("file", **SHAPE))
    assert len(done) == -(-size // 1280)
    assert max(done, default=0) == size


def test_whole_chain_in_every_scheme(client, each, batch_bytes):
    batch_bytes(700)
    put(each)
    hd.encode(client, each.manifest, "file", "packets", extra=25)
    packets = wire.split_packets(Path("packets").read_bytes())
    assert [each.codec.parse(packet).generation for packet in packets] == [
        generation
        for generation in range(each.manifest.generations)
        for _ in range(each.manifest.blocks_in(generation) + 1)
    ]
    assert all(map(each.is_honest, packets))
    assert hd.verify(client, each.manifest, "packets").verdicts == {hw.Verdict.ACCEPTED: len(packets)}
    assert hd.decode(client, each.manifest, Path("packets"), "out").lacking == {}
    assert Path("out").read_bytes() == each.content


def test_commands_say_and_write_what_local_ones_do(as_locally, batch_bytes, large):
    Path("key").write_bytes(bytes(key_for("kfm")))
    assert as_locally("publish file -o out --blocks 2 --symbols 3 --key key")[3].startswith(wire.MANIFEST_MAGIC)
    assert as_locally(f"verify packets {WEAK}")[:2] == (0, "50 packets: 50 accepted\n")
    assert as_locally(f"decode packets -o out {WEAK} --threads 1") == (0, "", "", large.content)
    assert len(wire.split_packets(as_locally(f"encode file -o out {WEAK} --systematic")[3])) == 50
    Path("few").write_bytes(Path("packets").read_bytes()[300:-300])
    status, _, said, written = as_locally(f"decode few -o out {WEAK}")
    assert (status, written) == (1, None)
    assert "4 more needed, in 2 generations" in said


def test_the_command_reaches_a_scheduler_from_another_process(client, large):
    line = f"decode packets -o out {WEAK} --scheduler {client.scheduler.address}"
    assert run(line).stderr == b""
    assert Path("out").read_bytes() == large.content
    assert_fails(line.replace("packets", "-"), "workers cannot read standard input")


def test_an_empty_file(as_locally):
    Path("junk").write_bytes(b"junk")
    put(Swarm(b"", **SHAPE))
    assert (
        as_locally(f"encode file -o out {WEAK}") == as_locally(f"decode packets junk -o out {WEAK}") == (0, "", "", b"")
    )
    assert as_locally(f"verify packets {WEAK}")[:2] == (0, "0 packets\n")


@pytest.mark.parametrize(("seed", "batch"), [(1, 2999), (2, 1 << 20)])
def test_hostile_files_get_the_verdicts_of_one_machine(as_locally, batch_bytes, large, seed, batch):
    batch_bytes(batch)
    content = hostile_file(large, seed)
    Path("a").write_bytes(content[:9000])
    Path("b").write_bytes(content[9000:])
    status, printed, _, _ = as_locally(f"verify a b a {WEAK}")
    assert status == 1
    assert all(word in printed for word in ("accepted", "polluted", "malformed", "foreign", "skipped"))
    assert as_locally(f"decode a b a -o out {WEAK}")[::3] == (0, large.content)
    assert as_locally(f"decode a -o out {WEAK}")[::3] == (1, None)


@cases(["kfm/modp", "kang/ristretto255", "nsig", "hn/one-symbol"])
@pytest.mark.parametrize("batch", [7, 53, 401])
def test_a_boundary_anywhere_loses_and_doubles_nothing(each, batch_bytes, batch):
    content = hostile_file(each, batch)[:-3]
    Path("packets").write_bytes(content)
    batch_bytes(1 << 20)
    reader = hw.PacketReader(each.manifest, content)
    expected = [packet for packets in reader for packet in packets]
    batch_bytes(batch)
    scans = [piece.scan(each.manifest) for piece in _scanning.Piece.all_of(_storage.SharedInput.of("packets"))]
    assert [packet for packets, _, _ in scans for packet in packets] == expected
    assert [content[offset : offset + length] for _, _, places in scans for offset, length, _ in places] == expected
    assert sum(found.foreign_packets for _, found, _ in scans) == reader.foreign_packets > 0
    assert sum(found.skipped_bytes for _, found, _ in scans) == reader.skipped_bytes > 0


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda packets: Path("manifest").read_bytes(), "this is a manifest"),
        (lambda packets: packets.replace(b"\n", b"\r\n"), "as if it were text"),
        (lambda packets: packets + wire.frame_packet(bytes(32), 0, 0, 0, bytes(9), version=2) + packets, "version 2"),
        (lambda packets: bytes(70_000) + packets, "70000 bytes skipped\n"),
    ],
)
def test_a_wrong_kind_of_file_is_named(as_locally, batch_bytes, spoil, cause):
    Path("wrong").write_bytes(spoil(Path("packets").read_bytes()))
    batch_bytes(Path("wrong").stat().st_size // 5)
    assert cause in as_locally(f"verify packets wrong {WEAK}")[1]


@cases(["kfm/modp", "nsig"])
def test_a_seed_gives_the_same_packets_on_any_cluster_and_on_one_machine(client, as_locally, each, batch_bytes):
    batch_bytes(700)
    put(each)
    hd.encode(client, each.manifest, "file", "two", seed=5)
    hd.encode(client, each.manifest, "file", "other", seed=6)
    for name in "unseeded", "again":
        hd.encode(client, each.manifest, "file", name)
    with local_cluster(1, processes=False) as alone:
        hd.encode(alone, each.manifest, "file", "one", seed=5)
    expected = as_locally(f"encode file -o out {WEAK} --seed 5")[3]
    assert as_locally(f"encode file -o out {WEAK} --seed 5 --systematic --extra 60")[3] != expected
    assert Path("one").read_bytes() == Path("two").read_bytes() == expected
    assert len({Path(name).read_bytes() for name in ("one", "other", "unseeded", "again")}) == 4


def kill_once(marker):
    """On each worker: whichever first finds the marker is killed, with its task's output half written."""
    read, write = _storage.SharedInput.read, _output.SharedOutput.write

    def die_if_first():
        with contextlib.suppress(FileNotFoundError):
            os.remove(marker)
            os.kill(os.getpid(), signal.SIGKILL)

    def reading(self, spans):
        with contextlib.suppress(FileNotFoundError):
            if marker.read_text() == "read":
                die_if_first()
        return read(self, spans)

    def writing(self, offset, pieces):
        content = b"".join(pieces)
        write(self, offset, [content[: len(content) // 2]])
        die_if_first()
        write(self, offset, [content])

    _storage.SharedInput.read, _output.SharedOutput.write = reading, writing


def test_a_killed_worker_changes_nothing(client, large, tmp_path_factory):
    marker = tmp_path_factory.mktemp("killing") / "marker"
    Path("hostile").write_bytes(hostile_file(large, 4))
    calls = [
        ("read", lambda: bytes(hd.publish(client, "file", **SHAPE))),
        ("write", lambda: hd.encode(client, large.manifest, "file", "out", seed=1)),
        ("read", lambda: hd.verify(client, large.manifest, "hostile")),
        ("write", lambda: hd.decode(client, large.manifest, "hostile", "out")),
    ]
    for moment, call in calls:
        Path("out").unlink(missing_ok=True)
        undisturbed = call(), snapshot()
        Path("out").unlink(missing_ok=True)
        client.wait_for_workers(2)
        workers = client.run(kill_once, marker)
        marker.write_text(moment)
        assert (call(), snapshot()) == undisturbed
        assert not marker.exists()
        assert len(set(workers) - set(client.nthreads())) == 1
    assert Path("out").read_bytes() == large.content
    client.wait_for_workers(2)


@pytest.fixture
def traffic(monkeypatch):
    """All that the client and the scheduler, which live in this process, send and receive."""
    frames = []
    send, receive = distributed.comm.tcp.to_frames, distributed.comm.tcp.from_frames

    async def sending(*arguments, **options):
        sent = await send(*arguments, **options)
        frames.extend(map(bytes, sent))
        return sent

    async def receiving(received, **options):
        frames.extend(map(bytes, received))
        return await receive(received, **options)

    monkeypatch.setattr(distributed.comm.tcp, "to_frames", sending)
    monkeypatch.setattr(distributed.comm.tcp, "from_frames", receiving)
    return lambda: b"".join(frames)


@pytest.mark.parametrize("scheme", ["kfm", "kfm-trapdoor", "kang", "hn"])
def test_keys_and_contents_stay_off_the_network(client, traffic, large, scheme):
    secret = key_for(scheme)
    Path("the-secret").write_bytes(bytes(secret))
    manifest = hd.publish(client, "file", key="the-secret", blocks=4, symbols=5, allow_weak=True)
    assert hw.Manifest.load(bytes(manifest), signer=hw.Key.load("the-secret").signer, allow_weak=True).scheme == scheme
    assert (b"update-graph" in traffic()) == (scheme == "kfm")  # the message that submits tasks
    hd.encode(client, manifest, "file", "packets", systematic=True)
    hd.decode(client, manifest, "packets", "out")
    assert Path("out").read_bytes() == large.content
    seen = traffic()
    assert bytes.fromhex(manifest.id) in seen
    private = [secret.seed, secret.secret(b"ed25519", 32), b"the-secret", *wire.pieces(large.content[:-10], 16)]
    assert not [item for item in private if item in seen]


def test_a_key_of_another_scheme_is_refused(client):
    with pytest.raises(hw.InputError, match="the key is for the scheme kang, not kfm"):
        hd.publish(client, "file", scheme="kfm", key=hw.Key.generate("kang"))


def test_each_worker_loads_a_manifest_once(client):
    def loads():
        return client.run(lambda: _worker._manifest.cache_info().misses)

    put(fresh := Swarm(content_of(9000, seed=8), **SHAPE))
    before = loads()
    hd.verify(client, fresh.manifest, "packets")
    hd.decode(client, fresh.manifest, "packets", "out")
    assert max(count - before[address] for address, count in loads().items()) == 1


def test_a_hosts_workers_spread_over_its_cards():
    hosts = {"a1": "a", "a2": "a", "a3": "a", "a4": "a", "b1": "b"}
    scheduler = SimpleNamespace(workers={name: SimpleNamespace(host=host, extra={}) for name, host in hosts.items()})
    claims = [_worker.claim_card(name, ["0", "1"], scheduler) for name in ("a1", "b1", "a2", "a3", "a2")]
    assert claims == ["0", "0", "1", "0", "1"]
    del scheduler.workers["a1"], scheduler.workers["a3"]
    assert _worker.claim_card("a4", ["1", "0"], scheduler) == "0"


def device_among_mock_cards(visible, busy=()):
    def open_card(name):
        if name in busy:
            raise hw.DeviceUnavailableError("busy")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_worker._native, "Device", open_card)
        patch.setattr(hw, "devices", lambda: ["cuda:0", "cuda:1", "cpu", "reference"])
        patch.setenv("CUDA_VISIBLE_DEVICES", visible)
        assert _worker._device(None) is None  # HASHWEAVE_DEVICE decides
        patch.delenv("HASHWEAVE_DEVICE")
        patch.setattr(_worker, "_own_gpu", _worker._own_gpu.__wrapped__)
        assert _worker._device("cpu") == "cpu"
        assert _worker._device("cuda") == (_worker._device(None) or "cuda")
        return _worker._device(None)


def on_each_worker(client, function, arguments):
    def forget_cards(dask_scheduler):
        for worker in dask_scheduler.workers.values():
            worker.extra.pop(_worker._CARD, None)

    client.run_on_scheduler(forget_cards)
    pairs = zip(client.nthreads(), arguments, strict=True)
    return [client.submit(function, argument, workers=address, pure=False).result() for address, argument in pairs]


@pytest.mark.parametrize(("orders", "devices"), [(["", ""], ["cuda:0", "cuda:1"]), (["0,1", "1,0"], ["cuda:0"] * 2)])
def test_workers_take_different_cards_however_they_number_them(client, orders, devices):
    assert on_each_worker(client, device_among_mock_cards, orders) == devices


@pytest.mark.parametrize(("busy", "device"), [(["cuda:0"], "cuda:1"), (["cuda:0", "cuda:1"], None)])
def test_workers_pass_over_cards_that_do_not_open(client, busy, device):
    assert on_each_worker(client, lambda busy: device_among_mock_cards("", busy), [busy] * 2) == [device] * 2


def test_on_each_device(client, swarm, device):
    put(swarm)
    kind = device.partition(":")[0]
    cards = [name for name in hw.devices() if name.startswith(f"{kind}:")]
    assert set(on_each_worker(client, _worker._device, [kind] * 2)) == set(cards[:2] or [kind])
    assert hd.publish(client, "file", device=kind, **SHAPE) == swarm.manifest
    hd.encode(client, swarm.manifest, "file", "packets", device=kind)
    hd.decode(client, swarm.manifest, "packets", "out", device=kind)
    assert Path("out").read_bytes() == swarm.content


def test_an_output_keeps_its_mode_and_its_link(client, large):
    Path("é ü").touch(0o600)
    Path("link").symlink_to("é ü")
    hd.decode(client, large.manifest, "packets", "link")
    assert Path("link").is_symlink()
    assert (Path("é ü").read_bytes(), stat.S_IMODE(os.stat("é ü").st_mode)) == (large.content, 0o600)


@contextlib.contextmanager
def fails(kind, cause):
    """And leaves every file as it was."""
    before = snapshot()
    with pytest.raises(kind, match=cause):
        yield
    assert snapshot() == before


@pytest.mark.parametrize(
    ("line", "kind", "cause"),
    [
        ("publish - -o out", hw.InputError, "cannot read standard input"),
        ("publish pipe -o out", hw.InputError, "pipe is a pipe"),
        ("publish file -o out --blocks 0", hw.InputError, "blocks must be"),
        ("publish file -o out --device abacus", hw.DeviceUnavailableError, "unknown device"),
        (f"encode file -o - {WEAK}", hw.InputError, "cannot write to standard output"),
        (f"encode file -o pipe {WEAK}", hw.InputError, "pipe is a pipe"),
        (f"encode file -o manifest {WEAK}", hw.InputError, "also an input"),
        (f"encode packets -o out {WEAK}", hw.InputError, "packets is not the file"),
        (f"encode changed -o packets {WEAK}", hw.InputError, "generation 7 has changed"),
        (f"verify packets pipe {WEAK}", hw.InputError, "pipe is a pipe"),
        (f"verify missing {WEAK}", FileNotFoundError, "missing"),
        ("verify packets -m manifest", hw.WeakGroupError, "weak"),
        (f"decode packets -o missing/out {WEAK}", FileNotFoundError, "missing/out"),
        (f"decode packets -o . {WEAK}", IsADirectoryError, "directory"),
    ],
)
def test_bad_input_is_named(client, command, large, line, kind, cause):
    os.mkfifo("pipe")
    Path("changed").write_bytes(flipped(large.content, 7 * 640))
    with fails(kind, cause):
        command(line, client.scheduler.address)


def test_bad_arguments_are_named(client, large):
    with fails(hw.InputError, "the client must be"):
        hd.verify(client.scheduler.address, large.manifest, "packets")
    with fails(hw.InputError, "a path must be"):
        hd.verify(client, large.manifest, b"content")
    with fails(hw.InputError, "extra must be"):
        hd.encode(client, large.manifest, "file", "out", extra=-1)
    with fails(hw.InputError, "also an input"):
        hd.decode(client, large.manifest, "packets", "packets")


def test_storage_that_workers_cannot_see(client, large):
    """/proc/self/cwd is another folder for each process."""
    Path("private").write_bytes(b"content")
    with fails(hw.InputError, "cannot see /proc/self/cwd/private: workers need the same storage"):
        hd.publish(client, "/proc/self/cwd/private", **SHAPE)
    with fails(hw.InputError, "cannot see the folder /proc/self/cwd: workers need the same storage"):
        hd.decode(client, large.manifest, "packets", "/proc/self/cwd/out")


def test_a_file_that_changes_in_mid_run(client, large, monkeypatch):
    source = _storage.SharedInput.of("file")
    Path("file").write_bytes(large.content + b"more")
    monkeypatch.setattr(_storage.SharedInput, "of", lambda _: source)
    with fails(hw.InputError, "file has changed"):
        hd.publish(client, "file", **SHAPE)


def test_a_file_that_is_rewritten_within_its_second(client, large):
    """Workers compare whole seconds, and no digest would catch it."""

    def rewrite(_):
        Path("new").write_bytes(large.content[::-1])
        os.utime("new", ns=(0, 500_000_000))
        os.replace("new", "file")

    for call in partial(hd.publish, client, **SHAPE), partial(hd.verify, client, large.manifest):
        os.utime("file", ns=(0, 0))
        with pytest.raises(hw.InputError, match="file has changed while"):
            call("file", progress=rewrite)


def test_progress_is_as_on_one_machine(client, large, capfd):
    assert hd.publish(client, "file", progress=True, **SHAPE) == hd.publish(client, "file", progress=False, **SHAPE)
    assert "publish: 100%" in capfd.readouterr().err
    with fails(hw.InputError, "progress must be"):
        hd.encode(client, large.manifest, "file", "out", progress="yes")


def die(context, item):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_task_that_keeps_killing_workers(client, large, monkeypatch):
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    with (
        pytest.raises(hd.ClusterError, match="workers keep dying"),
        _job.Job(client, large.manifest, None, None) as job,
    ):
        job.gather(die, [0])
    client.wait_for_workers(2)


def test_an_interruption_leaves_nothing(client, large):
    def interrupt(_):
        raise KeyboardInterrupt

    with fails(KeyboardInterrupt, None):
        hd.encode(client, large.manifest, "file", "packets", progress=interrupt)


def test_a_lost_scheduler(client, large):
    with Client(client.scheduler.address, set_as_default=False) as doomed:
        first = doomed.scheduler_comm

        def cut_off(_):
            client.loop.add_callback(client.cluster.scheduler.client_comms[doomed.id].abort)
            while doomed.scheduler_comm in (first, None) or doomed.status != "running":  # it connects again by itself
                time.sleep(0.01)

        with fails(hd.ClusterError, "connection to the scheduler was lost"):
            hd.encode(doomed, large.manifest, "file", "out", progress=cut_off)


def test_an_unreachable_scheduler(command):
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with fails(hw.InputError, f"cannot reach the scheduler at {address}"):
            command("publish file -o out", address)


def test_dask_is_optional():
    code = """if True:
        import sys
        from hashweave._cli import cluster
        assert not {"dask", "distributed"} & set(sys.modules)
        sys.modules["distributed"] = None
        try:
            cluster._connect("").__enter__()
        except ValueError as error:
            print(error)"""
    assert b"pip install 'hashweave[distributed]'" in run_python(code)


@pytest.fixture(scope="module")
def inside():
    """Its worker lives in this process, so tests can change how it stores."""
    with local_cluster(1, processes=False) as connected:
        yield connected


def lose(self, *_):
    pass


@pytest.mark.parametrize("lost", ["write", "set_aside"])
@pytest.mark.parametrize("scheme", ["kfm/modp", "hn"])
def test_lost_writes_are_found_before_the_output_is_named(inside, monkeypatch, scheme, lost):
    swarm = Swarm.of(scheme, content_of(4000))
    put(swarm)
    Path("out").write_bytes(b"earlier")
    before = snapshot()
    monkeypatch.setattr(_output, "_PAGE_BYTES", 512)
    monkeypatch.setattr(_output.SharedOutput, lost, lose)
    for job in (
        partial(hd.decode, inside, swarm.manifest, "packets"),
        partial(hd.encode, inside, swarm.manifest, "file"),
    ):
        with pytest.raises(hd.ClusterError, match="out was not written: the shared storage has lost"):
            job("out")
        assert snapshot() == before


@pytest.mark.parametrize("page", [256, 1000, 4096])
def test_workers_write_only_whole_pages(inside, large, monkeypatch, page):
    writes, write = [], _output.SharedOutput.write

    def noting(self, offset, pieces):
        writes.append((offset, len(content := b"".join(pieces))))
        write(self, offset, [content])

    monkeypatch.setattr(_output, "_PAGE_BYTES", page)
    monkeypatch.setattr(_output.SharedOutput, "write", noting)
    hd.encode(inside, large.manifest, "file", "coded")
    hd.decode(inside, large.manifest, "coded", "out")
    assert Path("out").read_bytes() == large.content
    assert {(offset % page, length % page) for offset, length in writes if length} <= {(0, 0)}
    assert len(writes) > 10


def test_a_cluster_guards_keys_and_keeps_modes(inside, large):
    hw.Key.generate().save("key")
    with pytest.raises(hw.InputError, match="secret key"):
        hd.decode(inside, large.manifest, "packets", "key")
    with open("log", "ab") as log, pytest.raises(hw.InputError, match="open descriptor"):
        hd.decode(inside, large.manifest, "packets", f"/dev/fd/{log.fileno()}")
    Path("out").touch()
    os.chmod("out", 0o666)
    hd.decode(inside, large.manifest, "packets", "out")
    assert stat.S_IMODE(os.stat("out").st_mode) == 0o666


def test_a_thread_count_holds_for_its_tasks_alone(inside, large):
    before = hw.num_threads()
    with _job.Job(inside, large.manifest, None, before + 3) as job:
        assert job.gather(lambda *_: hw.num_threads(), [0]) == [before + 3]
    assert hw.num_threads() == inside.submit(hw.num_threads, pure=False).result() == before


@pytest.mark.parametrize("size", [100, 16_000, 20 * 15_872 + 16_000])
def test_default_shapes_are_those_of_one_machine(inside, size):
    Path("file").write_bytes(content_of(size))
    assert hd.publish(inside, "file", blocks=20) == hw.publish("file", blocks=20)
