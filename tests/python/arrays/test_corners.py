"""Places where a shortcut in the implementation could show."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hashweave as hw


@given(steps=st.tuples(*[st.sampled_from([1, 2, -1])] * 3), axes=st.permutations(range(3)), data=st.data())
def test_reshape_and_ravel_write_through_exactly_when_numpy_does(steps, axes, data):
    model = np.arange(4 * 2 * 6).reshape(4, 2, 6)
    array = hw.GF(101)(model)
    index = tuple(slice(None, None, step) for step in steps)
    shape, rest = [], model[index].size
    while rest > 1:
        shape.append(data.draw(st.sampled_from([d for d in range(2, rest + 1) if rest % d == 0])))
        rest //= shape[-1]
    for target in model, array:
        view = target[index].transpose(axes)
        view.reshape(1, *shape)[:, 0] += 1
        view.ravel()[-1] = 99
    assert array.tolist() == model.tolist()


def test_an_element_is_a_value():
    total, sums = hw.GF(7)(0), []
    for element in hw.GF(7)([1, 2, 3]):
        total += element
        sums.append(total)
    assert list(map(int, sums)) == [1, 3, 6]


def test_arrays_inside_lists_keep_their_modulus(device):
    seven, eleven = hw.GF(7, device=device), hw.GF(11, device=device)
    assert (seven([1, 2]) + [seven(3), 6]).tolist() == [4, 1]  # noqa: RUF005
    with pytest.raises(hw.InputError, match="moduli"):
        seven([1, 2]) * [[eleven(3), eleven(4)]]


def test_floats_never_round():
    assert np.asarray(hw.GF(2**61 - 1)([2**53]), dtype=float).tolist() == [2.0**53]
    with pytest.raises(hw.InputError, match="do not fit"):
        np.asarray(hw.GF(2**61 - 1)([2**53 + 1]), dtype=float)


def test_product_of_stacks_too_large_to_broadcast_by_copying(device):
    ring = hw.Zmod(1000, device=device)
    a, b = ring.random((3, 1, 2, 700), seed=1), ring.random((4, 700, 2), seed=2)
    assert (a @ b).tolist() == (np.asarray(a, dtype=np.int64) @ np.asarray(b, dtype=np.int64) % 1000).tolist()


def test_long_scatter_keeps_the_last_value_of_each_position():
    index, values = np.random.default_rng(1).integers(0, 1000, (2, 600_000))
    model, array = np.zeros(1000, dtype=int), hw.Zmod(1000).zeros(1000)
    model[index] = array[index] = values
    assert array.tolist() == model.tolist()
    assert np.array_equal(array[index], model[index])


def test_fixed_base_with_exponents_of_very_different_lengths(device):
    n, exponents = 2**61 - 1, [[3, 5], [2**900 + 1, 0], [7, 2**300], [1, 1]]
    table = hw.FixedBase(hw.Zmod(n, device=device)([2, 3]))
    assert table(exponents).tolist() == [[pow(2, x, n), pow(3, y, n)] for x, y in exponents]
    assert table.product(exponents).tolist() == [pow(2, x, n) * pow(3, y, n) % n for x, y in exponents]


SCRIPTS = {
    "exit handler that waits for a daemon thread": """
import atexit, queue, threading
jobs = queue.Queue()
atexit.register(lambda: (jobs.put(1), jobs.join(), print("done")))
import hashweave as hw
def work():
    hw.GF(7, device="cpu")([1]) + jobs.get()
    jobs.task_done()
threading.Thread(target=work, daemon=True).start()
""",
    "signal handler that uses the interrupted table": """
import signal
import hashweave as hw
table = hw.FixedBase(hw.Zmod(2**4096 - 1, device="cpu").random(64))
signal.signal(signal.SIGALRM, lambda *_: table([1] * 64))
signal.setitimer(signal.ITIMER_REAL, 0.3)
try:
    table([2**65535] * 64)
except hw.InputError:
    print("done")
""",
}


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_no_deadlock(script):
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60) == "done\n"
