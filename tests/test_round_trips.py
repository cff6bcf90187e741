"""The commands of docs/fleets.md, through real pdsh and Ansible, with every host on this machine."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import fleet_logs
import pytest

import cpulab
from cpulab.report import Report

MANUAL = (Path(__file__).parents[1] / "docs/fleets.md").read_text()
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def run(start, folder, **environment):
    """Run the manual's command that starts so, and load the file that it writes."""
    (command,) = re.findall(rf"^{start}.*?> fleet\.log", MANUAL, re.M | re.S)
    environment = os.environ | {"PATH": f"{folder}{os.pathsep}{PATH}"} | environment
    subprocess.run(
        command, shell=True, cwd=folder, env=environment, stdin=subprocess.DEVNULL, check=True
    )
    return cpulab.load(folder / "fleet.log")


def prepare(folder, rates):
    """A collect.sh that prints its host's made-up log."""
    logs = {
        f"{host}.txt": fleet_logs.topology(fleet_logs.Server()) + fleet_logs.primes(rate)
        for host, rate in rates.items()
    }
    script = f'#!/bin/sh\necho "[1/2] lscpu" >&2\ncat "{folder}/$NODE.txt"\n'
    fleet_logs.write(folder, logs | {"collect.sh": script})


@pytest.mark.skipif(not shutil.which("pdsh"), reason="needs pdsh")
def test_pdsh(tmp_path):
    rates = {f"node{n:03}": 1000 + n % 17 for n in range(1, 101)} | {"node007": 800, "node093": 805}
    prepare(tmp_path, rates)
    (tmp_path / "ssh").write_text('#!/bin/sh\nexport NODE=$1; shift; exec "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    report = Report(run("pdsh -R exec", tmp_path))
    assert report.table("measurements").set_index("machine")["value"].to_dict() == rates
    outliers = report.table("outliers")
    assert outliers[["machine", "machines"]].values.tolist() == [["node007", 100], ["node093", 100]]


@pytest.mark.skipif(not shutil.which("ansible", path=PATH), reason="needs ansible-core")
def test_ansible(tmp_path):
    rates = {"web1": 1000, "web2": 800}
    prepare(tmp_path, rates)
    inventory = []
    for host in rates:  # each host's shell says which one it is
        (shell := tmp_path / f"{host}-sh").write_text(f'#!/bin/sh\nNODE={host} exec sh "$@"\n')
        shell.chmod(0o755)
        inventory.append(f"{host} ansible_connection=local ansible_shell_executable='{shell}'\n")
    (tmp_path / "hosts.ini").write_text("".join(inventory))
    own = {f"ANSIBLE_{name}": str(tmp_path / name) for name in ("HOME", "REMOTE_TEMP")}
    data = run("ansible all", tmp_path, **own)
    assert cpulab.compare.measurements(data).set_index("machine")["value"].to_dict() == rates
    assert data.topology("web2").cores == 8
