"""Whether a request costs more beside many buffers or clients than beside few.

A disk's speed can halve from one second to the next, so the two cases take short turns. Each has
its own daemon, which is stopped in the other's turns, or its background work would slow both.
"""

import contextlib
import math
import os
import signal
import time

from bench.figure import Figure, Times
from bench.load import start, stop
from bench.stage import Side, Stage

TURN_SECONDS = 0.05
TURNS = 20


def signal_all(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def growth(stage: Stage, side: Side, workload: str, what: str, few: int, many: int) -> Figure:
    stage.discard_daemon()
    loads, teams = [], []
    for count in (few, many):
        stage.set_daemon_aside()
        loads.append(stage.client(side, workload, {what: count}))
        teams.append([*stage.daemon_pids(side), loads[-1].process.pid])

    turns = math.ceil(TURNS * stage.scale)
    everyone = [pid for team in teams for pid in team]
    try:
        signal_all(everyone, signal.SIGSTOP)
        start(loads)
        for team in teams * turns:
            signal_all(team, signal.SIGCONT)
            time.sleep(TURN_SECONDS)
            signal_all(team, signal.SIGSTOP)
    finally:
        signal_all(everyone, signal.SIGCONT)
    stop(loads)

    # The slowest rounds are those that span the other's turns.
    rounds = [Times.of([load.rounds()]).values for load in loads]
    reference, times = (Times(values[:-turns] or values[:1]) for values in rounds)
    figure = times.figure(times.median)
    figure.reference = reference.median
    return figure
