"""Print random values as the tools do and read them back; join logs; add noise."""

import json

from hypothesis import example, given, settings
from hypothesis import strategies as st
from parser_samples import SAMPLES, rows, values

import cpulab_parsers as parsers
from cpulab_parsers.text import cpulists

# The digit separator, the decimal mark, and the size of all groups but the last.
LOCALES = [("", ".", 3), ("", ",", 3), (",", ".", 3), (".", ",", 3), ("'", ".", 3), ("’", ".", 3), (" ", ",", 3), ("\u00a0", ",", 3), ("\u202f", ",", 3), (",", ".", 2)]  # fmt: skip
EVENTS = ["cycles", "instructions:u", "L1-dcache-load-misses", "cpu_core/cycles/", "cpu/event=0x3c,umask=0/", "r01d1", "uops_issued.any"]  # fmt: skip
PLACES = [(None, None), ("CPU7", None), ("S1", 16), ("S0-D0-C11", 2), ("N0", 128), ("my-work-812", None)]  # fmt: skip

locales = st.sampled_from(LOCALES)
marks = st.sampled_from(".,")
counts = st.integers(0, 10**15)
hundredths = st.integers(0, 10**9).map(lambda number: number / 100)
shares = st.integers(0, 10_000).map(lambda number: number / 100)
readings = st.lists(
    st.tuples(st.sampled_from(EVENTS), counts, shares)
    | st.tuples(st.just("task-clock"), hundredths, shares),
    min_size=1,
    unique_by=lambda reading: reading[0],
)
samples = st.sampled_from(list(SAMPLES.values()))


def spell(number, locale):
    separator, mark, size = locale
    digits, _, decimals = (f"{number:.2f}" if isinstance(number, float) else str(number)).partition(
        "."
    )
    groups, digits = [digits[-3:]], digits[:-3]
    while digits:
        groups, digits = [digits[-size:], *groups], digits[:-size]
    return separator.join(groups) + (mark + decimals if decimals else "")


def unit_of(event):
    return "msec" if event == "task-clock" else ""


@given(readings, locales, st.sampled_from(PLACES), st.booleans())
def test_perf_text(readings, locale, place, interval):
    location, cpus = place
    prefix = ("     1.000100200 " if interval else "") + f"{location or '':<10} {cpus or '':>4} "
    text = "" if interval else " Performance counter stats for 'system wide':\n"
    for event, value, share in readings:
        text += f"{prefix}{spell(value, locale):>26} {unit_of(event):<4} {event:<25} ({spell(share, locale)}%)\n"
    expected = [(*reading, location) for reading in readings]
    assert rows(text, "perf_stat", "event value running_pct location") == expected


@given(
    readings,
    marks,
    st.sampled_from([",", ";", "\t", "|", " ; "]),
    st.sampled_from(PLACES),
    st.booleans(),
)
@example([("task-clock", 5.85, 1.59)], ".", "\t", ("my-work-812", None), False)
@example([("task-clock", 5.85, 1.59)], ".", " ; ", ("my-work-812", None), False)
def test_perf_separated(readings, mark, separator, place, interval):
    locale, text = ("", mark, 3), ""
    prefix = (["1.000100200"] if interval else []) + [str(part) for part in place if part]
    for event, value, share in readings:
        fields = [spell(value, locale), unit_of(event), event, "1000", spell(share, locale), "", ""]
        text += separator.join(prefix + fields) + "\n"
    expected = [(*reading, place[0]) for reading in readings]
    assert rows(text, "perf_stat", "event value running_pct location") == expected


@given(readings)
def test_perf_json(readings):
    objects = [
        {"counter-value": f"{value:f}", "event": event, "pcnt-running": share}
        for event, value, share in readings
    ]
    text = "".join(json.dumps(line) + "\n" for line in objects)
    assert rows(text, "perf_stat", "event value running_pct") == readings


@given(hundredths, hundredths)
def test_stream(rate, time):
    text = (
        f"STREAM2 sum latency: {time:.2f} nanoseconds\nSTREAM2 sum bandwidth: {rate:.2f} MB/sec\n"
    )
    text += "Function    Best Rate MB/s  Avg time     Min time     Max time\n"
    text += f"Triad:     {rate:12.2f}  {time:11.6f}  {time:11.6f}  {time:11.6f}\n"
    assert rows(text, "stream", "bandwidth_mb_s ns_per_iteration min_s") == [
        (rate, time, None),
        (rate, None, time),
    ]


