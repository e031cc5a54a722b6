"""What one side of a row measured."""

import math
from dataclasses import dataclass, field

from bench.load import Rounds


@dataclass
class Figure:
    value: float
    # Of the timed rounds, in microseconds. A row that times nothing has none.
    median_us: float | None = None
    p99_us: float | None = None
    slowest_us: float | None = None
    samples: int = 0
    # The same side's figure under the lighter conditions that the row compares with.
    reference: float | None = None
    notes: dict[str, float] = field(default_factory=dict)


@dataclass
class Times:
    """Durations in microseconds, sorted."""

    values: list[float]

    @classmethod
    def of_ns(cls, samples: list[int], each_of: int = 1) -> "Times":
        return cls(sorted(sample / 1000 / each_of for sample in samples))

    @classmethod
    def of(cls, clients: list[Rounds], each_of: int = 1) -> "Times":
        return cls.of_ns([sample for client in clients for sample in client.samples], each_of)

    def rank(self, share: float) -> float:
        return self.values[math.ceil(share * len(self.values)) - 1]

    @property
    def median(self) -> float:
        return self.rank(0.5)

    @property
    def p99(self) -> float:
        return self.rank(0.99)

    @property
    def slowest(self) -> float:
        return self.values[-1]

    def figure(self, value: float) -> Figure:
        return Figure(value, self.median, self.p99, self.slowest, len(self.values))


def span_ns(clients: list[Rounds]) -> int:
    return max(client.end for client in clients) - min(client.start for client in clients)


def rounds_per_second(clients: list[Rounds]) -> float:
    return sum(len(client.samples) for client in clients) * 1e9 / span_ns(clients)


def outcome(trial: Figure) -> float:
    return trial.value / (trial.reference or 1)


def middle(trials: list[Figure]) -> Figure:
    """The median trial, and how far the others lay from it. With a reference, the ratio counts."""
    trials = sorted(trials, key=outcome)
    chosen = trials[len(trials) // 2]
    if len(trials) > 1:
        chosen.notes |= {"lowest_trial": outcome(trials[0]), "highest_trial": outcome(trials[-1])}
    return chosen
