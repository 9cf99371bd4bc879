"""The client's side: hands out tasks, and turns the cluster's failures into plain errors."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

import dask.config
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError

import hashweave as hw
from distributed import Client, Future, KilledWorker, as_completed
from hashweave import _arguments
from hashweave._progress import Progress, reporter
from hashweave.distributed._worker import Context, Item, Order, Result, accept, perform


class ClusterError(RuntimeError):
    """The scheduler was lost, a task killed one worker after another, a worker lacks a package, or a write was lost."""


def check_client(client: Client) -> None:
    if _arguments.instance("the client", client, Client).asynchronous:
        raise hw.InputError("the client must not be asynchronous")


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise ClusterError(
            f"workers keep dying on one task, last {error.last_worker.address}: they may be short of memory"
        ) from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise ClusterError("the connection to the scheduler was lost, or it cancelled the work") from error
    except ImportError as error:
        raise ClusterError(f"a worker lacks a package: {error}") from error


@contextlib.contextmanager
def _submitting() -> Iterator[None]:
    # Manifests and lists of offsets are as large as they have to be, so Dask's advice on them would not help.
    with _plain_errors(), dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        yield


class Job:
    """Tasks on one manifest. Each must give the same result however often it runs."""

    def __init__(self, client: Client, manifest: hw.Manifest, device: str | None, threads: int | None) -> None:
        check_client(client)
        self._client = client
        self._futures: list[Future[Any]] = []
        self._order = Order(
            bytes(manifest),
            None if device is None else _arguments.text("device", device),
            _arguments.optional_natural("the thread count", threads, bits=31),
        )

    def __enter__(self) -> Job:
        # A task's result, unlike scattered data, is made again if the workers that held it die.
        with _submitting():
            self._accepted = self._client.submit(accept, self._order, pure=False)
        with _plain_errors():
            if (failure := self._accepted.exception()) is not None:
                raise failure
        return self

    def __exit__(self, *_: object) -> None:
        """The scheduler drops the tasks that nobody wants any more."""
        for future in (*self._futures, self._accepted):
            future.release()

    def gather(
        self,
        task: Callable[[Context, Item], Result],
        items: Sequence[Item],
        size_of: Callable[[Item], int] = lambda _: 0,
        progress: Progress = None,
    ) -> list[Result]:
        """The results in the items' order. `progress` is told the total size of the items that are done."""
        name = (task.func if isinstance(task, partial) else task).__name__.strip("_").replace("_", "-")
        with reporter(progress, name, sum(map(size_of, items)), "B") as report:
            with _submitting():
                work = partial(perform, task)
                futures = self._client.map(work, items, order=self._accepted, key=f"hashweave-{name}", pure=False)
            self._futures += futures
            sizes = {future.key: size_of(item) for future, item in zip(futures, items, strict=True)}
            results, done = {}, 0
            for future in as_completed(futures, loop=self._client.loop):
                with _plain_errors():
                    results[future.key] = future.result()
                future.release()  # or it would be made again if its worker died
                done += sizes[future.key]
                if report is not None:
                    report(done)
        return [results[future.key] for future in futures]
