#!/bin/sh
# cpulab collect: benchmark this Linux machine and print one transcript. Progress goes to standard
# error. It needs no root or network, and writes only to a temporary folder, which it removes.
#
#     sh collect.sh [--quick] > host.log
#
# Only the last line does anything, so the script can be read from standard input.

# `cpulab collect --print` replaces the next statements with the files that they name.
. "$(dirname "$0")/machine.sh"
. "$(dirname "$0")/choose.sh"
probe_source() { cat "$(dirname "$0")/probe.c"; }

# The work is the same on every machine, quick or not, so that any two transcripts compare.
PRIME_LIMIT=10000
COUNTED_EVENTS=5000
PERF_EVENTS=task-clock,cycles,instructions,branches,branch-misses # few enough not to multiplex
SYSBENCH_BLOCK_MIB=512
OPENSSL_BLOCK_BYTES=8192
# These two grow on a machine whose cache would otherwise hold too much of them.
STREAM_ARRAY_MIB=256
CHASE_MIB=512
LMBENCH_ARRAY_MIB=682 # lmbench's stream keeps the bytes of its three arrays in an int

# ---- The transcript

have() { command -v "$1" >/dev/null 2>&1; }

remark() {
    $rehearsing && return
    printf '# cpulab collect: %s\n' "$*"
    printf 'cpulab collect: %s\n' "$*" >&2
}

missing() { remark "skipped $1: $2 is not installed. Install it with: $3"; }

run() {
    step=$((step + 1))
    $rehearsing && return
    printf '[%d/%d] %s\n' "$step" "$steps" "$*" >&2
    printf '\n$ %s\n' "$*" || exit 1
    "$@" 2>&1 || remark "the command above failed with exit status $?"
}

# run_on CPUS NODE COMMAND...: bound as far as this machine allows. NODE may be empty.
run_on() {
    on_cpus=$1 on_node=$2
    shift 2
    if $binds_memory && [ -n "$on_node" ]; then
        run numactl -C "$on_cpus" -m "$on_node" "$@"
    else
        # shellcheck disable=SC2086 # $pin is a command and its option, or nothing
        run $pin ${pin:+"$on_cpus"} "$@"
    fi
}

repeat() {
    left=$1
    shift
    while [ "$left" -gt 0 ]; do
        "$@"
        left=$((left - 1))
    done
}

# ---- The measurements

describe_machine() {
    run uname -srm
    if have lscpu; then
        run lscpu
        run lscpu -p=CPU,CORE,SOCKET,NODE
    else
        missing "the machine's description" lscpu "apt (or dnf) install util-linux"
    fi
    if have numactl; then run numactl -H; fi
}

# timed_sysbench TEST CPUS NODE OPTION...: a thread on each of CPUS, for $seconds.
timed_sysbench() {
    test=$1 list=$2 node=$3 threads=$(expand_list "$2" | count)
    shift 3
    [ "$threads" -le "$most_threads" ] || return 0
    if [ $sysbench = old ]; then
        set -- --test="$test" "$@" --num-threads="$threads" --max-time="$seconds" \
            --max-requests=2000000000
    else
        set -- "$test" "$@" --threads="$threads" --time="$seconds"
    fi
    run_on "$list" "$node" sysbench "$@" run
}

primes_on() { timed_sysbench cpu "$1" '' --cpu-max-prime=$PRIME_LIMIT; }

# One core; its SMT threads; 2, 4, 8, ... and all cores, a thread each; then every thread.
list_cpu_sets() {
    echo "$home_cpu"
    if [ -n "$pin" ]; then
        echo "$home_threads" | head -n 2 | collapse_list
        echo "$home_threads" | collapse_list
    fi
    top=$({ echo "$cores" | count; echo "$most_threads"; } | least)
    rung=1
    while [ $rung -lt "$top" ]; do
        rung=$((2 * rung < top ? 2 * rung : top))
        echo "$cores" | head -n $rung | cut -d ' ' -f 3 | collapse_list
    done
    echo "$all_cpus"
}

# Each round visits every set of CPUs, so that a drift in speed does not pass for scaling.
measure_primes() {
    sets=$(list_cpu_sets | awk '!seen[$0]++')
    round=1
    while [ $round -le "$repeats" ]; do
        for set in $sets; do
            if $quick && [ $round -gt 1 ]; then
                [ "$set" = "$home_cpu" ] || [ "$set" = "$all_cpus" ] || continue
            fi
            primes_on "$set"
        done
        round=$((round + 1))
    done
}

# A fixed number of events, so that instructions and time stand for the same work everywhere.
measure_counters() {
    if [ $sysbench = old ]; then
        set -- --test=cpu --cpu-max-prime=$PRIME_LIMIT --num-threads=1 \
            --max-requests=$COUNTED_EVENTS
    else
        set -- cpu --cpu-max-prime=$PRIME_LIMIT --threads=1 --events=$COUNTED_EVENTS --time=0
    fi
    # shellcheck disable=SC2086 # as in run_on
    repeat "$perf_repeats" run perf stat -e $PERF_EVENTS -- $pin ${pin:+"$home_cpu"} \
        sysbench "$@" run
}

