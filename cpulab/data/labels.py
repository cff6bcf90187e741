"""Whose each row is: the `machine` and `config` columns."""

from functools import cache

import numpy as np
import pandas as pd

import cpulab_parsers as parsers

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
    """The table `runs` with every column of `RUN_LABELS`."""
    blank = {"warm_up": False, "named_benchmark": pd.Series(dtype="str"), "named_threads": None}
    missing = {column: blank[column] for column in RUN_LABELS if column not in runs}
    return runs.assign(**missing).astype(RUN_LABELS)


def empty(name: str) -> pd.DataFrame:
    """A table with its labels and columns, and no rows."""
    return _empty(name).copy(deep=False)


@cache  # most tables are empty, and labelling one costs as much as parsing twenty logs
def _empty(name: str) -> pd.DataFrame:
    return pd.concat([_NO_LABELS, parsers.empty(name)], axis=1)


def label_rows(name: str, frame: pd.DataFrame, logs: pd.DataFrame) -> pd.DataFrame:
    """Put `machine` and `config` before a table's columns, and fill in stated bindings.

    A binding on the log's own command line wins over the manifest's.
    """
    if frame.empty:
        return empty(name)
    sources = frame["source"].cat
    stated = logs.set_index("path").reindex(sources.categories)

    def for_each_row(column: str) -> pd.Series:
        values = pd.Categorical(stated[column]).take(sources.codes.to_numpy(), allow_fill=True)
        return pd.Series(values, index=frame.index, name=column)

    labelled = pd.concat([for_each_row("machine"), for_each_row("config"), frame], axis=1)
    for column in ("cpus", "mem_nodes"):
        if column in frame and stated[column].notna().any():
            printed = frame[column].astype("str")
            labelled[column] = printed.fillna(for_each_row(column).astype("str")).astype("category")
    return labelled


def hosted_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """The `source`, `run` and `host` of each run whose machine is its host, not its file's.

    Those are the runs of a log with several hosts, and of any other log from one of those hosts.
    """
    named = runs.loc[runs["host"].notna(), ["source", "run", "host"]]
    named = named.astype({"source": "str", "host": "str"})
    among_others = named.groupby("source")["host"].transform("nunique") > 1
    return named[named["host"].isin(named.loc[among_others, "host"])]


def label_hosts(name: str, frame: pd.DataFrame, hosted: pd.DataFrame) -> pd.DataFrame:
    """Give the rows of `hosted_runs` in a labelled table their host as `machine`."""
    if frame.empty or hosted.empty:
        return frame
    if name == "diagnostics":  # some concern a host that gave no run
        hosts = frame["host"].astype("str").where(frame["source"].isin(hosted["source"]))
    else:
        runs = frame[["source", "run"]].astype({"source": "str"})
        hosts = runs.merge(hosted, how="left")["host"].set_axis(frame.index)
    return frame.assign(machine=hosts.fillna(frame["machine"].astype("str")).astype("category"))
