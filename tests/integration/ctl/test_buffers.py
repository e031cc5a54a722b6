"""The verbs for named buffers. tests/integration/files has the formats."""

import contextlib
import os
import pty
import signal
import termios
from pathlib import Path

import numpy
import pytest
from harness import MIB, Gate, wait_until
from numpy.testing import assert_array_equal


def test_a_buffers_life(ctl):
    made = ctl.json("create", "x", "--type", "short", "--count", 3)
    assert (made["type"], made["shape"], made["size"], made["saved"]) == ("short", [3], 6, True)
    ctl.refusal("exists", "create", "x", "--count", 1)
    ctl("fill", "x", -7, "--offset", 1)
    ctl.refusal("out_of_range", "fill", "x", 40000)
    ctl("resize", "x", "2,2")
    assert ctl("get", "x") == "0 -7\n-7 0\n"
    assert ctl.values("x", "--offset", 2, "--count", 1) == [-7]
    ctl.refusal("out_of_range", "get", "x", "--offset", 5)
    assert ctl.json("stat", "x")["generation"] > made["generation"]
    assert "shape 2x2" in " ".join(ctl("stat", "x").split())

    ctl("create", "y", "--type", "uchar2", "--count", "1K")
    ctl("fill", "y", "1,2")
    assert ctl("get", "y", "--format", "raw", text=False) == b"\1\2" * 1024
    assert [buffer["name"] for buffer in ctl.json("ls")] == ["x", "y"]
    assert ctl("ls", "y*").splitlines()[1].split()[:5] == ["y", "uchar2", "1024", "2.0", "KiB"]
    ctl.refusal("exists", "mv", "x", "y", "--no-clobber")
    ctl("mv", "x", "y")
    assert ctl.values("y") == [0, -7, -7, 0]
    ctl("rm", "-f", "x")
    ctl.refusal("not_found", "rm", "x", "y")
    assert ctl("ls", "--names") == ""


def test_names_and_sizes_that_cannot_be(ctl):
    for name in ("", "../x", "a\x1b[2J"):
        assert "\x1b" not in ctl.refusal("bad_name", "create", name, "--count", 1)
    ctl.refusal("out_of_memory", "create", "x", "--count", "1000T")
    ctl.refusal("out_of_range", "create", "x", "--shape", "4G,4G")
    ctl("create", "--count", 0, "--", "--empty")
    assert ctl("get", "--", "--empty") == ""


def test_sealed_and_volatile(ctl):
    ctl.put("x", [1, 2], "--volatile")
    assert "volatile" in ctl.refusal("wrong_state", "sync", "x")
    ctl("cp", "x", "kept")
    ctl("sync")
    ctl("seal", "kept")
    ctl.refusal("read_only", "fill", "kept", 0)
    assert "remove it first" in ctl.refusal("read_only", "cp", "x", "kept")
    states = {buffer["name"]: (buffer["saved"], buffer["sealed"]) for buffer in ctl.json("ls")}
    assert states == {"x": (False, False), "kept": (True, True)}


def test_copies_across_pools_and_devices_are_independent(ctl_for, start_daemon):
    ctl = ctl_for(start_daemon(environment={"POCL_DEVICES": "pthread pthread"}))
    if len(ctl.json("devices")) < 2:
        pytest.skip("there is only one device")
    array = numpy.random.default_rng(1).normal(size=(1009, 301))
    numpy.save("in.npy", array)
    ctl("put", "x", "in.npy")
    ctl("cp", "x", "y")
    ctl("cp", "x", "--to-pool", "other")
    assert ctl.json("cp", "x", "z", "--to-device", 1)["shape"] == [1009, 301]
    ctl.refusal("no_device", "cp", "x", "--to-device", 7)
    ctl("fill", "x", 0)
    ctl.refusal("exists", "cp", "x", "--to-pool", "other", "--no-clobber")
    for name, choice in (("y", {}), ("x", {"CLCD_POOL": "other"}), ("z", {"CLCD_DEVICE": 1})):
        ctl("get", name, "out.npy", environment=choice)
        assert_array_equal(numpy.load("out.npy"), array, strict=True)


def test_after_a_crash(own_ctl):
    ctl = own_ctl
    ctl.put("changed", [1])
    ctl.put("synced", [2])
    ctl("fill", "synced", 3)
    ctl("sync", "synced")
    client = ctl.daemon.attach()
    Gate(ctl.daemon).enter(client, client.open("changed"))
    assert ctl.json("reset", "--force")["count"] == 1
    assert ctl.values("synced") == [3]
    assert "accept" in ctl.refusal("rolled_back", "get", "changed")
    assert "stale" in ctl("ls", "changed")
    status = ctl("status")
    assert "1 reset" in status
    assert "accept): changed" in status
    assert "1 stale or lost buffer" in ctl("doctor")
    ctl("accept", "changed")
    assert ctl.values("changed") == [1]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_put_leaves_the_old_buffer(ctl, ending):
    def uploading():
        return any(client["memory"] >= 64 * MIB for client in ctl.daemon.call("clients")["clients"])

    ctl.put("x", [1, 2])
    with Path("large.raw").open("wb") as file:
        file.truncate(64 * MIB)
    ctl.daemon.call("pause")
    try:
        put = ctl.start("put", "x", "large.raw", "--type", "int")
        wait_until(uploading, "the new buffer")
        put.send_signal(ending)
        assert put.wait() == -ending
    finally:
        ctl.daemon.call("resume")
    assert ctl.values("x") == [1, 2]
    wait_until(lambda: not uploading(), "the new buffer to go")


