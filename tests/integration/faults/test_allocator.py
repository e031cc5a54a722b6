"""Workers get jemalloc only where no driver can trip over it."""

from pathlib import Path

import pytest
from harness import build

pytestmark = pytest.mark.skipif(build.sanitized(), reason="ASan has its own malloc")


def has_jemalloc(daemon):
    client = daemon.attach()
    buffer = client.put([1])
    client.launch("add", buffer, 1)
    assert client.get(buffer) == [2]
    (worker,) = daemon.workers()
    return "libjemalloc" in Path(f"/proc/{worker}/maps").read_text()


def test_a_worker_on_pocl_alone_has_it(start_daemon, test_driver):
    assert has_jemalloc(start_daemon(environment=test_driver))


def test_a_worker_on_a_machine_with_a_gpu_does_not(start_daemon, test_driver):
    assert not has_jemalloc(start_daemon(environment=test_driver | {"CLCD_TEST_CARDS": "A"}))


def test_an_empty_preload_turns_it_off(start_daemon, test_driver):
    assert not has_jemalloc(start_daemon(environment=test_driver | {"LD_PRELOAD": ""}))
