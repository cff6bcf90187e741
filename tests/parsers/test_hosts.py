"""Logs of several hosts, ranks or containers, in whatever wraps their lines."""

import json
import os
import shutil
import subprocess
import sys
from itertools import zip_longest
from unittest import mock

import pytest
from parser_samples import LSCPU, MCCALPIN, NUMACTL, SAMPLES, STREAM, diagnostics, records, values

import cpulab_parsers as parsers
from cpulab_parsers.text import files

TIME = "\nreal\t0m2.500s\nuser\t0m2.250s\nsys\t0m0.125s\n"
PLACES = ("source", "line", "run", "command_line", "host", "prefix")


def sysbench(threads, rate):
    return (
        "sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)\n\n"
        f"Running the test with following options:\nNumber of threads: {threads}\n\n"
        f"Threads started!\n\nCPU speed:\n    events per second:  {rate}.00\n\n"
        "General statistics:\n    total time:        10.0000s\n"
        f"    total number of events:     {rate}0\n"
    )


OUTPUTS = {"a1": sysbench(1, 1000), "b2": sysbench(8, 7000)}
BOTH = [("a1", 1, 1000), ("b2", 8, 7000)]


def interleaved(outputs):
    """Put each prefix before the lines of its text, and take a line from each text in turn."""
    texts = (
        [f"{prefix}{line}\n" for line in text.splitlines()] for prefix, text in outputs.items()
    )
    return "".join("".join(turn) for turn in zip_longest(*texts, fillvalue=""))


def results(text):
    tables = parsers.read_text(text)
    assert records(tables["diagnostics"], "message") == []
    joined = tables["sysbench"].merge(tables["runs"][["run", "host"]])
    return records(joined.sort_values("threads"), "host threads events_per_s")


@pytest.mark.parametrize(
    ("form", "names", "hosts"),
    [
        ("{}: ", "node01 node02", "node01 node02"),
        ("{}: ", "Web Db", "Web Db"),
        ("{}: ", "cpu01 cpu02", "cpu01 cpu02"),
        ("{}: ", "10.0.0.1 fe80::2", "10.0.0.1 fe80::2"),
        ("{}: ", "主机1 主机2", "主机1 主机2"),
        ("root@{}: ", "a b", "a b"),
        ("gate:{}: ", "2201 2202", "gate:2201 gate:2202"),
        ("==> {}: ", "vm1 vm2", "vm1 vm2"),
        ("[{}] out: ", "a b", "a b"),
        ("[pod/{}/bench] 2024-05-06T07:08:09.123456789Z ", "job-x job-y", "job-x job-y"),
        ("default {} bench ", "job-x job-y", "job-x job-y"),
        ("bench.1.x7k@{}    | ", "a b", "a b"),
        ("vm.{} (remote-exec): ", "a b", "vm.a vm.b"),
        ("May  6 07:08:09 {} bench[12]: ", "a b", "a b"),
        ("<13>May  6 07:08:09 {} bench: ", "a b", "a b"),
        ("Mon 2024-05-06 07:08:09 UTC box bench[{}]: ", "12 13", "box box"),
        ("2024-05-06T07:08:09.1Z stdout F {}: ", "a b", "a b"),
        ("node1: {}  | ", "web-1 db-1", "node1 node1"),
        ("\x1b[36m{}  |\x1b[0m ", "web-1 db-1", ""),
        ("{} | ", "web db", ""),
        ("{:>3}: ", "9 10", ""),
        ("[{}] ", "0 1", ""),
        ("[1,{}]<stdout>:", "0 1", ""),
        ("[box:41@1,{}]<stdout>: ", "0 1", ""),
        ("logs/{}.txt:", "old new", ""),
        ("/my logs/{}.txt:", "old new", ""),
        ("{}\t", "small large", ""),
    ],
)
def test_interleaved_lines_are_separated_by_their_prefix(form, names, hosts):
    text = interleaved(dict(zip(map(form.format, names.split()), OUTPUTS.values(), strict=True)))
    first, second = hosts.split() or (None, None)
    assert results(text) == [(first, 1, 1000), (second, 8, 7000)]


@pytest.mark.parametrize("chunk_bytes", [257, 2**20])
def test_every_tool_gives_the_same_rows_behind_a_prefix_on_its_true_lines(chunk_bytes):
    alone = "".join(f"$ ./step\n{text}" for text in SAMPLES.values())
    clean = parsers.read_text(alone)
    with mock.patch.multiple(files, CHUNK_BYTES=chunk_bytes, _FIRST_CHUNK_BYTES=chunk_bytes):
        tables = parsers.read_text(interleaved({"n1: ": alone, "n2: ": alone}))
    second = tables["runs"].loc[tables["runs"]["host"] == "n2", "run"]
    own = {name: frame[frame["run"].isin(second)] for name, frame in tables.items()}
    assert values(own, PLACES) == values(clean, PLACES)
    for name, frame in clean.items():
        assert list(own[name]["line"]) == list(frame["line"] * 2), name


