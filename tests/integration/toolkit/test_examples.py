"""The examples of docs/toolkit.md and of client/examples/toolkit."""

import re
import subprocess
import sys

import numpy as np

from harness import build

MANUAL = (build.SOURCE / "docs/toolkit.md").read_text()
EXAMPLES = build.DIRECTORY / "client/examples/toolkit"


def blocks(language, text=MANUAL):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def test_the_manuals_c_examples_print_what_it_says(daemon, tmp_path):
    macro, *bodies = blocks("c")
    outputs = blocks("text")[:-1]
    assert len(bodies) == len(outputs) > 0
    headers = "".join(f"#include <{name}.h>\n" for name in ("clcd", "math", "stdio", "stdlib"))
    (tmp_path / "manual.c").write_text(
        f"{headers}{macro}int main(void) {{\n"
        "clcd_connection *connection;\nCHECK(clcd_connect(NULL, &connection));\n"
        + "".join(f"{{\n{body}}}\n" for body in bodies)
        + "clcd_disconnect(connection);\n}\n"
    )
    options = ["-Wall", "-Wextra", "-Werror", f"-I{build.SOURCE}/client/include"]
    options += ["-fsanitize=address,undefined"] * build.sanitized()
    linking = [build.LIBRARY, f"-Wl,-rpath,{build.LIBRARY.parent}"]
    subprocess.run(["cc", *options, "manual.c", "-o", "manual", *linking], cwd=tmp_path, check=True)
    assert daemon.run(tmp_path / "manual").stdout == "".join(outputs)


def test_the_manuals_bare_socket_example_prints_what_it_says(daemon):
    protocol = blocks("python", (build.SOURCE / "docs/protocol.md").read_text())[0]
    connecting = protocol[: protocol.index('call("create"')]
    (example,) = blocks("python")
    script = f"{connecting}\nkernels = {str(build.SOURCE / 'kernels')!r}\n{example}"
    assert daemon.run(sys.executable, "-c", script).stdout == blocks("text")[-1]


def test_blur(daemon):
    *rows, time = daemon.run(EXAMPLES / "blur").stdout.splitlines()
    expected = np.zeros((5, 9), int)
    expected[1:4, 2:5] += 90 // 9
    expected[1:4, 3:6] += 180 // 9
    assert [[int(word) for word in row.split()] for row in rows] == expected.tolist()
    assert float(time.split()[0]) > 0


def test_split_shares_its_chunks_between_two_devices():
    (command,) = blocks("sh")
    done = subprocess.run(
        command, shell=True, cwd=build.DIRECTORY, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    chunks = dict(re.findall(r"device (\d) took (\d+) chunks", done.stdout))
    assert list(chunks) == ["0", "1"]
    assert sum(map(int, chunks.values())) == -(-1000003 // 16384)
    assert "1000003 of 1000003 labels agree" in done.stdout
