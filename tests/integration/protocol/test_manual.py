"""The manual's example runs, and the manual names all that the daemon speaks."""

import re
import sys

import pytest
from harness import build

PROTOCOL = (build.SOURCE / "docs/protocol.md").read_text()
MANUAL = PROTOCOL + (build.SOURCE / "docs/protocol-broker.md").read_text()
PLACEHOLDER = "nothing"  # the record of a call without fields


def quoted(text):
    return set(re.findall(r"`(\w+)`", text))


def rows_about(name):
    """The table rows whose first cell is that name."""
    return "\n".join(re.findall(rf"^\| `{name}` \|.*", MANUAL, re.MULTILINE))


@pytest.fixture(scope="module")
def description(module_daemon):
    return module_daemon.call("describe")


def test_the_example_prints_what_it_says(service):
    example = re.search(r"```python\n(.*?)```", PROTOCOL, re.DOTALL)[1]
    promised = example.rsplit("# ", 1)[1]
    assert service.run(sys.executable, "-c", example).stdout == promised == "[10.0, 20.0, 30.0]\n"


def test_every_method_is_in_the_manual(description):
    assert len(description["methods"]) > 40
    assert {method["name"] for method in description["methods"]} <= quoted(MANUAL)


def test_every_field_is_in_the_manual(description):
    words = quoted(MANUAL)
    missing = [
        f"{record['name']}.{field['name']}"
        for record in description["records"]
        for field in record["fields"]
        if field["name"] not in words and record["name"] != PLACEHOLDER
    ]
    assert not missing


def test_a_calls_row_shows_its_required_fields_in_bold(description):
    records = {record["name"]: record["fields"] for record in description["records"]}
    wrong = [
        f"{method['name']}.{field['name']}"
        for method in description["methods"]
        if method["role"] != "notice"
        for field in records[method["params"]]
        if field["required"] and f"**`{field['name']}`**" not in rows_about(method["name"])
    ]
    assert not wrong


def test_the_table_of_errors_is_the_daemons(description):
    table = PROTOCOL.split("## Error codes")[1]
    assert re.findall(r"^\| `(\w+)`", table, re.MULTILINE) == description["errors"]


def test_a_worker_describes_the_same_protocol(description, client):
    assert client.call("describe") == description


def test_the_chosen_completion_and_device_are_in_use(service, completion, client):
    buffer = client.put([1])
    client.launch("add", buffer, 1)
    assert client.get(buffer) == [2]
    assert service.pool()["completion"] == completion
    if build.vendors_directory().is_relative_to(build.SOURCE):
        assert client.attached["device"]["platform"] == "Portable Computing Language"
