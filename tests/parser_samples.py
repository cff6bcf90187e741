"""Made-up logs in the tools' real layouts, and ways to look at what the parsers make of them."""

import pandas as pd
from tool_samples import MORE_SAMPLES

import cpulab_parsers as parsers

STREAM = """\
STREAM copy latency: 2.00 nanoseconds
STREAM copy bandwidth: 8000.25 MB/sec
STREAM scale latency: 2.50 nanoseconds
STREAM scale bandwidth: 6400.50 MB/sec
STREAM add latency: 3.00 nanoseconds
STREAM add bandwidth: 8001.75 MB/sec
STREAM triad latency: 4.00 nanoseconds
STREAM triad bandwidth: 6000.10 MB/sec
"""

MCCALPIN = """\
-------------------------------------------------------------
STREAM version $Revision: 5.10 $
This system uses 8 bytes per array element.
Array size = 40000000 (elements), Offset = 0 (elements)
Number of Threads requested = 16
Number of Threads counted = 12
Function    Best Rate MB/s  Avg time     Min time     Max time
Copy:           51200.5     0.013001     0.012500     0.014002
Scale:          40000.0     0.017003     0.016000     0.018004
Add:            48000.0     0.021005     0.020000     0.022006
Triad:          38400.0     0.026007     0.025000     0.027008
"""

LAT_MEM_RD = """\
$ taskset -c 2 ./lat_mem_rd -t 1 128
"stride=128
0.00049 1.251
0.06250 4.502
0.50000 11.753
1.00000 85.004
"""

PERF = """\
 Performance counter stats for './work --size 3' (5 runs):

          2,000.50 msec task-clock                #    0.998 CPUs utilized            ( +-  0.21% )
             1,204      page-faults               #    0.602 K/sec
     6,123,456,789      cycles                    #    3.061 GHz                      ( +-  0.40% )  (66.50%)
     9,876,543,210      instructions              #    1.61  insn per cycle
                                                  #    0.12  stalled cycles per insn  ( +-100.00% )  (83.25%)
   <not supported>      LLC-loads

            2.0041 +- 0.0123 seconds time elapsed  ( +-  0.61% )
"""

PERF_INTERVALS = """\
#           time CPU                    counts unit events
     1.000100200 CPU0                12,345,678      cycles                    (50.25%)
     1.000100200 CPU1             <not counted>      cycles                    (0.00%)
     2.000200300 CPU0                23,456,789      cycles                    (50.75%)
"""

PERF_CSV = """\
1500.25,msec,task-clock,1500250000,100.00,0.999,CPUs utilized
4500123456,,cycles,750125000,50.25,3.000,GHz
,,,,0.30,stalled cycles per insn
<not supported>,,branches,0,100.00,,
"""

PERF_JSON = """\
{"interval" : 1.000100200, "cpu" : "3", "counter-value" : "4500.000000", "unit" : "", "event" : "cycles", "event-runtime" : 1000, "pcnt-running" : 75.50, "metric-value" : 3.0, "metric-unit" : "GHz"}
{"interval" : 2.000100200, "cpu" : "3", "counter-value" : "<not counted>", "unit" : "msec", "event" : "cpu-clock", "event-runtime" : 0, "pcnt-running" : 0.00, "metric-value" : "0.000000", "metric-unit" : ""}
"""

SYSBENCH = """\
sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)

Running the test with following options:
Number of threads: 12
Prime numbers limit: 20000

Threads started!

[ 1s ] thds: 12 eps: 4100.25 lat (ms,95%): 3.25
CPU speed:
    events per second:  4200.75

General statistics:
    total time:                          10.0012s
    total number of events:              42013

Latency (ms):
         min:                                    2.75
         avg:                                    2.85
         max:                                   14.50
         95th percentile:                        3.13
         sum:                               119737.05
"""

SYSBENCH_INTERVALS = """\
[ 10s ] thds: 32 tps: 500.25 qps: 10005.50 (r/w/o: 7003.75/2001.25/1000.50) lat (ms,99%): 81.25 err/s: 0.25 reconn/s: 0.00
[ 20s ] thds: 32 tps: 510.25 qps: 10205.50 (r/w/o: 7143.75/2041.25/1020.50) lat (ms,99%): 79.75 err/s: 0.00 reconn/s: 0.00
"""

LSCPU = """\
Architecture:          x86_64
CPU op-mode(s):        32-bit, 64-bit
CPU(s):                48
On-line CPU(s) list:   0-47
Thread(s) per core:    2
Core(s) per socket:    12
Socket(s):             2
NUMA node(s):          2
Vendor ID:             ExampleVendor
Model:                 85
Model name:            Example 4800 CPU @ 2.20GHz
CPU MHz:               2200.125
CPU max MHz:           3700.0000
L1d cache:             32K
L1i cache:             64K
L2 cache:              1024K
L3 cache:              16896K
NUMA node0 CPU(s):     0-11,24-35
NUMA node1 CPU(s):     12-23,36-47
"""

