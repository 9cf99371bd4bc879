"""What a worker keeps between tasks: its GPU, and the latest manifests, which hold their tables."""

import contextlib
import functools
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import hashweave as hw
from distributed import Scheduler, get_client, get_worker
from hashweave import _native

Item = TypeVar("Item")
Result = TypeVar("Result")

_CACHED_MANIFESTS = 4
_CARD = "hashweave-gpu"


@dataclass(frozen=True)
class Order:
    """What all the tasks of a job share, as it travels."""

    manifest: bytes
    device: str | None
    threads: int | None


@dataclass(frozen=True)
class Context:
    """An order, as one worker has set it up."""

    manifest: hw.Manifest
    device: str | None


def claim_card(address: str, cards: list[str], dask_scheduler: Scheduler) -> str:
    """On the scheduler, where claims come one at a time and end with their worker: the host's least used card."""
    worker = dask_scheduler.workers[address]
    users = Counter(other.extra.get(_CARD) for other in dask_scheduler.workers.values() if other.host == worker.host)
    if worker.extra.get(_CARD) not in cards:
        worker.extra[_CARD] = min(cards, key=users.__getitem__)
    card: str = worker.extra[_CARD]
    return card


@functools.cache
def _own_gpu(address: str) -> str | None:
    ordinals = [int(name[5:]) for name in hw.devices() if name.startswith("cuda:") and name[5:].isdecimal()]
    # Workers may each number the cards in their own order, as those of Dask-CUDA do.
    visible = dict(enumerate(os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")))
    devices = {visible.get(ordinal, "").strip() or str(ordinal): f"cuda:{ordinal}" for ordinal in ordinals}
    while devices:  # a listed card can still prove to be busy, or too new for the driver
        device = devices.pop(get_client().run_on_scheduler(claim_card, address, list(devices)))
        with contextlib.suppress(hw.DeviceUnavailableError):
            _native.Device(device)
            return device
    return None


def _device(asked: str | None) -> str | None:
    any_gpu = (asked or os.environ.get("HASHWEAVE_DEVICE") or "cuda") == "cuda"
    return (any_gpu and _own_gpu(get_worker().address)) or asked


@functools.lru_cache(_CACHED_MANIFESTS)
def _manifest(content: bytes) -> hw.Manifest:
    return hw.Manifest.load(content, allow_weak=True)  # the client has accepted its group


@contextlib.contextmanager
def _set_up(order: Order) -> Iterator[Context]:
    """The thread count holds for this task alone, since a worker may live in the client's process."""
    _native.set_threads_for_caller(order.threads)
    try:
        yield Context(_manifest(order.manifest), _device(order.device))
    finally:
        _native.set_threads_for_caller(None)


def accept(order: Order) -> Order:
    """Reports a wrong device or an unknown scheme, even if the job turns out to have no tasks."""
    with _set_up(order) as context:
        hw.verify(context.manifest, [], device=context.device)
    return order


def perform(task: Callable[[Context, Item], Result], item: Item, order: Order) -> Result:
    with _set_up(order) as context:
        return task(context, item)