@given(st.lists(hundredths, min_size=1))
def test_lat_mem_rd(latencies):
    text = "".join(f"{size:.5f} {latency:.3f}\n" for size, latency in enumerate(latencies, 1))
    assert rows(text, "lat_mem_rd", "size_mib latency_ns") == list(enumerate(latencies, 1))


@given(st.integers(1, 9999), counts, hundredths, hundredths)
def test_sysbench(threads, events, rate, latency):
    text = f"[ 5s ] thds: {threads} eps: {rate:4.2f} lat (ms,95%): {latency:4.2f}\n"
    text += f"    events per second: {rate:8.2f}\n    total number of events: {events}\n  avg: {latency:10.2f}\n"
    assert rows(text, "sysbench_intervals", "threads events_per_s latency_percentile_ms") == [
        (threads, rate, latency)
    ]
    assert rows(text, "sysbench", "events events_per_s latency_avg_ms") == [(events, rate, latency)]


@given(st.integers(1, 8192), hundredths, marks)
def test_lscpu(cpus, mhz, mark):
    text = f"CPU(s):  {cpus}\nCPU max MHz:  {mhz:.4f}\nL3 cache:  {mhz:.2f} MiB\n".replace(
        ".", mark
    )
    assert rows(text, "lscpu", "logical_cpus max_mhz l3_kib") == [(cpus, mhz, mhz * 1024)]


@given(st.sets(st.integers(0, 1023), min_size=1), counts)
def test_numactl(cpus, size):
    text = f"node 3 cpus: {' '.join(map(str, sorted(cpus)))}\nnode 3 size: {size} MB\n"
    [(listed, size_mib)] = rows(text, "numa_nodes", "node_cpus size_mib")
    assert (set(cpulists.parse(listed)), size_mib) == (cpus, size)


@given(st.lists(hundredths, min_size=5, max_size=6))
def test_openssl(rates):
    text = "sha256       " + "".join(f" {rate:11.2f}k" for rate in rates) + "\n"
    assert rows(text, "openssl_speed", "kb_per_s") == rates


@given(st.integers(0, 10**8), marks)
def test_time(milliseconds, mark):
    minutes, rest = divmod(milliseconds, 60_000)
    text = f"real\t{minutes}m{rest / 1000:.3f}s\n".replace(".", mark)
    assert rows(text, "time", "real_s") == [milliseconds / 1000]


@given(st.lists(samples, min_size=2, max_size=4))
@settings(max_examples=25)
def test_joining_logs_joins_their_rows(texts):
    # A command holds for whatever follows it, and bare intervals may be the start of a report.
    texts = [f"$ ./step\n{text}" for text in texts]
    without = ("source", "line", "run", "command_line")
    expected = {}
    for text in texts:
        for name, found in values(parsers.read_text(text), without).items():
            expected[name] = expected.get(name, []) + found
    assert values(parsers.read_text("".join(texts)), without) == expected


@given(samples)
@settings(max_examples=25)
def test_a_log_twice_gives_its_rows_twice(text):
    without = ("source", "line", "run", "command_line")
    once = values(parsers.read_text(text), without)
    assert values(parsers.read_text(text * 2), without) == {
        name: found * 2 for name, found in once.items()
    }


@given(samples, st.data())
@settings(max_examples=25)
def test_prose_between_lines_changes_no_value(text, data):
    lines = text.splitlines(keepends=True)
    position = data.draw(st.integers(0, len(lines)))
    lines.insert(position, "Well, that took longer than we hoped.\n")
    assert values(parsers.read_text("".join(lines))) == values(parsers.read_text(text))


@given(
    st.lists(st.tuples(samples, st.integers(0, 600), st.integers(0, 600), st.text()), max_size=5)
)
def test_shreds_and_noise_give_tables_in_their_schema(shreds):
    text = "Some text, long enough that a few control characters do not make it binary.\n" * 50
    text += "".join(sample[start:end] + noise for sample, start, end, noise in shreds)
    for name, frame in parsers.read_text(text).items():
        assert frame.dtypes.astype(str).to_dict() == parsers.SCHEMAS[name]
