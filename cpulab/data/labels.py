"""Whose each row is: the `machine` and `config` columns, which `load` and `parse` add alike."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import cpulab_parsers as parsers
from cpulab.data.inputs import Inputs
from cpulab.data.names.reading import read_names
from cpulab.data.names.runs import Run, cells, runs_in, stated_values
from cpulab.data.names.templates import Template
from cpulab.data.sheets import warning

LABELS = ["machine", "config"]
# What a run's name says of it, beyond whose it is. Only `runs` has these columns.
RUN_LABELS = {"warm_up": "bool", "named_benchmark": "category", "named_threads": "Int64"}


def category(values: Any) -> pd.Categorical:
    """Texts, or None, as a column of labels."""
    return pd.Categorical(pd.array(values, "str"))


_NO_ROWS = category([])


def setup_name(machine: str, config: object) -> str:
    """The name of a machine in a config: "db1:tuned", or "db1" where there is none."""
    return f"{machine}:{config}" if isinstance(config, str) else machine


def with_setup(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with a `setup` column after `config`, if it has `machine` and `config`.

    A row of no machine, such as a diagnostic about a manifest, has the empty text.
    """
    if "machine" not in frame or "config" not in frame:
        return frame
    result, setups = frame.drop(columns="setup", errors="ignore"), _NO_ROWS
    if len(frame):  # each distinct pair is spelt once, as a table may have millions of rows
        pairs, ids = distinct(frame, LABELS)
        setups = category([setup_name(m or "", config) for m, config in cells(pairs)]).take(ids)
    result.insert(list(result).index("config") + 1, "setup", setups)
    return result


def with_run_labels(runs: pd.DataFrame) -> pd.DataFrame:
    """The table `runs` with every column of `RUN_LABELS`, at its end."""
    runs = runs.reindex(columns=[*(name for name in runs if name not in RUN_LABELS), *RUN_LABELS])
    benchmarks = category(runs["named_benchmark"])
    runs = runs.assign(warm_up=runs["warm_up"].eq(True), named_benchmark=benchmarks)
    return runs.astype(RUN_LABELS)


