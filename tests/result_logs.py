"""Runs as logs, and what their results may be taken for."""

from cpulab.results import comparable_keys, repeat_key, sweep_key


def ran(command, output, **changes):
    """A command and its output. Each change is a pair of an old text and the new one."""
    for old, new in changes.values():
        assert old in output
        output = output.replace(old, new)
    return f"$ {command}\n{output}"


def likeness(result, other):
    """The closest relation of two results: repeats, comparable, sweep or unlike."""
    if repeat_key(result) == repeat_key(other):
        return "repeats"
    if set(comparable_keys(result)) & set(comparable_keys(other)):
        return "comparable"
    is_sound = not (result.exclusion_reason or other.exclusion_reason)
    return "sweep" if is_sound and sweep_key(result) == sweep_key(other) else "unlike"


HEAD = """\
sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)
Running the test with following options:
Number of threads: {threads}
{settings}
"""
GENERAL = """\
General statistics:
    total time:                          {seconds:.4f}s
    total number of events:              {events}
Latency (ms):
         min:                                    1.00
         max:                                   20.00
         95th percentile:                        {p95:.2f}
Threads fairness:
    events (avg/stddev):           {each:.4f}/0.00
"""
SQL = """\
SQL statistics:
    transactions:                        {events}  ({tps:.2f} per sec.)
    queries:                             {queries} ({qps:.2f} per sec.)
    ignored errors:                      37     (3.70 per sec.)
    reconnects:                          0      (0.00 per sec.)
"""


def head(settings="", threads=4):
    return HEAD.format(threads=threads, settings=settings)


def general(events=1000, seconds=10, p95=5, threads=4):
    return GENERAL.format(events=events, seconds=seconds, p95=p95, each=events / threads)


def sql(tps=100, span=10, **more):
    events = tps * span
    return SQL.format(events=events, queries=20 * events, tps=tps, qps=20 * tps) + general(
        events, **more
    )


def oltp(options="", settings="", threads=4):
    output = head(settings, threads) + sql(threads=threads)
    return ran(f"sysbench oltp_read_write {options} run", output)
