from ndn.appv2 import NDNApp
from ndn.encoding import ContentType

from hashweave import _arguments, ibas
from hashweave._errors import InputError
from hashweave.ndn import _latest, _names, _packets, _serving
from hashweave.ndn._packets import ModeratedMessage
from hashweave.ndn._signing import SIGNATURE_TYPE, checked_type


class RefusedError(InputError):
    """The moderator has refused the message, and signed the refusal."""


class Subscriber:
    """Reads one moderator's topic. It needs the key generator's public key and nothing else: no certificate."""

    def __init__(
        self,
        public_key: ibas.PublicKey,
        moderator: str,
        topic: str,
        *,
        lifetime_ms: int = 4000,
        signature_type: int = SIGNATURE_TYPE,
    ) -> None:
        self._public_key = _arguments.instance("the public key", public_key, ibas.PublicKey)
        self._moderator, self._topic = _names.party(moderator), _names.topic(topic)
        self._lifetime_ms = _arguments.natural("lifetime_ms", lifetime_ms, bits=32)
        self._type = checked_type(signature_type)
        self._polled: dict[str, int] = {}

    def verify(self, packet: _arguments.Buffer) -> ModeratedMessage:
        """The message in a packet that both its publisher and this subscriber's moderator have signed.

        Any other packet raises an InputError: SignatureError for a forgery, and RefusedError for a true refusal.
        """
        parsed = _packets.parse(packet, 7, self._type)
        message, moderator = _packets.moderated(parsed), _names.encoded(self._moderator)
        if (message.moderator, message.topic) != (self._moderator, self._topic):
            raise InputError(f"{message.name} is not under {self._moderator}/{self._topic}")
        if parsed.meta_info.content_type == ContentType.NACK:
            portion = _packets.refusal_portion(message.name, self._type)
            parsed.require_portion(portion)
            self._public_key.require(parsed.signature, [(moderator, portion)])
            raise RefusedError(f"{self._moderator} has refused message {message.sequence} of {message.publisher}")
        portion = _packets.moderated_portion(message, self._type)
        parsed.require_portion(portion)
        original = _names.encoded(message.publisher), _packets.published_portion(message, self._type)
        self._public_key.require(parsed.signature, [original, (moderator, portion)])
        return message

    async def fetch(self, app: NDNApp, publisher: str, sequence: int | None = None) -> ModeratedMessage:
        """A publisher's message of that number, or else its latest, verified.

        When nothing answers, it raises python-ndn's InterestTimeout or InterestNack.
        """
        prefix = f"{self._moderator}/{self._topic}{_names.party(publisher)}"
        if sequence is None:
            sequence = await _latest.discover(app, prefix, self._lifetime_ms)
        name = f"{prefix}/{_names.sequence(str(_arguments.natural('sequence', sequence)))}"
        return self.verify(await _serving.fetch(app, name, self._lifetime_ms))

    async def poll(self, app: NDNApp, publisher: str) -> ModeratedMessage | None:
        """The latest message if it is newer than all that `poll` has given, so a replay gives None."""
        message = await self.fetch(app, publisher)
        if message.sequence <= self._polled.get(message.publisher, 0):
            return None
        self._polled[message.publisher] = message.sequence
        return message
