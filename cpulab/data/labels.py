"""Whose each row is: the `machine` and `config` columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

import cpulab_parsers as parsers
from cpulab.data.names.runs import Run

LABELS = ["machine", "config"]
# What a run's name says of it, beyond whose it is. Only `runs` has these columns.
RUN_LABELS = {"warm_up": "bool", "named_benchmark": "category", "named_threads": "Int64"}

_NO_LABELS = pd.DataFrame(columns=["machine", "config"], dtype="str").astype("category")


def setup_name(machine: str, config: object) -> str:
    """The name of a machine in a config: "db1:tuned", or "db1" where there is none."""
    return f"{machine}:{config}" if isinstance(config, str) else machine


def with_setup(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with a `setup` column after `config`, if it has `machine` and `config`.

    A row of no machine, such as a diagnostic about a manifest, has the empty text.
    """
    if "machine" not in frame or "config" not in frame:
        return frame
    machines, configs = (frame[label].astype("category").cat for label in ("machine", "config"))
    # Each distinct pair is spelt once, as a table may have millions of rows.
    width = len(configs.categories) + 1
    codes, pairs = pd.factorize((machines.codes.astype("int64") + 1) * width + configs.codes + 1)
    machine_of, config_of = ["", *machines.categories], [None, *configs.categories]
    names = [setup_name(machine_of[pair // width], config_of[pair % width]) for pair in pairs]
    setups = pd.Categorical(pd.Index(names, dtype="str")).take(np.asarray(codes))
    result = frame.drop(columns="setup", errors="ignore")
    result.insert(list(result).index("config") + 1, "setup", setups)
    return result


def with_run_labels(runs: pd.DataFrame) -> pd.DataFrame:
    """The table `runs` with every column of `RUN_LABELS`, at its end."""
    blank = {"warm_up": None, "named_benchmark": pd.Series(dtype="str"), "named_threads": None}
    runs = runs.assign(**{column: blank[column] for column in RUN_LABELS if column not in runs})
    runs = runs.assign(warm_up=runs["warm_up"].eq(True)).astype(RUN_LABELS)
    return runs[[*runs.columns.drop(list(RUN_LABELS)), *RUN_LABELS]]


def empty(name: str) -> pd.DataFrame:
    """A table with its labels and columns, and no rows."""
    return _empty(name).copy(deep=False)


@cache  # most tables are empty, and labelling one costs as much as parsing twenty logs
def _empty(name: str) -> pd.DataFrame:
    frame = pd.concat([_NO_LABELS, parsers.empty(name)], axis=1)
    return with_run_labels(frame) if name == "runs" else frame


@dataclass(frozen=True)
class Labels:
    """The machine and config of each log, and of the runs that differ from their log."""

    logs: pd.DataFrame
    runs: Sequence[Run] = ()
    unreadable: Collection[str] = ()  # the rows that these logs gave before they failed go

    def apply(self, name: str, frame: pd.DataFrame) -> pd.DataFrame:
        """A parsed table, with `machine` and `config` before its columns.

        A binding that logs.csv states fills in for one that the log does not show.
        """
        if self.unreadable:
            is_kept = ~frame["source"].isin(self.unreadable)
            is_kept |= frame["code"] == "unreadable" if name == "diagnostics" else False
            frame = parsers.conform(name, frame[is_kept].reset_index(drop=True))
        if frame.empty:
            return empty(name)
        sources = frame["source"].cat
        stated = self.logs.set_index("path").reindex(sources.categories)

        def of_its_log(column: str) -> pd.Series:
            values = pd.Categorical(stated[column]).take(sources.codes.to_numpy(), allow_fill=True)
            return pd.Series(values, frame.index, name=column)

        labelled = pd.concat([*map(of_its_log, LABELS), frame[list(parsers.SCHEMAS[name])]], axis=1)
        for column in ("cpus", "mem_nodes"):
            if column in frame and stated[column].notna().any():
                printed = frame[column].astype("str")
                labelled[column] = _category(printed.fillna(of_its_log(column).astype("str")))
        if len(self._apart):
            labelled = self._relabel(name, labelled)
        return self._describe(labelled) if name == "runs" else labelled

    def changes(self, before: "Labels") -> set[str]:
        """The sources whose rows these labels and those `before` do not label alike."""
        now, then = (labels.logs[LABELS].fillna("") for labels in (self, before))
        moved = self.logs.loc[(now != then).any(axis=1), "path"]
        return {*moved, *self._apart["source"], *self.unreadable}

    @cached_property
    def _apart(self) -> pd.DataFrame:
        """The runs whose set-up is not their log's: those of several hosts or headings."""
        logs = self.logs[["path", *LABELS]].to_numpy(object, na_value=None).tolist()
        setups = {path: (machine, config) for path, machine, config in logs}
        rows = [
            (run.source, run.number, run.machine, run.config)
            for run in self.runs
            if (run.machine, run.config) != setups[run.source]
        ]
        columns = {"source": "str", "run": "Int64", "machine": "str", "config": "str"}
        return pd.DataFrame(rows, columns=list(columns)).astype(columns)

    def _relabel(self, name: str, frame: pd.DataFrame) -> pd.DataFrame:
        keys = frame[["source", "run"]].astype({"source": "str", "run": "Int64"})
        own = keys.merge(self._apart, how="left").set_axis(frame.index)
        if name == "diagnostics":  # some concern a host that gave no run
            hosted = frame["source"].isin([run.source for run in self.runs if run.host])
            own["machine"] = own["machine"].fillna(frame["host"].astype("str").where(hosted))
        labels = own[LABELS].where(own["machine"].notna(), frame[LABELS].astype("str"), axis=0)
        return frame.assign(**{label: _category(labels[label]) for label in LABELS})

    def _describe(self, runs: pd.DataFrame) -> pd.DataFrame:
        """The table `runs` with what their names say of them."""
        if not self.runs:
            return with_run_labels(runs)
        known = {(run.source, run.number): run for run in self.runs}
        named = [known[key] for key in zip(runs["source"], runs["run"], strict=True)]
        return runs.assign(
            date=_category([run.date for run in named]),
            warm_up=[run.warm_up for run in named],
            named_benchmark=_category([run.benchmark for run in named]),
            named_threads=pd.array([run.threads for run in named], "Int64"),
        )


def _category(values: Any) -> pd.Categorical:
    return pd.Categorical(pd.array(values, "str"))
