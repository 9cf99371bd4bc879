"""Calls that would take minutes give way to Ctrl-C and to the interpreter's exit."""

import signal
import sys
import time

import pytest

from support import run_python, started

SETUP = """
import sys, threading, time
import hashweave as hw

hw.set_num_threads(2)
odd, even, field = (hw.Zmod(n, device=sys.argv[1]) for n in (2**4096 - 3, 2**4096 - 6, 2**2203 - 1))
huge = (1 << 100_000_000) // 7
matrix = field.random((900, 900), seed=1) if "matrix" in sys.argv[2] else None
"""
LONG_CALLS = {
    "power": "odd(3) ** huge",
    "even power": "even([3, 5]) ** [huge, huge]",
    "many powers": "odd(3).broadcast_to(20_000) ** (2**60_000 // 7)",
    "inverse": "hw.linalg.inv(matrix)",
    "product": "matrix @ matrix",
}
host_devices = pytest.mark.parametrize("host", ["cpu", "reference"])


@host_devices
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_raises_and_leaves_the_library_usable(host, name):
    code = f"""{SETUP}
try:
    print(flush=True)
    {LONG_CALLS[name]}
except KeyboardInterrupt:
    print("interrupted", (odd([2, 3]) ** 5).tolist())
"""
    with started([sys.executable, "-c", code, host, LONG_CALLS[name]]) as process:
        assert process.stdout.readline() == b"\n"
        time.sleep(0.5)  # lets the call get past its arguments
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30) == (b"interrupted [32, 243]\n", b"")


@host_devices
@pytest.mark.parametrize("call", [LONG_CALLS["power"], LONG_CALLS["inverse"], "odd(3) * odd(5)"])
def test_daemon_threads_inside_the_library_at_exit(host, call):
    code = f"""{SETUP}
def work():
    while True:
        {call}

threads = [threading.Thread(target=work, daemon=True) for _ in range(2)]
for thread in threads:
    thread.start()
time.sleep(0.3)
print([thread.is_alive() for thread in threads])
"""
    assert run_python(code, host, call) == b"[True, True]\n"
