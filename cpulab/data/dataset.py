"""The tidy tables of many logs, with what is known of their machines."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import pandas as pd

import cpulab_parsers as parsers
from cpulab.data import labels, manifests
from cpulab.data.listings import FACTS, Listings
from cpulab.data.names.layout import Layout
from cpulab.data.names.runs import stated_values
from cpulab.data.topology import Topology
from cpulab_parsers import LogError

_FILLED = {name.replace("logical_cpus", "vcpus"): dtype for name, dtype in FACTS.items()}


class Dataset(Mapping[str, pd.DataFrame]):
    """A mapping from table name to frame, each with `machine`, `config` and `setup` columns.

    `setup` is "machine" or "machine:config". Group on it: `config` is often null.

    Beside the tables it has `machines` (indexed by id), `declared` (the same, as machines.csv
    alone gives it), `logs` (one row a file) and `published` (tables with no log, by name).
    """

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        logs: pd.DataFrame,
        machines: pd.DataFrame,
        published: Mapping[str, pd.DataFrame] | None = None,
    ) -> None:
        """`machines` has an `id` column; machines that only the logs name are added to it."""
        self._tables = dict(tables)
        if "warm_up" not in tables["runs"]:
            self._tables["runs"] = labels.with_run_labels(tables["runs"])
        self._with_setup: dict[str, pd.DataFrame] = {}
        # Internal: it shows which tables have rows, without the cost of labelling them all.
        self.row_counts = {name: len(rows) for name, rows in tables.items() if len(rows)}
        self.logs = logs
        self.published = {
            name: labels.with_setup(frame) for name, frame in (published or {}).items()
        }
        measured = self._tables["runs"]["machine"].dropna().unique()
        ids = pd.Index(dict.fromkeys([*machines["id"], *measured]), name="id", dtype="str")
        self.declared = manifests.typed_machines(machines).set_index("id").reindex(ids)
        self.declared["display_name"] = self.declared["display_name"].fillna(ids.to_series())

    @cached_property
    def machines(self) -> pd.DataFrame:
        """machines.csv by id, with its gaps filled where all of a machine's listings agree."""
        rows = []
        for machine, given in zip(self.declared.index, stated_values(self.declared), strict=True):
            shown = self.listings.agreed(machine)
            rows.append(shown | {"vcpus": shown.get("logical_cpus")} | given)
        filled = pd.DataFrame(rows, self.declared.index, list(_FILLED), dtype=object)
        # A column that cpulab does not check may hold anything, such as "2 of 4".
        return self.declared.assign(**filled.astype(_FILLED, errors="ignore"))

    def _manifest(self) -> pd.DataFrame:
        """`machines` with any changes that a caller made, less what the listings filled in."""
        filled = self.machines.columns.intersection(list(_FILLED))
        return self.machines.assign(**self.declared.reindex(columns=filled))

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            raise KeyError(f"no table {name!r}; the tables are {', '.join(self._tables)}")
        if name not in self._with_setup:
            self._with_setup[name] = labels.with_setup(self._tables[name])
        # A shallow copy: a caller's new columns must not reach the next caller.
        return self._with_setup[name].copy(deep=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        runs = self._tables["runs"]
        counts = ", ".join(f"{name} {size}" for name, size in self.row_counts.items())
        machines = runs["machine"].nunique()
        return f"<Dataset of {len(self.logs)} logs from {machines} machines; rows: {counts}>"

    @cached_property
    def layout(self) -> Layout:
        """How the folder was read: its machines, configs, repeats and loads."""
        return Layout.of(self._tables)

    @property
    def names(self) -> dict[str, str]:
        """The display name of each machine, by id."""
        return self.machines["display_name"].to_dict()

    def contents(self) -> pd.DataFrame:
        """Each table that has rows: how many, from how many logs, and a checksum of its values."""
        rows = {}
        for name, size in self.row_counts.items():
            hashes = pd.util.hash_pandas_object(frame := self._tables[name], index=False)
            checksum = hashlib.sha256(hashes.to_numpy()).hexdigest()[:12]
            rows[name] = (size, *frame[["machine", "source"]].nunique(), checksum)
        columns = ["rows", "machines", "logs", "checksum"]
        return pd.DataFrame(rows.values(), pd.Index(rows, name="table"), columns)

    def credits(self, sources: Iterable[str]) -> list[str]:
        """Whose measurements these logs hold, by the `credit` columns of the three manifests."""
        runs, results = (self._tables[name] for name in ("runs", "results"))
        wanted = set(sources)
        machines = runs.loc[runs["source"].isin(wanted), "machine"]
        stated = (
            self.logs[self.logs["path"].isin(wanted)],
            results[results["source"].isin(wanted)],
            self.machines[self.machines.index.isin(machines)],
        )
        return sorted(
            {str(name) for rows in stated if "credit" in rows for name in rows["credit"].dropna()}
        )

    def topology(
        self, machine: str, config: str | None = None, source: str | None = None
    ) -> Topology | None:
        """The topology that a run had, or None if no log shows it.

        It comes from the run's own file (`source`), else from its machine and config, else from
        the machine's logs with no config, else from the machine's only topology, else from
        machines.csv. Of listings that disagree, it is the commonest that the log's bindings fit.
        """
        found = self.listings.candidates(machine, None if pd.isna(config) else config, source)
        return found[0] if found else None

    @cached_property
    def listings(self) -> Listings:
        """The index behind `topology`; internal."""
        return Listings(self._tables, self.declared)

    def across(
        self,
        frame: pd.DataFrame,
        values: str | Mapping[str, str],
        *,
        rows: str | None = None,
        columns: str | Sequence[str] = "machine",
    ) -> pd.DataFrame:
        """Lay a tidy frame out as a person would, with machines across under their names.

        The rows are either the values of the column `rows`, or, with `values` given as
        `{column: label}`, one for each quantity. Everything stays in the frame's order.
        """
        keys = frame[[columns] if isinstance(columns, str) else list(columns)].astype(object)
        if "machine" in keys:
            keys["machine"] = keys["machine"].replace(self.names)
        headings = [", ".join(map(str, key.dropna())) for _, key in keys.iterrows()]
        if not isinstance(values, str):
            labels = pd.Index(list(values.values()), dtype=object)  # they may be `Message`s
            return frame[list(values)].set_axis(headings).astype(object).T.set_axis(labels)
        if rows is None:
            raise ValueError("give `rows`, or `values` as {column: label}")
        table = frame.assign(_heading=headings).pivot(index=rows, columns="_heading", values=values)
        order = {"index": frame[rows].unique(), "columns": list(dict.fromkeys(headings))}
        return table.reindex(**order).rename_axis(index=rows, columns=keys.columns[0])

    def select(self, machines: str | Iterable[str]) -> "Dataset":
        """The logs of these machines alone."""
        ids = [machines] if isinstance(machines, str) else list(machines)
        if unknown := [machine for machine in ids if machine not in self.machines.index]:
            raise KeyError(f"no machine {unknown[0]!r}; there are {', '.join(self.machines.index)}")

        def theirs(frame: pd.DataFrame) -> pd.DataFrame:
            return parsers.concat([frame[frame["machine"].isin(ids)]])  # less unused categories

        tables = {name: theirs(rows) if len(rows) else rows for name, rows in self._tables.items()}
        # A log of many hosts is listed under none of them.
        sources = tables["runs"]["source"]
        is_theirs = self.logs["machine"].isin(ids) | self.logs["path"].isin(sources)
        return Dataset(
            tables,
            self.logs[is_theirs].reset_index(drop=True),
            self._manifest().loc[ids].reset_index(),
            {name: theirs(rows) for name, rows in self.published.items() if "machine" in rows},
        )

    def combine(self, other: "Dataset") -> "Dataset":
        """Both datasets as one. Two machines with one id would be pooled, so that is refused."""
        if shared := sorted(set(self.machines.index) & set(other.machines.index)):
            raise LogError(f"both datasets have a machine {shared[0]!r}: give yours another id")
        return Dataset(
            {name: parsers.concat([self._tables[name], other._tables[name]]) for name in self},
            pd.concat([self.logs, other.logs], ignore_index=True),
            pd.concat([self._manifest(), other._manifest()]).reset_index(),
            other.published | self.published,
        )
