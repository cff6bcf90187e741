#!/bin/sh
# Stands in for every tool that the collect script calls, by the name it is called under.
# The numbers are made up. They follow the binding, and vary a little from call to call.
# Working them out is slow, so benchmarks print them only when STUB_NUMBERS is set.

with_numbers() { [ -z "${STUB_NUMBERS:-}" ] || "$@"; }

calculate() { awk "BEGIN { srand($$); noise = 1 + (rand() - 0.5) / 100; $1 }"; }

option() {
    name=$1
    shift
    for word; do case $word in "$name"=*) echo "${word#*=}" ;; esac; done
}

bound_column() {
    echo "${BOUND_CPUS:-0}" | tr ',' '\n' | awk -F- '{ for (i = $1; i <= $NF; i++) print i }' |
        awk -F, -v column="$1" 'NR == FNR { bound[$1]; next } $1 in bound { print $column }' \
            - "$CPULAB_SYSROOT/lscpu-p" | sort -u
}

slowdown() { if [ "${BOUND_NODE:-$(bound_column 4)}" = "$(bound_column 4)" ]; then echo 1; else echo 1.6; fi; }

print_stream() {
    calculate "split(\"copy scale add triad\", kernel)
        for (k = 1; k <= 4; k++) {
            rate = (12000 + 300 * k) * noise / $(slowdown)
            printf \"STREAM %s latency: %.2f nanoseconds\n\", kernel[k], (k < 3 ? 16000 : 24000) / rate
            printf \"STREAM %s bandwidth: %.2f MB/sec\n\", kernel[k], rate
        }"
}

print_curve() {
    for word; do largest=${stride:-} stride=$word; done
    case $stride in *M) largest=${stride%M} ;; esac
    from=$(option --from "$@")
    echo '"stride=64'
    calculate "for (mib = ${from:-1 / 512}; mib <= $largest; mib *= 2)
        printf \"%.5f %.3f\n\", mib, noise * (mib <= 1 / 32 ? 1.3 : mib <= 1 ? 4.6 : mib <= 32 ? 21 : 88 * $(slowdown))"
    echo
}

print_sysbench() {
    threads=$(option --threads "$@") seconds=$(option --time "$@") events=$(option --events "$@")
    cores=$(bound_column 2 | wc -l)
    rate="1200 * noise * ($cores + 0.25 * ($threads - $cores))"
    printf 'sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)\n\nRunning the test with following options:\nNumber of threads: %s\n\n' "$threads"
    if [ "$1" = cpu ]; then
        limit=$(option --cpu-max-prime "$@") && rate="$rate * 10000 / $limit"
        printf 'Prime numbers limit: %s\n\nThreads started!\n\nCPU speed:\n' "$limit"
        calculate "printf \"    events per second: %8.2f\n\", $rate"
    else
        rate="16 * noise"
        printf 'Running memory speed test with the following options:\n  block size: 524288KiB\n  total size: 10240000MiB\n  operation: write\n  scope: global\n\nThreads started!\n\n'
        calculate "printf \"%.2f MiB transferred (%.2f MiB/sec)\n\", 512 * $rate * $seconds, 512 * $rate"
    fi
    calculate "rate = $rate; events = ${events:-rate * $seconds}; ms = 1000 * $threads / rate
        printf \"\nGeneral statistics:\n    total time: %.4fs\n    total number of events: %d\n\", events / rate, events
        printf \"\nLatency (ms):\n    min: %.2f\n    avg: %.2f\n    max: %.2f\n    95th percentile: %.2f\n    sum: %.2f\n\", ms, ms, ms, ms, ms * events
        printf \"\nThreads fairness:\n    events (avg/stddev): %.4f/0.00\n    execution time (avg/stddev): %.4f/0.00\n\n\", events / $threads, events / rate"
}

case ${0##*/} in
taskset) BOUND_CPUS=$2 && export BOUND_CPUS && shift 2 && exec "$@" ;;
numactl)
    [ "$1" = -H ] && exec cat "$CPULAB_SYSROOT/numactl-H"
    export BOUND_CPUS="$2" && shift 2
    if [ "$1" = -m ]; then
        [ -z "${STUB_FORBIDDEN:-}" ] || { echo 'set_mempolicy: Operation not permitted' && exit 1; }
        export BOUND_NODE="$2" && shift 2
    fi
    exec "$@"
    ;;
lscpu) cat "$CPULAB_SYSROOT/lscpu${1:+-p}" ;;
sysbench)
    case $1 in
    --version) echo "sysbench ${STUB_SYSBENCH:-1.0.20}" ;;
    --test=*) ;;
    *) [ -z "${STUB_SIGNAL:-}" ] || kill "-$STUB_SIGNAL" "$PPID"; with_numbers print_sysbench "$@" ;;
    esac
    ;;
perf)
    [ "$1" = --version ] && exit
    [ -z "${STUB_FORBIDDEN:-}" ] || { echo 'Access to performance monitoring is limited.' && exit 255; }
    shift 4 && "$@"
    [ -n "${STUB_NUMBERS:-}" ] || { echo '1 cycles' && exit; }
    printf "\n Performance counter stats for '%s':\n\n" "$*" >&2
    calculate 's = 5000 / 1200 / noise
        printf "%18.2f msec task-clock\n%18.0f      cycles\n%18.0f      instructions\n", 1000 * s, 3e9 * s, 9e9
        printf "%18.0f      branches\n%18.0f      branch-misses\n\n", 2e9, 9e6
        printf "%18.9f seconds time elapsed\n\n%18.9f seconds user\n%18.9f seconds sys\n\n", s + 0.002, s, 0' >&2
    ;;
openssl)
    [ "$1" = list ] && echo 'SHA256 SHA512 BLAKE2b512 AES-256-CBC' && exit
    case ${STUB_OPENSSL:-1}$* in 3*-ige) exit 1 ;; esac
    [ "$2" = -help ] && echo ' -bytes +int' && exit
    [ -z "${STUB_FORBIDDEN:-}" ] || { echo 'disabled for FIPS' && exit 3; }
    [ -n "${STUB_NUMBERS:-}" ] || exit 0
    for algorithm; do :; done
    [ "$algorithm" != aes-256-ige ] || algorithm='aes-256 ige'
    printf "The 'numbers' are in 1000s of bytes per second processed.\ntype %15s bytes\n" "$5"
    calculate "printf \"%-14s %.2fk\n\", \"$algorithm\", 2e6 * noise * $(bound_column 2 | wc -l)"
    ;;
bc) echo 'Copyright Free Software Foundation, Inc.' ;;
dmidecode) printf 'Memory Device\n\tSize: 32 GB\n\tSerial Number: 0123\n' ;;
cc)
    [ "$1" = --version ] && echo 'stub cc' && exit
    echo "$*" >"$CPULAB_SYSROOT/compiled"
    case $4 in
    */noexec/*) : >"$4" ;;
    *) ln -s "$0" "$4" ;;
    esac
    ;;
cpulab-probe)
    echo "cpulab probe 1: $1"
    if [ "$1" = stream ]; then with_numbers print_stream; else with_numbers print_curve "$@"; fi
    ;;
stream) print_stream >&2 ;;
lat_mem_rd) with_numbers print_curve "$@" >&2 ;;
esac