def test_failures_leave_the_old_buffer_and_the_old_file(ctl):
    ctl.put("x", [1, 2])
    assert "line 3" in ctl.refusal("bad_request", "put", "x", "-", input="7\n8\nnine\n")
    ctl.refusal("not_found", "put", "x", "absent.npy")
    ctl.refusal("exists", "put", "x", "-", "--no-clobber", input="7\n")
    ctl.refusal("disk_full", "get", "x", "/dev/full")
    ctl("get", "x", "x.txt")
    ctl.refusal("out_of_range", "get", "x", "x.txt", "--count", 3)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"x.txt": "1\n2\n"}


def test_a_reader_that_leaves_ends_get_quietly(ctl):
    ctl("create", "x", "--count", "1M", "--volatile")
    get = ctl.start("get", "x")
    assert get.stdout.readline() == "0.0\n"
    get.stdout.close()
    assert (get.wait(), get.stderr.read()) == (-signal.SIGPIPE, "")


def terminal_frames(ctl, columns, *words, **options):
    """What a verb draws on a terminal, a frame for each return to the line's start."""
    terminal, other_end = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    process = ctl.start(*words, stderr=other_end, **options)
    os.close(other_end)
    screen = b""
    with open(terminal, "rb", buffering=0) as reader, contextlib.suppress(OSError):
        while piece := reader.read(4096):
            screen += piece
    assert process.wait() == 0
    return screen.decode().replace("\x1b[K", "").split("\r")[1:]


def test_a_terminal_sees_progress_and_is_left_clean(ctl):
    with open("large", "wb") as large:
        large.truncate(64 * MIB)
    frames = terminal_frames(ctl, 80, "put", "x", "large")
    assert frames[0].startswith("uploading [##                  ]  12% 8.0 MiB, ")
    assert frames[-2:] == ["saving 64.0 MiB", ""]
    with open("large", "wb") as large:
        frames = terminal_frames(ctl, 30, "get", "x", "--format", "raw", stdout=large)
    assert frames[0].startswith("downloading  12% 8.0 MiB, ")
    assert (max(map(len, frames)), frames[-1]) == (29, "")


def test_show(ctl):
    finite = numpy.random.default_rng(2).normal(size=1009)
    ctl.put("x", [*finite, "nan", "nan", "-inf"])
    shown = ctl.json("show", "x")
    assert (shown["nan"], shown["infinite"], shown["max"]) == (2, 1, finite.max())
    assert shown["mean"] == pytest.approx(finite.mean())
    assert shown["deviation"] == pytest.approx(finite.std())
    counts = [bar["count"] for bar in shown["histogram"]]
    assert counts == numpy.histogram(finite, len(counts))[0].tolist()
    assert ctl("show", "x").count("#\n") == numpy.count_nonzero(counts)
    ctl.put("x", [2**63 - 1] * 2)
    assert ctl.json("show", "x")["min"] == 2**63 - 1
    ctl("resize", "x", 0)
    assert ctl.json("show", "x")["count"] == 0


def test_wait(ctl):
    assert '"x" did not appear' in ctl.refusal("timeout", "wait", "x", "--timeout", 0)
    waiting = ctl.start("wait", "x")
    made = ctl.json("create", "x", "--count", 1)["generation"]
    assert int(waiting.stdout.read()) == made
    ctl.refusal("timeout", "wait", "x", "--newer-than", made, "--timeout", "10ms")
    waiting = ctl.start("wait", "x", "--newer-than", made)
    ctl("fill", "x", 1)
    assert int(waiting.stdout.read()) > made


@pytest.mark.parametrize(("ending", "abandoned"), [(signal.SIGINT, "0"), (signal.SIGKILL, "1")])
def test_lock(ctl, ending, abandoned):
    ctl("create", "x", "--count", 1)
    holder = ctl.start("lock", "x")
    assert holder.stdout.readline().startswith("locked")
    assert '"x"' in ctl.refusal("timeout", "lock", "x", "--shared", "--timeout", 0, "true")
    holder.send_signal(ending)
    report = "echo $CLCD_LOCK_ABANDONED; exit 3"
    assert ctl("lock", "x", "--", "sh", "-c", report, status=3) == f"{abandoned}\n"
