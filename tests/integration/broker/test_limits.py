"""The limits that span pools, and eviction between them. faults/test_memory.py has one pool's."""

import os
import signal

import pytest
from harness import MIB, Gate, RemoteError, ints, refused, wait_until
from integration.broker.people import ADMIN, ALICE, BOB, CAROL, LAB_ACCOUNT, LAB_CONFIG, needs_root
from integration.broker.reports import quota


def fill(client, mebibytes, value, **params):
    buffer = client.create(mebibytes * MIB // 4, **params)
    client.call("fill", buffer=buffer, number=value)
    return buffer


def holds_only(client, name, value):
    data = client.read(client.open(name))
    return data == value.to_bytes(4, "little") * (len(data) // 4)


def test_connections(start_daemon):
    daemon = start_daemon("[defaults]\nconnections = 2\n")
    first, _ = daemon.attach(), daemon.attach()
    with refused("quota_exceeded", "your limit is 2"):
        daemon.attach(pool="other")
    assert quota(daemon)["connections"] == {"used": 2, "limit": 2}
    first.close()
    daemon.attach()


def test_pools(start_daemon):
    daemon = start_daemon("[defaults]\npools = 2\n")
    daemon.attach()
    passing = daemon.attach(temporary=True)
    with refused("quota_exceeded", "your limit is 2"):
        daemon.attach(pool="third")
    daemon.attach()
    passing.close()
    daemon.attach(pool="third")
    assert quota(daemon)["pools"] == {"used": 2, "limit": 2}
    daemon.call("reset", pool="third")
    daemon.attach(pool="fourth")


def test_commands(start_daemon):
    client = start_daemon("[defaults]\ncommands = 8\n").attach()
    assert client.attached["credit_commands"] == 8
    buffer = client.create(1)
    for number in range(100):
        client.notify("fill", buffer=buffer, number=number)
    assert client.get(buffer) == [99]


def test_streams(daemon):
    for _ in range(16):
        daemon.connect().call("events")
    with refused("limit_exceeded", "16"):
        daemon.call("trace")


def test_memory_is_counted_over_all_pools(start_daemon):
    daemon = start_daemon("[defaults]\nmemory = 64M\n")
    one, two = daemon.attach(pool="one"), daemon.attach(pool="two")
    held = fill(one, 40, 1)
    with refused("quota_exceeded"):
        fill(two, 40, 2)
    (memory,) = quota(daemon)["memory"]
    assert (memory["used"], memory["free"]) == (40 * MIB, 24 * MIB)
    fill(two, 24, 2)

    # What one pool keeps in its cache is taken back for the other.
    one.call("release", id=held)
    fill(two, 40, 2)
    pools = daemon.call("status")["pools"]
    assert sum(pool["memory"] + pool["memory_cached"] for pool in pools) == 64 * MIB


def test_pinned_memory_is_counted_over_all_pools(start_daemon):
    daemon = start_daemon("[defaults]\npinned = 8M\n")
    one = daemon.attach(pool="one")
    host, _ = one.map(6 * MIB)
    two = daemon.attach(pool="two")
    with refused("quota_exceeded"):
        two.map(6 * MIB)
    assert quota(daemon)["pinned"] == {"used": 6 * MIB, "limit": 8 * MIB}
    one.call("release", id=host)

    def fits():
        try:
            return two.map(6 * MIB)
        except RemoteError:
            return False

    wait_until(fits, "the refund")


def test_disk_is_counted_over_all_pools_also_those_without_a_worker(start_daemon):
    daemon = start_daemon("[defaults]\ndisk = 5M\n")
    one = daemon.attach(pool="one")
    one.call("sync", buffer=fill(one, 3, 1, name="x"))
    for restart in (False, True):
        if restart:
            daemon.restart()
        two = daemon.attach(pool="two")
        with refused("quota_exceeded"):
            two.call("publish", buffer=fill(two, 3, 2), name="y", sync=True)
        assert two.listing() == {}
        assert 3 * MIB <= quota(daemon)["disk"]["used"] < 4 * MIB
    two.call("publish", buffer=fill(two, 1, 2), name="y", sync=True)


@needs_root
def test_members_see_the_quotas_of_their_group_pool(start_daemon, public):
    daemon = start_daemon(f"{LAB_CONFIG}memory = 32M\ndisk = 8M\n", public)
    alice = ALICE.attach(daemon, pool="@lab")
    alice.call("sync", buffer=fill(alice, 1, 1, name="shared"))

    own, group = CAROL.call(daemon, "quota")["accounts"]
    assert (own["uid"], own["memory"][0]["used"], own["disk"]["used"]) == (CAROL.uid, 0, 0)
    assert (group["user"], group["uid"]) == ("@lab", LAB_ACCOUNT)
    assert group["memory"] == [{"device": 0, "used": MIB, "limit": 32 * MIB, "free": 31 * MIB}]
    assert (group["disk"]["used"] // MIB, group["disk"]["limit"]) == (1, 8 * MIB)
    assert [entry["pool"] for entry in group["stored"]] == ["@lab"]
    assert [account["uid"] for account in BOB.call(daemon, "quota")["accounts"]] == [BOB.uid]
    assert ADMIN.call(daemon, "quota", all=True)["accounts"][-1]["disk"] == group["disk"]


@pytest.mark.parametrize("section", ["defaults", "device *"])
def test_another_pools_idle_buffer_makes_room_and_comes_back(start_daemon, section):
    daemon = start_daemon(f"[{section}]\nmemory = 16M\n")
    one, two = daemon.attach(pool="one"), daemon.attach(pool="two")
    fill(one, 10, 1, name="x")
    fill(two, 10, 2, name="x")
    assert not one.stat("x")["resident"]
    assert holds_only(one, "x", 1)
    assert holds_only(two, "x", 2)
    assert daemon.call("metrics")["devices"][0]["evictions"] >= 1


def test_a_leases_holder_gets_room_from_a_pool_that_it_holds_back(start_daemon):
    daemon = start_daemon("[device *]\nmemory = 16M\n")
    one, holder = daemon.attach(pool="one"), daemon.connect()
    fill(one, 10, 1, name="x")
    holder.call("lease")
    fill(holder.attach(pool="two"), 10, 2, name="x")
    holder.close()
    assert holds_only(one, "x", 1)


def test_pools_that_each_need_most_of_the_device_all_get_on(start_daemon):
    daemon = start_daemon("[daemon]\nreclaim_timeout = 5m\n[device *]\nmemory = 16M\n")
    clients = [daemon.attach(pool=name) for name in "abc"]
    buffers = [fill(client, 10, 0, name="x") for client in clients]
    for turn in range(4):
        events = [
            client.pipeline("fill", buffer=buffer, offset=4 * turn, size=4, number=turn + 1)
            for client, buffer in zip(clients, buffers, strict=True)
        ]
        for client, event in zip(clients, events, strict=True):
            assert client.outcome(event) == "ok"
    for client, buffer in zip(clients, buffers, strict=True):
        assert client.call("read", buffer=buffer, size=20)["data"] == ints(1, 2, 3, 4, 0)


def test_a_buffer_under_another_pools_long_kernel_stays(start_daemon):
    daemon = start_daemon("[daemon]\nreclaim_timeout = 1s\n[device *]\nmemory = 16M\n")
    one, two = daemon.attach(pool="one"), daemon.attach(pool="two")
    with Gate(daemon, "one") as gate:
        event = gate.enter(one, fill(one, 10, 1, name="x"))
        with refused("out_of_memory"):
            fill(two, 10, 2)
    assert one.outcome(event) == "ok"


@needs_root
def test_only_a_full_device_evicts_another_users_buffers(start_daemon, public):
    daemon = start_daemon(f"[device *]\nmemory = 16M\n[user {BOB.uid}]\nmemory = 8M\n", public)
    alice, bob = ALICE.attach(daemon), BOB.attach(daemon)
    fill(alice, 6, 1, name="x")
    fill(bob, 4, 2)
    with refused("quota_exceeded"):
        fill(bob, 5, 2)
    fill(alice, 4, 1)
    assert alice.stat("x")["resident"]
    fill(bob, 4, 2)
    assert not alice.stat("x")["resident"]
    with refused("out_of_memory"):
        fill(alice, 5, 1)
    bob.close()
    wait_until(lambda: quota(daemon, user=str(BOB.uid))["memory"][0]["used"] == 0)
    assert holds_only(alice, "x", 1)


def test_a_stopped_worker_delays_a_refusal_but_not_for_ever(start_daemon):
    daemon = start_daemon("[daemon]\nreclaim_timeout = 100ms\n[device *]\nmemory = 16M\n")
    one, two = daemon.attach(pool="one"), daemon.attach(pool="two")
    fill(one, 10, 1, name="x")
    pid = daemon.pool("one")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        with refused("out_of_memory"):
            fill(two, 10, 2)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert holds_only(one, "x", 1)
