import contextlib
import json
import subprocess

import pytest
from harness import Daemon, build


class Ctl:
    """Runs clcdctl against one daemon."""

    def __init__(self, daemon, cleanup):
        self.daemon = daemon
        self._cleanup = cleanup

    def __call__(self, *words, **options):
        return self.daemon.ctl(*words, **options).stdout

    def json(self, *words, **options):
        return json.loads(self("--json", *words, **options))

    def put(self, name, values, *options):
        self("put", name, "-", *options, input="".join(f"{value}\n" for value in values))

    def values(self, name, *options):
        return self.json("get", name, *options)["values"]

    def refusal(self, code, *words, **options):
        """Checks the exit status and the code, and returns the rest of the message."""
        done = self.daemon.ctl(*words, status=2 if code == "usage" else 1, **options)
        assert done.stdout == ""
        assert done.stderr.startswith(f"clcdctl: {code}: "), done.stderr
        return done.stderr.split(": ", 2)[2]

    def start(self, *words, environment=None, **options):
        """A clcdctl that runs beside the test, and ends with it at the latest."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [build.CLCDCTL, *map(str, words)],
            env=self.daemon.client_environment(environment),
            text=True,
            **{**pipes, **options},
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process


@pytest.fixture(scope="session")
def shared_daemon():
    with Daemon() as daemon:
        yield daemon


@pytest.fixture
def ctl_for(tmp_path, monkeypatch, start_daemon):
    """Makes a `Ctl`, whose processes end before the test's daemons. The test is in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as cleanup:
        yield lambda daemon: Ctl(daemon, cleanup)


@pytest.fixture
def ctl(ctl_for, shared_daemon):
    """For the shared daemon, whose default pool is empty at the start of each test."""
    client = shared_daemon.attach()
    for name in client.listing():
        client.call("remove", name=name)
    yield ctl_for(shared_daemon)
    shared_daemon.disconnect()


@pytest.fixture
def own_ctl(ctl_for, daemon):
    """For a daemon that the test may disturb."""
    return ctl_for(daemon)
