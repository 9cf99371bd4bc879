"""`hashweave.bench` and its command, on tiny shapes. No time is compared with anything but the report's own figures."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hashweave as hw
from commands import assert_fails, run
from hashweave import _native, bench
from hashweave.bench import _measuring, _peers
from support import run_python

TINY = {"blocks": 4, "symbols": 6, "bits": 64, "count": 2, "table_blocks": 1, "seconds": 0}
TINY_LINE = "bench " + " ".join(f"--{name.replace('_', '-')} {value}" for name, value in TINY.items())
FLINT = Path(__file__).parents[3] / "bench/peers/flint_peer.py"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fake_peer(tmp_path, monkeypatch):
    """Makes a shell script one of the only peers."""
    monkeypatch.setattr(_peers, "FOLDER", tmp_path)

    def install(program, script):
        (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / program).chmod(0o700)

    return install


def printing(name, count, runs):
    return f"echo '{json.dumps({'name': name, 'count': count, 'setup_seconds': 0.25, 'runs': runs})}'"


def test_nothing_else_imports_it():
    code = "import sys, hashweave._cli; print([m for m in sys.modules if 'bench' in m or m in ('tqdm', 'matplotlib')])"
    assert run_python(code) == b"[]\n"


def test_usual_operations_beside_the_reference(device):
    report = bench.run(device=device, group="modp1024", reference=True, peers=False, **TINY)
    rows = {(row["operation"], row["device"]): row for row in report.data["results"]}
    for operation in "encode", "product", "inverse", "decode", "hash", "verify", "receive", "power":
        row, baseline = rows[operation, device], rows[operation, "reference"]
        assert re.search(f"^{operation}( modp1024)? +{device}", str(report), re.MULTILINE)
        assert row["min_seconds"] <= row["median_seconds"] <= row["max_seconds"]
        assert row["bytes_per_second"] == pytest.approx(row["bytes"] / row["median_seconds"], rel=1e-4)
        assert row["times_reference"] == pytest.approx(row["bytes_per_second"] / baseline["bytes_per_second"], rel=1e-4)
    on_gpu = _measuring.is_gpu(device)
    assert (("encode-host", device) in rows, "on card" in str(report)) == (on_gpu, on_gpu)
    assert len(re.findall("^(verify|receive) .*SHA-256", str(report), re.MULTILINE)) == 2 * len({device, "reference"})
    assert json.loads(report.to_json()) == report.data


def test_whole_jobs_come_first_and_can_be_timed_alone(device):
    shape = {name: TINY[name] for name in ("blocks", "symbols", "count", "seconds")}
    report = bench.jobs(device=device, **shape)
    rows = {row["job"]: row for row in report.data["results"]}
    assert {"publish", "encode", "verify", "relay", "decode"} < rows.keys()
    assert {(row["device"], row["bytes"]) for row in rows.values()} == {(device, 2 * 4 * 6 * 31)}
    assert report.plot().axes[0].collections[0].get_label() == device
    if device == "cpu":
        text = run(f"{TINY_LINE} --no-peers --group ristretto255").stdout.decode()
        assert 0 < text.index("Whole jobs") < text.index("decode, uncoded") < text.index("Generations of")


def test_a_whole_job_with_a_wrong_result_is_not_reported(monkeypatch):
    monkeypatch.setattr(hw.Decoder, "read", lambda _: b"")
    with pytest.raises(RuntimeError, match="'encode' gave a wrong result"):
        bench.jobs(device="cpu", blocks=2, symbols=2, count=1, seconds=0)


def test_hash_is_timed_in_every_group_unless_one_is_named():
    rows = bench.run("hash", peers=False, reference=True, **TINY).data["results"]
    assert [row["group"] for row in rows[::2]] == ["ristretto255", "modp1024", "modp2048", "modp3072"]
    for baseline, row in zip(rows[::2], rows[1::2], strict=True):
        assert row["times_reference"] == pytest.approx(row["bytes_per_second"] / baseline["bytes_per_second"], rel=1e-4)
    assert len(bench.run("hash", group="modp2048", peers=False, **TINY).data["results"]) == 1


def test_every_installed_peer_runs_each_of_its_operations():
    names = ["encode", "product", "inverse", "decode", "solve", "det", "rank", "rref", "hash", "power"]
    data = bench.run(names, **TINY).data
    whole = bench.jobs(device="cpu", blocks=4, symbols=6, count=1, seconds=0).data
    data |= {key: data[key] + whole[key] for key in ("peers", "missing_peers")}
    installed = [peer for peer in _peers.PEERS if peer.is_installed]
    assert {"FLINT", "GMP", "OpenSSL"} <= {peer.name for peer in installed}
    assert len(data["missing_peers"]) == len(_peers.PEERS) - len(installed)
    ran = {(row["peer"].split()[0], row["operation"]) for row in data["peers"]}
    assert ran == {(peer.name, operation) for peer in installed for operation in peer.operations}
    assert all(row["times_best_peer"] > 0 for row in data["results"])


def test_ratio_is_to_the_best_peer_and_absent_ones_say_what_to_install(fake_peer):
    fake_peer("gmp", f'echo "$@" >> calls; {printing("GMP <1>", 10, [1, 2, 9])}')
    fake_peer("openssl", printing("OpenSSL 2", 8, [4, 4, 4]))
    report = bench.run(["hash", "power", "det"], group="modp1024", **TINY)
    hashed, raised, determinant = report.data["results"]
    for row in hashed, raised:
        assert row["best_peer"] == "GMP <1>"
        assert row["times_best_peer"] == pytest.approx(row["count"] / row["median_seconds"] / 5, rel=1e-4)
    assert "best_peer" not in determinant
    assert "NTL is missing: install libntl-dev" in str(report)
    assert "FLINT is missing: pip install 'hashweave[bench]'" in str(report)
    assert ("GMP &lt;1&gt;" in report._repr_html_(), "<1>" in report._repr_html_()) == (True, False)

    group = hw.Group("modp1024", allow_weak=True)
    for_hash, for_power = (line.split() for line in Path("calls").read_text().splitlines())
    assert for_hash == ["hash", str(hw.num_threads()), "0.000000", "4", "6", str(group.order), str(group.modulus)]
    assert (int(for_power[-1]).bit_length(), int(for_power[-1]) % 2) == (64, 1)

    payload, numbers = report.plot().axes
    assert [label.get_text() for label in payload.get_yticklabels()] == ["hash modp1024", "det"]
    drawn = {points.get_label(): points.get_offsets()[0, 0] for points in numbers.collections}
    assert drawn == {"cpu": pytest.approx(2 / raised["median_seconds"]), "GMP <1>": 5, "OpenSSL 2": 2}


def test_jobs_are_compared_with_unverified_coding(fake_peer):
    fake_peer("isal", f"echo $1 >> calls; {printing('ISA-L 2', 3, [2])}")
    report = bench.jobs(device="cpu", blocks=4, symbols=6, count=1, seconds=0)
    compared = {row["job"]: row for row in report.data["results"] if "best_peer" in row}
    assert compared.keys() == {"encode", "relay", "decode"}
    for row in compared.values():
        assert row["times_best_peer"] == pytest.approx(2 / 3 / row["median_seconds"], rel=1e-4)
    assert Path("calls").read_text().split() == ["encode-gf256", "decode-gf256"]
    assert "verifies nothing" in str(report)


def test_one_run_of_a_peer_serves_decode_and_receive(fake_peer):
    fake_peer("ntl", f"echo $1 >> calls; {printing('NTL', 1, [1])}")
    rows = bench.run(["decode", "receive"], **TINY).data["results"]
    assert ([row["best_peer"] for row in rows], Path("calls").read_text()) == (["NTL", "NTL"], "decode\n")


def test_failing_peer_is_left_out_with_its_reason(fake_peer):
    fake_peer("ntl", "echo 'det gave a wrong result' >&2; exit 2")
    report = bench.run("det", **TINY)
    assert report.data["peers"] == []
    assert "NTL failed and is left out: det gave a wrong result" in str(report)


@pytest.mark.parametrize("operation", ["encode", "inverse", "decode", "det", "rank", "rref"])
def test_flint_peer_notices_a_wrong_result(operation):
    code = f"""
