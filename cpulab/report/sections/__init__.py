"""One module a section, each with `build(facts) -> Section`, in the order of the page."""

from cpulab.report.sections import (
    candidates,
    comparison,
    counters,
    fits,
    fleet,
    health,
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
    "comparison": comparison.build,
    "sweeps": sweeps.build,
    "why": why.build,
    "candidates": candidates.build,
    "health": health.build,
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
