"""Made-up logs of workloads, companion benchmarks and a machine's facts, in their real layouts."""

PGBENCH = """\
pgbench (16.2, server 15.6)
starting vacuum...end.
progress: 5.0 s, 4100.5 tps, lat 1.950 ms stddev 0.425, 0 failed
progress: 10.0 s, 4200.5 tps, lat 1.904 ms stddev 0.375, 2 failed
transaction type: <builtin: select only>
scaling factor: 100
query mode: prepared
number of clients: 16
number of threads: 12
maximum number of tries: 1
duration: 10 s
number of transactions actually processed: 41505
number of failed transactions: 2 (0.005%)
latency average = 1.927 ms
latency stddev = 0.401 ms
initial connection time = 12.250 ms
tps = 4150.512345 (without initial connection time)
"""

OLD_PGBENCH = """\
starting vacuum...end.
transaction type: TPC-B (sort of)
scaling factor: 10
query mode: simple
number of clients: 10
number of threads: 1
number of transactions per client: 1000
number of transactions actually processed: 10000/10000
latency average: 0.000 ms
tps = 500.250000 (including connections establishing)
tps = 510.750000 (excluding connections establishing)
"""

REDIS = """\
====== SET ======
  100000 requests completed in 1.25 seconds
  20 parallel clients
  64 bytes payload
  keep alive: 1
  host configuration "appendonly": no
  multi-thread: yes
  threads: 12

Latency by percentile distribution:
50.000% <= 0.215 milliseconds (cumulative count 50112)
100.000% <= 3.007 milliseconds (cumulative count 100000)

Summary:
  throughput summary: 80000.25 requests per second
  latency summary (msec):
          avg       min       p50       p95       p99       max
        0.240     0.064     0.215     0.415     0.735     3.007
"""

OLD_REDIS = """\
====== MSET (10 keys) ======
  10000 requests completed in 0.25 seconds
  50 parallel clients
  3 bytes payload
  keep alive: 1

91.25% <= 1 milliseconds
100.00% <= 2 milliseconds
40000.75 requests per second
"""

REDIS_QUIET = """\
SET: 90000.25 requests per second, p50=0.311 msec
GET: 95000.75 requests per second, p50=0.287 msec
"""

REDIS_CSV = """\
"test","rps","avg_latency_ms","min_latency_ms","p50_latency_ms","p95_latency_ms","p99_latency_ms","max_latency_ms"
"SET","70000.25","0.400","0.080","0.351","0.703","0.991","2.503"
"GET","75000.75","0.380","0.072","0.343","0.655","0.903","1.903"
"""

WRK = """\
Running 30s test @ http://127.0.0.1:8080/index.html
  12 threads and 400 connections
  Thread Stats   Avg      Stdev     Max   +/- Stdev
    Latency   750.25us    1.25ms   1.02s    93.50%
    Req/Sec    10.25k     1.50k   20.75k    66.50%
  Latency Distribution
     50%  500.00us
     75%    0.90ms
     90%    1.75ms
     99%   12.50ms
  3690000 requests in 30.10s, 2.75GB read
Requests/sec: 122591.36
Transfer/sec:     93.55MB
"""

WRK2 = """\
Running 2m test @ http://127.0.0.1:8080/
  2 threads and 100 connections
  Thread calibration: mean lat.: 2.125ms, rate sampling interval: 10ms
  Thread Stats   Avg      Stdev     Max   +/- Stdev
    Latency     2.25ms    1.50ms  40.25ms   70.25%
    Req/Sec       -nan      -nan   0.00      0.00%
  Latency Distribution (HdrHistogram - Recorded Latency)
 50.000%    2.05ms
 75.000%    3.05ms
 90.000%    4.05ms
 99.000%    8.05ms
 99.900%   20.05ms
 99.990%   35.05ms
100.000%   40.25ms

  Detailed Percentile spectrum:
       Value   Percentile   TotalCount 1/(1-Percentile)

       0.250     0.000000            1         1.00
      40.250     1.000000       550000          inf
#[Mean    =        2.250, StdDeviation   =        1.500]
----------------------------------------------------------

  Latency Distribution (HdrHistogram - Uncorrected Latency (measured without taking delayed starts into account))
 50.000%    1.05ms
 99.000%    3.05ms
----------------------------------------------------------
  599900 requests in 2.00m, 100.25MB read
Requests/sec:   4999.17
Transfer/sec:    855.47KB
"""

STRESS_NG = """\
stress-ng: info:  [812] setting to a 1 min, 0 secs run per stressor
stress-ng: info:  [812] dispatching hogs: 16 cpu, 2 vm-rw
stress-ng: metrc: [812] stressor       bogo ops real time  usr time  sys time   bogo ops/s     bogo ops/s
stress-ng: metrc: [812]                           (secs)    (secs)    (secs)   (real time) (usr+sys time)
stress-ng: metrc: [812] cpu              960015     60.00    950.25      0.75     16000.25        1009.48
stress-ng: metrc: [812] vm-rw             12045     60.00     20.25     90.25       200.75         109.00
stress-ng: metrc: [812] miscellaneous metrics:
stress-ng: metrc: [812] vm-rw              3200.25 MB per sec read (harmonic mean of 2 instances)
stress-ng: info:  [812] passed: 18: cpu (16) vm-rw (2)
stress-ng: info:  [812] failed: 0
stress-ng: info:  [812] metrics untrustworthy: 0
stress-ng: info:  [812] successful run completed in 1 min, 0.02 secs
"""

