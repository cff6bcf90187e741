"""From the paths and headings of a folder's runs to what they say."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from cpulab.data.dates import date_in
from cpulab.data.names import configs, machines, words
from cpulab.data.names.runs import Run, cells, grouped
from cpulab.data.names.templates import Template


def read_names(
    runs: Sequence[Run],
    manifest: pd.DataFrame,
    homes: Mapping[str, tuple[str, str]],
    ids: Collection[str],
    template: Template | None,
) -> pd.DataFrame:
    """The manifest of logs, with their machines and configs. The `runs` are filled in too.

    `homes` has the folder and the path of each log that no logs.csv lists, and `ids` are those of
    machines.csv.
    """
    rows = cells(manifest[["path", "machine", "config"]])
    files = [Run(path) for path, _, _ in rows]
    listed = {path: (machine, config) for path, machine, config in rows if path not in homes}
    everything = [*files, *runs]
    for run in everything:
        run.path = homes[run.source][1] if run.source in homes else run.source
        run.machine, run.config = listed.get(run.source, (None, None))
    logs = grouped(everything, lambda run: run.source)
    _read_parts(logs)
    for log in logs.values():
        _read_dates_and_warm_ups(log)
    _find_hosts(runs, listed, ids)

    free = [run for run in everything if run.source in homes]
    if template:
        template.apply(free)
    machines.name_by_ids([run for run in free if not run.machine], ids)
    inferred = [run for run in free if run.tool and not run.machine]
    for folder, inside in grouped(free, lambda run: homes[run.source][0]).items():
        machines.name_by_layout(inside, folder)
    for run in everything:
        run.machine = run.host or run.machine
        parts = () if run.source in listed else run.parts
        run.parts = [words.without_name(part, run.machine) for part in parts]
        run.headings = [] if run.source in listed and run.config else _telling_headings(run)
    configs.name_configs(everything)

    # In a lone results.md whose every run has a heading, the headings are the machines.
    is_lone = len({(run.source, run.machine) for run in inferred}) == 1
    if is_lone and all(run.config and inferred[0].restates(str(run.machine)) for run in inferred):
        for run in inferred:
            run.machine, run.config = run.config, None
    for log in logs.values():
        _settle([run for run in log if not run.host])
    setups = [(file.machine, file.config) for file in files]
    return manifest.assign(**pd.DataFrame(setups, columns=["machine", "config"], dtype="str"))


def _read_parts(logs: Mapping[str, list[Run]]) -> None:
    """Give each run the parts of its path, less what marks a repeat or restates a load."""
    loads = {
        source: frozenset(load for run in log for load in run.loads)
        for source, log in logs.items()
        if any(run.loads or run.level for run in log)
    }
    any_load, paths = frozenset().union(*loads.values()), {}
    for source, log in logs.items():
        path = words.stem(log[0].path)
        # A log with no result shows no load, so its name is believed.
        own = loads[source] if source in loads else any_load | words.spelled_out_loads(path)
        paths[source] = "/".join(words.unmarked(part, own) for part in path.split("/"))
    # The 8 of oltp_8.log is a load if every measured log's name has its load, and those vary.
    bare = {
        name: words.without_bare_load(paths[name], loads[name]) for name in loads if loads[name]
    }
    if len(set(loads.values())) > 1 and all(bare[source] != paths[source] for source in bare):
        paths |= bare
    split = {source: list(filter(None, path.split("/"))) for source, path in paths.items()}
    depths = list(words.by_depth(split, may_be_hosts=True))
    for source, log in logs.items():
        for run in log:
            run.parts = [names[source] for names in depths if names[source]]


def _read_dates_and_warm_ups(log: list[Run]) -> None:
    date, is_warm_up = date_in(log[0].path), any(map(words.is_warm_up, log[0].path.split("/")))
    for run in log:
        run.date = run.date or date_in(" ".join(run.headings)) or date
    for runs in grouped((run for run in log if run.work), lambda run: run.host).values():
        # A heading holds until the next. If a log has no other, only its first run warmed up.
        has_one_heading = all(run.headings == runs[0].headings for run in runs)
        for run in runs[:1] if has_one_heading and not is_warm_up else runs:
            run.warm_up = is_warm_up or any(map(words.is_warm_up, run.headings))


def _find_hosts(runs: Sequence[Run], listed: Collection[str], ids: Collection[str]) -> None:
    """Keep `host` only where it is the machine: in a log of several, or as one of those.

    A heading such as `Server: alder`, or an id of machines.csv, names a host as a prefix does.
    """
    for run in runs:
        if not run.host and run.source not in listed:
            named = (words.machine_in(text) or text * (text in ids) for text in run.headings)
            run.host = next(filter(None, named), None)
    # Logs whose names say nothing, such as run1.log and run2.log, are as one log.
    logs = grouped(runs, lambda run: (run.source in listed or any(run.parts)) and run.source)
    hosts_by_log = ({run.host for run in log} - {None} for log in logs.values())
    fleet = {host for hosts in hosts_by_log if len(hosts) > 1 for host in hosts}
    for run in runs:
        run.host = run.host if run.host in fleet else None


def _telling_headings(run: Run) -> list[str]:
    """A run's headings, less their marks, their labels and the machine's name."""
    kept = []
    for heading in run.headings:
        if heading != run.machine and not words.machine_in(heading):
            text = words.without_name(words.unmarked(heading, frozenset(run.loads)), run.machine)
            kept.append(words.without_label(text.strip("-_:, ")))
    return list(filter(None, kept))


def _settle(log: list[Run]) -> None:
    """Give a file, and the descriptions in it, the set-up of its measurements, if they have one."""
    setups = {(run.machine, run.config) for run in [run for run in log if run.counts] or log[1:]}
    if len(setups) == 1:
        [setup] = setups
        for run in log:
            run.machine, run.config = setup
