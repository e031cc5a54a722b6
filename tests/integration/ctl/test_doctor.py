"""Each broken link between a client and a device, with its cause and cure."""

import os
import shutil
import socket
from pathlib import Path

import pytest
from harness import build


def problems(ctl, *options, **run):
    report = ctl.json("doctor", *options, status=1, **run)
    assert not report["ok"]
    found = [finding for finding in report["findings"] if finding["level"] != "ok"]
    return "\n".join(f"{finding['message']} -> {finding['cure']}" for finding in found)


def test_all_is_well(ctl):
    report = ctl.json("doctor")
    assert report["ok"]
    assert {"socket", "device", "disk", "worker"} <= {f["check"] for f in report["findings"]}


def test_the_socket(ctl):
    assert "unset CLCD_SOCKET" in problems(ctl, environment={"CLCD_SOCKET": "absent"})
    Path("file").touch()
    assert "is not a socket" in problems(ctl, "--socket", "file")
    with socket.socket(socket.AF_UNIX) as left:
        left.bind("left")
    assert "nobody listens" in problems(ctl, "--socket", "left")
    assert "CLCD_DEVICE" in problems(ctl, environment={"CLCD_DEVICE": "no such"})


def test_a_driver_that_is_missing_then_broken_then_there(ctl_for, start_daemon, tmp_path):
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    environment = {"OCL_ICD_VENDORS": f"{vendors}/"}
    ctl = ctl_for(start_daemon(environment=environment))
    told = problems(ctl, environment=environment)
    assert "install" in told
    assert "devices --rescan" in told
    ctl.refusal("no_device", "ls")

    (vendors / "broken.icd").write_text("libabsent.so\n")
    assert "broken.icd does not load: libabsent.so" in problems(ctl, environment=environment)
    shutil.copytree(build.vendors_directory(), vendors, dirs_exist_ok=True)
    assert ctl.json("devices", "--rescan")
    assert ctl.json("doctor")["ok"]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file to another account")
def test_a_socket_that_needs_a_group(own_ctl):
    os.chown(own_ctl.daemon.socket, 64001, 64002)
    own_ctl.daemon.socket.chmod(0o660)
    powerless = "setpriv", "--bounding-set=-dac_override"
    told = own_ctl.daemon.run(*powerless, build.CLCDCTL, "doctor", status=1).stdout
    assert "(group 64002, mode 0660)" in told
    assert "usermod -aG 64002" in told
