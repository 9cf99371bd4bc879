"""What publish, encode, verify and decode do when they are given a scheduler. Only then is Dask imported."""

from __future__ import annotations

import contextlib
import importlib
import logging
import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import hashweave as hw
from hashweave._cli import files
from hashweave._cli.intake import Intake
from hashweave._cli.manifests import load_manifest, manifest_outputs, publishing_options
from hashweave._cli.terminal import progress, say

if TYPE_CHECKING:
    import hashweave.distributed
    from distributed import Client


def _check_inputs(names: Sequence[str]) -> None:
    if files.STANDARD in names:
        raise hw.InputError("workers cannot read standard input: name a file on shared storage")
    files.check_inputs(names)


def _check_output(name: str, inputs: Sequence[str]) -> None:
    if files.is_standard_output(name):
        raise hw.InputError("workers cannot write to standard output: name a file on shared storage")
    if os.path.isfile(name):
        with files.open_output(name, inputs):
            pass  # it is none of the inputs


@contextlib.contextmanager
def _connect(address: str) -> Iterator[Client]:
    try:
        importlib.import_module("hashweave.distributed")
    except ImportError as error:
        raise hw.InputError(str(error)) from None
    from distributed import Client

    if not address:
        raise hw.InputError("the scheduler's address is empty")
    with contextlib.ExitStack() as stack:
        logging.disable()  # a failure is reported once, in one line
        stack.callback(logging.disable, logging.NOTSET)
        try:
            client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise hw.InputError(f"cannot reach the scheduler at {address}: {error}") from None
        stack.callback(client.close)
        if not client.nthreads():
            say(f"hashweave: the scheduler at {address} has no workers yet")
        yield client


@contextlib.contextmanager
def _running(label: str, total: int | None, arguments: Namespace) -> Iterator[dict[str, Any]]:
    """The arguments that all the functions of hashweave.distributed take."""
    with _connect(arguments.scheduler) as client, progress(label, total) as bar:
        yield {"client": client, "device": arguments.device, "threads": arguments.threads, "progress": bar.show}


def _intake(report: hashweave.distributed.Report) -> Intake:
    return Intake(report.verdicts, report.skipped_bytes, report.diagnosis)


def publish(arguments: Namespace) -> int:
    _check_inputs([arguments.file])
    with manifest_outputs(arguments) as save:
        options = publishing_options(arguments)
        with _running("publish", files.total_size([arguments.file]), arguments) as common:
            manifest = hw.distributed.publish(source=arguments.file, **options, **common)
        save(manifest)
    return 0


def encode(arguments: Namespace) -> int:
    _check_inputs([arguments.file])
    _check_output(arguments.output, [arguments.file, arguments.manifest])
    manifest = load_manifest(arguments)
    options = {name: getattr(arguments, name) for name in ("output", "extra", "systematic", "seed")}
    with _running("encode", manifest.size, arguments) as common:
        hw.distributed.encode(manifest=manifest, source=arguments.file, **options, **common)
    return 0


def verify(arguments: Namespace) -> int:
    _check_inputs(arguments.packets)
    manifest = load_manifest(arguments)
    with _running("verify", files.total_size(arguments.packets), arguments) as common:
        report = hw.distributed.verify(manifest=manifest, packets=arguments.packets, **common)
    return _intake(report).end_verify()


def decode(arguments: Namespace) -> int:
    _check_inputs(arguments.packets)
    _check_output(arguments.output, [*arguments.packets, arguments.manifest])
    manifest = load_manifest(arguments)
    with _running("decode", manifest.size, arguments) as common:
        report = hw.distributed.decode(manifest=manifest, packets=arguments.packets, output=arguments.output, **common)
    return _intake(report).end_decode(report.lacking)
