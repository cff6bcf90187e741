# Memory bandwidth and latency, with lmbench or cpulab's probe, for every pair of NUMA nodes.

# These three grow on a machine whose cache would otherwise hold too much of them.
SYSBENCH_BLOCK_MIB=512
STREAM_ARRAY_MIB=256
CHASE_MIB=512
LMBENCH_ARRAY_MIB=682 # lmbench's stream keeps the bytes of its three arrays in an int

# Fails in a folder that allows no programs: /tmp is often mounted noexec.
build_probe() {
    probe_source >"$folder/probe.c" &&
        TMPDIR=$folder "$compiler" -std=gnu99 -O2 -o "$folder/cpulab-probe" \
            -DCACHE_MIB="$cache_mib" "$folder/probe.c" >&2 &&
        "$folder/cpulab-probe" stream -M 1M >/dev/null 2>&1
}

find_lmbench() {
    export ENOUGH=50000 TIMING_O=0 LOOP_O=0 # or it spends up to a minute a run calibrating
    have lat_mem_rd || return
    # ImageMagick has a `stream` too, so look beside lat_mem_rd and ask what it is.
    lmbench_stream=$(dirname "$(command -v lat_mem_rd)")/stream
    "$lmbench_stream" -N 1 -M 1M 2>&1 | grep -q '^STREAM copy' || return
    [ "$(command -v stream)" != "$lmbench_stream" ] || lmbench_stream=stream
}

use_lmbench() {
    memory_tool=lmbench
    remark "memory is measured with lmbench, with ENOUGH=$ENOUGH TIMING_O=0 LOOP_O=0." \
        "Each latency curve takes minutes"
    [ $STREAM_ARRAY_MIB -le $LMBENCH_ARRAY_MIB ] || STREAM_ARRAY_MIB=$LMBENCH_ARRAY_MIB
}

use_probe() {
    memory_tool=probe probe_folder=$folder PATH=$folder:$PATH
    remark "memory is measured with cpulab-probe, built by $($compiler --version | head -n 1)"
    first_line /sys/kernel/mm/transparent_hugepage/enabled | grep -Eq '\[(always|madvise)' ||
        remark "transparent huge pages are off, so memory latency includes more TLB misses"
}

choose_memory_tool() {
    memory_tool=none has_lmbench=false
    if find_lmbench; then has_lmbench=true; fi
    $has_lmbench || remark "the study's memory tests are left out: lmbench is not on PATH." \
        "Debian and Ubuntu install it in /usr/lib/lmbench/bin/*/"
    for compiler in cc gcc clang ''; do have "$compiler" && break; done
    too_small="lmbench's arrays stop at $LMBENCH_ARRAY_MIB MiB, under four times the $cache_mib MiB cache"
    if $has_lmbench && [ $((4 * cache_mib)) -le $LMBENCH_ARRAY_MIB ]; then
        use_lmbench
    elif [ -n "$compiler" ] && new_folder build_probe; then
        if $has_lmbench; then remark "$too_small"; fi
        use_probe
    elif $has_lmbench; then
        remark "$too_small. With a C compiler, cpulab-probe would use larger ones"
        use_lmbench
    elif [ -n "$compiler" ]; then
        remark "skipped memory bandwidth and latency: the probe could not be built and run." \
            "It needs the C library's headers, and TMPDIR set to a folder that allows programs"
    else
        missing "memory bandwidth and latency" "a C compiler (or lmbench)" "apt (or dnf) install gcc"
    fi
}

choose_working_sets() {
    cache_mib=$(last_level_cache_mib)
    [ -n "$cache_mib" ] || remark "the cache size is not published, so working sets assume 64 MiB"
    : "${cache_mib:=64}"
    while [ $STREAM_ARRAY_MIB -lt $((4 * cache_mib)) ]; do
        STREAM_ARRAY_MIB=$((2 * STREAM_ARRAY_MIB))
    done
    # The whole last doubling is then beyond the cache, which shows that the curve has levelled.
    CHASE_MIB=$((CHASE_MIB > 2 * STREAM_ARRAY_MIB ? CHASE_MIB : 2 * STREAM_ARRAY_MIB))
    SYSBENCH_BLOCK_MIB=$((SYSBENCH_BLOCK_MIB > STREAM_ARRAY_MIB ? SYSBENCH_BLOCK_MIB : STREAM_ARRAY_MIB))
}

choose_memory() {
    choose_working_sets
    choose_memory_tool
}

# fit WHAT MIB COPIES BUDGET: set $size to MIB, halved until COPIES of it fit. Fails if none does.
fit() {
    size=$2
    while [ $((size * $3)) -gt "$4" ] && [ "$size" -ge 8 ]; do size=$((size / 2)); done
    if [ "$size" -lt 8 ]; then
        remark "skipped $1: too little memory is free"
        return 1
    elif [ "$size" -eq "$2" ]; then
        return 0
    elif [ "$size" -lt $((4 * cache_mib)) ]; then
        remark "free memory limits $1 to $size MiB, under four times the $cache_mib MiB cache"
    else
        remark "free memory limits $1 to $size MiB"
    fi
}

measure_sysbench_memory() {
    fit "sysbench memory" $SYSBENCH_BLOCK_MIB 1 "$(budget_on "$home_node")" || return 0
    repeat "$repeats" timed_sysbench memory "$home_cpu" "$home_node" \
        --memory-block-size="${size}M" --memory-total-size=10000G --memory-oper=write
}

budget_on() { if $binds_memory; then memory_budget_mib "$1"; else echo "$budget_mib"; fi; }

# measure_placement CPU NODE TIMES [whole]: with `whole`, the first curve starts in the L1 cache.
measure_placement() {
    budget=$(budget_on "$2") where="from CPU $1${2:+ to node $2}"
    if fit "each stream array $where" $STREAM_ARRAY_MIB 3 "$budget"; then
        if [ "$memory_tool" = probe ]; then
            repeat "$3" run_on "$1" "$2" cpulab-probe stream -M $((3 * size))M
        else
            repeat "$3" run_on "$1" "$2" "$lmbench_stream" -N 3 -M $((3 * size))M
        fi
    fi
    fit "the pointer chase $where" $CHASE_MIB 1 "$budget" || return 0
    if [ "$memory_tool" = lmbench ]; then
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

measure_placements() {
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

# The study's own commands, from the nearest memory and the farthest.
measure_study_memory() {
    nodes=${home_node:-$some_node}
    if $binds_memory; then nodes="$nodes $(farthest_node "$nodes")"; fi
    for to in $(echo "${nodes:-0}" | tr ' ' '\n' | uniq); do
        repeat "$few" run_on "$home_cpu" "$to" "$lmbench_stream" -W 5 -N 5 -M 64M
        run_on "$home_cpu" "$to" lat_mem_rd -W 5 -N 5 -t 64M
    done
}

measure_memory() {
    [ "$sysbench" = none ] || measure_sysbench_memory
    [ "$memory_tool" = none ] || measure_placements
    if $has_lmbench; then measure_study_memory; fi
}
