"""Copies and failed commands are no results, and are reported."""

import shlex

import pytest
from fleet_logs import primes, timed
from pitfall_logs import stream_text

import cpulab


def copies(folder, **logs):
    for name, text in logs.items():
        path = folder / name.replace("_", "/")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    found = cpulab.pitfalls.find(cpulab.load(folder, names="{machine}/*"))
    return found[found["code"] == "copied-log"]


def test_the_second_of_two_equal_logs_is_flagged(tmp_path):
    found = copies(tmp_path, a_first=stream_text(), a_second="A remark\n" + stream_text())
    assert found["source"].tolist() == ["a/second"]
    assert found["command"].item() == "diff a/first a/second"


def test_a_files_name_stays_one_word_of_the_command(tmp_path):
    names = ["-a/first Run: $(id)", "-a/it's second"]
    found = copies(tmp_path, **dict.fromkeys(names, stream_text()))
    assert shlex.split(found["command"].item()) == ["diff", *(f"./{name}" for name in names)]


def test_a_real_repeat_and_another_machine_are_not(tmp_path):
    logs = {"a_first": stream_text(), "a_second": stream_text(add=12_001), "b_first": stream_text()}
    assert copies(tmp_path, **logs).empty


@pytest.mark.parametrize(
    "files",
    [
        {
            "a/1": primes(1234.56),
            "a/2": primes(1239.87),
            "a/all": primes(1234.56) + primes(1239.87),
        },
        {"a/1": 2 * (primes(1234.56) + primes(1239.87))},
        {"a/1": primes(1234.56) + primes(1239.87), "a/2": "Pasted:\n" + primes(1239.87)},
        {"a/1": primes(1234.56) + primes(1239.87), "a/0": primes(1239.87).partition("\n")[2]},
    ],
    ids=["joined", "pasted twice", "an excerpt", "saved by tee"],
)
def test_a_run_is_counted_once_wherever_it_is_copied(load, files):
    data = load(files)
    assert sorted(cpulab.compare.measurements(data)["value"]) == [1234.56, 1239.87]
    assert "copied-log" in set(cpulab.pitfalls.find(data)["code"])


def test_short_figures_may_recur(load):
    data = load(a=3 * timed(2), b="".join(map(primes, (99, 100, 100, 101))))
    assert cpulab.compare.versus(data)["n"].tolist() == [4, 3]


@pytest.mark.parametrize(
    "message",
    ["Segmentation fault (core dumped)", "^C", "Killed", "bash: ./app: No such file or directory"],
)
def test_a_command_that_failed_does_not_win(load, message):
    failed = timed(0.5, "./app").replace("\n", f"\n{message}\n", 1)
    data = load(a=timed(9, "./app"), b=failed)
    assert cpulab.compare.versus(data)["machine"].tolist() == ["a"]
    found = cpulab.pitfalls.find(data)
    assert found[["code", "machine"]].values.tolist() == [["failed-run", "b"]]


def test_a_command_that_ended_at_once_is_not_ranked(load):
    row = cpulab.compare.versus(load(a=timed(90, "./app"), b=timed(0.002, "./app"))).iloc[1]
    assert row.verdict == "not comparable" and "probably failed" in row.reason
