"""One module a section, each with `build(facts) -> Section`, in the order of the page."""

from cpulab.report.sections import (
    comparison,
    counters,
    fits,
    fleet,
    latency,
    machines,
    numa,
    scaling,
    series,
    sizing,
    sweeps,
    value,
    warnings,
    why,
)

BUILDERS = {
    "sizing": sizing.build,
    "fleet": fleet.build,
    "sweeps": sweeps.build,
    "comparison": comparison.build,
    "why": why.build,
    "warnings": warnings.build,
    "value": value.build,
    "machines": machines.build,
    "scaling": scaling.build,
    "latency": latency.build,
    "numa": numa.build,
    "counters": counters.build,
    "series": series.build,
    "models": fits.build,
}
