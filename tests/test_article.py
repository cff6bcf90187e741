"""From a folder of logs to a post, in two commands."""

import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from fleet_logs import Server, chase, counters, primes, topology, write

from cpulab.files.bundled import bundled, notebook_paths
from cpulab.reproduce.running import outputs
from cpulab.text.language import untranslated

# One machine that ran the study's tests, with too small a working set for its latency.
LOG = topology(Server(nodes=1, l3_mib=32)) + primes(1200) + chase(90, mib=64)
LOG += counters(3, 2, program="bash -c 'echo 7^999999 | bc'", instructions=132e9)


def run(folder, *words):
    return subprocess.run(
        [sys.executable, "-m", *words], cwd=folder, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("article"), {"logs/alder_1.log": LOG})
    names = ["--names", "{machine}_{repeat}.log"]
    assert run(folder, "cpulab", "init", "post", "--logs", "logs", *names).returncode == 0
    return folder


def test_one_machine_gives_a_post_in_chinese_with_each_model_and_its_flags(folder):
    assert [path.name for path in (folder / "post").iterdir()] == ["article.ipynb"]
    done = run(folder, "cpulab", "reproduce", "post/article.ipynb", "-o", "out", "--lang", "zh")
    assert done.returncode == 0, done.stderr
    post = (folder / "out/article.md").read_text("utf-8")
    assert all((folder / "out" / link).is_file() for link in re.findall(r"\]\((.*?)\)", post))
    assert "`cpulab collect --workload mysql`" in post
    assert re.findall(r"\b(?:the|and|is|of|with)\b", post) == []

    tables = {m: pd.read_csv(folder / f"out/tables/{m}-model.csv") for m in ("time", "latency")}
    # The study's three runs of bc executed about 120 billion instructions, and this one 132.
    assert tables["time"].loc[0, ["Observed", "Miss (%)"]].tolist() == [22, 10]
    assert tables["latency"].loc[0, "Flags"] == "small-working-set"
    assert "small-working-set" in (folder / "out/figures/latency-model.csv").read_text("utf-8")
    assert pd.read_csv(folder / "out/tables/capacity-fits.csv")["Machines"].tolist() == [4, 5]


def test_nbval_passes_until_a_log_changes(folder):
    def failed():
        options = ["--nbval", "--nbval-current-env", "-q", "-x", "-p", "no:cacheprovider"]
        return run(folder, "pytest", *options, "post").returncode

    assert not failed()
    write(folder, {"logs/alder_1.log": LOG.replace("0.58", "0.59")})  # a value that no table shows
    assert failed()
    write(folder, {"logs/alder_1.log": LOG})


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["kept", "--logs", "logs"], 1),
        (["logs/post", "--logs", "logs"], 1),
        (["new", "--logs", "nowhere"], 1),
        (["new", "--names", "{machine}.log"], 2),
    ],
)
def test_a_refused_init_writes_nothing(tmp_path, words, status):
    write(tmp_path, {"logs/a.log": LOG, "kept/article.ipynb": "mine"})
    before = sorted(tmp_path.rglob("*"))
    done = run(tmp_path, "cpulab", "init", *words)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / "kept/article.ipynb").read_text() == "mine"


def test_the_example_is_no_page_of_the_study_and_meets_no_copy_of_itself():
    path = bundled("notebooks") / "article.ipynb"
    assert path not in notebook_paths()
    shown = outputs(nbformat.read(path, as_version=4))
    marks = [output.metadata.get("cpulab", output.metadata) for output in shown]
    lacking = untranslated(text for mark in marks for text in mark.get("messages", []))
    assert [text for text in lacking if re.search(r"\b(the|is|of|a)\b|\{", text)] == []
    assert not any(mark.get("label_faults") for mark in marks)
    beside = "".join(mark.get("csv", "") for mark in marks)
    assert "Kunpeng 920-4826 (study)" in beside and "8269CY (study)" not in beside
