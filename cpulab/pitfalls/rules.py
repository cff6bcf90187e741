"""Run every rule over a dataset."""

import pandas as pd

from cpulab.metrics.machines import LABELS, Tables, as_dataset, is_labelled
from cpulab.pitfalls import bindings, counting, likeness, listings, load, memory, ratios, steadiness
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Finding

_RULES = (
    counting.system_wide_counts,
    counting.multiplexing,
    counting.hybrid_counts,
    counting.corrupt_share,
    counting.pid_as_program,
    ratios.aliased_events,
    ratios.meaningless_ratios,
    ratios.missing_denominators,
    load.clock_differs,
    load.impossible_load,
    load.unsaturated_run,
    memory.stream_latency,
    memory.stream_add,
    memory.stream_working_set,
    memory.chase_working_set,
    memory.prefetched_latency,
    bindings.impossible_binding,
    bindings.missing_iterations,
    bindings.remote_memory,
    bindings.shared_cores,
    listings.hidden_numa,
    listings.mixed_configurations,
    listings.virtual_topology,
    likeness.unlike_lat_mem_rd,
    likeness.unlike_sysbench,
    likeness.unequal_work,
    steadiness.unsteady_run,
    steadiness.irregular_intervals,
)
_DTYPES = dict.fromkeys(Finding._fields, "str") | {"line": "int64", "run": "Int64"}


def find(data: Tables) -> pd.DataFrame:
    """The pitfalls in what `cpulab.load` or `cpulab.read` returned, warnings first.

    A row is one pitfall in one log. Its `message` gives the figure at `line`, why it matters and
    what to run. It concerns the `runs` (a list such as "0-3,7") of that `table`; `run` is null if
    there are several. `kernel` and `affects` are set where it concerns only one stream kernel, or
    only some columns.
    """
    evidence = Evidence(as_dataset(data))
    findings = [finding for rule in _RULES for finding in rule(evidence)]
    found = pd.DataFrame(findings, columns=Finding._fields).astype(_DTYPES)
    if not is_labelled(data):
        found[LABELS] = found[LABELS].iloc[:0].reindex(found.index)
    order = ["severity", "machine", "source", "line", "code"]
    return found.sort_values(order, ascending=[False, True, True, True, True], ignore_index=True)