def result(output, **more):
    return {"cmd": "sysbench cpu run", "rc": 0, "stdout": output, **more}


def indented(text, margin):
    return "".join(f"{margin}{line}\n" for line in text.splitlines())


WRAPPED = {
    "dshbak": lambda host, text: f"{'-' * 16}\n{host}\n{'-' * 16}\n{text}",
    "pssh": lambda host, text: f"[1] 07:08:09 [SUCCESS] {host}\n{text}",
    "ssh": lambda host, text: f"$ ssh -p 22 me@{host} 'sysbench cpu run'\n{text}",
    "kubectl exec": lambda host, text: f"$ kubectl exec -n lab {host} -- sysbench cpu run\n{text}",
    "ansible": lambda host, text: f"{host} | CHANGED | rc=0 >>\n{text}",
    "ansible's log": lambda host, text: (
        f"2024-05-06 07:08:09,123 p=12 u=me n=ansible INFO| {host} | CHANGED | rc=0 >>\n{text}"
    ),
    "ansible -o": lambda host, text: (
        f"{host} | CHANGED | rc=0 | (stdout) " + text.replace("\n", "\\n") + "\n"
    ),
    "ansible -v, then debug": lambda host, text: (
        f"changed: [{host} -> localhost] => {json.dumps(result(text))}\n"
        f"ok: [{host}] => {json.dumps({'out.stdout_lines': text.splitlines()}, indent=4)}\n"
    ),
    "ansible's YAML, then debug with a folded line": lambda host, text: (
        f"changed: [{host}] => \n    rc: 0\n    stdout: |-\n{indented(text, ' ' * 8)}"
        f"ok: [{host}] => \n    msg:\n"
        + indented(text, "    - '").replace("\n", "'\n").replace(" (using", "\n        (using")
    ),
    "ansible's debug callback": lambda host, text: (
        f'changed: [{host}] => {{\n    "rc": 0\n}}\n\nSTDOUT:\n\n{text}'
    ),
    "ansible's JSON callback": lambda host, text: (
        json.dumps({"tasks": [{"hosts": {host: result(text, stdout_lines=text.split("\n"))}}]}, indent=4) + "\n"
    ),
    "JSON": lambda host, text: json.dumps({"Output": text, "InstanceId": host}) + "\n",
    "journal": lambda host, text: "".join(
        json.dumps({"MESSAGE": line, "_HOSTNAME": host}) + "\n" for line in text.splitlines()
    ),
}  # fmt: skip


@pytest.mark.parametrize("wrapper", WRAPPED)
def test_output_under_a_heading_or_in_quotes_is_read_once_for_each_host(wrapper):
    text = "".join(WRAPPED[wrapper](*each) for each in OUTPUTS.items())
    assert results(text) == BOTH
    lines = text.splitlines()
    for line in parsers.read_text(text)["runs"]["line"]:
        assert "sysbench 1.0.20" in lines[line - 1]


@pytest.mark.parametrize("hosts", ["a1 b2", "$(cat hosts)"])
def test_loop_over_ssh(hosts):
    loop = f"$ for h in {hosts}; do echo $h; ssh $h sysbench cpu run; done\n"
    assert results(loop + "".join(f"{host}\n{text}" for host, text in OUTPUTS.items())) == BOTH


@pytest.mark.parametrize(
    "text", [f"{'-' * 15}\nn[08-10] (3)\n{'-' * 15}\n{LSCPU}", indented(LSCPU, "n[08-10]: ")]
)
def test_hosts_with_the_same_output_each_get_it(text):
    assert records(parsers.read_text(text)["runs"], "host") == ["n08", "n09", "n10"]


@pytest.mark.parametrize(("options", "hosts"), [("-N2", ["task-0", "task-1"]), ("-n2", [None] * 2)])
def test_rank_is_a_machine_if_it_has_a_node_to_itself(options, hosts):
    text = f"$ srun {options} -l ./stream\n" + interleaved({"0: ": STREAM, "1: ": STREAM})
    assert records(parsers.read_text(text)["runs"], "host") == hosts


