# Which CPUs, tools and sizes to use. Whatever has to be left out gets a remark.

count() { wc -l | tr -d ' '; }

# A node's second core: the first one takes most interrupts.
quiet_cpu() {
    echo "$cores" | awk -v node="$1" '$1 == node && ++seen <= 2 { cpu = $3 } END { print cpu }'
}

choose_cpus() {
    cpus=$(list_cpus)
    cores=$(echo "$cpus" | awk '!seen[$2]++')
    cpu_nodes=$(echo "$cpus" | cut -d ' ' -f 1 | uniq)
    memory_nodes=$(list_memory_nodes)
    home_node=$(members_within "$cpu_nodes" "$memory_nodes" | head -n 1)
    home_cpu=$(quiet_cpu "${home_node:-$(echo "$cpu_nodes" | head -n 1)}")
    home_core=$(echo "$cpus" | awk -v cpu="$home_cpu" '$3 == cpu { print $2 }')
    home_threads=$(echo "$cpus" | awk -v core="$home_core" '$2 == core { print $3 }')
    all_cpus=$(echo "$cpus" | cut -d ' ' -f 3 | collapse_list)
    most_threads=$(echo "$cpus" | count)
    if [ "$most_threads" -lt "$(expand_list "$(online_cpus)" | count)" ]; then
        remark "only part of this machine is allowed, and measured: CPUs $all_cpus"
    fi
    quota=$(cpu_quota)
    if [ -n "$quota" ] && [ "$quota" -lt "$most_threads" ]; then
        most_threads=$((quota > 1 ? quota : 1))
        remark "a cgroup CPU quota applies, so no run has more than $most_threads thread(s)"
        [ "$quota" -gt 0 ] || remark "the quota is under one CPU, which slows every result"
    fi
}

choose_binding() {
    pin='' binds_memory=false
    if taskset -c "$home_cpu" true 2>/dev/null; then
        pin='taskset -c'
    elif numactl -C "$home_cpu" true 2>/dev/null; then
        pin='numactl -C'
    else
        remark "neither taskset nor numactl can bind to a CPU here, so every run is unbound"
    fi
    some_node=$(echo "$memory_nodes" | head -n 1)
    if ! have numactl; then
        missing "NUMA placement, so memory is unbound" numactl "apt (or dnf) install numactl"
    elif [ -n "$some_node" ] && numactl -C "$home_cpu" -m "$some_node" true 2>/dev/null; then
        binds_memory=true
    else
        remark "numactl cannot bind memory here, so memory is unbound." \
            "In a container, add the capability SYS_NICE"
    fi
}

choose_sysbench() {
    case $(sysbench --version 2>/dev/null) in
    '') sysbench=none ;;
    'sysbench 0.'*) sysbench=old ;;
    *) sysbench=new ;;
    esac
    [ $sysbench != none ] ||
        missing "the CPU tests and perf stat" sysbench "apt (or dnf, from EPEL) install sysbench"
}

choose_perf() {
    perf_repeats=0
    if ! perf --version >/dev/null 2>&1; then
        missing "hardware counters" perf \
            "apt install linux-perf (Ubuntu: linux-tools-generic), or dnf install perf"
    elif ! counted=$(perf stat -e "$PERF_EVENTS" -- true 2>&1); then
        remark "skipped hardware counters: perf stat may not count here." \
            "Root can allow it with: sysctl kernel.perf_event_paranoid=2"
    elif echo "$counted" | grep -q '^ *[0-9].*cycles'; then
        perf_repeats=$repeats
    else
        remark "perf finds no hardware counters, as is usual in a virtual machine"
        perf_repeats=1
    fi
}

# Build the probe in the first place that lets it run: /tmp is often mounted noexec.
build_probe() {
    for parent in "${TMPDIR:-/tmp}" /var/tmp /dev/shm "${XDG_RUNTIME_DIR:-}" "${HOME:-}"; do
        [ -n "$parent" ] || continue
        scratch=$(mktemp -d "$parent/cpulab.XXXXXX" 2>/dev/null) || continue
        if probe_source >"$scratch/probe.c" &&
            TMPDIR=$scratch "$1" -std=gnu99 -O2 -o "$scratch/cpulab-probe" \
                -DCACHE_MIB="$cache_mib" "$scratch/probe.c" >&2 &&
            "$scratch/cpulab-probe" stream -M 1M >/dev/null 2>&1; then
            PATH=$scratch:$PATH
            return 0
        fi
        rm -rf "$scratch"
    done
    return 1
}

find_lmbench() {
    have lat_mem_rd || return
    # ImageMagick has a `stream` too, so look beside lat_mem_rd and ask what it is.
    lmbench_stream=$(dirname "$(command -v lat_mem_rd)")/stream
    export ENOUGH=50000 TIMING_O=0 LOOP_O=0 # or it spends up to a minute a run calibrating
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
    memory_tool=probe
    remark "memory is measured with cpulab-probe, built by $($compiler --version | head -n 1)"
    first_line /sys/kernel/mm/transparent_hugepage/enabled | grep -Eq '\[(always|madvise)' ||
        remark "transparent huge pages are off, so memory latency includes more TLB misses"
}

choose_memory_tool() {
    memory_tool=none has_lmbench=false
    if find_lmbench; then has_lmbench=true; fi
    for compiler in cc gcc clang ''; do have "$compiler" && break; done
    too_small="lmbench's arrays stop at $LMBENCH_ARRAY_MIB MiB, under four times the $cache_mib MiB cache"
    if $has_lmbench && [ $((4 * cache_mib)) -le $LMBENCH_ARRAY_MIB ]; then
        use_lmbench
    elif [ -n "$compiler" ] && build_probe "$compiler"; then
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
    budget_mib=$(memory_budget_mib)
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
