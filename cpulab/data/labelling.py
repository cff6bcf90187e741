"""The step after parsing, which `load` and `parse` share: whose each run is."""

from collections.abc import Mapping

import pandas as pd

import cpulab_parsers as parsers
from cpulab.data import labels
from cpulab.data.inputs import Inputs
from cpulab.data.labels import Labels
from cpulab.data.names.reading import read_names
from cpulab.data.names.runs import runs_in
from cpulab.data.names.templates import Template

_TYPED_IN = {"tool": "results", "complete": True}


def work_out(
    parsed: Mapping[str, pd.DataFrame], inputs: Inputs, names: Template | None
) -> tuple[Labels, dict[str, pd.DataFrame]]:
    """The labels of these tables, and by table, the labelled rows that come from no log."""
    diagnostics = parsed["diagnostics"]
    unreadable = set(diagnostics.loc[diagnostics["code"] == "unreadable", "source"])
    readable = [run for run in runs_in(parsed) if run.source not in unreadable]
    found = read_names(readable, inputs.logs, inputs.homes, set(inputs.machines["id"]), names)
    added = {}
    if notes := [*inputs.notes, *found.notes]:
        rows = parsers.conform("diagnostics", pd.DataFrame(notes))
        added["diagnostics"] = Labels(found.logs).apply("diagnostics", rows)
    if len(inputs.results):
        typed_in = inputs.results.astype(dict.fromkeys(labels.LABELS, "category"))
        added["results"] = parsers.conform("results", typed_in)
        runs = parsers.conform("runs", typed_in.assign(**_TYPED_IN))
        added["runs"] = labels.with_run_labels(runs)
    added = {name: rows[list(labels.empty(name))] for name, rows in added.items()}
    return Labels(found.logs, readable, unreadable), added
