"""Limbs shared without a copy."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

import hashweave as hw
from support import assert_same

MODULUS = 2**64 + 13


@pytest.fixture(params=["cpu", "reference"])
def ring(request):
    """On a device whose memory NumPy can use."""
    return hw.Zmod(MODULUS, device=request.param)


def limbs_of(count):
    limbs = np.zeros((count, 3), np.uint32)
    limbs[:, 0] = range(count)
    return limbs


def test_export_is_shared_both_ways(ring):
    array = ring([2**64 + 5, 7 << 32])
    limbs = np.from_dlpack(array)
    assert (limbs.dtype, limbs.tolist()) == (np.uint32, [[5, 0, 1], [0, 7, 0]])
    array[0] = 9
    limbs[1, 0] = 1
    assert limbs[0].tolist() == [9, 0, 0]
    assert_same(array + 0, [9, (7 << 32) + 1])


@pytest.mark.parametrize("dtype", [np.uint32, np.int32])
def test_import_is_shared_both_ways(ring, dtype):
    limbs = limbs_of(2).view(dtype)
    array = ring.from_dlpack(limbs)
    limbs[0, 1] = 1
    array += 2
    assert (limbs.tolist(), array.device) == ([[2, 1, 0], [3, 0, 0]], ring.device)


@pytest.mark.parametrize("index", [np.s_[::2], np.s_[::-1, 1::2], np.s_[1, 2, ...], np.s_[:0], np.s_[:, None]], ids=str)
def test_strided_views(ring, index):
    numbers = np.arange(12).reshape(3, 4).T[index]
    assert np.from_dlpack(ring(range(12)).reshape(3, 4).T[index])[..., 0].tolist() == numbers.tolist()
    limbs = limbs_of(12).reshape(3, 4, 3).swapaxes(0, 1)
    view = limbs[(*index, slice(None)) if isinstance(index, tuple) and ... in index else index]
    array = ring.from_dlpack(view)
    assert_same(array * array, numbers**2)
    array[...] = 99
    assert (limbs == 99).sum() == numbers.size


def test_read_only_stays_read_only(ring):
    limbs = limbs_of(2)
    limbs.flags.writeable = False
    array = ring.from_dlpack(limbs)
    with pytest.raises(hw.InputError, match="read-only"):
        array[:1][...] = 5
    assert_same(array, [0, 1])
    for read_only in array, ring(1).broadcast_to(3):
        assert not np.from_dlpack(read_only).flags.writeable
        with pytest.raises(BufferError):
            read_only.__dlpack__()


def test_copy_on_request(ring):
    array = ring([1])
    np.from_dlpack(array, copy=True)[0, 0] = 2
    assert_same(array, [1])


READ_ONLY, COPIED = 1, 2


def flags_and_strides(array, **options):
    """Read from DLPack's own structure."""
    capsule = array.__dlpack__(max_version=(1, 0), **options)
    pointer_in = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.py_object, ctypes.c_char_p)
    fields = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return fields[3], ctypes.cast(fields[8], ctypes.POINTER(ctypes.c_int64))[: array.ndim + 1]


def test_a_copy_is_flagged_and_no_stride_is_negative(device):
    array = hw.Zmod(MODULUS, device=device)([[1, 2], [3, 4]])
    assert flags_and_strides(array) == flags_and_strides(array, copy=False) == (0, [6, 3, 1])
    assert flags_and_strides(array, copy=True) == flags_and_strides(array[::-1], copy=True) == (COPIED, [6, 3, 1])
    assert flags_and_strides(array[:, ::-1]) == (COPIED | READ_ONLY, [6, 3, 1])
    assert flags_and_strides(array.ring.from_dlpack(limbs_of(2)[::-1][:1])) == (0, [3, 1])
    with pytest.raises(BufferError, match="runs backwards"):
        array[::-1].__dlpack__(copy=False)