import runpy, sys
peer = runpy.run_path({str(FLINT)!r})
honest = peer["_job"]
def wrong(setting):
    work, is_right = honest(setting)
    return lambda: work() * 2, is_right
peer["main"].__globals__["_job"] = wrong
sys.exit(peer["main"]())
"""
    command = [sys.executable, "-c", code, operation, "2", "0", "3", "4", str(2**127 - 1), "0"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert re.fullmatch(f"FLINT .*: {operation} gave a wrong result\n", ended.stderr)


def test_operation_that_needs_a_gpu_is_not_dropped_in_silence():
    report = bench.run(["add", "encode-host"], device="cpu", peers=False, **TINY)
    assert [row["operation"] for row in report.data["results"]] == ["add"]
    assert "Left out, for want of a single GPU: encode-host." in str(report)


def test_peer_without_a_table_is_given_no_time_for_one(fake_peer):
    fake_peer("openssl", printing("OpenSSL", 1, [1]))
    for group, has_table in ("ristretto255", False), ("modp1024", True):
        peers = str(bench.run("hash", group=group, **TINY)).partition("Peers, on")[2]
        assert ("0.25 s" in peers) == has_table


def test_progress_rises_to_one(fake_peer):
    told = []
    bench.run(["hash", "det"], progress=lambda share, step: told.append((share, step)), **TINY)
    shares = [share for share, _ in told]
    assert (shares[0], shares[-1], sorted(shares)) == (0, 1, shares)
    assert {"modp3072", "NTL: det"} <= {step for _, step in told}


@pytest.fixture
def _tiny_experiments(monkeypatch):
    measure = _measuring.measure

    def shrunk(data, **options):
        return measure(data, **options | {"blocks": 2, "symbols": 2, "table_blocks": 1})

    monkeypatch.setattr(_measuring, "measure", shrunk)


@pytest.mark.usefixtures("_tiny_experiments")
def test_paper_puts_its_figures_at_128_blocks():
    report = bench.paper(seconds=0)
    rows = report.data["results"]
    assert {row["blocks"] for row in rows} == {64, 128, 256}
    cited = {
        (r["operation"], r["blocks"], r["symbols"], r["count"]): r["paper_mbits"] for r in rows if "paper_mbits" in r
    }
    assert cited == {
        ("encode-batch", 128, 512, 64): 842,
        ("product", 128, 512, 1): 192.5,
        ("decode", 128, 512, 1): 49.4,
        ("decode", 128, 1024, 1): 78.6,
        ("hash", 128, 512, 128): 8.98,
    }
    assert [(r["operation"], r["paper_times_cpu"]) for r in rows if "paper_times_cpu" in r] == [("inverse", 14.9)]
    rates = {(r["operation"], r["blocks"], r["symbols"]): r["bytes_per_second"] for r in rows if r["device"] != "cpu"}
    for row in (row for row in rows if row["device"] == "cpu"):
        baseline = rates[row["operation"], row["blocks"], row["symbols"]]
        assert row["times_reference"] == row["bytes_per_second"] / baseline

    lines = {line.get_label(): line.get_ydata().tolist() for line in report.plot().axes[2].lines}
    ours = [8 * r["bytes_per_second"] / 1e6 for r in rows if (r["operation"], r["device"]) == ("product", "cpu")]
    assert (lines["cpu, full width"], lines["paper: 192.5"]) == (pytest.approx(ours), [192.5])


@pytest.mark.usefixtures("_tiny_experiments")
def test_paper_has_its_two_kernels_only_on_a_gpu(device):
    if device == "reference":
        with pytest.raises(hw.InputError, match="other than their baseline"):
            bench.paper(device=device)
        return
    report = bench.paper(device=device, quick=True, block_counts=[1], seconds=0)
    kernels = {row["operation"] for row in report.data["results"]} & {"product-plain", "product-tiled"}
    assert (len(kernels), "they need a GPU" in str(report)) == ((2, False) if device.startswith("cuda") else (0, True))


def test_sweep_tries_every_candidate_on_the_same_work(device, monkeypatch):
    if not _measuring.is_gpu(device):
        with pytest.raises(hw.InputError, match=f"one GPU, not {device}"):
            bench.sweep(device=device)
        monkeypatch.setattr(_measuring, "is_gpu", lambda _: True)  # the values then change nothing
    tried, measure = [], _measuring.measure
    monkeypatch.setattr(_measuring, "measure", lambda data, **o: tried.append(o.get("tuning")) or measure(data, **o))
    report = bench.sweep(["product", "encode"], device=device, **TINY)
    choices = [choice for choice in _native.tuning_choices() if choice[1] in ("product", "encode")]
    others = [{name: value} for name, _, default, values in choices for value in values if value != default]
    assert [tuning for tuning in tried if tuning] == others
    defaults = [(row["choice"], row["value"], row["times_default"]) for row in report.data["results"] if row["default"]]
    assert defaults == [(name, default, 1) for name, _, default, _ in choices]
    assert str(report).count("fastest") == len(report.plot().axes) == len(choices)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bench.run("sort"), "unknown operation"),
        (lambda: bench.run(7), "an operation must be"),
        (lambda: bench.run(blocks=-1), "blocks must not be negative"),
        (lambda: bench.run(seconds=float("nan")), "seconds must be"),
        (lambda: bench.run(progress="yes"), "progress must be"),
        (lambda: bench.run("encode-host").plot(), "no figures"),
        (lambda: bench.paper(block_counts=[]), "need a block count"),
        (lambda: bench.schemes(["kfm"]), "must be of type SchemeCase"),
        (lambda: bench.sweep("add"), "no tuning choice affects 'add'"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(hw.InputError, match=cause):
        call()


def test_command_writes_a_table_json_and_a_plot():
    table = run(f"{TINY_LINE} --operation det --no-peers --threads 1 --json report --plot report.svg").stdout.decode()
    data = json.loads(Path("report").read_text())
    assert (data["threads"], data["blocks"], data["peers"], data["missing_peers"]) == (1, 4, [], [])
    assert re.search("^det +cpu +2 matrices", table, re.MULTILINE)
    assert f"cpu: {data['devices'][0]['hardware']}" in table
    assert "<svg" in Path("report.svg").read_text()


def test_json_on_standard_output_stands_alone():
    data = json.loads(run(f"{TINY_LINE} --operation add --reference --json -").stdout)
    assert [row["device"] for row in data["results"]] == ["reference", "cpu"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--paper --schemes", "not allowed with"),
        ("--paper --blocks 8", "--blocks cannot be used with --paper"),
        ("--quick", "--quick cannot be used without --paper"),
        ("--sweep --device cpu --json out", "one GPU"),
        ("--plot out.txt", "must end in"),
        ("--plot out.png --json out.png", "same file"),
    ],
)
def test_command_refuses_before_any_work(options, cause):
    assert_fails(f"bench {options}", cause)


def test_plot_without_matplotlib_says_what_to_install():
    code = (
        "import sys; sys.modules['matplotlib'] = None; from hashweave._cli import main; sys.stderr = sys.stdout; main()"
    )
    said = run_python(code, "bench", "--plot", "out.png")
    assert said == b"hashweave: plots need matplotlib: pip install 'hashweave[bench]'\n"
