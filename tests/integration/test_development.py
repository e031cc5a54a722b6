"""The harness does what docs/development.md says, and its checks can fail."""

import re

import pytest
from harness import Daemon, build


def test_the_example_test_passes(daemon):
    manual = (build.SOURCE / "docs/development.md").read_text()
    defined = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], defined)
    defined["test_a_kernel_keeps_a_removed_buffer"](daemon)


def test_a_sanitizer_report_in_the_log_fails_a_test():
    report = ["sh", "-c", 'echo "x.c:1:1: runtime error: made up" >&2; exec "$@"', "sh"]
    with pytest.raises(AssertionError, match="made up"), Daemon(prefix=report):
        pass


def test_a_broker_that_died_fails_a_test():
    with pytest.raises(AssertionError, match="status -9"), Daemon() as daemon:
        daemon.process.kill()
