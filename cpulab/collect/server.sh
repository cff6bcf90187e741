# A throwaway server, and a sweep of its clients. The server reads no configuration file, keeps its
# data in a temporary folder, and listens only on a Unix socket there.
#
# A workload W has these functions:
#   W_find      find its programs or refuse, and set $product and $stop_signal
#   W_create    make an empty data folder      W_serve   start the server with `launch`
#   W_answers   succeed once it is ready       W_fill    load the data
#   W_measure   run its tests
#   W_client    CLIENTS SECONDS COMMAND...: call COMMAND with the client's words after it

SERVER_MIB=1024 # of memory and of disk
MOST_CLIENTS=1024
START_TENTHS=1200
# Four hardware events, which every server CPU can count at once.
SERVER_EVENTS=task-clock,context-switches,cycles,instructions,branch-misses,cache-misses

# need PROGRAM PACKAGES
need() { have "$1" || refuse "--workload $workload needs $1. Install it with: $2"; }

version_of() { "$1" --version | awk 'match($0, /[0-9]+\.[0-9.]*[0-9]/) { print substr($0, RSTART, RLENGTH); exit }'; }

# Called before anything is measured, so that what is missing is known at once.
prepare_for_servers() {
    # These could point a client at another server, or a server at other data.
    for name in $(env | awk -F= '/^(PG|MYSQL|MARIADB|REDIS|VALKEY)[A-Z_]*=/ { print $1 }'); do
        unset "$name"
    done
    unset NOTIFY_SOCKET LISTEN_FDS
    for workload in $workloads; do "${workload}_find"; done
    choose_server_user
    # shellcheck disable=SC3045 # every Linux shell has these options
    ulimit -n "$(ulimit -H -n)" 2>/dev/null
}

# Root runs a server as nobody: PostgreSQL insists, and then no server can write to real data.
choose_server_user() {
    as_user=''
    [ "$(id -u)" = 0 ] || return 0
    if ! uid=$(id -u nobody) || ! gid=$(id -g nobody); then
        refuse "there is no user nobody to run the server. Run this as a user other than root"
    fi
    for as_user in "setpriv --reuid=$uid --regid=$gid --clear-groups" \
        "chroot --userspec=$uid:$gid /" su_nobody; do
        [ "$($as_user id -u 2>/dev/null)" = "$uid" ] && return
    done
    refuse "root cannot become nobody here to run the server. Run this as a user other than root"
}

# shellcheck disable=SC2016 # for the shell that su starts
su_nobody() { su -s /bin/sh -c 'PATH=$0 && exec "$@"' -- nobody "$PATH" "$@"; }

# A socket's path has at most 107 bytes, and the servers' own scripts stumble over odd characters.
suits_server() {
    case $folder in *[!A-Za-z0-9_./-]*) return 1 ;; esac
    free_mib=$(df -Pk "$folder" | awk 'NR == 2 { print int($4 / 1024) }')
    [ ${#folder} -le 80 ] && [ "${free_mib:-0}" -ge $SERVER_MIB ] || return
    home=$folder/server
    mkdir -m 700 "$home" || return
    [ -z "$as_user" ] || { chmod 711 "$folder" && chown "$uid:$gid" "$home"; } || return
    $as_user test -w "$home"
}

# A step that the transcript does not show: what it prints matters only if it fails.
quietly() {
    start_job "$@" >>"$server_folder/log"
    renew_guard # an installer starts a server of its own
    finish_job
    set -- $?
    renew_guard
    return "$1"
}

# launch COMMAND...: start the server, bound by $binder. su would be its parent, so it tells its id.
launch() {
    rm -f "$home/pid"
    # shellcheck disable=SC2016,SC2086 # for the inner shell; several words, or none
    $binder $as_user sh -c 'echo $$ >"$0" && exec "$@"' "$home/pid" "$@" >>"$server_folder/log" 2>&1 &
    server_job=$!
    renew_guard
}

# start_server [CPU NODE]
start_server() {
    $rehearsing && return
    if [ $# -gt 0 ]; then binder "$@"; else binder=''; fi
    "${workload}_serve"
    tenths=0
    until [ -s "$home/pid" ] && "${workload}_answers" >/dev/null 2>&1; do
        is_running "$server_job" && [ $((tenths += 1)) -le $START_TENTHS ] || return
        nap
    done
    server_pid=$(family_of "$server_job" | grep -Fx -f "$home/pid") || return
    renew_guard
    echo
    remark "server $product runs as process $server_pid on CPUs ${1:-$all_cpus}"
}

# stop_server TENTHS: how long it may take to shut down before it is killed.
stop_server() {
    [ -n "$server_job" ] || return 0
    end_family "${server_pid:-$server_job}" "$stop_signal" "$1"
    wait "$server_job" 2>/dev/null
    server_job='' server_pid=''
    [ -z "$guard" ] || renew_guard
}

# 1, 2, 4, ... up to at least four clients a CPU, which is past saturation; and one on each CPU.
list_client_counts() {
    clients=1
    while [ $clients -lt "$1" ] && [ $clients -lt $MOST_CLIENTS ]; do
        echo $clients
        if [ "$most_threads" -gt $clients ] && [ "$most_threads" -lt $((2 * clients)) ]; then
            echo "$most_threads"
        fi
        clients=$((2 * clients))
    done
    echo $clients
}

# counted COMMAND...: perf counts the server, and not the client, for as long as the client runs.
counted() { run perf stat -e $SERVER_EVENTS -p "$server_pid" -- "$@"; }

# Each round visits every count, so that a drift in speed does not pass for scaling.
sweep_clients() {
    counts=$(list_client_counts "$top_clients")
    $rehearsing || "${workload}_client" "$most_threads" "$run_seconds" quietly || return
    for _ in $(expand_list "1-$rounds"); do
        for clients in $counts; do
            $rehearsing || is_running "$server_pid" || return
            "${workload}_client" "$clients" "$run_seconds" run
        done
    done
    # Counting slows a server, so these runs have a load of their own, between the last two.
    repeat $((perf_repeats < rounds ? perf_repeats : rounds)) \
        "${workload}_client" $((3 * clients / 4)) "$run_seconds" counted
}

set_up_server() {
    $rehearsing && return
    remark "setting up a throwaway $product in $home"
    "${workload}_create" && start_server && "${workload}_fill"
}

measure_workload() {
    if $quick; then rounds=3 run_seconds=2; else rounds=$repeats run_seconds=$seconds; fi
    top_clients=$((most_threads > 2 ? 4 * most_threads : 8))
    "${workload}_find"
    if [ "$budget_mib" -lt $SERVER_MIB ]; then
        skip_workload "it needs $SERVER_MIB MiB of free memory"
    elif $rehearsing; then
        home='' && "${workload}_measure"
    elif ! new_folder suits_server; then
        skip_workload "set TMPDIR to a short, plain path that has $SERVER_MIB MiB free"
    else
        server_folder=$folder
        if ! { cd "$server_folder" && set_up_server && "${workload}_measure"; }; then
            skip_workload "the server or its client failed. The last of what they printed:"
            tail -n 15 "$server_folder/log" | while read -r line; do remark "  $line"; done
        fi
        stop_server 100
        cd / && rm -rf "$server_folder"
    fi
}

skip_workload() {
    remark "skipped the $workload workload: $1"
    status=1
}
