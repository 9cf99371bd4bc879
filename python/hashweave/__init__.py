"""Network coding that cannot be polluted, on NVIDIA GPUs and CPUs."""

from hashweave import linalg
from hashweave._arrays import GF, Array
from hashweave._coding import Decoder, Encoder, Recoder, Verdict, verify
from hashweave._devices import devices, num_threads, set_num_threads
from hashweave._errors import (
    DeviceError,
    DeviceUnavailableError,
    InputError,
    ManifestError,
    SingularMatrixError,
    WeakGroupError,
)
from hashweave._hash import Group, HomomorphicHash
from hashweave._manifest import Manifest, publish
from hashweave._native import VERSION as __version__
from hashweave._packets import PacketReader, Packets

__all__ = [
    "GF",
    "Array",
    "Decoder",
    "DeviceError",
    "DeviceUnavailableError",
    "Encoder",
    "Group",
    "HomomorphicHash",
    "InputError",
    "Manifest",
    "ManifestError",
    "PacketReader",
    "Packets",
    "Recoder",
    "SingularMatrixError",
    "Verdict",
    "WeakGroupError",
    "__version__",
    "devices",
    "linalg",
    "num_threads",
    "publish",
    "set_num_threads",
    "verify",
]
