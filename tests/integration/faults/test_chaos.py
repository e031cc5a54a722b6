"""Clients, workers and the broker are killed at random, and the buffers are held to a model.

The seed fixes the operations and the victims. Where exactly a kill lands is up to the scheduler,
so each client process counts, in shared memory, the steps that it has begun and seen complete.
"""

import collections
import contextlib
import mmap
import os
import time

import numpy as np
import pytest
from integration.faults.model import Buffer, random_step
from integration.faults.trouble import client_process, kill_broker, kill_worker

# Checkpoints and evictions go on all the time, so that kills land inside them.
CONFIG = "[defaults]\ncheckpoint_interval = 10ms\nmemory = 12M\n"
CLIENTS, NAMES, STEPS = 2, 6, 30
BEGUN, DONE = range(2)


class Actor:
    """The owner of some names, which nobody else touches."""

    def __init__(self, number):
        self.names = [f"{number}-{index}" for index in range(NAMES)]
        self.states = [{}]
        self.progress = memoryview(mmap.mmap(-1, 16)).cast("q")

    def plan(self, random):
        self.progress[BEGUN] = self.progress[DONE] = 0
        steps = []
        for _ in range(STEPS):
            send, state = random_step(random, self.names, self.states[-1])
            steps.append((send, random.random() < 0.3))
            self.states.append(state)
        return steps

    def act(self, daemon, steps):
        with contextlib.suppress(ConnectionError):
            client = daemon.attach()
            for number, (send, waits) in enumerate(steps, 1):
                self.progress[BEGUN] = number
                send(client)
                if waits or number == STEPS:
                    client.call("finish")
                    self.progress[DONE] = number

    def check(self, found, crashed):
        """Some step between the last one done and the last one begun must explain all buffers."""
        found = {name: found[name] for name in self.names if name in found}
        window = self.states[self.progress[DONE] : self.progress[BEGUN] + 1]
        fitting = [
            state
            for state in window
            if state.keys() == found.keys()
            and all(state[name].explains(*found[name], crashed) for name in found)
        ]
        summary = {name: (state, len(data)) for name, (state, data) in found.items()}
        assert fitting, f"no step in {list(self.progress)} explains {summary}"
        state = {name: Buffer.saved(np.frombuffer(found[name][1], np.int32)) for name in found}
        if not crashed:
            for name, buffer in state.items():
                history = frozenset().union(*(fit[name].history for fit in fitting))
                state[name] = Buffer(buffer.values, history)
        self.states = [state]


def survey(daemon):
    """The state and the data of every buffer. Stale and lost ones are accepted."""
    with daemon.attach() as client:
        return {
            name: (buffer["state"], client.read(client.open(name, accept=True)))
            for name, buffer in client.listing().items()
        }


def play_round(daemon, actors, random):
    victim = str(random.choice(["client", "client", "worker", "worker", "broker"]))
    moment = random.integers(1, STEPS + 1)
    plans = [actor.plan(random) for actor in actors]
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(client_process(actor.act, daemon, plan))
            for actor, plan in zip(actors, plans, strict=True)
        ]
        while all(process.exitcode in (None, 0) for process in processes):
            begun = [actor.progress[BEGUN] for actor in actors]
            if all(begun) and begun[0] >= moment:
                break
            time.sleep(0.0005)
        time.sleep(random.random() * 0.003)
        if victim == "client":
            processes[0].kill()
        else:
            (kill_worker if victim == "worker" else kill_broker)(daemon)
        for process in processes[victim == "client" :]:
            process.join()
            assert process.exitcode == 0, "a client got an error"
    if victim == "client":
        assert all(actor.progress[DONE] == STEPS for actor in actors[1:])
    daemon.await_release()
    found = survey(daemon)
    for actor in actors:
        actor.check(found, crashed=victim != "client")
    return [victim, *(state for state, _ in found.values())]


@pytest.mark.parametrize(
    "rounds", [12, pytest.param(1000, marks=[pytest.mark.long, pytest.mark.timeout(3600)])]
)
def test_nothing_is_lost_and_nothing_old_passes_for_new(start_daemon, rounds):
    seed = int(os.environ.get("CLCD_CHAOS_SEED", "1"))
    daemon = start_daemon(CONFIG)
    actors = [Actor(number) for number in range(CLIENTS)]
    seen = collections.Counter()
    for number in range(rounds):
        print(f"seed {seed}, round {number}")
        seen.update(play_round(daemon, actors, np.random.default_rng([seed, number])))
    print(dict(seen))
    assert {"client", "worker", "broker", "ok", "stale"} <= seen.keys()
