"""What the stored notebooks must hold; nbval checks that running them gives the same."""

import re

import nbformat
import pytest
from notebook_runs import stored_exhibits

from cpulab.files.bundled import notebook_paths
from cpulab.text.language import untranslated

NOTEBOOKS = {path.name: nbformat.read(path, as_version=4) for path in notebook_paths()}
SHOWN = stored_exhibits()


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_nbval_can_check_every_cell(name):
    code = [cell for cell in NOTEBOOKS[name].cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not any("NBVAL_" in cell.source for cell in code)
    for output in (output for cell in code for output in cell.outputs):
        assert output.get("name") != "stderr"
        if "image/png" in output.get("data", {}):
            assert "digest" in output.data["text/plain"]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_opens_with_a_question_and_its_links_lead_somewhere(name):
    prose = [cell.source for cell in NOTEBOOKS[name].cells if cell.cell_type == "markdown"]
    assert re.match(r"# .*\?\n\n\*\*Answer", prose[0])
    assert set(re.findall(r"\]\((?!https://)([^)#]+)", "".join(prose))) <= NOTEBOOKS.keys()


def test_the_overview_leads_to_every_notebook():
    overview, *others = NOTEBOOKS
    text = "".join(cell.source for cell in NOTEBOOKS[overview].cells)
    assert [name for name in others if name not in text] == []


def test_every_export_has_a_title_and_a_name_of_its_own():
    assert SHOWN.title.notna().all()
    assert SHOWN.name[SHOWN.duplicated(["kind", "name"])].tolist() == []


def test_no_figure_has_overlapping_or_clipped_labels():
    figures = SHOWN[SHOWN.kind == "figure"]
    assert {row.name: row.label_faults for row in figures.itertuples() if row.label_faults} == {}


def test_every_text_of_a_figure_or_table_has_its_chinese():
    """`python -m cpulab.reproduce.translations` prints the entries to fill in."""
    assert untranslated(SHOWN.messages.explode().dropna()) == []
