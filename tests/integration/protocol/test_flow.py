"""Credit, and clients that send too much or read too little."""

import select

import msgpack
import numpy as np
from harness import MIB, ints


def send_until_held(client, message, most):
    """Sends copies of a message until the worker stops reading. Returns how many were begun, and
    the rest of the last one."""
    timeout = client.socket.gettimeout()
    client.socket.setblocking(False)
    begun, rest = 0, b""
    while select.select([], [client.socket], [], 0.2)[1]:
        if not rest:
            assert begun < most, "the worker reads without bound"
            begun, rest = begun + 1, message
        rest = rest[client.socket.send(rest) :]
    client.socket.settimeout(timeout)
    return begun, rest


def test_a_client_that_keeps_to_its_credit_never_runs_dry(client):
    buffer = client.create(MIB // 16, "byte")
    granted = np.array([client.attached["credit_commands"], client.attached["credit_bytes"]])
    credit = granted.copy()
    sizes = [4] * (3 * int(granted[0])) + [MIB // 16] * (48 * int(granted[1]) // MIB)
    for size in sizes:
        while (credit < (1, size)).any():
            refund = client.notice("credit")
            credit += refund["commands"], refund["bytes"]
        client.notify("write", buffer=buffer, data=bytes(size))
        credit -= 1, size
    client.call("finish")
    client.settle()
    credit += sum(np.array([refund["commands"], refund["bytes"]]) for _, refund in client.notices)
    assert (credit - (1, 0) <= granted).all()
    assert (4 * credit >= 3 * granted).all()


def test_failed_and_malformed_commands_are_refunded_too(client):
    commands, size = client.attached["credit_commands"], client.attached["credit_bytes"]
    for _ in range(size // MIB // 4):
        client.notify("write", buffer=999, data=bytes(MIB))
    assert client.notice("credit")["bytes"] == size // 4
    for _ in range(commands // 4):
        client.notify("write", buffer="one")
    assert client.notice("credit")["commands"] == commands // 4


def test_a_signal_gets_past_all_the_commands_that_credit_allows(client):
    go = client.block()
    for _ in range(client.attached["credit_commands"] - 1):
        client.notify("marker")
    client.call("signal", event=go)
    assert client.call("finish") == {}


def test_a_signal_gets_past_all_the_bytes_that_credit_allows(client):
    buffer = client.create(MIB, "byte")
    go = client.block()
    for turn in range(client.attached["credit_bytes"] // MIB):
        client.notify("write", buffer=buffer, data=bytes([turn]) * MIB)
    client.call("signal", event=go)
    assert client.read(buffer) == bytes([turn]) * MIB


def test_past_its_credit_a_client_is_not_read(service, client, other):
    buffer, witness = client.create(MIB, "byte"), other.put([3])
    client.block()
    write = msgpack.packb([2, "write", [{"buffer": buffer, "data": bytes(MIB)}]])
    with service.no_leaks():
        send_until_held(client, write, most=client.attached["credit_bytes"] // MIB + 8)
        assert other.get(witness) == [3]
        client.close()


def test_without_regard_for_credit_all_commands_still_run(client):
    buffer = client.put([0])
    count = 3 * client.attached["credit_commands"]
    client.send_bytes(
        msgpack.packb([2, "launch", [client.launch_params("add", buffer, 1)]]) * count
    )
    assert client.get(buffer) == [count]


def test_a_slow_reader_is_held_back_and_loses_nothing(service, client, other):
    data = np.random.default_rng(1).bytes(MIB)
    buffer, witness = client.create(MIB, "byte"), other.put([3])
    client.write(buffer, data)
    other.launch("add", witness, 1)
    with service.no_leaks(slack=64 * MIB):
        requests = client.request_many(200, "read", buffer=buffer)
        for _ in range(300):
            other.launch("add", witness, 1)
    assert other.get(witness) == [304]
    assert all(client.result(request)["data"] == data for request in requests)


def test_a_client_that_never_reads_is_not_read_either(service, other):
    witness = other.put([3])
    with service.no_leaks(), service.attach() as client:
        send_until_held(client, msgpack.packb([0, 1, "describe", [{}]]) * 100, most=1000)
        assert other.call("read", buffer=witness)["data"] == ints(3)
