import pytest
from harness import build


@pytest.fixture
def test_driver(tmp_path):
    """The daemon's environment for the driver of driver.c."""
    library = build.DIRECTORY / "tests/integration/faults/libtest-driver.so"
    (tmp_path / "test.icd").write_text(f"{library}\n")
    return {"OCL_ICD_VENDORS": f"{tmp_path}/"}
