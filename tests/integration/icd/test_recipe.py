"""The recipe of docs/opencl.md, as it is written there."""

import re
import shlex

import numpy as np
from harness import build


def block(language, containing):
    page = (build.SOURCE / "docs/opencl.md").read_text()
    (found,) = [b for b in re.findall(rf"```{language}\n(.*?)```", page, re.S) if containing in b]
    return found


def test_sixteen_processes_use_one_upload(start_daemon, tmp_path):
    # Two copies of the data would not fit.
    daemon = start_daemon("[defaults]\nmemory = 24M\n")
    samples = np.random.default_rng(0).integers(0, 16, 4 << 20, dtype=np.int32)
    np.save(tmp_path / "samples.npy", samples)
    (tmp_path / "count.c").write_text(block("c", "clOpenNamedBufferCLCD"))
    include = shlex.quote(str(build.SOURCE / "client/include"))
    script = f"pkg-config() {{ echo -I{include}; }}\n{block('sh', 'count.c')}"
    path = f"{build.CLCDCTL.parent}:{daemon.client_environment()['PATH']}"
    environment = {"PATH": path, **build.foreign_environment()}
    done = daemon.run("bash", "-ec", script, cwd=tmp_path, environment=environment)
    expected = [
        f"clcd: {value} occurs {count} times" for value, count in enumerate(np.bincount(samples))
    ]
    assert sorted(done.stdout.splitlines()) == sorted(expected)
