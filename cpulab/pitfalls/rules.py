"""Run every rule over a dataset."""

import pandas as pd

from cpulab.data.rows import Tables, as_dataset, is_labelled
from cpulab.pitfalls import (
    bindings,
    collections,
    counting,
    left_out,
    likeness,
    listings,
    load,
    memory,
    ratios,
    steadiness,
)
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Finding

# Each rule, under the table without whose rows it has nothing to judge.
_RULES = {
    "perf_stat": (
        counting.system_wide_counts,
        counting.multiplexing,
        counting.hybrid_counts,
        counting.corrupt_share,
        counting.pid_as_program,
        ratios.aliased_events,
        ratios.meaningless_ratios,
        ratios.missing_denominators,
        load.clock_of_run,
        load.impossible_load,
        load.unsaturated_run,
        likeness.unequal_work,
        bindings.shared_cores_under_perf,
    ),
    "stream": (memory.stream_latency, memory.stream_add),
    "lat_mem_rd": (
        memory.chase_working_set,
        memory.prefetched_latency,
        likeness.unlike_lat_mem_rd,
    ),
    "sysbench": (likeness.unlike_sysbench,),
    "sysbench_intervals": (steadiness.unsteady_run, steadiness.irregular_intervals),
    "pgbench_progress": (steadiness.unsteady_progress,),
    "collection_servers": (collections.unlike_servers,),
    "numa_maps": (bindings.remote_memory,),
    "lscpu": (load.clock_of_listing, listings.hidden_numa, listings.virtual_topology),
    "runs": (
        bindings.impossible_binding,
        bindings.missing_iterations,
        bindings.shared_cores,
        listings.mixed_configurations,
        memory.working_sets,
        left_out.copied_log,
        left_out.failed_run,
        collections.shared_machine,
    ),
}
_DTYPES = dict.fromkeys(Finding._fields, "str") | {"line": "int64", "run": "Int64"}


def find(data: Tables) -> pd.DataFrame:
    """The pitfalls in what `cpulab.load` or `cpulab.read` returned, warnings first.

    A row is one pitfall in one log. Its `message` gives the figure at `line`, why it matters and
    what to run. It concerns the `runs` (a list such as "0-3,7") of that `table`; `run` is null if
    there are several. `kernel` and `affects` are set where it concerns only one stream kernel, or
    only some columns.
    """
    found = find_in(Evidence(as_dataset(data)))
    return found if is_labelled(data) else found.assign(machine=pd.Series(None, found.index, "str"))


def find_in(evidence: Evidence) -> pd.DataFrame:
    rules = [rule for table, rules in _RULES.items() if len(evidence.data[table]) for rule in rules]
    findings = [finding for rule in rules for finding in rule(evidence)]
    found = pd.DataFrame(findings, columns=Finding._fields).astype(_DTYPES)
    order = ["severity", "machine", "source", "line", "code"]
    return found.sort_values(order, ascending=[False, True, True, True, True], ignore_index=True)
