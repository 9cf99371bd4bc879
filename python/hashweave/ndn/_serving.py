"""Answering Interests without holding up the event loop."""

import asyncio
import contextlib
import logging
import random
from collections.abc import Awaitable, Callable
from typing import Any

from ndn.appv2 import NDNApp, pass_all

from hashweave import _arguments, ibas
from hashweave._errors import InputError
from hashweave.ndn import _names
from ndn import encoding, types

_MAX_PENDING = 256  # Interests are unsigned, so anyone can send any number
_UNANSWERED = InputError, types.InterestNack, types.InterestTimeout, types.InterestCanceled, types.NetworkError

_REGISTRATION_TRIES = 6
_FIRST_RETRY_SECONDS = 0.01

_log = logging.getLogger("hashweave.ndn")

Answer = Callable[[list[str]], Awaitable[bytes | None]]
"""Takes the components that follow the prefix."""


async def _register(app: NDNApp, prefix: str) -> None:
    """NFD refuses a command that is stamped no later than the last one, which any app on its host may have sent."""
    for attempt in range(_REGISTRATION_TRIES):
        # The stamp counts milliseconds. The pauses are random, so that apps which collide once do not do so again.
        await asyncio.sleep(0.002 + random.random() * _FIRST_RETRY_SECONDS * (2**attempt - 1))
        with contextlib.suppress(AttributeError):  # how python-ndn fails on a refusal that has no body, as NFD's has
            if await app.register(prefix):
                return
    raise ConnectionError(f"the forwarder did not register {prefix}")


async def serve(app: NDNApp, prefix: str, answer: Answer) -> None:
    pending: set[asyncio.Task[None]] = set()

    async def respond(name: encoding.FormalName, reply: Callable[[bytes], Any]) -> None:
        try:
            packet = await answer(_names.parts(name)[prefix.count("/") :])
            if packet is not None and encoding.Name.is_prefix(name, encoding.parse_data(packet)[0]):
                reply(packet)
        except Exception as error:
            if isinstance(error, _UNANSWERED) and not isinstance(error, ibas.RecordError):  # a peer can cause these
                _log.info("an Interest under %s has no answer: %r", prefix, error)
            else:
                _log.exception("failed to answer an Interest under %s", prefix)

    def on_interest(name: encoding.FormalName, _parameters: Any, reply: Callable[[bytes], Any], _context: Any) -> None:
        if len(pending) < _MAX_PENDING:
            task = asyncio.create_task(respond(name, reply))
            pending.add(task)
            task.add_done_callback(pending.discard)

    _arguments.instance("the app", app, NDNApp).attach_handler(prefix, on_interest)
    try:
        await _register(app, prefix)
    except BaseException:
        app.detach_handler(prefix)
        raise


async def fetch(app: NDNApp, name: str, lifetime_ms: int) -> bytes:
    """A packet whose name starts with this one. The caller verifies it."""
    _arguments.instance("the app", app, NDNApp)
    # If its wait is cancelled, python-ndn keeps the Interest, and a Nack for it then ends the app. So the wait goes on.
    asking = asyncio.create_task(
        app.express(name, pass_all, can_be_prefix=True, must_be_fresh=True, lifetime=lifetime_ms)
    )
    asking.add_done_callback(lambda done: done.cancelled() or done.exception())  # or asyncio would log it as unread
    *_, context = await asyncio.shield(asking)
    return bytes(context["raw_packet"])