def test_command_and_binding_reach_each_host():
    text = "$ pdsh -w n[1-2] 'lscpu; taskset -c 3 ./stream'\n"
    tables = parsers.read_text(text + interleaved(dict.fromkeys(["n1: ", "n2: "], LSCPU + STREAM)))
    assert records(tables["runs"], "host tool cpus")[2:] == [
        (n, "stream", "3") for n in ("n1", "n2")
    ]


@pytest.mark.parametrize(
    "text",
    [
        *(LSCPU, MCCALPIN * 2, NUMACTL, "Note: two runs\nNote: on one core\n" + STREAM),
        f"{'-' * 16}\nMemory\n{'-' * 16}\n{STREAM}",
        "$ pdsh -N -w n1 ./all\n" + LSCPU + NUMACTL + OUTPUTS["a1"],
        "$ for i in 1 2; do echo -n \"$i: \"; ./stream; done\n1: " + STREAM + "2: " + STREAM,
    ],
)  # fmt: skip
def test_lines_that_only_look_prefixed_are_left_whole(text):
    tables = parsers.read_text(text)
    assert set(records(tables["runs"], "host prefix")) == {(None, None)}
    assert tables["diagnostics"].empty


def test_labels_that_a_host_prints_are_no_further_hosts():
    text = "$ pdsh -w n1 ./all\n" + indented("ok: starting\nstage: 1\n" + OUTPUTS["a1"], "n1: ")
    assert records(parsers.read_text(text)["runs"], "prefix") == ["n1"]


@pytest.mark.parametrize(
    "lost",
    [
        "n3: ssh: connect to host n3 port 22: No route to host\npdsh@me: n3: ssh exited with exit code 255\n",
        "clush: n3: exited with exit code 255\n",
        "clush: n3: command timeout\n",
        "n3: bash: line 1: sysbench: command not found\n",
        "n3: this account is locked\n",
        'n3 | UNREACHABLE! => {\n    "msg": "no route",\n    "unreachable": true\n}\n',
        'fatal: [n3]: FAILED! => {"msg": "no such file", "rc": 2}\n',
    ],
)
def test_host_without_a_result_is_reported(lost):
    text = lost + interleaved({f"{host}: ": text for host, text in OUTPUTS.items()})
    assert diagnostics(text, "code host") == [("failed-run", "n3")]


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        (interleaved({"a: ": TIME, "b: ": "Illegal instruction\n" + TIME}), "crashed"),
        (interleaved({"a: ": TIME, "b: ": TIME}) + "pdsh@me: b: ssh exited with exit code 1\n", "failed"),
        (interleaved({"a-1 | ": TIME, "b-1 | ": TIME}) + "b-1 exited with code 137\n", "killed"),
        (f"a | CHANGED | rc=0 >>\n{TIME}b | FAILED | rc=3 >>\n{TIME[:-1]}non-zero return code\n", "failed"),
    ],
)  # fmt: skip
def test_failure_belongs_to_its_own_host(text, failure):
    assert records(parsers.read_text(text)["runs"], "failure") == [None, failure]


def test_prefix_of_an_unknown_form_gives_no_wrong_result():
    text = interleaved({f"<<{host}>> ": text for host, text in OUTPUTS.items()})
    assert records(parsers.read_text(text)["runs"], "failure") == ["mixed", "mixed"]


@pytest.fixture
def printed(tmp_path):
    """Run a program in a folder that has each host's output in a file of its name."""
    for host, text in OUTPUTS.items():
        (tmp_path / host).write_text(text)

    def printed(*words, **environment):
        environment = os.environ | {"HOME": str(tmp_path)} | environment
        options = {"cwd": tmp_path, "env": environment, "stdin": subprocess.DEVNULL}
        return subprocess.run(words, capture_output=True, text=True, check=True, **options).stdout

    return printed


@pytest.mark.skipif(not shutil.which("pdsh"), reason="pdsh is not installed")
@pytest.mark.parametrize("after", ["", "| dshbak -c"])
def test_real_pdsh(printed, after):
    assert results(printed("sh", "-c", f"pdsh -R exec -w a1,b2 cat %h {after}")) == BOTH


def test_real_ansible_playbook(printed, tmp_path):
    pytest.importorskip("ansible")
    show = {"command": "cat {{ inventory_hostname }}", "register": "out"}
    tasks = [show, {"debug": {"var": "out.stdout_lines"}}]
    (tmp_path / "play.yml").write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}])
    )
    words = f"-m ansible playbook -v -i a1,b2 -c local -e ansible_python_interpreter={sys.executable} play.yml"
    assert (
        results(printed(sys.executable, *words.split(), ANSIBLE_CALLBACK_RESULT_FORMAT="yaml"))
        == BOTH
    )
