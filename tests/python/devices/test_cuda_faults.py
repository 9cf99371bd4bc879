"""Failed calls, unfit cards, several cards and fork, on the CUDA simulator that the variable GPUSIM names.

HASHWEAVE_TEST_FAILURE_STRIDE=1 fails every call in turn, which takes a minute or two.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SCENARIOS = {
    "failures": {},
    "failed_start": {},
    "small_card": {"GPUSIM_MEMORY_MB": "1"},
    "callers_memory": {"HASHWEAVE_DEVICE": "cuda"},
    "two_cards": {"GPUSIM_DEVICES": "2"},
    "one_of_two_cards_fails": {"GPUSIM_DEVICES": "2"},
    "fork": {"GPUSIM_DEVICES": "2"},
    "no_pools": {"GPUSIM_POOLS": "0"},
    "only_card_is_busy": {"GPUSIM_BUSY": "0"},
    "first_card_is_busy": {"GPUSIM_BUSY": "0", "GPUSIM_DEVICES": "3"},
    "old_driver": {"GPUSIM_OLD_DRIVER": "1"},
    "old_driver_with_two_cards": {"GPUSIM_OLD_DRIVER": "1", "GPUSIM_DEVICES": "2"},
    "second_card_alone": {"GPUSIM_DEVICES": "2"},
    "broken_tensor_cores": {"GPUSIM_BROKEN": "mma"},
    "broken_carries": {"GPUSIM_BROKEN": "madc"},
}


@pytest.mark.skipif("GPUSIM" not in os.environ, reason="GPUSIM is not set")
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_cuda_scenario(scenario):
    command = [os.environ["GPUSIM"], sys.executable, HERE / "cuda_scenarios.py", scenario]
    environment = os.environ | SCENARIOS[scenario] | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, "passed\n"), result.stderr
