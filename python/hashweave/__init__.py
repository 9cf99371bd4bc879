"""Network coding that cannot be polluted, on NVIDIA GPUs and CPUs."""

try:
    from hashweave._native import VERSION as __version__
except ImportError as error:
    raise ImportError(
        f"hashweave cannot load its compiled part ({error}). It must be installed by pip, and needs GMP and OpenSSL 3: "
        "apt-get install libgmp10 libssl3, or dnf install gmp openssl-libs"
    ) from error

from hashweave import _numpy as _numpy
from hashweave import linalg, mp, schemes
from hashweave._array import Array
from hashweave._coding import Decoder, Encoder, Recoder, Verdict, verify
from hashweave._devices import devices, num_threads, set_num_threads
from hashweave._errors import (
    DeviceError,
    DeviceUnavailableError,
    InputError,
    ManifestError,
    NotInvertibleError,
    SingularMatrixError,
    WeakGroupError,
)
from hashweave._fixed_base import FixedBase
from hashweave._group import Group
from hashweave._hash import HomomorphicHash, prepare
from hashweave._joining import concatenate, stack
from hashweave._key import Key
from hashweave._manifest import Manifest, publish
from hashweave._packets import PacketReader, Packets
from hashweave._points import Points
from hashweave._rings import GF, Zmod

__all__ = [
    "GF",
    "Array",
    "Decoder",
    "DeviceError",
    "DeviceUnavailableError",
    "Encoder",
    "FixedBase",
    "Group",
    "HomomorphicHash",
    "InputError",
    "Key",
    "Manifest",
    "ManifestError",
    "NotInvertibleError",
    "PacketReader",
    "Packets",
    "Points",
    "Recoder",
    "SingularMatrixError",
    "Verdict",
    "WeakGroupError",
    "Zmod",
    "__version__",
    "concatenate",
    "devices",
    "linalg",
    "mp",
    "num_threads",
    "prepare",
    "publish",
    "schemes",
    "set_num_threads",
    "stack",
    "verify",
]
