import asyncio
from collections.abc import Callable

from ndn.appv2 import NDNApp

from hashweave import _arguments, ibas
from hashweave._errors import InputError
from hashweave.ibas._record import now_ms
from hashweave.ndn import _latest, _names, _packets, _serving
from hashweave.ndn._packets import Message
from hashweave.ndn._signing import SIGNATURE_TYPE, checked_type

_UPSTREAM_LIFETIME_MS = 2000  # half of a subscriber's default


class Moderator:
    """Passes on the messages of one topic that `approve` returns True for, and answers the others with a refusal.

    `approve` sees only verified messages, and under `serve` runs in worker threads. An approval is final. A refusal is
    not: `approve` is asked again at the next Interest.
    """

    def __init__(
        self, key: ibas.UserKey, topic: str, approve: Callable[[Message], bool], *, signature_type: int = SIGNATURE_TYPE
    ) -> None:
        if not callable(approve):
            raise InputError("approve must be a function that takes a message")
        self._name, self._key, self._topic = _names.holder(key), key, _names.topic(topic)
        self._approve, self._type = approve, checked_type(signature_type)

    def moderate(self, packet: _arguments.Buffer) -> bytes:
        """The Data packet that answers a publisher's: always the same bytes for one message and one decision.

        It raises SignatureError for a forgery, and ReuseError for a second message under a w that it has signed.
        """
        parsed = _packets.parse(packet, 4, self._type)
        message = _packets.published(parsed)
        portion = _packets.published_portion(message, self._type)
        parsed.require_portion(portion)
        if message.topic != self._topic:
            raise InputError(f"{message.name} is not on the topic {self._topic}")
        request = ibas.Request(self._key, parsed.signature, [(_names.encoded(message.publisher), portion)])
        entry = request.endorsed()
        if entry is None:
            # An async function's result would count as true, and so approve everything.
            approved = _arguments.instance("the result of approve", self._approve(message), bool)
            entry = self._accept(message, request) if approved else self._refuse(message)
        return _packets.seal(entry.message, entry.signature)

    def _accept(self, message: Message, request: ibas.Request) -> ibas.Entry:
        def compose(sequence: int) -> bytes:
            moderated = _packets.ModeratedMessage(
                **vars(message), moderator=self._name, moderator_sequence=sequence, accepted_ms=now_ms()
            )
            return _packets.moderated_portion(moderated, self._type)

        return request.endorse(compose)

    def _refuse(self, message: Message) -> ibas.Entry:
        """Signed under a w of the moderator's own, which leaves the publisher's unused, and kept for repeats."""

        def compose(sequence: int) -> bytes:
            return _packets.refusal_portion(_packets.answer_name(self._name, message, sequence), self._type)

        return self._key.issue(f"refused {message.name}".encode(), compose, once=True)

    async def serve(self, app: NDNApp) -> None:
        """Registers /MODERATOR/TOPIC and returns. The app, which must be running, answers from then on."""

        prefix = f"{self._name}/{self._topic}"

        async def answer(rest: list[str]) -> bytes | None:
            if len(rest) < 3:
                return None
            publisher = _names.party(rest[:2])
            if rest[2] == _latest.COMPONENT:
                sequence = await _latest.discover(app, f"{publisher}/{self._topic}", _UPSTREAM_LIFETIME_MS)
                return _latest.announcement(prefix + publisher, sequence)
            name = f"{publisher}/{self._topic}/{_names.sequence(rest[2])}"
            return await asyncio.to_thread(self.moderate, await _serving.fetch(app, name, _UPSTREAM_LIFETIME_MS))

        await _serving.serve(app, prefix, answer)
