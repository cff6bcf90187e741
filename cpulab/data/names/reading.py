"""From the paths and headings of a folder's runs to what they say."""

import re
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from cpulab.data.dates import date_in
from cpulab.data.names import configs, factors, machines, words
from cpulab.data.names.runs import Run, grouped
from cpulab.data.names.templates import Template
from cpulab.data.sheets import Note, warning
from cpulab_parsers import LogError

_BARE_NUMBER = re.compile(r"(?:^|([^\W_]*)[-_.])(\d+)(?![^-_.])")  # with the word before it


def read_names(
    runs: Sequence[Run],
    logs: pd.DataFrame,
    homes: Mapping[str, tuple[str, str]],
    ids: Collection[str],
    template: Template | None,
) -> tuple[pd.DataFrame, list[Note]]:
    """The `logs` with their machines and configs, and any warnings. The `runs` are filled in too.

    `homes` has the folder and the path of each log that no logs.csv lists, and `ids` are those of
    machines.csv.
    """
    files = {source: Run(source) for source in logs["path"].tolist()}
    everything = [*files.values(), *runs]
    rows = logs[["path", "machine", "config"]].to_numpy(object, na_value=None).tolist()
    stated = {path: (machine, config) for path, machine, config in rows if path not in homes}
    for run in everything:
        run.path = homes[run.source][1] if run.source in homes else run.source
        run.machine, run.config = stated.get(run.source, (None, None))
    _read_marks(everything, runs)
    _find_hosts(runs, stated, ids)

    free = [run for run in everything if run.source in homes]
    notes = _apply(template, free) if template else []
    hosted = {run: list(run.parts) for run in runs if run.host}
    machines.name_by_ids([run for run in free if not run.machine], ids)
    unnamed = [run for run in free if not run.machine]
    for folder, own in grouped(unnamed, lambda run: homes[run.source][0]).items():
        machines.name_by_layout(own, folder)
    for run in everything:
        run.machine = run.host or run.machine
        run.parts = [] if run.source in stated else hosted.get(run, run.parts)
        run.headings = [] if run.source in stated and run.config else _own_headings(run)
    configs.name_configs(everything)
    _promote_headings([run for run in unnamed if run.number is not None])
    _name_files(files, runs)

    setups = [(file.machine, file.config) for file in files.values()]
    return logs.assign(**pd.DataFrame(setups, logs.index, ["machine", "config"], "str")), notes


def _read_marks(everything: Sequence[Run], runs: Sequence[Run]) -> None:
    """Fill in dates and warm-ups, and the parts of each path that are left."""
    loads = {
        source: frozenset(load for run in own for load in run.loads)
        for source, own in grouped(runs, lambda run: run.source).items()
    }
    any_load = frozenset().union(*loads.values())
    measured = {run.source for run in runs if run.work}
    for source, own in grouped(everything, lambda run: run.source).items():
        path = own[0].path
        shown = loads[source] if source in measured else any_load
        parts = [words.unmarked(part, shown) for part in words.stem(path).split("/")]
        date, is_warm_up = date_in(path), any(map(words.is_warm_up, path.split("/")))
        for run in own:
            run.parts = list(filter(None, parts))
            run.date = run.date or date_in(" ".join(run.headings)) or date
            if run.work:
                run.warm_up = is_warm_up or any(map(words.is_warm_up, run.headings))
    _keep_some_results(runs)
    _drop_bare_loads(everything, {source: loads[source] for source in measured})
    for depth in reversed(range(max((len(run.parts) for run in everything), default=0))):
        reaching = [run for run in everything if depth < len(run.parts)]
        stems = factors.counted({run.parts[depth] for run in reaching}, may_be_hosts=True)
        for run in reaching:
            part = stems.get(run.parts[depth], run.parts[depth])
            run.parts[depth : depth + 1] = [part] if part else []


def _keep_some_results(runs: Sequence[Run]) -> None:
    """A heading holds until the next. If a log has no other, only its first run warmed up."""
    for own in grouped((run for run in runs if run.work), lambda r: (r.source, r.host)).values():
        is_all_warm_up = all(run.warm_up and run.headings == own[0].headings for run in own)
        for run in own[1:] if is_all_warm_up and not words.is_warm_up(own[0].path) else ():
            run.warm_up = False


