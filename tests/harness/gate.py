"""A kernel that runs exactly as long as a test wants, so that no test depends on a duration.

On a CPU device a kernel is code in the worker. This one watches a flag in memory that the test
shares with that worker.
"""

import uuid
from pathlib import Path

import pytest

from .process import is_alive, wait_until

ENTERED, OPEN = 0, 4
INSIDE = 1


class Gate:
    """A context manager for one launch. It opens at the end of the block at the latest."""

    def __init__(self, daemon, pool="default", owner=None):
        # The memory has a client of its own, so that it outlives the one that launches.
        self._owner = owner or daemon.attach(pool=pool)
        if self._owner.attached["device"]["type"] != "cpu":
            pytest.skip("a gate needs a CPU device")
        label = uuid.uuid4().hex
        self.host, self._flags = self._owner.map(4096, label)
        self._worker = daemon.pool(pool)["pid"]
        maps = Path(f"/proc/{self._worker}/maps").read_text().splitlines()
        self.address = next(int(line.split("-")[0], 16) for line in maps if label in line)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.open()
        # The flags' memory may go with the test, and must not go before the kernel has seen them.
        wait_until(
            lambda: self._flags[ENTERED] != INSIDE or not is_alive(self._worker),
            "the gated kernel to end",
        )

    def enter(self, session, buffer, **params):
        """Starts the kernel, which adds 1 to the buffer's first int. Returns its event."""
        event = session.start("gated", buffer, self.address, items=[1], **params)
        self.wait_entered()
        return event

    def wait_entered(self):
        wait_until(lambda: self._flags[ENTERED], "the gated kernel to start")

    def open(self):
        self._flags[OPEN] = 1
