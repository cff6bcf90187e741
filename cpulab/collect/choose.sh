# Which CPUs to use, and the tools that several tests share. What is left out gets a remark.

PERF_EVENTS=task-clock,cycles,instructions,branches,branch-misses # few enough not to multiplex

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
    [ "$sysbench" != none ] ||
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
