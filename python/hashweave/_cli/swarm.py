"""The commands that put a file on the network. asyncio is imported only when one of them runs."""

import argparse
import math
import os
import re
from collections.abc import Callable
from typing import Any

import hashweave as hw
from hashweave._cli import files
from hashweave._cli.manifests import load_manifest
from hashweave._cli.terminal import progress, say
from hashweave._display import plural, size_text

Command = Callable[[argparse.Namespace], int]
_RATE = re.compile(r"(\d+(?:\.\d+)?) ?([kmg]?)(?:B|B/s)?", re.ASCII)


def _rate(text: str) -> float:
    found = _RATE.fullmatch(text.translate(str.maketrans("KMG", "kmg")))
    if not found or not 1 <= (rate := float(found[1]) * 1000.0 ** " kmg".index(found[2] or " ")) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate in bytes a second, such as 80k or 1.5M")
    return rate


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text)


def _need_regular_file(name: str, why: str) -> None:
    if name == files.STANDARD or (os.path.exists(name) and not os.path.isfile(name)):
        raise hw.InputError(f"{name} is not a regular file, and {why}")


def _announce(address: object) -> None:
    if address:
        print(f"listening on {address}", flush=True)


def _sharing(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("upload_limit", "gossip", "loopback_gossip")}


def seed(arguments: argparse.Namespace) -> int:
    """Serve a file to a swarm until interrupted, and print the address."""
    import asyncio

    from hashweave.swarm import Peer

    _need_regular_file(arguments.file, "a seeder reads it in any order")
    files.check_inputs([arguments.file, arguments.manifest])
    encoder = hw.Encoder(load_manifest(arguments), arguments.file, device=arguments.device)
    peer = Peer(encoder, listen=arguments.listen, **_sharing(arguments))

    async def serve() -> None:
        async with peer:
            _announce(peer.address)
            await peer.serve_forever()

    asyncio.run(serve())
    return 0


def get(arguments: argparse.Namespace) -> int:
    """Download a file from a swarm, or resume doing so. The status is 1 if the peers give nothing new in time."""
    import asyncio

    from hashweave.swarm import Address, Peer, StalledError

    _need_regular_file(arguments.output, "a download is written in any order")
    files.check_inputs([arguments.manifest])
    peers = [Address.parse(peer) for peer in arguments.peer]
    listen = None if arguments.listen is None else Address.parse(arguments.listen)
    manifest = load_manifest(arguments)

    async def download() -> None:
        async with peer:
            _announce(peer.address)
            await peer.wait_complete()

    with (
        files.open_output(arguments.output, [arguments.manifest], resuming=manifest) as output,
        hw.Decoder(manifest, output=output, device=arguments.device) as decoder,
    ):
        peer = Peer(
            decoder,
            peers=peers,
            listen=listen,
            timeout=arguments.timeout or None,
            progress=lambda held: bar.show(held - resumed),
            **_sharing(arguments),
        )
        if resumed := peer.held_bytes:
            say(f"hashweave: resuming with {size_text(resumed)} of {size_text(manifest.size)}")
        try:
            with progress("get", manifest.size - resumed) as bar:
                asyncio.run(download())
        except StalledError as error:
            kept = f" ({size_text(peer.held_bytes)} kept: run again to resume)" if peer.held_bytes else ""
            say(f"hashweave: {error}{kept}")
            return 1
    if peer.traffic.banned:
        say(f"hashweave: banned {plural(peer.traffic.banned, 'peer')} for bad packets")
    return 0


def add_commands(
    add: Callable[[str, Command], argparse.ArgumentParser], add_manifest: Callable[[argparse.ArgumentParser], None]
) -> None:
    seeding, getting = add("seed", seed), add("get", get)
    seeding.add_argument("file", metavar="FILE")
    getting.add_argument("-o", "--output", required=True, metavar="FILE")
    getting.add_argument("--peer", required=True, nargs="+", action="extend", metavar="HOST:PORT")
    getting.add_argument(
        "--timeout",
        type=_seconds,
        default=60.0,
        metavar="SECONDS",
        help="give up after so long without a new packet (default 60; 0 is never)",
    )
    for command in seeding, getting:
        add_manifest(command)
        command.add_argument("--listen", required=command is seeding, metavar="HOST:PORT", help="port 0 picks one")
        command.add_argument("--upload-limit", type=_rate, metavar="RATE", help="bytes a second, such as 80k or 1.5M")
        command.add_argument("--no-gossip", dest="gossip", action="store_false", help="tell and learn no addresses")
        command.add_argument(
            "--loopback-gossip",
            action="store_true",
            help="Also tell and learn loopback addresses. Use it only when every peer is on this machine.",
        )
