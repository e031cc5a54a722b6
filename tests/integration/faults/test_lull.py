"""A driver's polling thread may oversleep only while its pool is idle."""

import re

import pytest
from harness import Gate, wait_until

PROMPT, LATE = 1_000, 2_000_000_000


@pytest.fixture
def daemon(start_daemon, test_driver):
    return start_daemon(environment=test_driver | {"CLCD_TEST_POLLER": "1"})


def slacks(daemon, pool="default"):
    pattern = rf"the poller of {daemon.pool(pool)['pid']} has a slack of (\d+)"
    return [int(slack) for slack in re.findall(pattern, daemon.log())]


def await_slack(daemon, slack, pool="default"):
    wait_until(lambda: slacks(daemon, pool)[-1:] == [slack], f"a slack of {slack} ns")


def test_it_oversleeps_whenever_the_pool_is_idle_but_not_while_a_kernel_runs(daemon):
    client = daemon.attach()
    buffer = client.put([1])
    await_slack(daemon, LATE)
    with Gate(daemon) as gate:
        event = gate.enter(client, buffer)
        await_slack(daemon, PROMPT)
        before = slacks(daemon)
        # This pool falls silent later, so by its lull the first has had the time for one.
        other = daemon.attach(pool="other")
        other.put([1])
        await_slack(daemon, LATE, "other")
        assert slacks(daemon) == before
    client.outcome(event)
    assert client.get(buffer) == [2]
    await_slack(daemon, LATE)
