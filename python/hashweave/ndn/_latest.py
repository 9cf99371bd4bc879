"""Finding the number of the latest message, which has a name of its own: PREFIX/latest/NUMBER.

An Interest for PREFIX alone would not do, since a cache answers it with the lowest fresh name that it holds.
"""

from ndn.appv2 import NDNApp
from ndn.security import DigestSha256Signer

from hashweave.ndn import _names, _serving
from ndn import encoding

COMPONENT = "latest"
_FRESHNESS_MS = 1  # the least that still satisfies MustBeFresh, so that no cache hides a newer message


def announcement(prefix: str, sequence: int) -> bytes:
    """No key signs it. A false one can only lead to an older signed message or to none, as a replay could."""
    meta_info = encoding.MetaInfo(freshness_period=_FRESHNESS_MS)
    return bytes(encoding.make_data(f"{prefix}/{COMPONENT}/{sequence}", meta_info, None, DigestSha256Signer()))


async def discover(app: NDNApp, prefix: str, lifetime_ms: int) -> int:
    packet = await _serving.fetch(app, f"{prefix}/{COMPONENT}", lifetime_ms)
    return _names.sequence(_names.parts(encoding.parse_data(packet)[0])[-1])
