# sysbench's primes: one core, its SMT threads, and a ladder up to every CPU.

PRIME_LIMIT=10000
STUDY_PRIME_LIMIT=50000
COUNTED_EVENTS=5000

# timed_sysbench TEST CPUS NODE OPTION...: a thread on each of CPUS, for $seconds.
timed_sysbench() {
    test=$1 list=$2 node=$3 threads=$(expand_list "$2" | count)
    shift 3
    [ "$threads" -le "$most_threads" ] || return 0
    if [ "$sysbench" = old ]; then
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
measure_ladder() {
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
    if [ "$sysbench" = old ]; then
        set -- --test=cpu --cpu-max-prime=$PRIME_LIMIT --num-threads=1 \
            --max-requests=$COUNTED_EVENTS
    else
        set -- cpu --cpu-max-prime=$PRIME_LIMIT --threads=1 --events=$COUNTED_EVENTS --time=0
    fi
    binder "$home_cpu"
    # shellcheck disable=SC2086 # as in run_on
    repeat "$perf_repeats" run perf stat -e $PERF_EVENTS -- $binder sysbench "$@" run
}

measure_primes() {
    [ "$sysbench" != none ] || return 0
    measure_ladder
    measure_counters
    repeat "$few" timed_sysbench cpu "$home_cpu" '' --cpu-max-prime=$STUDY_PRIME_LIMIT
}
