#!/usr/bin/python3
"""Runs a Criterion program beside one daemon, for its tests that call test_setup_shared().

PoCL spends a second on the first compilation in each process, so tests that build kernels gain from
sharing a worker.
"""

import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from harness import Daemon, build

build.prepare_environment(os.environ)
with Daemon() as daemon:
    os.environ["CLCD_TEST_SHARED_SOCKET"] = str(daemon.socket)
    status = subprocess.call(sys.argv[1:])
sys.exit(status)
