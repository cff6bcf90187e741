"""The project's files agree with each other, and its layers keep to their places."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from fleet_logs import primes

import cpulab
from cpulab.cli import app

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_conda_gets_what_pip_gets():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    pip = [*project["dependencies"], *extras["lab"], *extras["dask"], *extras["test"]]
    conda = re.sub(r"-base|-core", "", (ROOT / "environment.yml").read_text())
    names = [re.sub(r"\[.*\]", "", requirement) for requirement in pip]
    left_out = [name.split(">")[0] for name in names if f"- {name}\n" not in conda]
    assert left_out == ["ansible-core", "duckdb", "playwright"]


@pytest.mark.parametrize("arguments", [["-c", "import cpulab"], ["-m", "cpulab", "--help"]])
def test_starting_up_loads_no_heavy_library(arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    assert "cpulab" in result.stderr
    assert not re.search(r"\| +(matplotlib|seaborn|pandas)$", result.stderr, re.MULTILINE)


def test_the_help_cuts_no_summary_short():
    commands = CliRunner().invoke(app, ["--help"]).stdout.partition("Commands:")[2]
    assert "reproduce" in commands and "..." not in commands


def test_the_command_prints_its_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert CliRunner().invoke(app, ["--version"]).stdout == f"cpulab {version}\n"


@pytest.mark.parametrize("doc", DOCS, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_a_docs_links_lead_somewhere(doc):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", doc.read_text("utf-8"))
    assert [link for link in links if not (doc.parent / link).exists()] == []


def test_the_docs_name_everything_public():
    text = "".join(doc.read_text("utf-8") for doc in DOCS)
    public = [
        name
        for top in cpulab.__all__
        for name in (top, *getattr(getattr(cpulab, top), "__all__", ()))
    ]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", text)] == []


def test_a_users_own_modules_in_the_working_folder_are_not_imported(tmp_path):
    for name in ("parsers", "results", "report"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the user has this name too')\n")
    (tmp_path / "a.log").write_text(primes(1234.5))
    command = [sys.executable, "-m", "cpulab", "parse", "a.log", "--format", "json"]
    assert "1234.5" in subprocess.check_output(command, cwd=tmp_path, text=True)
