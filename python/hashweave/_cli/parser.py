"""The commands' arguments."""

import argparse
import math
from collections.abc import Callable
from fractions import Fraction
from typing import NoReturn

import hashweave as hw
from hashweave._cli import cluster, coding, reports, swarm
from hashweave._cli.demo import demo
from hashweave._runs import MAX_EXTRA_PERCENT


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise hw.InputError(f"{message} (see '{self.prog} --help')")


def _count(text: str) -> int:
    if not text.isdecimal() or len(text) > 20 or int(text) >> 63:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2**63 - 1")
    return int(text)


def _amount(text: str, limit: int) -> Fraction:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= limit:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to {limit}")
    return Fraction(str(value))


def _percent(text: str) -> Fraction:
    return _amount(text.removesuffix("%"), MAX_EXTRA_PERCENT)


def _add_shape(command: argparse.ArgumentParser, default_symbols: str = "512") -> None:
    command.add_argument("--group", help="ristretto255 (default), modp3072, modp2048 or modp1024")
    command.add_argument("--blocks", type=_count, default=128, metavar="N", help="in a generation (default 128)")
    command.add_argument("--symbols", type=_count, metavar="M", help=f"in a block (default {default_symbols})")


def _add_allow_weak(command: argparse.ArgumentParser) -> None:
    command.add_argument("--allow-weak", action="store_true", help="accept a group or a modulus below 112-bit security")


def _add_scheme(command: argparse.ArgumentParser) -> None:
    command.add_argument("--scheme", help=f"{', '.join(hw.schemes.names())} (default: kfm)")
    command.add_argument("--modulus-bits", type=_count, metavar="N", help="in nsig and hn (default 3072)")
    _add_allow_weak(command)


def _add_manifest(command: argparse.ArgumentParser) -> None:
    command.add_argument("-m", "--manifest", required=True)
    command.add_argument("--id", metavar="HEX", help="refuse a manifest with any other id")
    command.add_argument("--signer", metavar="HEX", help="refuse a manifest not signed with this Ed25519 public key")
    _add_allow_weak(command)


def _add_sending(command: argparse.ArgumentParser) -> None:
    command.add_argument("-o", "--output", required=True, metavar="PACKETS")
    command.add_argument(
        "--extra", type=_percent, default=Fraction(), metavar="PERCENT", help="more packets, against loss"
    )
    command.add_argument("--seed", type=_count, help="makes the coefficients repeatable")


def _add_scheduler(command: argparse.ArgumentParser, run: Callable[[argparse.Namespace], int]) -> None:
    command.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster that shares this machine's storage")
    run_here = command.get_default("run")
    command.set_defaults(run=lambda arguments: (run_here if arguments.scheduler is None else run)(arguments))


def _add_bench(bench: argparse.ArgumentParser) -> None:
    instead = bench.add_mutually_exclusive_group()
    for name, purpose in (
        ("jobs", "time only whole jobs"),
        ("paper", "repeat the experiments of Chu, Zhao and Wang instead"),
        ("schemes", "compare the schemes instead"),
        ("sweep", "time the GPU's tuning choices instead"),
    ):
        instead.add_argument(f"--{name}", action="store_const", const=name, dest="benchmark", help=purpose)
    bench.add_argument("--json", metavar="FILE", help="also write the report here")
    bench.add_argument("--plot", metavar="FILE", help="also draw it, in a .png, .svg or .pdf file")
    bench.add_argument(
        "--operation",
        action="append",
        dest="operations",
        metavar="NAME",
        help="one of the names in the report; repeat for several (default: all)",
    )
    _add_shape(bench)
    bench.add_argument("--bits", type=_count, metavar="N", help="of the modulus, for numbers (default 2048)")
    bench.add_argument("--count", type=_count, metavar="N", help="generations, blocks or numbers in a call")
    bench.add_argument("--table-blocks", type=_count, metavar="N", help="size tables for so many results")
    bench.add_argument("--seconds", type=lambda text: _amount(text, 3600), help="spent on each figure (default 0.2)")
    bench.add_argument("--no-peers", action="store_false", dest="peers", help="leave out the other libraries")
    bench.add_argument("--reference", action="store_true", help="add the textbook methods on GMP")
    bench.add_argument("--quick", action="store_true", help="with --paper: smaller sizes, in seconds")
    bench.set_defaults(benchmark="run", **dict.fromkeys(reports.BENCH_FLAGS))


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="hashweave",
        description="Network coding that cannot be polluted.",
        epilog="A file named - is standard input or output.",
    )
    parser.add_argument("--version", action="version", version=f"hashweave {hw.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(name: str, run: Callable[[argparse.Namespace], int]) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=run.__doc__, description=run.__doc__, epilog=parser.epilog)
        command.set_defaults(run=run)
        command.add_argument("--device", help="cuda, cuda:N, cuda:all, cpu or reference (default: the best)")
        command.add_argument("--threads", type=_count, metavar="N", help="default: one for each core")
        return command

    publish = add("publish", coding.publish)
    publish.add_argument("file", metavar="FILE")
    publish.add_argument("-o", "--output", required=True, metavar="MANIFEST")
    publish.add_argument("--for-receivers", metavar="MANIFEST", help="also write a copy without the blocks' signatures")
    publish.add_argument("--key", help="a file from keygen, which also sets the scheme and signs the manifest")
    _add_scheme(publish)
    _add_shape(publish, "512, or fewer for a small file")
    publish.add_argument("--symbol-bytes", type=_count, metavar="N", help="in nsig and hn (default 32)")
    publish.add_argument("--depth", type=_count, metavar="L", help="coding steps allowed, in nsig and hn (default 8)")

    keygen = add("keygen", coding.keygen)
    keygen.add_argument("-o", "--output", required=True, metavar="KEY")
    _add_scheme(keygen)

    encode = add("encode", coding.encode)
    encode.add_argument("file", metavar="FILE")
    encode.add_argument("--systematic", action="store_true", help="send the blocks themselves first")
    recode, verify, decode = add("recode", coding.recode), add("verify", coding.verify), add("decode", coding.decode)
    for command in recode, verify, decode:
        command.add_argument("packets", nargs="+", metavar="PACKETS")
    for command in encode, recode, verify, decode:
        _add_manifest(command)
    for command in encode, recode:
        _add_sending(command)
    decode.add_argument("-o", "--output", required=True, metavar="FILE")
    _add_scheduler(publish, cluster.publish)
    _add_scheduler(encode, cluster.encode)
    _add_scheduler(verify, cluster.verify)
    _add_scheduler(decode, cluster.decode)

    swarm.add_commands(add, _add_manifest)
    info = add("info", reports.info)
    info.add_argument("manifest", nargs="?", metavar="MANIFEST", help="The manifest to describe.")
    _add_allow_weak(info)
    info.set_defaults(id=None, signer=None)
    add("demo", demo).add_argument("file", nargs="?", metavar="FILE", help="default: random bytes")

    _add_bench(add("bench", reports.bench))
    return parser
