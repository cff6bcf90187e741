#!/bin/sh
# cpulab collect: benchmark this Linux machine and print one transcript. Progress goes to standard
# error. It needs no root or network, and writes only to temporary folders, which it removes.
#
#     sh collect.sh [--quick] [--workload mysql|postgres|redis]... [--only TEST]... > host.log
#
# The work is the same on every machine, quick or not, so that any two transcripts compare.
# Only the last line does anything, so the script can be read from standard input.

. "$(dirname "$0")/transcript.sh"
. "$(dirname "$0")/cleanup.sh"
. "$(dirname "$0")/machine.sh"
. "$(dirname "$0")/choose.sh"
. "$(dirname "$0")/sharing.sh"
. "$(dirname "$0")/primes.sh"
. "$(dirname "$0")/programs.sh"
. "$(dirname "$0")/memory.sh"
. "$(dirname "$0")/server.sh"
. "$(dirname "$0")/mysql.sh"
. "$(dirname "$0")/postgres.sh"
. "$(dirname "$0")/redis.sh"
probe_source() { cat "$(dirname "$0")/probe.c"; }

usage() {
    echo "usage: sh collect.sh [--quick] [--workload mysql|postgres|redis]..." \
        "[--only primes|openssl|bc|stress-ng|memory|workload]..." >&2
    exit 2
}

read_options() {
    quick=false kind=full repeats=6 few=3 seconds=5 short_seconds=3 workloads='' tests=''
    while [ $# -gt 0 ]; do
        case $1:${2:-} in
        --quick:*) quick=true kind=quick repeats=4 few=1 seconds=1 short_seconds=1 ;;
        --workload:mysql | --workload:postgres | --workload:redis) workloads="$workloads $2" && shift ;;
        --only:primes | --only:openssl | --only:bc | --only:stress-ng | --only:memory | --only:workload)
            tests="$tests $2" && shift
            ;;
        *) usage ;;
        esac
        shift
    done
    if [ -z "$tests" ] && $quick && [ -n "$workloads" ]; then tests=primes; fi
    : "${tests:=primes openssl bc stress-ng memory}"
}

absolute_folders() {
    awk -F: -v OFS=: -v here="$PWD" '{ for (i = 1; i <= NF; i++) if ($i !~ /^\//) $i = here "/" $i } 1'
}

wants() { case " $tests " in *" $1 "*) ;; *) return 1 ;; esac; }

choose() {
    choose_cpus
    choose_binding
    budget_mib=$(memory_budget_mib)
    if wants primes || wants memory; then choose_sysbench; fi
    choose_perf
    if wants openssl; then choose_openssl; fi
    if wants bc; then choose_bc; fi
    if wants stress-ng; then choose_stress_ng; fi
    if wants memory; then choose_memory; fi
}

describe_machine() {
    run uname -srm
    if have lscpu; then
        run lscpu
        run lscpu -p=CPU,CORE,SOCKET,NODE
    else
        missing "the machine's description" lscpu "apt (or dnf) install util-linux"
    fi
    if have numactl; then run numactl -H; fi
    if first_line "/sys/devices/system/cpu/cpu$home_cpu/cpufreq/scaling_governor" >/dev/null; then
        run_line "cat $root/sys/devices/system/cpu/cpu*/cpufreq/scaling_governor | sort | uniq -c"
    fi
    if dmidecode -t 17 2>/dev/null | grep -q 'Memory Device'; then
        run_line "dmidecode -t 17 | grep -Ev 'Serial Number|Asset Tag'"
    fi
}

measure() {
    step=0
    describe_machine
    if wants primes; then measure_primes; fi
    for workload in $workloads; do measure_workload; done
    if wants openssl; then measure_openssl; fi
    if wants bc; then measure_bc; fi
    if wants stress-ng; then measure_stress_ng; fi
    if wants memory; then measure_memory; fi
}

main() {
    read_options "$@"
    export LC_ALL=C
    [ "$(uname -s)" = Linux ] || refuse "this needs Linux"
    PATH=$PATH:$root/usr/local/sbin:$root/usr/sbin:$root/sbin # only root's PATH has these
    PATH=$(echo "$PATH" | absolute_folders) # some tests change the working folder
    rehearsing=false status=0
    clean_up_on_exit
    [ -z "$workloads" ] || prepare_for_servers

    remark "$kind run on $(uname -n), started $(date -u +%Y-%m-%dT%H:%M:%SZ)"
    choose

    rehearsing=true # to count the steps
    measure
    steps=$step rehearsing=false
    start_watching
    measure
    echo
    report_sharing
    remark "finished $(date -u +%Y-%m-%dT%H:%M:%SZ)"
    return $status
}

main "$@" </dev/null
