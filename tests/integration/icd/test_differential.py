"""The same seeded calls give the same data and errors on the driver directly and through clcd."""

import os
import sys
from pathlib import Path

import pytest
from harness import build

PROGRAMS = Path(__file__).parent / "programs"


def run_both_ways(daemon, program, *arguments, environment=None):
    command = [sys.executable, "-B", PROGRAMS / program, *arguments]
    reference, *expected = daemon.run(*command).stdout.splitlines()
    environment = {**build.foreign_environment(), **(environment or {})}
    name, *actual = daemon.ctl("exec", "--", *command, environment=environment).stdout.splitlines()
    assert name == "clcd"
    assert reference == "Portable Computing Language" or "CLCD_TEST_VENDORS" in os.environ
    return expected, actual


def compare(daemon, steps, seeds, environment=None):
    expected, actual = run_both_ways(daemon, "sequence.py", steps, *seeds, environment=environment)
    assert len(expected) > steps * len(seeds)
    for number, (direct, through) in enumerate(zip(expected, actual, strict=True)):
        assert through == direct, "after:\n" + "\n".join(expected[max(0, number - 8) : number])


def test_sequences_agree(daemon):
    compare(daemon, 400, [1, 2, 3])


def test_sequences_agree_on_the_bare_socket(daemon):
    compare(daemon, 400, [4], {"CLCD_TRANSPORT": "socket"})


def test_a_launch_without_a_local_size_gets_the_one_that_the_driver_would_choose(daemon):
    expected, actual = run_both_ways(daemon, "groups.py")
    assert "plain [1] [1, 1, 1]" in expected
    assert actual == expected


@pytest.mark.long
@pytest.mark.parametrize("first", range(100, 200, 10))
def test_many_sequences_agree(daemon, first):
    compare(daemon, 400, range(first, first + 10))
