import asyncio

from ndn.appv2 import NDNApp

from hashweave import _arguments, ibas
from hashweave._errors import InputError
from hashweave.ibas._record import now_ms
from hashweave.ndn import _latest, _names, _packets, _serving
from hashweave.ndn._signing import SIGNATURE_TYPE, checked_type


class Publisher:
    """Signs messages on one topic as /PUBLISHER/TOPIC/SEQUENCE. The key's record keeps them over restarts."""

    def __init__(self, key: ibas.UserKey, topic: str, *, signature_type: int = SIGNATURE_TYPE) -> None:
        self._name, self._key, self._topic = _names.holder(key), key, _names.topic(topic)
        self._type = checked_type(signature_type)
        self._prefix = f"{self._name}/{self._topic}"

    def publish(self, body: _arguments.Buffer, *, freshness_ms: int = 1000) -> bytes:
        """The Data packet, which is now the latest. Caches may answer with it for `freshness_ms`."""
        text = bytes(_arguments.contiguous("the body", body))
        if len(text) > _packets.MAX_BODY_BYTES:
            raise InputError(f"a message has at most {_packets.MAX_BODY_BYTES} bytes, not {len(text)}")
        freshness = _arguments.natural("freshness_ms", freshness_ms)
        if not freshness:
            raise InputError("freshness_ms must be positive, or the packet would never be fresh")

        def compose(sequence: int) -> bytes:
            message = _packets.Message(self._name, self._topic, sequence, now_ms(), freshness, text, w=b"")
            return _packets.published_portion(message, self._type)

        entry = self._key.issue(self._prefix.encode(), compose)
        return _packets.seal(entry.message, entry.signature)

    def packet(self, sequence: int | None = None) -> bytes | None:
        """The one that `publish` gave that number, or else the latest."""
        entry = self._key.recall(self._prefix.encode(), sequence)
        return None if entry is None else _packets.seal(entry.message, entry.signature)

    async def serve(self, app: NDNApp) -> None:
        """Registers /PUBLISHER/TOPIC and returns. The app, which must be running, answers from then on."""

        async def answer(rest: list[str]) -> bytes | None:
            if rest[:1] != [_latest.COMPONENT]:
                return await asyncio.to_thread(self.packet, _names.sequence(rest[0])) if rest else None
            entry = await asyncio.to_thread(self._key.recall, self._prefix.encode())
            return None if entry is None else _latest.announcement(self._prefix, entry.sequence)

        await _serving.serve(app, self._prefix, answer)
