"""Every column of the page's tables: its heading, and how it is rounded."""

from typing import NamedTuple

READING = -1  # four significant figures: a median has digits that no reading supports


class Column(NamedTuple):
    heading: str
    decimals: int | None = None
    is_cited: bool = False  # it links to the lines of the row's `repeats`


COLUMNS = {
    # What a row is about
    "setup": Column("Set-up"),
    "result": Column("Result"),
    "benchmark": Column("Benchmark"),
    "group": Column("Group"),
    "unit": Column("Unit"),
    "threads": Column("Threads", 0),
    "rate": Column("Offered rate", READING),
    "cores": Column("Cores", 0),
    "binding": Column("Binding"),
    # What was measured
    "median": Column("Median", READING, is_cited=True),
    "low": Column("Low", READING),
    "high": Column("High", READING),
    "n": Column("Runs", 0),
    "trials": Column("Trials", 0),
    "latency_ms": Column("Latency (ms)", READING, is_cited=True),
    "single": Column("One thread", READING),
    "peak": Column("Peak", READING),
    "peak_at": Column("Peak at", 0),
    "knee_at": Column("Knee at", 0),
    "saturates": Column("Saturates"),
    "per_core": Column("Per core", READING),
    "per_price": Column("Per unit of price", READING, is_cited=True),
    "group_median": Column("Group's median", READING),
    "machines": Column("Machines", 0),
    "members": Column("Members"),
    # What was decided
    "speedup": Column("Speed-up"),
    "interval": Column("95% interval"),
    "p_adjusted": Column("Adjusted p", 3),
    "verdict": Column("Verdict"),
    "machine_verdict": Column("Speed-up"),
    "core_verdict": Column("Speed-up per core"),
    "price_verdict": Column("Speed-up per price"),
    "score": Column("Score", 3),
    "reason": Column("Reason"),
    "differs": Column("What differs in its logs"),
    "others": Column("Other results", 0),
    # What to buy
    "servers": Column("Servers", 0, is_cited=True),
    "servers_at_worst": Column("Servers, by the worst trial", 0, is_cited=True),
    "cost": Column("Cost", READING, is_cited=True),
    "price": Column("Price"),
    "limit_ms": Column("From a limit of (ms)", READING),
    "rival": Column("Next choice"),
    "rival_cost": Column("Its cost", READING),
    "is_sure": Column("A sure choice"),
    # Why
    "figure": Column("Figure"),
    "baseline_value": Column("Baseline"),
    "own_value": Column("Own"),
    "ratio": Column("Ratio"),
    # Remarks
    "code": Column("Pitfall"),
    "message": Column("What was found"),
    "note": Column("Note"),
    "flags": Column("Flags"),
    "where": Column("Source"),
    "subject": Column("For"),
    "needs": Column("You need"),
    "run_on": Column("Run on"),
    "command": Column("Command"),
}
