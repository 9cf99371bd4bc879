"""The experiment in bench/swarm, at a tiny size. Both drivers compare each finished file with the original."""

import functools
import importlib
from pathlib import Path

import pytest

SIZE = 8 * 16384


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "bench" / "swarm")
    monkeypatch.setattr("scenario.Scenario.deadline", 60)
    monkeypatch.setattr("hashweave.set_num_threads", lambda count: None)  # it would outlast this test
    return importlib.import_module


@pytest.fixture(params=["hashweave", "libtorrent"])
def run(request, bench):
    pytest.importorskip(request.param)
    if request.param == "hashweave":
        return functools.partial(bench("coded").run, generation_blocks=4)
    return functools.partial(bench("bittorrent").run, super_seeding=False)


def test_the_honest_finish_beside_a_polluter(bench, run):
    outcome = run(bench("scenario").Scenario("tiny", peers=3, size=SIZE, blocks=8, rate=400_000, polluters=1))
    assert len(outcome.finish_seconds) == 2
    assert outcome.received_bytes > 2 * SIZE