def test_a_request_for_the_cpu_is_honoured(device):
    array, on_card = hw.Zmod(MODULUS, device=device)([1, 2**64]), device.startswith("cuda")
    assert np.from_dlpack(array[::-1], device="cpu").tolist() == [[0, 0, 1], [1, 0, 0]]
    assert flags_and_strides(array, dl_device=(1, 0))[0] == (COPIED if on_card else 0)
    with pytest.raises(BufferError, match="needs a copy" if on_card else "move it"):
        array.__dlpack__(dl_device=(1, 0) if on_card else (2, 0), copy=False)


def test_imported_memory_lives_as_long_as_any_view(ring):
    limbs = limbs_of(4)
    alive = weakref.ref(limbs)
    exported = np.from_dlpack(ring.from_dlpack(limbs)[2:])
    unused = ring.from_dlpack(limbs).__dlpack__()
    del limbs, unused
    gc.collect()
    assert alive() is not None
    assert exported[:, 0].tolist() == [2, 3]
    del exported
    gc.collect()
    assert alive() is None


def test_exported_memory_outlives_its_array(ring):
    limbs = np.from_dlpack(ring.ones(1000))
    for _ in range(10):
        ring.zeros(1000)
    assert limbs.sum() == 1000


USES = {
    "add": lambda a: a + 1,
    "multiply": lambda a: a * a,
    "power": lambda a: a**3,
    "inverse": hw.Array.inverse,
    "matmul": lambda a: a @ a,
    "det": hw.linalg.det,
    "table": lambda a: hw.FixedBase(a[1])([1, 1]),
    "copy": lambda a: a.copy() * 2,
    "take": lambda a: a[[1]] * 2,
    "stack": lambda a: hw.stack([a, a]) * 2,
    "reshape": lambda a: a.T.reshape(4) * 2,
    "tolist": hw.Array.tolist,
    "tobytes": hw.Array.tobytes,
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("direction", ["export", "import"])
def test_value_out_of_range_from_outside_is_refused_at_the_next_use(ring, direction, use):
    array = ring([[1, 2], [3, 4]])
    limbs = np.from_dlpack(array)
    if direction == "import":
        limbs = limbs.copy()
        array = ring.from_dlpack(limbs)
    USES[use](array)
    limbs[1, 0] = [13, 0, 1]
    with pytest.raises(hw.InputError, match="out of range"):
        USES[use](array)
    array[1, 0] = 5
    assert_same(array, [[1, 2], [5, 4]])


@pytest.mark.parametrize(
    ("cause", "tensor"),
    [
        ("uint32 or int32", np.zeros(3, np.float32)),
        ("uint32 or int32", np.zeros(3, np.uint64)),
        ("the 3 limbs", np.zeros((3, 2), np.uint32)),
        ("the 3 limbs", np.zeros((), np.uint32)),
        ("adjacent", np.zeros((3, 3), np.uint32).T),
        ("aligned", np.zeros(13, np.uint8)[1:].view(np.uint32)),
        ("does not support DLPack", [1, 0, 0]),
    ],
)
def test_unsuitable_tensor(ring, cause, tensor):
    with pytest.raises(hw.InputError, match=cause):
        ring.from_dlpack(tensor)


class OldProducer:
    """Speaks the protocol as it was before version 1."""

    def __init__(self, array):
        self.array = array
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


@pytest.mark.parametrize("wrap", [lambda array: array, OldProducer], ids=["versioned", "old"])
def test_sharing_between_our_own_arrays(device, wrap):
    ring = hw.Zmod(MODULUS, device=device)
    original = ring([[1, 2, 3], [4, 5, 2**64]])
    shared = ring.from_dlpack(wrap(original.T))
    assert (shared.device, shared.__dlpack_device__()[0]) == (device, 2 if device.startswith("cuda") else 1)
    shared[0] *= 10
    original[0, 1] = 7
    assert_same(original, [[10, 7, 3], [40, 5, 2**64]])
    del original
    assert_same(shared, [[10, 40], [7, 5], [3, 2**64]])


def test_value_out_of_range_from_a_wider_ring_is_refused(device):
    narrow = hw.Zmod(7, device=device)([1, 2])
    hw.Zmod(100, device=device).from_dlpack(narrow)[1] = 7
    with pytest.raises(hw.InputError, match="index 1 is out of range"):
        narrow * narrow
