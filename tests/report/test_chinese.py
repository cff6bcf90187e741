"""`cpulab report --lang zh`: no English is left in the page's own words or in a figure."""

import ast
import re
from pathlib import Path

import pytest
from fleet_logs import TWO_SWEEPS, Server, oltp_intervals, transcript, write
from why_logs import Cpu, wrapped

import cpulab
from cpulab import compare, report
from cpulab.text.language import untranslated

SERVERS = {"A": Server(cores=8), "B": Server(ghz=3.6), "C": Server(cores=4, smt=1, nodes=1)}
COLLECTED = {f"{name}.log": transcript(server, repeats=2) for name, server in SERVERS.items()}
COLLECTED["A.log"] += oltp_intervals([900, 1000, 1100]) + wrapped(Cpu(4, 2, 1, 1e5))
COLLECTED["machines.csv"] = "id,price,issue_width\nA,4000,4\nB,9000,6\nC,1000,4\n"
# Two plain words in a row. Names of tools and tests, and their settings, stay as they are printed.
ENGLISH = re.compile(r"\b(?:the|of|is|at|and|with|for|per|to|no|its|by)\b \w+", re.IGNORECASE)


@pytest.mark.parametrize(
    ("logs", "options"),
    [(COLLECTED, {}), (TWO_SWEEPS, {"max_latency": 5, "target": 1e5, "headroom": 30})],
    ids=["collected", "sweeps"],
)
def test_the_figures_and_the_pages_sentences_and_headings_are_chinese(tmp_path, logs, options):
    data = cpulab.load(write(tmp_path, logs))
    path = report.Report(data, lang="zh", style="dark", **options).write(tmp_path / "out")
    page = path.read_text("utf-8")
    body = re.sub(r"<code>.*?</code>", "", page.partition("<body>")[2])
    body = re.sub(r'<section id="warnings">.*?</section>', "", body, flags=re.DOTALL)
    texts = re.findall(r"<(?:h[123]|p|li|th|summary)\b[^>]*>([^<]*)", body)
    figures = [svg.read_text("utf-8") for svg in path.parent.glob("figures/*.svg")]
    texts += [text for svg in figures for text in re.findall(r"<!-- (.*?) -->", svg)]
    assert '<html lang="zh' in page and len(figures) > 3 and "#16181d" in figures[0]
    assert [text for text in texts if ENGLISH.search(text)] == []


def test_every_template_has_its_chinese_also_those_that_these_logs_do_not_reach():
    paths = [
        path for package in (report, compare) for path in Path(package.__path__[0]).rglob("*.py")
    ]
    trees = [ast.parse(path.read_text("utf-8")) for path in paths if path.stem != "workbook"]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    templates = [
        text for text in texts if isinstance(text, str) and re.search(r"\{[a-z].*\}", text)
    ]
    assert len(templates) > 100
    worded = [text for text in templates if re.search(r"[a-z]{2}", re.sub(r"\{.*?\}", "", text))]
    assert untranslated(worded) == []