STRESS_NG_YAML = """\
---
system-info:
      stress-ng-version: 0.17.06
      machine: x86_64

metrics:
    - stressor: cpu
      bogo-ops: 960015
      bogo-ops-per-second-usr-sys-time: 1009.479495
      bogo-ops-per-second-real-time: 16000.250000
      wall-clock-time: 60.000000
      user-time: 950.250000
      system-time: 0.750000
      cpu-usage-per-instance: 99.062500
      instances:
          - instance: 0
            bogo-ops: 60001
            bogo-ops-per-second-real-time: 1000.016667

times:
      user-time: 970.500000
...
"""

TINYMEMBENCH = """\
tinymembench v0.4.9 (simple benchmark for memory throughput and latency)

 C copy backwards (32 byte blocks)                    :   4100.5 MB/s
 ---
 standard memcpy                                      :   8200.5 MB/s
 standard memset                                      :  16400.5 MB/s

block size : single random read / dual random read, [MADV_NOHUGEPAGE]
      1024 :    0.0 ns          /     0.0 ns
  67108864 :   98.5 ns          /   131.5 ns

block size : single random read / dual random read, [MADV_HUGEPAGE]
  67108864 :   80.5 ns          /   110.5 ns
"""

SEVENZIP = """\
7-Zip (z) 23.01 (arm64) : Copyright (c) 1999-2023 Igor Pavlov : 2023-06-20

RAM size:   16000 MB,  # CPU hardware threads:  16
RAM usage:   3559 MB,  # Benchmark threads:     16

                       Compressing  |                  Decompressing
Dict     Speed Usage    R/U Rating  |      Speed Usage    R/U Rating
         KiB/s     %   MIPS   MIPS  |      KiB/s     %   MIPS   MIPS

22:      61000  1400   4200  59000  |     700000  1580   3800  60000
23:      59000  1420   4300  61000  |     690000  1580   3900  62000
----------------------------------  | ------------------------------
Avr:     60000  1410   4250  60000  |     695000  1580   3850  61000
Tot:            1495   4050  60500
End of the test.
"""

BABELSTREAM = """\
BabelStream
Version: 4.0
Implementation: OpenMP
Running kernels 100 times
Precision: double
Array size: 268.4 MB (=0.3 GB)
Function    MBytes/sec  Min (sec)   Max         Average
Copy        53687.091   0.01000     0.01200     0.01100
Mul         48806.447   0.01100     0.01300     0.01200
Dot         67108.864   0.00800     0.01000     0.00900
"""

HPCC = """\
Begin of SingleSTREAM section.
Node(s) with error 0
Single STREAM Copy GB/s 12.250000
Single STREAM Scale GB/s 10.250000
Single STREAM Add GB/s 11.250000
Single STREAM Triad GB/s 11.750000
End of SingleSTREAM section.
"""

SIMPLEPERF = """\
Performance counter statistics:

#           count  event_name     # count / runtime
    4,000,500,250  cpu-cycles     # 2.000125 GHz
  2000.125000(ms)  task-clock     # 0.999500 cpus used

Total test time: 2.001125 seconds.
"""

MEMORY_MODULES = """\
# dmidecode 3.4
Handle 0x0040, DMI type 17, 92 bytes
Memory Device
\tSize: 32 GB
\tLocator: DIMM_A1
\tBank Locator: NODE 0
\tType: DDR4
\tType Detail: Synchronous Registered (Buffered)
\tSpeed: 3200 MT/s
\tManufacturer: Example
\tPart Number: EX32G-3200
\tRank: 2
\tConfigured Memory Speed: 2933 MT/s

Handle 0x0041, DMI type 17, 92 bytes
Memory Device
\tSize: No Module Installed
\tLocator: DIMM_A2
\tType: Unknown
\tSpeed: Unknown
\tVolatile Size: None
"""

FISH = """\
________________________________________________________
Executed in    1.50 mins    fish           external
   usr time   80.25 secs  310.00 micros   80.25 secs
   sys time  250.50 millis    1.25 millis  249.25 millis
"""

MORE_SAMPLES = {
    "pgbench": PGBENCH,
    "old_pgbench": OLD_PGBENCH,
    "redis": REDIS,
    "old_redis": OLD_REDIS,
    "redis_quiet": REDIS_QUIET,
    "redis_csv": REDIS_CSV,
    "wrk": WRK,
    "wrk2": WRK2,
    "stress_ng": STRESS_NG,
    "stress_ng_yaml": STRESS_NG_YAML,
    "tinymembench": TINYMEMBENCH,
    "sevenzip": SEVENZIP,
    "babelstream": BABELSTREAM,
    "hpcc": HPCC,
    "simpleperf": SIMPLEPERF,
    "memory_modules": MEMORY_MODULES,
    "fish": FISH,
    "hammerdb": "Vuser 1:32 Active Virtual Users configured\n"
    "Vuser 1:TEST RESULT : System achieved 250125 NOPM from 575250 SQL Server TPM\n",
    "go_tpc": "[Summary] NEW_ORDER - Takes(s): 60.0, Count: 9000, 99th(ms): 41.9, Max(ms): 80.5\n"
    "[Summary] PAYMENT - Takes(s): 60.0, Count: 8800, 99th(ms): 20.5, Max(ms): 60.5\n"
    "tpmC: 9000.5, tpmTotal: 20001.5, efficiency: 700.0%\n",
    "governors": "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor:performance\n"
    "/sys/devices/system/cpu/cpu11/cpufreq/scaling_governor:powersave\n",
    "kernel": "Linux db7 6.1.0-18-amd64 #1 SMP Debian 6.1.76-1 (2024-02-01) x86_64 GNU/Linux\n",
}
