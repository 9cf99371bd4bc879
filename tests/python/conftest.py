"""HASHWEAVE_TEST_DEVICES lists the devices to test, with commas; by default all are tested. `-k NAME` selects one."""

import os
import sys

import pytest
from hypothesis import settings

import hashweave as hw
import old_arkworks
from commands import put
from support import CASES, Swarm, content_of, small_group, standard_swarm

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("repeatable")

old_arkworks.complete()
collect_ignore_glob = ["ndn/*"] if sys.version_info < (3, 11) else []  # python-ndn needs 3.11

_LISTED = os.environ.get("HASHWEAVE_TEST_DEVICES")


@pytest.fixture(scope="session", params=[name.strip() for name in _LISTED.split(",")] if _LISTED else hw.devices())
def device(request):
    """The device's full name. One that is listed but absent raises here, so its tests fail rather than skip."""
    return hw.GF(2, device=request.param).device


@pytest.fixture(scope="session", autouse=True)
def _default_device():
    """Tests that take no `device` use the CPU on every machine, in subprocesses too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HASHWEAVE_DEVICE", "cpu")
        yield


@pytest.fixture(scope="session")
def swarm():
    """Generations of 4, 4 and 2 blocks, of which the last is partly padding."""
    return Swarm(content_of(9 * 160 + 7), small_group())


@pytest.fixture
def packets(swarm, tmp_path, monkeypatch):
    """Runs the test in a folder that holds `swarm`'s file, its manifest, and these packets."""
    monkeypatch.chdir(tmp_path)
    return put(swarm)


@pytest.fixture(params=CASES)
def case(request):
    """Every scheme, in each of its forms."""
    return request.param


@pytest.fixture
def each(case):
    """Like `swarm`, under the case's scheme."""
    return standard_swarm(case)