NUMACTL = """\
available: 2 nodes (0,8)
node 0 cpus: 0 1 2 3 16 17
node 0 size: 64000 MB
node 0 free: 32001 MB
node 8 cpus:
node 8 size: 0 MB
node 8 free: 0 MB
node distances:
node   0   8
  0:  10 120
  8: 120  10
"""

DMIDECODE = """\
# dmidecode 3.5
Handle 0x0010, DMI type 4, 48 bytes
Processor Information
\tSocket Designation: P0
\tManufacturer: Example Inc.
\tVersion: Example 4800
\tCore Count: 12
\tThread Count: 24
\tMax Speed: 4000 MHz
\tCurrent Speed: 2200 MHz
"""

OPENSSL = """\
The 'numbers' are in 1000s of bytes per second processed.
type             16 bytes     64 bytes    256 bytes
aes-128 cbc     100000.25k   200000.50k   300000.75k
hmac(md5)        40000.25k    50000.50k    60000.75k
"""

UNIXBENCH = """\
16 CPUs in system; running 4 parallel copies of tests

Execl Throughput                               4300.0 lps   (30.0 s, 2 samples)
Shell Scripts (8 concurrent)                   1200.0 lpm   (60.0 s, 2 samples)

System Benchmarks Partial Index              BASELINE       RESULT    INDEX
Execl Throughput                                 43.0       4300.0   1000.0
Shell Scripts (8 concurrent)                      6.0       1200.0   2000.0
                                                                   ========
System Benchmarks Index Score (Partial Only)                         1414.2
"""

SAMPLES = {
    "stream": "$ numactl -C 7 -m 1 ./stream -P 2 -M 64M\n" + STREAM,
    "mccalpin": MCCALPIN,
    "lat_mem_rd": LAT_MEM_RD,
    "par_mem": "$ ./par_mem -M 1M\n0.065536 5.25\n1.048576 10.75\n",
    "lat_ops": "integer add: 0.25 nanoseconds\nint64 div: 3.75 nanoseconds\n",
    "perf": PERF,
    "perf_intervals": PERF_INTERVALS,
    "perf_csv": PERF_CSV,
    "perf_json": PERF_JSON,
    "sysbench": SYSBENCH,
    "sysbench_intervals": SYSBENCH_INTERVALS,
    "lscpu": LSCPU,
    "lscpu_cpus": "# CPU,Core,Socket,Node,,L1d,L2\n0,0,0,0,,0,0\n11,10,1,1,,10,5\n",
    "numactl": NUMACTL,
    "numa_maps": "N0        :       262144 (  1.00 GB)\nN12       :       131072 (  0.50 GB)\n",
    "dmidecode": DMIDECODE,
    "openssl": OPENSSL,
    "unixbench": UNIXBENCH,
    "tpcc": "  [warehouse]: 250\n<TpmC>\n                 12345.678 TpmC\n",
    "time": "real\t1m2.500s\nuser\t0m58.250s\nsys\t0m1.125s\n",
    **MORE_SAMPLES,
    "collection_servers": "# cpulab collect: server Redis 7.2.4 runs as process 42 on CPUs 0-3\n",
    "collection_sharing": "# cpulab collect: sharing of 4 CPUs: load beforehand 0.08,"
    " other programs 0.3%, stolen 0.0%\n",
}


def records(frame, columns):
    """Return some columns as tuples, or one as plain values, with None for what is missing."""
    names = columns.split()
    rows = [
        tuple(None if pd.isna(value) else value for value in row)
        for row in frame[names].itertuples(index=False)
    ]
    return [row[0] for row in rows] if len(names) == 1 else rows


def rows(text, table, columns, **options):
    """Read a text that should raise no diagnostic, and return some columns of one table."""
    tables = parsers.read_text(text, **options)
    assert records(tables["diagnostics"], "line message") == []
    return records(tables[table], columns)


def diagnostics(text, columns="line code"):
    return records(parsers.read_text(text)["diagnostics"], columns)


def values(tables, without=("source", "line", "command_line")):
    """Return all the rows of all tables, but for the columns that say where they stand."""
    cited = {column for frame in tables.values() for column in frame if column.endswith("_line")}
    without = (*without, *cited - {"command_line"})
    return {
        name: records(frame, " ".join(column for column in frame if column not in without))
        for name, frame in tables.items()
        if len(frame)
    }


def assert_same_tables(actual, expected):
    assert list(actual) == list(expected)
    for name in expected:
        pd.testing.assert_frame_equal(actual[name], expected[name], check_exact=True, obj=name)
