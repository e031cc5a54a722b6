"""The benchmark's own daemon, with the default settings and an empty state directory."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from bench import usage
from bench.load import Failure


class Daemon:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="clcd-bench-"))
        self.socket = self.folder / "socket"
        self.log = self.folder / "log"
        reader, writer = os.pipe()
        self.ready = os.fdopen(reader, "rb")
        command = ["clcd", "--socket", str(self.socket), "--state-dir", str(self.folder / "state")]
        with self.log.open("w") as log, os.fdopen(writer, "wb"):
            self.process = subprocess.Popen(
                [*command, "--ready-fd", str(writer)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[writer],
            )

    def await_ready(self) -> None:
        if not self.ready.read(1):
            raise Failure("clcd did not start")

    def workers(self) -> list[int]:
        return [pid for pid, parent in usage.living().items() if parent == self.process.pid]

    def pids(self) -> list[int]:
        return [self.process.pid, *self.workers()]

    def last_words(self) -> list[str]:
        return self.log.read_text(errors="replace").splitlines()[-10:]

    def discard(self) -> None:
        """An orderly stop would spend time on saving buffers that nobody wants."""
        workers = self.workers()
        self.process.kill()
        self.process.wait()
        patience = time.monotonic() + 5
        while usage.living().keys() & workers and time.monotonic() < patience:
            time.sleep(0.02)
        self.ready.close()
        shutil.rmtree(self.folder, ignore_errors=True)
