"""The wireless study in bench/manet. Times that are asserted on are simulated ones."""

import json
import math
import shutil
import statistics
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import hashweave as hw

sys.path.insert(0, str(Path(__file__).parents[3]))

from bench.manet import __main__ as command
from bench.manet import costs, simulator, study
from bench.manet.costs import Costs, Step
from bench.manet.simulator import Network

NSIG, HN, KFM = costs.SCHEMES[:3]
ONE_HOP = Network(hops=1, rows=1)

# 802.11b: the long preamble, then the MAC header, LLC, payload and checksum at 2 Mbit/s.
BYTES = 1400
AIRTIME = 192e-6 + (24 + 8 + BYTES + 4) * 8 / 2e6
GAP = 50e-6 + 31 * 20e-6  # the longest wait for an idle medium, which also bounds the jitter


def flat(blocks=8, make=0, **times):
    return Costs(blocks, [Step(BYTES, make, **times)] * 13)


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    if not (shutil.which("cmake") and Path("/usr/include/ns3/wifi-helper.h").exists()):
        pytest.skip("needs cmake and libns3-dev")
    return tmp_path_factory.mktemp("manet")


@pytest.fixture(scope="module")
def simulate(output):
    program = simulator.build(output / "simulator")

    def call(prices, checking="single", network=ONE_HOP, generations=1, runs=5, seed=1):
        return simulator.simulate(program, prices, checking, network, generations=generations, runs=runs, seed=seed)

    return call


def test_the_stream_fills_a_block_in_40_ms():
    assert simulator.period(8) == pytest.approx(0.32)


