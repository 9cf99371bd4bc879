"""The commands that describe this machine or a manifest."""

import contextlib
import importlib
import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import hashweave as hw
from hashweave import _arguments, _native
from hashweave._cli import files
from hashweave._cli.manifests import load_manifest
from hashweave._cli.terminal import progress

_PLOT_FORMATS = "png", "svg", "pdf"
# By their names in Python. Each is None unless it was given, so that the defaults stand in one place.
BENCH_FLAGS = {"operations": "--operation", "table_blocks": "--table-blocks", "peers": "--no-peers"} | {
    name: f"--{name}"
    for name in ("device", "group", "blocks", "symbols", "bits", "count", "seconds", "reference", "quick")
}


def _describe_manifest(manifest: hw.Manifest) -> None:
    facts = manifest._facts() | {"signer": manifest.signer or "none"}
    for name, value in facts.items():
        if value is not None:
            print(f"{name:<12} {value}")


def _describe_devices(asked: str | None) -> None:
    default = _arguments.device(asked).name
    print(f"hashweave {hw.__version__}")
    for name in hw.devices():
        with contextlib.suppress(hw.DeviceUnavailableError):  # its reason is printed below
            print(f"{name:<10} {_arguments.device(name).description}{' (default)' if name == default else ''}")
    if reason := _native.cuda_unavailable_reason():
        has_gpu = hw.devices()[0].startswith("cuda")
        print(f"{'Some GPUs are' if has_gpu else 'CUDA is'} unavailable: {reason}")


def info(arguments: Namespace) -> int:
    """Describe a manifest. Without one, list the devices, and say why a GPU is unavailable if it is."""
    if arguments.manifest is None:
        _describe_devices(arguments.device)
    else:
        _describe_manifest(load_manifest(arguments))
    return 0


def _bench_options(arguments: Namespace, benchmark: Callable[..., object]) -> dict[str, Any]:
    import inspect

    options = {name: value for name in BENCH_FLAGS if (value := getattr(arguments, name)) is not None}
    for name in options.keys() - inspect.signature(benchmark).parameters.keys():
        mode = "without --paper" if arguments.benchmark == "run" else f"with --{arguments.benchmark}"
        raise hw.InputError(f"{BENCH_FLAGS[name]} cannot be used {mode}")
    return options


def _plot_format(arguments: Namespace) -> str:
    format: str = os.path.splitext(arguments.plot)[1].lower().removeprefix(".")
    if format not in _PLOT_FORMATS:
        raise hw.InputError(f"the name of a plot must end in one of .{', .'.join(_PLOT_FORMATS)}")
    if arguments.json is not None and os.path.realpath(arguments.json) == os.path.realpath(arguments.plot):
        raise hw.InputError("--json and --plot name the same file")
    try:
        importlib.import_module("hashweave.bench._figure")
    except ImportError as error:
        raise hw.InputError(str(error)) from None
    return format


def bench(arguments: Namespace) -> int:
    """Time this machine beside other libraries, and check the results."""
    benchmark = getattr(importlib.import_module("hashweave.bench"), arguments.benchmark)
    options = _bench_options(arguments, benchmark)
    plot_format = None if arguments.plot is None else _plot_format(arguments)
    shows_text = arguments.json is None or not files.is_standard_output(arguments.json)
    with contextlib.ExitStack() as stack:
        # Opened first, so that a bad name is reported before the work.
        json, plot = (
            None if name is None else stack.enter_context(files.open_output(name, [], binary=False))
            for name in (arguments.json, arguments.plot)
        )
        with progress("bench", 1, counts_bytes=False) as bar:

            def echo(line: str) -> None:
                bar.wipe()
                print(line, flush=True)

            if shows_text and arguments.benchmark == "schemes":
                options["echo"] = echo
            report = benchmark(**options, progress=bar.show)
        if json is not None:
            json.append(report.to_json().encode())
            json.commit()
        if shows_text and "echo" not in options:
            print(report)
        if plot is not None:
            plot.append(report.plot().encoded(plot_format))
            plot.commit()
    return 0
