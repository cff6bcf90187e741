"""The bundled study's results beside the user's, where they were measured alike."""

import pandas as pd

from cpulab import study
from cpulab.compare.ratios import compare_results
from cpulab.compare.setups import Setup
from cpulab.report import words
from cpulab.report.blocks import Section, Table
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import with_names
from cpulab.report.sections import machines
from cpulab.report.sections.comparison import reasons_table, summary_table
from cpulab.report.sections.warnings import PITFALL

_PREFIX = "study/"  # no machine of a folder has such an id, so the two are never pooled


class Study:
    """The study is checked on its own, so that its pitfalls are not laid at the user's door."""

    def __init__(self, own: Facts) -> None:
        self.facts = Facts(study.load())
        self.facts.names = {key: f"Study: {name}" for key, name in self.facts.names.items()}
        self.versus = self._against(own)
        is_theirs = self.versus["machine"].str.startswith(_PREFIX)
        theirs = self.versus[is_theirs]
        theirs = self.facts.labelled(
            theirs.assign(machine=theirs["machine"].str.removeprefix(_PREFIX))
        )
        self.compared = pd.concat([own.labelled(self.versus[~is_theirs]), theirs]).sort_index()
        self.compared = self.compared.assign(is_theirs=is_theirs, position=self.versus.index)
        self.credit = self.facts.source_line(theirs["source"])

    def _against(self, own: Facts) -> pd.DataFrame:
        theirs = self.facts
        results = theirs.results.assign(machine=_PREFIX + theirs.results["machine"])
        described = theirs.data.machines.rename(index=lambda machine: _PREFIX + machine)
        order = [Setup(_PREFIX + machine, config) for machine, config in theirs.setups]
        return compare_results(
            pd.concat([own.results, results], ignore_index=True),
            pd.concat([own.data.machines, described]),
            [*own.setups, *order],
            own.wanted_baseline or (own.baseline and own.baseline.machine),
        )

    @property
    def alike(self) -> pd.DataFrame:
        """The headline results that both the user and the study have."""
        sides = self.compared.groupby("result")["is_theirs"].transform("nunique")
        return with_names(self.compared[(sides == 2) & self.compared["headline"]])

    def section(self) -> Section:
        section = Section("Beside the study", f"{self.credit} Its figures are single runs.")
        alike = self.alike
        theirs = with_names(self.compared[self.compared["is_theirs"] & self.compared["headline"]])
        if len(alike):
            shared = words.count(alike["result"].nunique(), "result")
            section.findings.append(f"Your logs and the study's have {shared} in common.")
            section.blocks.append(Table("study-summary", "Results in common", summary_table(alike)))
        else:
            section.findings.append(
                "None of your runs is like one of the study's, so no ratio is given."
                " To compare, run the study's own commands, below."
            )
        rest = theirs[theirs["ratio"].isna()]
        warnings = self.facts.labelled(self.facts.found[self.facts.found["severity"] == "warning"])
        listed = machines.build(self.facts).tables[0].frame
        section.blocks += [
            Table(
                "study-commands", "How the study measured", self._commands(), folded=len(alike) > 0
            ),
            Table("study-results", "The study's other results", reasons_table(rest), folded=True),
            Table("study-machines", "The study's machines", listed, folded=True),
            Table(
                "study-warnings",
                "The study's warnings",
                words.headed(warnings, PITFALL),
                folded=True,
            ),
        ]
        return section

    def _commands(self) -> pd.DataFrame:
        """For each benchmark whose command the study shows, the one that most machines ran."""
        results = self.facts.results.query("headline and table != 'sysbench_intervals'")
        commands = self.facts.data["runs"][["source", "run", "command"]].dropna()
        runs = results.merge(commands, on=["source", "run"])
        runs["machines"] = runs.groupby(["benchmark", "parameters"])["machine"].transform("nunique")
        runs = runs.sort_values(["machines", "threads"], ascending=[False, True], kind="stable")
        headings = {"benchmark": "Benchmark", "machines": "Machines", "command": "Command"}
        return words.headed(runs.drop_duplicates("benchmark"), headings)
