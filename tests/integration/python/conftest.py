import os
import sys

import pytest
from harness import build

PACKAGE_PATH = str(build.SOURCE / "client/python")
os.environ["CLCD_LIBRARY"] = str(build.LIBRARY)
sys.path.insert(0, PACKAGE_PATH)


@pytest.fixture
def device(module_daemon):
    """A connection to a pool that is left without buffers."""
    import clcd

    with clcd.connect(socket=module_daemon.socket) as connected:
        yield connected
        connected.reconnect()
        for name in connected:
            del connected[name]


@pytest.fixture
def script_environment():
    """What another Python needs to import the package from the checkout."""
    return {**build.foreign_environment(), "PYTHONPATH": PACKAGE_PATH}
