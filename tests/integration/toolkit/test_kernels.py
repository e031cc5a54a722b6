"""kernels/reduce.cl over the bare socket, above all in the forms that libclcd picks for a GPU."""

import math

import numpy as np
import pytest
from harness import build

SOURCE = (build.SOURCE / "kernels/reduce.cl").read_text()
TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}
# One type for each way in which the kernels load and add. Each takes about a second to compile.
USUAL = {"char", "ushort", "long", "half", "float"}


class Reducer:
    def __init__(self, client, scalar, options=""):
        self.client = client
        self.scalar = scalar
        self.program = client.number()
        built = client.call(
            "build", id=self.program, source=SOURCE, options=f"-DOF_{scalar} {options}"
        )
        self.group = built["kernels"][0]["required_group"][0]
        kind = np.dtype(TYPES[scalar]).kind
        self.wide = "f4" if "NO_DOUBLE" in options else f"{kind}8"

    def buffer(self, **params):
        number = self.client.number()
        self.client.call("create", id=number, **params)
        return number

    def launch(self, kernel, groups, *args):
        size = {"global": [groups * self.group]}
        self.client.call("launch", program=self.program, kernel=kernel, args=args, **size)

    def summaries(self, kernel, array, groups):
        """A row of min, max, head and rest for each column of `array`."""
        stride = array.shape[1]
        data = self.buffer(type=self.scalar, shape=array.shape)
        self.client.call("write", buffer=data, data=array.tobytes())
        partials = {"buffer": self.buffer(shape=[groups * stride * 32])}
        results = self.buffer(shape=[stride * 4 * np.dtype(self.wide).itemsize])
        self.launch(
            kernel, groups, {"buffer": data}, {"number": array.size}, {"number": stride}, partials
        )
        self.launch("finish", stride, partials, {"number": groups}, {"buffer": results})
        raw = self.client.call("read", buffer=results)["data"]
        return np.frombuffer(raw, self.wide).reshape(stride, 4)


def random_array(random, dtype, shape):
    if dtype.kind == "f":
        return (random.standard_normal(shape) * 100).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def check_against_numpy(reducer, tolerance):
    dtype = np.dtype(TYPES[reducer.scalar])
    random = np.random.default_rng(4)
    step = 192 * 16 // dtype.itemsize
    # Rows, stride and groups: around one step, around a batch of them, and more groups than items.
    cases = [(1, 1, 1), (1009, 3, 2), (step, 1, 1), (step + 1, 1, 3), (4 * step - 1, 1, 1)]
    cases += [(5 * step + 1, 3, 2), (step + 7, 16, 3), (20011, 4, 200)]
    for rows, stride, groups in cases:
        array = random_array(random, dtype, (rows, stride))
        extremes = reducer.summaries("extremes", array, groups)
        assert extremes[:, 0].tolist() == array.min(0).tolist()
        assert extremes[:, 1].tolist() == array.max(0).tolist()
        sums = reducer.summaries("sum", array, groups)[:, 2:].tolist()
        for (head, rest), column in zip(sums, array.T.tolist(), strict=True):
            if dtype.kind == "f":
                error = abs(head + rest - math.fsum(column))
                assert error <= tolerance * math.fsum(map(abs, column))
            else:
                assert head % 2**64 + rest * 2**64 == sum(column)


@pytest.mark.parametrize(
    "scalar", [t if t in USUAL else pytest.param(t, marks=pytest.mark.long) for t in TYPES]
)
def test_groups_of_many_items_agree_with_numpy(module_daemon, scalar):
    reducer = Reducer(module_daemon.attach(), scalar)
    assert reducer.group > 1
    check_against_numpy(reducer, tolerance=2**-50)

    if np.dtype(TYPES[scalar]).kind == "f":
        array = np.full((5003, 3), np.nan, TYPES[scalar])
        array[77, 0], array[5002, 0], array[0, 1] = -2, 3, np.inf
        np.testing.assert_array_equal(
            reducer.summaries("extremes", array, 2)[:, :2],
            [[-2, 3], [np.inf, np.inf], [np.nan, np.nan]],
        )


def test_without_doubles_floats_add_in_pairs(module_daemon):
    reducer = Reducer(module_daemon.attach(), "float", "-DSERIAL -DNO_DOUBLE")
    check_against_numpy(reducer, tolerance=2**-38)


@pytest.mark.long
def test_more_than_2_to_the_32_elements(start_daemon):
    count = 2**32 + 4099
    daemon = start_daemon(environment={"POCL_MEMORY_LIMIT": "20"})
    client = daemon.attach()
    if client.attached["device"]["max_allocation"] < count:
        pytest.skip("the device cannot hold 4 GiB in one buffer")
    client.call("create", id=1, name="big", type="char", shape=[count], transient=True)
    client.call("fill", buffer=1, number=1)
    client.call("write", buffer=1, offset=2**32 + 5, data=b"\x09")
    client.call("write", buffer=1, offset=count - 1, data=b"\xfd")
    found = [int(daemon.ctl(verb, "big").stdout) for verb in ("min", "max", "sum")]
    assert found == [-3, 9, count + 8 - 4]
