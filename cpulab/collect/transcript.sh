# Running commands, and writing them into the transcript. A rehearsal only counts them.

have() { command -v "$1" >/dev/null 2>&1; }

remark() {
    $rehearsing && return
    printf '# cpulab collect: %s\n' "$*"
    printf 'cpulab collect: %s\n' "$*" >&2
}

missing() { remark "skipped $1: $2 is not installed. Install it with: $3"; }

refuse() {
    printf 'cpulab collect: %s\n' "$*" >&2
    exit 1
}

# Set $typed to a command as one would type it. No word here holds a single quote.
type_out() {
    typed=''
    for word; do
        case $word in '' | *[!A-Za-z0-9_,./:=+-]*) word="'$word'" ;; esac
        typed=${typed:+$typed }$word
    done
}

# announce TEXT: begin a step. Fails in a rehearsal, where the step must not be taken.
announce() {
    step=$((step + 1))
    $rehearsing && return 1
    printf '[%d/%d] %s\n' "$step" "$steps" "$1" >&2
    printf '\n$ %s\n' "$1" || exit 1
}

# A shell puts off its traps while a command is in the foreground, but not while it waits.
await() {
    start_job "$@"
    finish_job
}

start_job() {
    "$@" 2>&1 &
    awaited=$!
}

finish_job() {
    wait "$awaited"
    set -- $?
    awaited=''
    return "$1"
}

report_failure() { remark "the command above failed with exit status $1"; }

run() {
    type_out "$@"
    announce "$typed" || return 0
    await "$@" || report_failure $?
}

run_line() { if announce "$1"; then eval "$1" 2>/dev/null; fi; }

# binder CPUS [NODE]: set $binder to the words that bind a command as far as this machine allows.
binder() {
    if $binds_memory && [ -n "${2:-}" ]; then
        binder="numactl -C $1 -m $2"
    else
        binder=${pin:+$pin $1}
    fi
}

# run_on CPUS NODE COMMAND...: NODE may be empty.
run_on() {
    binder "$1" "$2"
    shift 2
    # shellcheck disable=SC2086 # $binder is several words, or none
    run $binder "$@"
}

repeat() {
    left=$1
    shift
    while [ "$left" -gt 0 ]; do
        "$@"
        left=$((left - 1))
    done
}
