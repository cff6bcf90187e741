"""`cpulab report --lang zh`: no English is left in a figure, or in a table's title or headings."""

import ast
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from cpulab.report.facts import Facts
from fleet_logs import TWO_SWEEPS, Server, oltp_intervals, primes, transcript, write
from typer.testing import CliRunner
from why_logs import Cpu, wrapped

import cpulab
from cpulab.cli import app
from cpulab.compare import wording
from cpulab.compare.sizing import Demand
from cpulab.plots.parts import Parts
from cpulab.report import answer
from cpulab.report.sections import BUILDERS
from cpulab.text.language import messages, untranslated

SERVERS = {"A": Server(cores=8), "B": Server(ghz=3.6), "C": Server(cores=4, smt=1, nodes=1)}
COLLECTED = {f"{name}.log": transcript(server, repeats=2) for name, server in SERVERS.items()}
COLLECTED["A.log"] += oltp_intervals([900, 1000, 1100])
COLLECTED["machines.csv"] = "id,price,issue_width\nA,4000,4\nB,9000,6\nC,1000,4\n"
COUNTED = {
    f"{name}.log": "".join(wrapped(Cpu(4, ghz * noise, 1, 1e5)) for noise in (1, 0.99, 1.01))
    for name, ghz in {"A": 2, "B": 3, "C": 2.001}.items()
}


@pytest.mark.parametrize(
    ("logs", "demand", "figures"),
    [
        (COLLECTED, Demand(), {"answer", "per-core", "scaling", "numa-latency", "latency-curves"}),
        (TWO_SWEEPS, Demand(5, 100_000, 30), {"answer", "sweep-latency", "price-against-limit"}),
        (TWO_SWEEPS, Demand(0.5, 100_000), {"answer"}),
        (COUNTED, Demand(), {"why-factors"}),
    ],
    ids=["collected", "sweeps", "over the limit", "counted"],
)
def test_every_figure_and_heading_has_its_chinese(tmp_path, logs, demand, figures):
    facts = Facts(cpulab.load(write(tmp_path, logs)), demand=demand)
    cpulab.plots.use_machines(facts.data.machines)
    sections = [build(facts) for build in BUILDERS.values()]
    sections.append(answer.build(facts, sections))
    texts = list(sections[-1].findings)
    for section in sections:
        for plot in section.plots:
            figures = figures - {plot.name}
            texts += Parts(plot.figure()).words()
            plt.close("all")
        texts += [text for t in section.tables for text in (t.title, t.note, *t.frame.columns)]
    benchmarks = {kind.work.benchmark for kind in facts.kinds}  # as the tools name them
    assert not figures
    assert [text for text in untranslated(messages(texts)) if text not in benchmarks] == []


def test_every_template_has_its_chinese_also_those_that_these_logs_do_not_reach():
    paths = [*Path(answer.__file__).parent.rglob("*.py"), Path(wording.__file__)]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    templates = [text for text in texts if isinstance(text, str) and re.search(r"\{\w.*\}", text)]
    assert len(templates) > 100
    assert untranslated(messages(templates)) == []


def test_the_command_draws_chinese_in_the_style_asked_for(tmp_path):
    logs = {"A.log": primes(99) + primes(100), "B.log": primes(150) + primes(151)}
    options = ["-o", str(tmp_path / "out"), "--lang", "zh", "--style", "dark"]
    assert CliRunner().invoke(app, ["report", str(write(tmp_path, logs)), *options]).exit_code == 0
    svg = (tmp_path / "out/figures/answer.svg").read_text("utf-8")
    drawn = " ".join(re.findall(r"<!-- (.*?) -->", svg))  # matplotlib notes each text it draws
    assert set(re.findall(r"[A-Za-z]{3,}", drawn)) == {"sysbench", "cpu", "cpulab", "log"}
    assert "来源" in drawn and "#16181d" in svg
    assert "中位数" in (tmp_path / "out/tables/summary.md").read_text("utf-8")