def distinct(frame: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct rows of these columns, in order, and which of them each row has."""
    ids = frame.groupby(columns, dropna=False, sort=False).ngroup().to_numpy()
    first = ~pd.Series(ids).duplicated().to_numpy()
    return frame.loc[first, columns].reset_index(drop=True), ids


def empty(name: str) -> pd.DataFrame:
    """A table with its labels and columns, and no rows."""
    return _empty(name).copy(deep=False)


@cache  # most tables are empty, and labelling one costs as much as parsing twenty logs
def _empty(name: str) -> pd.DataFrame:
    frame = pd.concat([pd.DataFrame(dict.fromkeys(LABELS, _NO_ROWS)), parsers.empty(name)], axis=1)
    return with_run_labels(frame) if name == "runs" else frame


class Labels:
    """The machine and config of each log, and of the runs that differ from their log.

    The rows that an `unreadable` log gave before it failed are dropped.
    """

    def __init__(
        self, logs: pd.DataFrame, runs: Sequence[Run] = (), unreadable: Collection[str] = ()
    ) -> None:
        self.logs, self._unreadable = logs, unreadable
        self._stated = {row["path"]: row for row in stated_values(logs)}
        self._bindings = [name for name in ("cpus", "mem_nodes") if logs[name].notna().any()]
        self._runs = {(run.source, run.number): run for run in runs}
        self._hosted = {run.source for run in runs if run.host}
        # The runs whose set-up is not their log's: those of several hosts or headings.
        self._apart = {
            key: setup
            for key, run in self._runs.items()
            if (setup := {"machine": run.machine, "config": run.config}) != self.of_log(run.source)
        }

    def of_log(self, source: str) -> dict[str, Any]:
        """A log's machine and config."""
        row = self._stated.get(source, {})
        return {"machine": row.get("machine"), "config": row.get("config")}

    def apply(self, name: str, frame: pd.DataFrame) -> pd.DataFrame:
        """A parsed table, with `machine` and `config` before its columns.

        A binding that logs.csv states fills in for one that the log does not show.
        """
        if self._unreadable and len(frame):
            is_kept = ~frame["source"].isin(self._unreadable)
            is_kept |= frame["code"] == "unreadable" if name == "diagnostics" else False
            frame = parsers.conform(name, frame[is_kept].reset_index(drop=True))
        if frame.empty:
            return empty(name)
        sources = frame["source"].array
        logs = [self._stated.get(source, {}) for source in sources.categories.tolist()]
        owners, ids = self._owners(name, frame) if self._apart else (logs, sources.codes)
        labels = {label: category([row.get(label) for row in owners]).take(ids) for label in LABELS}
        columns = [pd.DataFrame(labels, frame.index), frame[list(parsers.SCHEMAS[name])]]
        labelled = pd.concat(columns, axis=1)
        for column in filter(frame.__contains__, self._bindings):
            stated = np.array([row.get(column) for row in logs], object)[sources.codes]
            labelled[column] = category(frame[column].astype(object).where(pd.notna, stated))
        return self._describe(labelled) if name == "runs" else labelled

    def changes(self, before: "Labels") -> set[str]:
        """The sources whose rows these labels and those `before` do not label alike."""
        moved = (path for path in self._stated if self.of_log(path) != before.of_log(path))
        return {*moved, *(source for source, _ in self._apart), *self._unreadable}

    def _owners(self, name: str, frame: pd.DataFrame) -> tuple[list[dict[str, Any]], np.ndarray]:
        """The set-up of each run in a table, and which of them each row has."""

        def owner(source: str, run: int | None, host: str | None = None) -> dict[str, Any]:
            is_hosts = host and source in self._hosted  # a diagnostic of a host that gave no run
            usual = {"machine": host} if is_hosts else self.of_log(source)
            return self._apart.get((source, run), usual)

        keys, ids = distinct(frame, ["source", "run", *["host"] * (name == "diagnostics")])
        return [owner(*key) for key in cells(keys)], ids

    def _describe(self, runs: pd.DataFrame) -> pd.DataFrame:
        """The table `runs` with what their names say of them."""
        if not self._runs:
            return with_run_labels(runs)
        keys = zip(runs["source"].tolist(), runs["run"].tolist(), strict=True)
        named = [self._runs[key] for key in keys]
        return runs.assign(
            date=category([run.date for run in named]),
            warm_up=[run.warm_up for run in named],
            named_benchmark=category([run.benchmark for run in named]),
            named_threads=pd.array([run.threads for run in named], "Int64"),
        )


def work_out(
    parsed: Mapping[str, pd.DataFrame], inputs: Inputs, names: Template | None
) -> tuple[Labels, dict[str, pd.DataFrame]]:
    """The labels of these tables, and by table, the labelled rows that come from no log."""
    diagnostics = parsed["diagnostics"]
    unreadable = set(diagnostics["source"][diagnostics["code"] == "unreadable"])
    readable = [run for run in runs_in(parsed) if run.source not in unreadable]
    logs = read_names(readable, inputs.logs, inputs.homes, set(inputs.machines["id"]), names)
    labels, added, notes = Labels(logs, readable, unreadable), {}, list(inputs.notes)
    measured = (run.source for run in readable if run.work and run.source in inputs.homes)
    for source, cause in names.misfits(list(dict.fromkeys(measured))).items() if names else ():
        notes.append(warning(source, "misfit-name", f"{cause}; it was named as usual"))
    if notes:
        added["diagnostics"] = pd.DataFrame(labels.of_log(note["source"]) | note for note in notes)
    if len(inputs.results):
        added["results"] = inputs.results
        added["runs"] = with_run_labels(inputs.results.assign(tool="results", complete=True))
    for name, rows in added.items():
        rows = rows.assign(**{label: category(rows[label]) for label in LABELS})
        added[name] = parsers.conform(name, rows)[list(empty(name))]
    return labels, added
