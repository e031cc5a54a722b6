"""The examples of docs/toolkit.md and of client/examples/toolkit."""

import re
import subprocess
import sys

import numpy as np
from harness import build
from support.manual import blocks, compile_bodies

MANUAL = "docs/toolkit.md"
EXAMPLES = build.DIRECTORY / "client/examples/toolkit"


def test_the_manuals_c_examples_print_what_it_says(daemon, tmp_path):
    macro, *bodies = blocks("c", MANUAL)
    outputs = blocks("text", MANUAL)[:-1]
    assert len(bodies) == len(outputs) > 0
    assert daemon.run(compile_bodies(macro, bodies, tmp_path)).stdout == "".join(outputs)


def test_the_manuals_bare_socket_example_prints_what_it_says(daemon):
    protocol = blocks("python", "docs/protocol.md")[0]
    connecting = protocol[: protocol.index('call("create"')]
    (example,) = blocks("python", MANUAL)
    script = f"{connecting}\nkernels = {str(build.SOURCE / 'kernels')!r}\n{example}"
    assert daemon.run(sys.executable, "-c", script).stdout == blocks("text", MANUAL)[-1]


def test_blur(daemon):
    *rows, time = daemon.run(EXAMPLES / "blur").stdout.splitlines()
    expected = np.zeros((5, 9), int)
    expected[1:4, 2:5] += 90 // 9
    expected[1:4, 3:6] += 180 // 9
    assert [[int(word) for word in row.split()] for row in rows] == expected.tolist()
    assert float(time.split()[0]) > 0


def test_split_shares_its_chunks_between_two_devices():
    (command,) = blocks("sh", MANUAL)
    done = subprocess.run(
        command, shell=True, cwd=build.DIRECTORY, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    chunks = dict(re.findall(r"device (\d) took (\d+) chunks", done.stdout))
    assert list(chunks) == ["0", "1"]
    assert sum(map(int, chunks.values())) == -(-1000003 // 16384)
    assert "1000003 of 1000003 labels agree" in done.stdout
