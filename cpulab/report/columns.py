"""The headings of the page's columns, and how they are rounded."""

from typing import NamedTuple


class Column(NamedTuple):
    heading: str
    decimals: int | None = None  # by default four figures: a median has more than any reading
    is_cited: bool = False  # it links to the lines of the row's `repeats`


def column(key: str) -> Column:
    """The column of this key. Most are headed by the key itself, in words."""
    return _COLUMNS.get(key) or Column(key.replace("_", " ").capitalize())


_COLUMNS = {
    # What a row is about
    "setup": Column("Set-up"),
    "rate": Column("Offered rate"),
    # What was measured
    "median": Column("Median", is_cited=True),
    "n": Column("Runs", 0),
    "latency_ms": Column("Latency (ms)", is_cited=True),
    "single": Column("One thread"),
    "per_machine": Column("Per machine", is_cited=True),
    "per_price": Column("Per unit of price", is_cited=True),
    "group_median": Column("Group's median"),
    # What was decided
    "speedup": Column("Speed-up"),
    "interval": Column("95% interval"),
    "p_adjusted": Column("Adjusted p", 3),
    "per_machine_verdict": Column("Speed-up"),
    "per_core_verdict": Column("Speed-up per core"),
    "per_price_verdict": Column("Speed-up per price"),
    "score": Column("Score", 3),
    "differs": Column("What differs in its logs"),
    "others": Column("Other results", 0),
    # What to buy
    "servers": Column("Servers", 0, is_cited=True),
    "servers_at_worst": Column("Servers, by the worst trial", 0, is_cited=True),
    "cost": Column("Cost", is_cited=True),
    "limit_ms": Column("From a limit of (ms)"),
    "rival": Column("Next choice"),
    "rival_cost": Column("Its cost"),
    # Predictions, and the public servers
    "servers_range": Column("Servers, range"),
    "cost_range": Column("Cost, range"),
    "error_pct": Column("Error (%)", 0),
    "is_inside": Column("Inside the interval"),
    "redis_rps": Column("Redis", 2),
    "web_rps": Column("Web server", 2),
    "pgbench_tpm": Column("PostgreSQL", 2),
    "guessed": Column("Of these, predicted"),
    "public_ratio": Column("Ratio", 2),
    # Why
    "baseline_value": Column("Baseline"),
    "own_value": Column("Own"),
    # The machines, their caches and their memory
    "model_name": Column("Processor"),
    "logical_cpus": Column("Threads", 0),
    "numa_nodes": Column("NUMA nodes"),
    "nominal_ghz": Column("Clock on the label (GHz)", 2),
    "caches": Column("Caches (one of each)"),
    "memory_gib": Column("Memory (GiB)", 0),
    "latency_ns": Column("Latency (ns)", 1),
    "size_measured": Column("Size on the curve"),
    "size_listed": Column("Size in lscpu"),
    "pairs": Column("Pairs measured", 0),
    "remote": Column("Slowest remote"),
    "remote_ratio": Column("Remote over local", 2),
    "cpu_node": Column("CPU node", 0),
    "mem_node": Column("Memory node", 0),
    "share_pct": Column("Share (%)", 1),
    # Counters and intervals
    "elapsed_s": Column("Elapsed (s)", 2),
    "ipc": Column("IPC", 2),
    "ghz": Column("Clock (GHz)", 2),
    "busy_cpus": Column("Busy CPUs", 2),
    "branch_miss_pct": Column("Branch misses (%)", 2),
    "l1d_mpki": Column("L1d MPKI", 2),
    "l1i_mpki": Column("L1i MPKI", 2),
    "llc_mpki": Column("LLC MPKI", 2),
    "cache_mpki": Column("Cache MPKI", 2),
    "dtlb_mpki": Column("dTLB MPKI", 2),
    "itlb_mpki": Column("iTLB MPKI", 2),
    "frontend_stall_pct": Column("Front-end stalls (%)", 2),
    "backend_stall_pct": Column("Back-end stalls (%)", 2),
    "min": Column("Lowest"),
    "max": Column("Highest"),
    "cv_pct": Column("Variation (%)", 1),
    # Scaling and fits
    "factor": Column("SMT factor", 2),
    "assumed": Column("Rule of thumb", 1),
    "is_clear": Column("A clear difference"),
    "count": Column("Cores or threads", 0),
    "efficiency_pct": Column("Efficiency at the top (%)", 0),
    "sigma": Column("Serial share σ"),
    "kappa": Column("Coherence κ"),
    "environment": Column("Run with"),
    "k": Column("k [95% interval]"),
    "loo": Column("LOO error", 3),
    "loo_linear": Column("LOO if linear", 3),
    "simpler": Column("Best simpler model"),
    "rt_ns": Column("RT (ns)", 2),
    "ghz_basis": Column("Clock from"),
    "residual_pct": Column("Residual (%)", 1),
    # Remarks
    "code": Column("Pitfall"),
    "message": Column("What was found"),
    "where": Column("Source"),
    "subject": Column("For"),
    "needs": Column("You need"),
}
