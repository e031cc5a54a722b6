"""What `get` writes, `put` reads back; through files and pipes, and in bounded memory."""

import io
import json
import os
import re
import sys

import numpy
import pytest
from harness import build
from numpy.testing import assert_array_equal

MIB = 1 << 20


@pytest.mark.parametrize("kind", ["char", "ushort", "long", "ulong", "half", "float", "double"])
def test_printed_text_reads_back_to_the_same_bits(files, kind):
    every_half = numpy.arange(1 << 16, dtype="uint16").tobytes()
    edges = numpy.array([0, 1, 2**63, 2**64 - 1, 0x7FF << 52, 0x7FC00000_80000000], "uint64")
    bits = every_half + numpy.random.default_rng(3).bytes(80_000) + edges.tobytes()
    files.ctl("put", files.name, files.write(bits, ".raw"), "--type", kind)
    text = files.ctl("get", files.name).stdout
    files.ctl("put", files.name, "-", "--type", kind, input=text)
    assert files.get(".raw").read_bytes() == bits


def test_numpy_reads_the_text_and_a_row_is_a_line(files):
    array = numpy.random.default_rng(4).normal(size=(2, 30, 4)).astype("float32")
    array[0, 0] = 0.1, -0.0, numpy.nan, -numpy.inf
    files.put(array, ".npy")
    for extension, delimiter in ((".txt", " "), (".csv", ","), (".tsv", "\t")):
        path = files.get(extension)
        assert path.read_text().startswith(delimiter.join(["0.1", "-0.0", "nan", "-inf\n"]))
        assert_array_equal(numpy.loadtxt(path, "f4", delimiter=delimiter), array.reshape(60, 4))


def test_whole_doubles_stay_doubles_without_a_type(files):
    array = files.put(numpy.arange(6.0).reshape(3, 2), ".npy")
    assert_array_equal(files.put(files.get(".csv").read_text(), ".csv"), array, strict=True)


@pytest.mark.parametrize(("kind", "width"), [("float3", 3), ("uchar4", 4), ("long16", 16)])
def test_vectors(files, kind, width):
    array = numpy.arange(6 * width).reshape(2, 3, width)
    stored = files.put(array, ".npy", "--type", kind)
    assert stored.tolist() == array.tolist()
    padded = numpy.pad(stored, [(0, 0), (0, 0), (0, width == 3)]).tobytes()
    assert files.get(".raw").read_bytes() == padded
    for extension, options in ((".npy", []), (".csv", ["--type", kind])):
        files.ctl("put", files.name, files.get(extension), *options)
        about = json.loads(files.ctl("stat", files.name, "--json").stdout)
        assert (about["type"], about["shape"]) == (kind, [2, 3])
        assert files.get(".raw").read_bytes() == padded


def test_a_pipe_is_told_by_its_contents(files):
    array = numpy.arange(1, 7, dtype="float32").reshape(2, 3)
    saved = io.BytesIO()
    numpy.save(saved, numpy.asfortranarray(array))
    text = "a;b;c\n1;2;3\n4;5;6\n"
    for content in (saved.getvalue(), array.tobytes(), text.encode(), text.encode("utf-16")):
        files.ctl("put", files.name, "-", "--type=float", "--shape=2,3", input=content, text=False)
        assert_array_equal(files.array(), array, strict=True)


PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss << 10)
"""


@pytest.mark.parametrize("form", ["fortran", pytest.param("text", marks=pytest.mark.long)])
def test_memory_does_not_grow_with_the_file(files, module_daemon, form):
    if build.sanitized():
        pytest.skip("ASan's own memory would be measured")
    path = files.directory / ("large.npy" if form == "fortran" else "large.txt")
    if form == "fortran":
        numpy.lib.format.open_memmap(path, "w+", "float64", (4096, 6144), fortran_order=True)
    else:
        path.write_bytes((b"1" + b" " * 1022 + b"\n") * (192 << 10))
    command = sys.executable, "-c", PEAK, build.CLCDCTL, "put", files.name, path
    assert int(module_daemon.run(*command).stdout) < 128 * MIB
    files.ctl("rm", files.name)
    path.unlink()


def test_the_manual(module_daemon, tmp_path):
    page = (build.SOURCE / "docs/files.md").read_text()
    script, output = re.findall(r"```\w+\n(.*?)```", page, re.S)
    path = {"PATH": f"{build.CLCDCTL.parent}:{os.environ['PATH']}"}
    done = module_daemon.run("sh", "-ec", script, cwd=tmp_path, environment=path)
    assert done.stdout.endswith(output)
