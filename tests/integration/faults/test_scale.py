"""Many buffers and a very large one, across a restart."""

import time

import numpy as np
import pytest
from harness import MIB, ints, resident_bytes

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]

MANY, LARGE, PIECE = 10_000, 5 << 30, 64 * MIB


def pieces():
    """Each word of the large buffer holds its own offset."""
    for at in range(0, LARGE, PIECE):
        yield at, np.arange(at, at + PIECE, 8, np.uint64)


def test_ten_thousand_buffers_and_five_gibibytes_survive(start_daemon):
    daemon = start_daemon("[defaults]\ncheckpoint_interval = 1h\n")
    client = daemon.attach()
    if client.attached["device"]["max_allocation"] < LARGE:
        pytest.skip("the device has no room for a 5 GiB buffer")
    for number in range(MANY):
        client.call("release", id=client.put([number, -number], name=f"small{number}"))
    large, (host, memory) = client.create(LARGE // 8, "ulong", name="large"), client.map(PIECE)
    for at, words in pieces():
        memory[:] = words.tobytes()
        client.call("write", buffer=large, offset=at, host=host, size=PIECE)
    worker = daemon.pool()["pid"]
    before = resident_bytes(worker)
    client.socket.settimeout(None)  # two flushes for each buffer
    client.call("sync")
    growth = resident_bytes(worker, peak=True) - before
    daemon.stop()

    started = time.monotonic()
    daemon.start()
    answered = time.monotonic() - started
    client = daemon.attach()
    assert len(client.listing()) == MANY + 1
    listed = time.monotonic() - started
    print(f"saving took {growth // MIB} MiB; answer after {answered:.2f} s, list {listed:.2f} s")
    assert growth < LARGE // 10
    assert all(client.get(f"small{number}") == [number, -number] for number in range(MANY))
    large, (host, memory) = client.open("large"), client.map(PIECE)
    client.call("write", buffer=large, data=ints(0))  # brings it back to the device
    assert client.stat(large)["resident"]
    for at, words in pieces():
        client.call("read", buffer=large, offset=at, host=host, size=PIECE)
        assert np.array_equal(np.frombuffer(memory, np.uint64), words)
