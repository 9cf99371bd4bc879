"""Coding from and into the caller's own buffers."""

import numpy as np
import pytest

import hashweave as hw


def test_packets_are_written_into_a_buffer_and_read_where_they_lie(each, device):
    room = np.zeros(1 << 16, np.uint8)
    packets = each.encoder(seed=1, device=device).packets(out=room)
    assert room[: packets.nbytes].tobytes() == bytes(each.encoder(seed=1).packets())

    relay, more_room = hw.Recoder(each.manifest, device=device), bytearray(1 << 16)
    assert all(relay.add(hw.Packets.view(room[: packets.nbytes])))
    room[:] = 0  # the relay has its own copy
    size = relay.packets(count=6, out=memoryview(more_room)[1:]).nbytes
    output = bytearray(len(each.content) + 1)
    decoder = hw.Decoder(each.manifest, output=output, device=device)
    decoder.add(hw.Packets.view(memoryview(more_room)[1 : 1 + size]))
    assert decoder.complete
    assert output == each.content + b"\0"
    assert all(map(each.is_honest, decoder.packets(0)))


def test_a_view_shares_its_memory(packets):
    memory = bytearray(bytes(packets))
    view = hw.Packets.view(memory)
    memory[-1] ^= 1
    assert bytes(view) == memory


def test_a_buffer_gets_no_byte_that_has_not_matched_its_digest(swarm, packets):
    output = bytearray(len(swarm.content))
    hw.Decoder(swarm.manifest, output=output).add(map(swarm.forge, packets))
    assert not any(output)


def test_unfit_buffers_are_refused_and_use_up_no_block(swarm, packets):
    encoder = swarm.encoder(systematic=True)
    for call, cause in [
        (lambda: encoder.packets(out=bytearray(300)), "do not fit the buffer of 300 bytes"),
        (lambda: encoder.packets(out=bytes(9999)), "writable"),
        (lambda: encoder.packets(out=np.zeros(9999)[::2]), "contiguous"),
        (lambda: hw.Decoder(swarm.manifest, output=bytearray(9)), f"9 bytes, but {len(swarm.content)} are needed"),
        (lambda: hw.Decoder(swarm.manifest, output=bytearray(9999), resume=True), "that is a path"),
        (lambda: hw.Packets.view(bytes(packets)[:-1]), "not a whole packet"),
    ]:
        with pytest.raises(hw.InputError, match=cause):
            call()
    assert encoder.packets() == swarm.encoder(systematic=True).packets()
