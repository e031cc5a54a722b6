"""What a client's named buffers may hold after a crash, worked out without the daemon.

A state maps names to buffers. A step is one random operation: a function that sends it, and the
state that follows.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
from harness import MIB

GROUP = 64
COUNTS = [0, GROUP, 20 * GROUP, MIB // 4, MIB // 4 + GROUP, MIB // 2]
NEVER_SAVED = "never saved"


def digest(data):
    return hashlib.sha1(data).digest()


@dataclass(frozen=True)
class Buffer:
    values: np.ndarray
    # The digests of all that it has held since it was last known to be on disk.
    history: frozenset

    @classmethod
    def saved(cls, values):
        return cls(values, frozenset([digest(values)]))

    def holding(self, values):
        return Buffer(values, self.history | {digest(values)})

    def explains(self, state, data, crashed):
        """Whether the daemon may report this state with this data."""
        if state == "ok":
            return data == self.values.tobytes()
        if state == "stale":
            return crashed and digest(data) in self.history
        return crashed and state == "lost" and NEVER_SAVED in self.history


def command(name, method, **params):
    """Sends a command for a named buffer, through a handle that is closed behind it."""

    def send(client):
        handle = client.open(name)
        client.notify(method, buffer=handle, **params)
        client.notify("release", id=handle)

    return send


def random_values(random, count):
    return random.integers(-1000, 1000, count, np.int32)


def write(random, name, buffer):
    values = buffer.values.copy()
    start = int(random.integers(len(values) + 1))
    part = random_values(random, random.integers(min(len(values) - start, MIB // 4) + 1))
    values[start : start + len(part)] = part
    return command(name, "write", offset=4 * start, data=part.tobytes()), buffer.holding(values)


def launch(random, name, buffer):
    amount = int(random.integers(1, 1000))

    def send(client):
        handle = client.open(name)
        client.start("add", handle, amount, local=[GROUP], quiet=True)
        client.notify("release", id=handle)

    return send, buffer.holding(buffer.values + np.int32(amount))


def resize(random, name, buffer):
    values = np.zeros(random.choice(COUNTS), np.int32)
    kept = min(len(values), len(buffer.values))
    values[:kept] = buffer.values[:kept]
    return command(name, "resize", shape=[len(values)]), buffer.holding(values)


def sync(_, name, buffer):
    return command(name, "sync"), Buffer.saved(buffer.values)


def publish(random, name, buffer):
    values = random_values(random, random.choice(COUNTS))
    synced = bool(random.integers(2))

    def send(client):
        handle = client.put(values)
        client.call("publish", buffer=handle, name=name, sync=synced)
        client.notify("release", id=handle)

    before = buffer or Buffer(values, frozenset([NEVER_SAVED]))
    return send, Buffer.saved(values) if synced else before.holding(values)


def create(random, name, _):
    count = int(random.choice(COUNTS))

    def send(client):
        client.call("finish")
        client.notify("release", id=client.create(count, name=name))

    return send, Buffer.saved(np.zeros(count, np.int32))


def naming(method, **params):
    """These calls take no turn in the queue, so they wait for it."""

    def send(client):
        client.call("finish")
        client.call(method, **params)

    return send


def random_step(random, names, state):
    name, target = (str(name) for name in random.choice(names, 2, replace=False))
    others = {key: buffer for key, buffer in state.items() if key != name}
    luck = random.random()
    if name in state and luck < 0.04:
        return naming("remove", name=name), others
    if name in state and luck < 0.14:
        return naming("rename", name=name, to=target, replace=True), others | {target: state[name]}
    changes = [write, write, launch, launch, launch, resize, sync, publish]
    change = random.choice(changes if name in state else [create, publish])
    send, buffer = change(random, name, state.get(name))
    return send, others | {name: buffer}