@pytest.mark.parametrize(("count", "tabulated"), [(10, 2.262), (30, 2.045), (100, 1.984)])
def test_the_margin_follows_students_t(count, tabulated):
    samples = [0, 2] * (count // 2)
    assert simulator.margin(samples) == pytest.approx(tabulated / math.sqrt(count - 1), rel=0.002)


def test_a_run_is_one_sample():
    runs = [{"delays": [i, 10 - i], "sent": i, "innovative": 2, "redundant": 0, "deepest": i} for i in range(10)]
    expected = {"delay": 5, "margin": 0, "sent": 4.5, "innovative": 2, "redundant": 0, "deepest": 9}
    assert simulator.summary(runs) == expected


@pytest.mark.parametrize(
    ("scheme", "blocks", "combine", "check"),
    [("nsig", 8, 0.16, 22.17), ("nsig", 16, 0.31, 22.38), ("hn", 16, 0.31, 17.55), ("bfkw", 8, 0.16, 2.43 * 22.17)],
)
def test_the_papers_times_replace_ours(scheme, blocks, combine, check):
    steps = costs.with_paper_times(scheme, flat(blocks, make=1, check=1, decode=1)).steps
    assert [steps[0].make * 1e3, steps[5].make * 1e3] == pytest.approx([0.12 + combine, 0.51 + combine])
    assert {step.bytes for step in steps} == {BYTES}
    assert (steps[0].check * 1e3, steps[0].check_batch * 1e3) == pytest.approx((check, 0.12 + combine + check))


@pytest.mark.parametrize(("case", "signature"), [(NSIG, 64), (HN, 0)])
def test_packets_grow_over_the_integers(case, signature):
    lengths = [step.bytes for step in costs.measure(case, blocks=8, depth=4).steps]
    assert lengths == sorted(set(lengths))
    # docs/formats.md: a step adds at most 11 bits to each number. These are the header, the widths and the block.
    fixed = 52 + 2 + signature + 1280
    assert fixed < lengths[0] < lengths[3] <= fixed + (8 + case.symbols) * math.ceil(4 * 11 / 8)


def test_the_papers_panel_checks_hashes_at_senders_only():
    found = {(one.panel, one.scheme, one.checking) for one in study.variants(8, 1, [NSIG, HN, KFM])}
    theirs = {(scheme, checking) for panel, scheme, checking in found if panel == study.PAPER}
    assert theirs == {("plain", "single"), ("hn", "senders"), ("nsig", "single"), ("nsig", "batch")}
    assert {(study.WEAK, scheme, way) for scheme in ("nsig", "hn", "kfm") for way in ("single", "batch")} < found


@pytest.mark.parametrize("option", ["--runs=9", "--hops=0", "--hops=8", "--stream=24", "--jobs=0"])
def test_a_bad_option_is_named(option, tmp_path, capsys):
    assert command.main([option, "-o", str(tmp_path)]) == 2
    assert option.split("=")[0] in capsys.readouterr().err


def test_a_missing_tool_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(hw.InputError, match="apt install cmake libns3-dev"):
        simulator.build(tmp_path)


@pytest.mark.parametrize(
    ("checking", "least", "waits"),
    [
        ("single", AIRTIME + 8 * 0.02 + 0.005, 1),  # the checks hide all but the first packet
        ("batch", 8 * AIRTIME + 0.03 + 0.005, 8),
        ("senders", 8 * 0.02 + AIRTIME + 0.005, 8),  # a check overlaps the packet before
    ],
)
def test_one_hop_takes_what_arithmetic_says(simulate, checking, least, waits):
    for run in simulate(flat(check=0.02, check_batch=0.03, decode=0.005), checking):
        assert least <= run["delays"][0] <= least + waits * GAP


def test_a_slow_receiver_falls_behind_the_stream(simulate):
    (run,) = simulate(flat(check=0.05), generations=3, runs=1)
    first, second, third = run["delays"]
    assert [second - first, third - second] == pytest.approx([8 * 0.05 - 0.32] * 2, abs=1e-4)


def test_dependent_packets_do_not_count(simulate):
    """Over GF(2), a packet is new with probability 1 - 2^-k when k are missing."""
    runs = simulate(replace(flat(make=1), prime=2, largest_weight=1), runs=400)
    needed = [math.floor(run["delays"][0]) for run in runs]
    assert statistics.mean(needed) == pytest.approx(sum(1 / (1 - 2**-k) for k in range(1, 9)), abs=0.3)


def test_a_packet_is_as_long_as_its_depth_says(simulate):
    short, long = Step(200, 0, check_batch=0.1), Step(BYTES, 0, check_batch=0.1)
    for run in simulate(Costs(8, [short, long]), "batch", Network(hops=2, rows=1)):
        least = 0.2 + 16 * AIRTIME - 8 * (BYTES - 200) * 8 / 2e6
        assert least <= run["delays"][0] <= least + 16 * GAP


def test_the_grid_delivers_everything_and_repeats_by_seed(simulate):
    first, again, other = (simulate(flat(), "single", Network(7, 2), 3, runs=4, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    for run in first:
        assert run["innovative"] == 13 * 3 * 8
        assert min(run["delays"]) > 7 * 8 * AIRTIME


def test_overhearing_deepens_the_coding(simulate):
    runs = simulate(flat(), "single", Network(7, 2), generations=4, runs=20)
    assert 7 < max(run["deepest"] for run in runs) <= 13


@pytest.mark.parametrize(
    ("steps", "checking", "message"),
    [
        ([Step(2297, 0)], "single", "does not fit"),
        ([Step(BYTES, -1)], "single", "negative"),
        ([], "single", "must reach depth 1"),
        ([Step(BYTES, 0)], "never", "single, batch or senders"),
    ],
)
def test_the_simulator_refuses_bad_costs(simulate, steps, checking, message):
    with pytest.raises(RuntimeError, match=message):
        simulate(Costs(8, steps), checking)


def test_one_command_measures_simulates_and_plots(output, monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr(costs, "SCHEMES", [NSIG])
    monkeypatch.setattr(hw, "set_num_threads", lambda count: None)  # it would outlast this test
    assert command.main(["-o", str(output), "--runs=10", "--hops", "2", "1", "--stream=16"]) == 0
    printed = capsys.readouterr().out
    for record in json.loads((output / "results.json").read_text())["records"]:
        one, two, line = record["points"]
        assert [(point["hops"], point["rows"]) for point in record["points"]] == [(1, 2), (2, 2), (3, 1)]
        assert one["delay"] < two["delay"] < line["delay"]
        assert f"{two['delay']:.3f} ± {two['margin']:.3f}" in printed

    plot = output / "manet-measured.png"
    drawn = plot.read_bytes()
    plot.unlink()
    assert command.main(["-o", str(output), "--replot"]) == 0
    assert (capsys.readouterr().out, plot.read_bytes()) == (printed, drawn)
