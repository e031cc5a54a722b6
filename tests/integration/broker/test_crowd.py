"""256 clients of four users at once."""

from harness import ints, wait_until
from integration.broker.people import ADMIN, ALICE, BOB, CAROL, needs_root

PEOPLE = (ALICE, BOB, CAROL, ADMIN)
SOURCE = "kernel void advance(global int *x, int add) { x[get_global_id(0)] += add; }"
COUNT, STEPS = 4096, 5


def work_at_once(daemon, each):
    """Every stage is sent by all clients before any answer is read."""
    clients = [person.connect(daemon) for _ in range(each) for person in PEOPLE]

    def by_all(method, **params):
        requests = [client.request(method, **params) for client in clients]
        return [client.result(request) for client, request in zip(clients, requests, strict=True)]

    by_all("attach")
    by_all("build", id=1001, source=SOURCE)
    by_all("create", id=1002, type="int", shape=[COUNT])
    for number, client in enumerate(clients):
        client.notify("write", buffer=1002, data=ints(*range(COUNT)))
        for _ in range(STEPS):
            client.start("advance", 1002, number, program=1001)
    for number, result in enumerate(by_all("read", buffer=1002)):
        assert result["data"] == ints(*range(STEPS * number, STEPS * number + COUNT))
    uids = [client["uid"] for client in daemon.call("clients")["clients"]]
    assert sorted(uids) == sorted(person.uid for person in PEOPLE * each)
    daemon.disconnect()


@needs_root
def test_256_clients_of_four_users_get_right_results_and_leave_nothing(lab):
    work_at_once(lab, 1)
    wait_until(lambda: not lab.call("clients")["clients"])
    with lab.no_leaks():
        work_at_once(lab, 64)
