"""What puts a number in doubt: pitfalls, and what could not be read."""

from cpulab.report import words
from cpulab.report.blocks import Section, Table
from cpulab.report.facts import Facts, diagnostics_of, unmeasured_machines

_PROBLEM = {"where": "File", "message": "Problem"}
PITFALL = {"code": "Pitfall", "setup": "Set-up", "message": "What was found", "where": "Source"}


def build(facts: Facts) -> Section:
    found = facts.labelled(facts.found)
    warnings, notes = (found[found["severity"] == severity] for severity in ("warning", "note"))
    section = Section("Warnings")
    diagnostics = diagnostics_of(facts.data)
    unread, partly = diagnostics[~diagnostics["was_read"]], diagnostics[diagnostics["was_read"]]
    if len(warnings):
        kinds = words.listing(warnings["code"], most=6)
        section.findings.append(f"{words.count(len(warnings), 'warning')}: {kinds}.")
    else:
        section.findings.append("No check raised a warning about the measurements.")
    if unmeasured := unmeasured_machines(facts.data):
        section.findings.append(unmeasured)
    tables = [
        Table("unread-files", "Files that were not read", words.headed(unread, _PROBLEM)),
        Table("warnings", "Warnings", words.headed(warnings, PITFALL)),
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
