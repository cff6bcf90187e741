"""What puts a number in doubt: pitfalls, and what could not be read."""

import pandas as pd

from cpulab.pitfalls.flags import OF_A_SETUP, runs_in
from cpulab.plots import tr
from cpulab.report import words
from cpulab.report.blocks import Section, Table
from cpulab.report.facts import Facts, diagnostics_of, unmeasured_machines
from cpulab.results.runs import records

_PROBLEM = {"where": "File", "message": "Problem"}
PITFALL = {"code": "Pitfall", "setup": "Set-up", "message": "What was found", "where": "Source"}


def build(facts: Facts) -> Section:
    warnings, others = split_warnings(facts)
    notes = facts.labelled(facts.found[facts.found["severity"] == "note"])
    section = Section("Warnings")
    diagnostics = diagnostics_of(facts.data)
    unread, partly = diagnostics[~diagnostics["was_read"]], diagnostics[diagnostics["was_read"]]
    if len(warnings):
        count = words.count(len(warnings), "warning")
        kinds = words.listing(warnings["code"], most=6, verbatim=True)
        section.findings.append(
            tr("{count} on the results above: {kinds}.", count=count, kinds=kinds)
        )
    elif len(others):
        section.findings.append("No warning concerns the results above.")
    else:
        section.findings.append("No check raised a warning about the measurements.")
    if unmeasured := unmeasured_machines(facts.data):
        section.findings.append(unmeasured)
    tables = [
        Table("unread-files", "Files that were not read", words.headed(unread, _PROBLEM)),
        Table("warnings", "Warnings", words.headed(warnings, PITFALL)),
        Table(
            "other-warnings",
            "Warnings on other figures",
            words.headed(others, PITFALL),
            folded=True,
        ),
        Table(
            "unread-lines",
            "Problems in reading the logs",
            words.headed(partly, _PROBLEM),
            folded=len(partly) > 5,
        ),
        Table(
            "notes", "Notes on numbers that are sound", words.headed(notes, PITFALL), folded=True
        ),
    ]
    section.blocks = [table for table in tables if len(table.frame)]
    return section


def split_warnings(facts: Facts) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The warnings that touch a result in the open or left one out, and all the others."""
    shown = [one.repeats for kind in facts.shared or facts.leading for one in facts.rows[kind]]
    results = [result for repeats in shown for result in repeats.results]
    on_runs = {(code, *one.run_id) for one in results for code in one.flags}
    on_setups = {(code, *one.setup) for one in results for code in one.flags & set(OF_A_SETUP)}
    warnings = facts.labelled(facts.found[facts.found["severity"] == "warning"])
    is_again = warnings.duplicated(["code", "setup", "message"]) & warnings["code"].isin(OF_A_SETUP)
    warnings = warnings[~is_again]  # each listing of a set-up raises these
    touches = [
        row.code in ("failed-run", "copied-log")
        or (row.code, row.machine, row.config) in on_setups
        or any((row.code, row.machine, row.source, run) in on_runs for run in runs_in(row.runs))
        for row in records(warnings)
    ]
    is_shown = pd.Series(touches, warnings.index, bool)
    return warnings[is_shown], warnings[~is_shown]
