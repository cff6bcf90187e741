"""Everything that fails `--fail-on worse`, where the answer has no room for it all."""

from cpulab.report import gate
from cpulab.report.blocks import Section
from cpulab.report.labels import LabelledAnalysis


def build(analysis: LabelledAnalysis) -> Section:
    failures = analysis.answer.failures
    return Section(
        "The gate", findings=[gate.sentence(analysis, f) for f in failures[gate.MAX_SHOWN :]]
    )
