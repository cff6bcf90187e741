# What this process may use, from /proc and /sys. Tests describe a machine under CPULAB_SYSROOT.

root=${CPULAB_SYSROOT:-}

first_line() {
    line=''
    { read -r line <"$root$1"; } 2>/dev/null
    [ -n "$line" ] && printf '%s\n' "$line"
}

# The value after a label, as in "MemFree:   12 kB".
labelled() {
    awk -v label="$1" '{ for (i = 1; i < NF; i++) if ($i == label) { print $(i + 1); exit } }' \
        "$root$2" 2>/dev/null
}

count() { wc -l | tr -d ' '; }

least() { sort -n | head -n 1; }

# "0-2,8" to one number a line, and back.
expand_list() {
    echo "$1" | tr ',' '\n' | awk -F- 'NF { for (i = $1 + 0; i <= $NF + 0; i++) print i }'
}

collapse_list() {
    sort -n | awk '
        function end_range() { if (last > first) printf "-%d", last }
        NR == 1 { printf "%d", first = $1 }
        NR > 1 && $1 != last + 1 { end_range(); printf ",%d", first = $1 }
        { last = $1 }
        END { end_range(); print "" }'
}

# The members of list $1 that are in list $2, where an empty $2 is no restriction.
members_within() {
    { expand_list "$1"; expand_list "${2:-$1}"; } | sort -n | uniq -d
}

online_cpus() {
    first_line /sys/devices/system/cpu/online || echo "0-$(($(getconf _NPROCESSORS_ONLN) - 1))"
}

# A row "node core cpu" for each allowed CPU, in that order. A core goes by its lowest CPU.
list_cpus() {
    for cpu in $(members_within "$(online_cpus)" "$(labelled Cpus_allowed_list: /proc/self/status)")
    do
        node=0
        for link in "$root/sys/devices/system/cpu/cpu$cpu"/node[0-9]*; do
            [ -e "$link" ] && node=${link##*/node}
        done
        siblings=$(first_line "/sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list")
        core=${siblings%%[,-]*}
        echo "$node ${core:-$cpu} $cpu"
    done | sort -k1,1n -k2,2n -k3,3n
}

node_meminfo() { labelled "$2" "/sys/devices/system/node/node$1/meminfo"; }

# The allowed nodes that have memory.
list_memory_nodes() {
    online=$(first_line /sys/devices/system/node/online)
    for node in $(members_within "$online" "$(labelled Mems_allowed_list: /proc/self/status)"); do
        [ "$(node_meminfo "$node" MemTotal:)" = 0 ] || echo "$node"
    done
}

# The node with memory that is farthest from node $1.
farthest_node() {
    expand_list "$(first_line /sys/devices/system/node/online)" | awk \
        -v row="$(first_line "/sys/devices/system/node/node$1/distance")" \
        -v usable=",$(list_memory_nodes | tr '\n' ,)" '
        BEGIN { split(row, distance, " ") }
        index(usable, "," $1 ",") && distance[NR] + 0 >= most { most = distance[NR] + 0; node = $1 }
        END { print node }'
}

# The size in MiB of one instance of the last cache level, or nothing where it is not published.
last_level_cache_mib() {
    cat "$root"/sys/devices/system/cpu/cpu[0-9]*/cache/index*/size 2>/dev/null | awk '
        { kib = $1 * ($1 ~ /M/ ? 1024 : 1); if (kib > most) most = kib }
        END { if (most) printf "%d\n", (most + 1023) / 1024 }'
}

# A row "part mount" for each place where cgroups may be mounted: the part of the hierarchy that
# the mount shows, and where. A folder's name need not spell its controllers as the kernel does.
cgroup_mounts() {
    awk '/ - cgroup2? / { print $4, $5 }' "$root/proc/self/mountinfo" 2>/dev/null
    for mount in "$root/sys/fs/cgroup" "$root/sys/fs/cgroup"/*"$1"*/; do
        echo "/ ${mount#"$root"}"
    done
}

# The folders that may hold a controller's limits: this process's cgroup and each one above it.
cgroup_folders() {
    awk -v entry="^[0-9]+:(([^:]*,)?$1(,[^:]*)?)?:" 'sub(entry, "")' \
        "$root/proc/self/cgroup" 2>/dev/null |
        while read -r own; do
            cgroup_mounts "$1" | while read -r part mount; do
                path=${own#"${part%/}"}
                while [ "$path" != "${path%/*}" ]; do
                    [ ! -d "$root$mount$path" ] || echo "$mount$path"
                    path=${path%/*}
                done
                [ ! -d "$root$mount" ] || echo "$mount"
            done
        done
}

# The KiB left under each limit on memory, a line each.
memory_headroom() {
    labelled MemAvailable: /proc/meminfo | grep . || labelled MemFree: /proc/meminfo
    awk '/^Max address space +[0-9]/ { printf "%.0f\n", $4 / 1024 }' "$root/proc/self/limits"
    cgroup_folders memory | while read -r group; do
        used=$(first_line "$group/memory.current" || first_line "$group/memory.usage_in_bytes")
        cached=$(labelled inactive_file "$group/memory.stat")
        for name in max high limit_in_bytes; do first_line "$group/memory.$name"; done |
            awk -v used="$used" -v cached="$cached" \
                '/^[0-9]/ { printf "%.0f\n", ($1 - used + cached) / 1024 }'
    done
}

# The MiB that a benchmark may take, on node $1 if given: three quarters of what is free.
memory_budget_mib() {
    {
        memory_headroom
        if [ -n "${1:-}" ]; then
            echo "$(node_meminfo "$1" MemFree:) $(node_meminfo "$1" 'Inactive(file):')" |
                awk 'NF { printf "%.0f\n", $1 + $2 }'
        fi
    } 2>/dev/null | least | awk '{ kib = $1 } END { printf "%d\n", kib / 1024 * 3 / 4 }'
}

# How many CPUs a cgroup lets this process keep busy, or nothing where there is no quota.
cpu_quota() {
    cgroup_folders cpu | while read -r group; do
        first_line "$group/cpu.max" ||
            echo "$(first_line "$group/cpu.cfs_quota_us") $(first_line "$group/cpu.cfs_period_us")"
    done | awk '$1 ~ /^[0-9]/ && $2 > 0 { print int($1 / $2) }' | least
}
