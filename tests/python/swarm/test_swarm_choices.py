"""Whom a peer asks and answers first, on links with no socket and under a clock that the test sets."""

import struct
import time
from unittest.mock import Mock

import hashweave as hw
from hashweave.swarm._link import Link, Request, Traffic
from hashweave.swarm._protocol import Greeting
from hashweave.swarm._schedule import PATIENCE_SECONDS, Scheduler
from hashweave.swarm._store import Store
from hashweave.swarm._throttle import Throttle
from hashweave.swarm._upload import Uploader


def link_claiming(store, rank):
    """Of the first generation, and nothing of the others."""
    writer = Mock()
    writer.get_extra_info.return_value = "127.0.0.1", 7000
    writer.transport.get_write_buffer_size.return_value = 0
    link = Link((None, writer), Greeting(bytes(32), bytes(16), 0), None, store, Throttle(None), Traffic())
    link.note_ranks(struct.pack("<IH", 0, rank))
    return link


def test_the_highest_rank_jumps_the_queue_for_one_copy_only(swarm, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    store = Store(swarm.encoder())
    patient, leader = links = [link_claiming(store, rank) for rank in (0, 3)]
    uploader = Uploader(store, links, Throttle(None), spawn=None)
    patient.wanted[0], leader.wanted[0] = Request(1, False, made_at=0), Request(1, False, made_at=8)
    monkeypatch.setattr(time, "monotonic", lambda: 10.0)
    chosen = []
    for _ in range(6):
        chosen.append(uploader._choose()[0])
        uploader._sent[0] += 1
    assert chosen == [leader] * 4 + [patient] * 2


def test_a_generation_that_was_never_sent_whole_goes_before_any_wait(swarm, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    store = Store(swarm.encoder())
    link = link_claiming(store, 0)
    uploader = Uploader(store, [link], Throttle(None), spawn=None)
    uploader._sent[:2] = 4, 3
    link.wanted = {0: Request(1, False, made_at=0), 1: Request(1, False, made_at=1000)}
    monkeypatch.setattr(time, "monotonic", lambda: 1000.0)
    assert uploader._choose() == (link, 1)


def test_a_wasted_guess_delays_the_next_on_every_link_but_not_for_long(swarm):
    decoder = hw.Decoder(swarm.manifest)
    decoder.add(swarm.encoder(seed=1).packets(0, 2))
    store = Store(decoder)
    links = [link_claiming(store, 2) for _ in range(3)]
    scheduler = Scheduler(store, links, now=0)

    def asked_at(now):
        scheduler.plan(links, now)
        return [link for link in links if link.asked]

    scheduler.plan(links[:1], 0)
    assert scheduler.note_arrival(links[0], 0, 1).guess
    for _ in range(20):
        scheduler.note_useless(links[0], 0, 1, claimed=2, now=0)
    assert asked_at(PATIENCE_SECONDS / 2) == []
    assert len(asked_at(PATIENCE_SECONDS)) == 1
    assert asked_at(PATIENCE_SECONDS + 0.1) == links[1:]  # a stalled download asks whoever may help