measure_sysbench_memory() {
    fit "sysbench memory" $SYSBENCH_BLOCK_MIB 1 "$(budget_on "$home_node")" || return 0
    repeat "$repeats" timed_sysbench memory "$home_cpu" "$home_node" \
        --memory-block-size="${size}M" --memory-total-size=10000G --memory-oper=write
}

measure_openssl() {
    if ! have openssl; then
        missing "openssl speed" openssl "apt (or dnf) install openssl"
        return
    fi
    times=$repeats
    if openssl speed -help 2>&1 | grep -q -e -bytes; then
        set -- -seconds $(((seconds + 1) / 2)) -bytes $OPENSSL_BLOCK_BYTES
    elif $quick; then
        times=1 # before 1.1.1, a run always takes 15 seconds
    fi
    repeat "$times" run_on "$home_cpu" '' openssl speed "$@" -evp aes-256-gcm
    $quick && return
    repeat "$times" run_on "$home_cpu" '' openssl speed "$@" -evp sha256
    if [ "$most_threads" -gt 1 ]; then
        repeat "$times" run_on "$all_cpus" '' \
            openssl speed "$@" -multi "$most_threads" -evp aes-256-gcm
    fi
}

budget_on() { if $binds_memory; then memory_budget_mib "$1"; else echo "$budget_mib"; fi; }

# measure_placement CPU NODE TIMES [whole]: with `whole`, the first curve starts in the L1 cache.
measure_placement() {
    budget=$(budget_on "$2") where="from CPU $1${2:+ to node $2}"
    if fit "each stream array $where" $STREAM_ARRAY_MIB 3 "$budget"; then
        if [ $memory_tool = probe ]; then
            repeat "$3" run_on "$1" "$2" cpulab-probe stream -M $((3 * size))M
        else
            repeat "$3" run_on "$1" "$2" "$lmbench_stream" -N 3 -M $((3 * size))M
        fi
    fi
    fit "the pointer chase $where" $CHASE_MIB 1 "$budget" || return 0
    if [ $memory_tool = lmbench ]; then
        times=1 # it cannot skip the small sizes, so only a full run's headline is repeated
        $quick || [ -z "${4:-}" ] || times=$3
        repeat "$times" run_on "$1" "$2" lat_mem_rd -N 1 -t "$size" 64
        return
    fi
    times=$3
    if [ -n "${4:-}" ]; then
        run_on "$1" "$2" cpulab-probe lat_mem_rd -t "$size" 64
        times=$((times - 1))
    fi
    repeat "$times" run_on "$1" "$2" cpulab-probe lat_mem_rd --from=$((size / 2)) -t "$size" 64
}

measure_memory() {
    if ! $binds_memory; then
        measure_placement "$home_cpu" '' "$repeats" whole
        return
    fi
    pairs=$(($(echo "$cpu_nodes" | count) * $(echo "$memory_nodes" | count)))
    pair_repeats=$repeats
    if $quick || [ $pairs -gt 16 ]; then pair_repeats=1; fi
    for from in $cpu_nodes; do
        for to in $memory_nodes; do
            if [ "$(quiet_cpu "$from") $to" = "$home_cpu ${home_node:-$some_node}" ]; then
                measure_placement "$home_cpu" "$to" "$repeats" whole
            else
                measure_placement "$(quiet_cpu "$from")" "$to" "$pair_repeats"
            fi
        done
    done
}

measure() {
    step=0
    describe_machine
    if [ $sysbench != none ]; then
        measure_primes
        measure_counters
        measure_sysbench_memory
    fi
    measure_openssl
    [ $memory_tool = none ] || measure_memory
}

main() {
    case $* in
    '') quick=false repeats=6 seconds=5 kind=full ;;
    --quick) quick=true repeats=4 seconds=1 kind=quick ;;
    *) echo "usage: sh collect.sh [--quick]" >&2 && exit 2 ;;
    esac
    export LC_ALL=C
    [ "$(uname -s)" = Linux ] || { echo "cpulab collect: this needs Linux" >&2 && exit 1; }
    scratch='' rehearsing=false
    trap '[ -z "$scratch" ] || rm -rf "$scratch"' EXIT
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 131' QUIT
    trap 'exit 141' PIPE
    trap 'exit 143' TERM

    remark "$kind run on $(uname -n), started $(date -u +%Y-%m-%dT%H:%M:%SZ)"
    remark "the load average beforehand is $(first_line /proc/loadavg | cut -d ' ' -f 1)"
    governor=$(first_line /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor) &&
        remark "the frequency governor is $governor"
    choose_cpus
    choose_binding
    choose_sysbench
    choose_perf
    choose_working_sets
    choose_memory_tool

    rehearsing=true # to count the steps
    measure
    steps=$step rehearsing=false
    measure
    echo
    remark "finished $(date -u +%Y-%m-%dT%H:%M:%SZ)"
}

main "$@" </dev/null