def _drop_bare_loads(everything: Sequence[Run], loads: dict[str, frozenset[int]]) -> None:
    """Remove the 8 of oltp_8.log, if every measured log's name has its load, and those vary."""

    def without_load(run: Run) -> list[str]:
        for depth, part in reversed(list(enumerate(run.parts))):
            for match in reversed(list(_BARE_NUMBER.finditer(part))):
                if int(match[2]) in loads[run.source] and not words.HOST.fullmatch(match[1] or ""):
                    rest = part[: max(match.start(2) - 1, 0)] + part[match.end() :]
                    return [*run.parts[:depth], rest.strip("-_."), *run.parts[depth + 1 :]]
        return []

    runs = [run for run in everything if loads.get(run.source)]
    if len(set(loads.values())) > 1 and all(map(without_load, runs)):
        for run in runs:
            run.parts = list(filter(None, without_load(run)))


def _find_hosts(runs: Sequence[Run], stated: Mapping[str, object], ids: Collection[str]) -> None:
    """Keep `host` only where it is the machine: in a log of several, or as one of those.

    A heading such as `Server: alder`, or an id of machines.csv, names a host as a prefix does.
    """
    for run in runs:
        if not run.host and run.source not in stated:
            named = (words.machine_in(text) or text * (text in ids) for text in run.headings)
            run.host = next(filter(None, named), None)
    # Logs whose names say nothing, such as run1.log and run2.log, are as one log.
    places = grouped(runs, lambda run: (run.source in stated or any(run.parts)) and run.source)
    shared = ({run.host for run in own} - {None} for own in places.values())
    fleet = {host for hosts in shared if len(hosts) > 1 for host in hosts}
    for run in runs:
        run.host = run.host if run.host in fleet else None


def _apply(template: Template, runs: Sequence[Run]) -> list[Note]:
    """Name the runs that the template fits, and return a warning for each other log."""
    misfits, fitted = [], []
    for source, own in grouped(runs, lambda run: run.source).items():
        measured = [run for run in own if run.work]
        if (fields := template.fit(source)) is None:
            misfits += [source] if measured else []
            continue
        fitted += measured
        times_several = len({run.command for run in own} - {None}) > 1
        for run in own:
            run.machine, run.config, run.parts = fields.get("machine"), fields.get("config"), []
            run.threads = int(fields["threads"]) if "threads" in fields else None
            if run.work and (run.command is None or not times_several):
                run.benchmark = fields.get("benchmark")
            run.settings += (run.benchmark, run.threads)
    if misfits and not fitted:
        raise LogError(f"--names fits no log. For {misfits[0]}: {template.why_not(misfits[0])}")
    _join_commands([run for run in fitted if run.command is not None], "*" in template.text)
    causes = {source: f"{template.why_not(source)}; it was named as usual" for source in misfits}
    return [warning(source, "misfit-name", cause) for source, cause in causes.items()]


def _join_commands(timed: Sequence[Run], has_ignored_parts: bool) -> None:
    """Make one work of commands that each have a file, so that ./app-O0 meets ./app-O2.

    But a set-up's build.log and zip.log, which only an ignored part tells apart, stay two.
    """
    places = grouped(
        timed,
        lambda run: (run.machine, run.config, run.threads) if has_ignored_parts else run.source,
    )
    commands = {run.command for run in timed}
    is_one_each = all(len({run.command for run in own}) == 1 for own in places.values())
    if is_one_each and (len(commands) > 1 or "" in commands):
        for run in timed:
            run.benchmark = run.benchmark or "command"


def _own_headings(run: Run) -> list[str]:
    """The headings, less their marks and the machine's name."""
    kept = []
    for heading in run.headings:
        if heading == run.machine or words.machine_in(heading):
            continue
        text = words.unmarked(heading, frozenset(run.loads))
        if run.machine and words.has_name(text, run.machine):
            text = words.name_pattern(run.machine).sub("", text)
        kept.append(words.without_label(text.strip("-_:, ")))
    return list(filter(None, kept))


def _promote_headings(runs: Sequence[Run]) -> None:
    """In a lone results.md whose every run has a heading, the headings are the machines."""
    if len({run.machine for run in runs}) == 1 and all(run.config for run in runs):
        machine = str(runs[0].machine)
        if factors.says_nothing(machine, runs[0]) and len({run.source for run in runs}) == 1:
            for run in runs:
                run.machine, run.config = run.config, None


def _name_files(files: dict[str, Run], runs: Sequence[Run]) -> None:
    """Give a file, and the descriptions in it, the set-up of its measurements, if they have one."""
    for source, own in grouped(runs, lambda run: run.source).items():
        own = [run for run in own if not run.host]
        setups = {(run.machine, run.config) for run in [r for r in own if r.counts] or own}
        if len(setups) == 1:
            [setup] = setups
            for run in (files[source], *own):
                run.machine, run.config = setup
