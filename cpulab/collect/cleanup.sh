# The temporary folder, and leaving nothing behind however the script ends.

# new_folder CHECK: make a folder in the first place where CHECK passes, and set $folder to it.
new_folder() {
    for parent in "${TMPDIR:-/tmp}" /tmp /var/tmp /dev/shm "${XDG_RUNTIME_DIR:-}" "${HOME:-}"; do
        case $parent in /*) ;; *) continue ;; esac
        folder=$(mktemp -d "$parent/cpulab.XXXXXX" 2>/dev/null) || continue
        renew_guard
        "$1" && return
        rm -rf "$folder"
    done
    folder=''
    return 1
}

# A process and all its descendants.
family_of() {
    cat /proc/[0-9]*/stat 2>/dev/null | awk -v head="$1" '
        { pid = $1; sub(/.*\) /, ""); parent[pid] = $2 }
        END {
            for (pid in parent) {
                for (up = pid; up != head && up in parent; up = parent[up]) continue
                if (up == head) print pid
            }
        }'
}

# A child that has ended stays in /proc, as a zombie, until it is waited for.
is_running() { grep -q '^State:[^ZX]*$' "/proc/$1/status" 2>/dev/null; }

# end_family PID SIGNAL TENTHS: signal a family, wait that long for its head, then kill it.
# shellcheck disable=SC2046 # a word for each process
end_family() {
    kill -s "$2" $(family_of "$1") 2>/dev/null
    patience=$3
    while [ "$patience" -gt 0 ] && is_running "$1"; do
        nap
        patience=$((patience - 1))
    done
    ! is_running "$1" || kill -s KILL $(family_of "$1") 2>/dev/null
}

nap() { sleep 0.1 2>/dev/null || sleep 1; }

clean_up() {
    trap '' HUP INT QUIT PIPE TERM
    if [ -n "$awaited" ]; then
        end_family "$awaited" TERM 10
        wait "$awaited" 2>/dev/null
    fi
    stop_server 20
    cd / && rm -rf "$folder" "$probe_folder" "$server_folder" "$stress_folder"
    dismiss "$guard"
}

# No trap sees SIGKILL, so a second process cleans up if the script is gone. It knows only what the
# script knew when it was started: renew it whenever a folder or a server's process comes or goes.
renew_guard() {
    set -- "$guard"
    {
        trap '' HUP
        while is_running $$; do sleep 2; done
        guard=''
        clean_up
    } >/dev/null 2>&1 &
    guard=$!
    dismiss "$1"
}

dismiss() { [ -z "$1" ] || { end_family "$1" KILL 0; wait "$1"; } 2>/dev/null; }

clean_up_on_exit() {
    folder='' probe_folder='' server_folder='' stress_folder=''
    awaited='' server_job='' server_pid='' guard=''
    trap clean_up EXIT
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 131' QUIT
    trap 'exit 141' PIPE
    trap 'exit 143' TERM
}
