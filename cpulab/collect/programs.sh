# openssl, bc and stress-ng: tests that the study or the public cloud machines also ran.

OPENSSL_BLOCK_BYTES=8192
STUDY_BLOCK_BYTES=1024
PUBLIC_BLOCK_BYTES=16384
PUBLIC_ALGORITHMS='sha256 sha512 blake2b512 aes-256-cbc sm4-cbc'
PUBLIC_STRESSORS='cpu branch hash qsort matrix memcpy malloc switch pipe'
PUBLIC_STRESS_SECONDS=5 # cpu takes its methods in turn, so its rate depends on when it stops
MALLOC_WORKER_MIB=512
STUDY_POWER='echo "7^999999" | bc > /dev/null'

choose_openssl() {
    openssl=none has_ige=true
    if ! have openssl; then
        missing "openssl speed" openssl "apt (or dnf) install openssl"
    elif ! openssl speed -help 2>&1 | grep -q -e -bytes; then
        openssl=old # before 1.1.1, a run always takes 15 seconds
    else
        openssl=new
        algorithms=$(openssl list -digest-algorithms -cipher-algorithms 2>/dev/null)
        if ! openssl speed -seconds 1 -bytes 16 aes-256-ige >/dev/null 2>&1; then
            has_ige=false
            remark "the study's cipher, aes-256-ige, is left out: OpenSSL 3 no longer has it"
        fi
    fi
}

# speed_on CPUS BYTES ARGUMENT...
speed_on() {
    speed_cpus=$1 bytes=$2
    shift 2
    [ "$openssl" = old ] || set -- -seconds "$short_seconds" -bytes "$bytes" "$@"
    run_on "$speed_cpus" '' openssl speed "$@"
}

# all_speed BYTES ARGUMENT...
all_speed() {
    bytes=$1
    shift
    speed_on "$all_cpus" "$bytes" -multi "$most_threads" "$@"
}

measure_openssl() {
    [ "$openssl" != none ] || return 0
    if [ "$openssl" = old ] && $quick; then times=1; else times=$repeats; fi
    repeat "$times" speed_on "$home_cpu" $OPENSSL_BLOCK_BYTES -evp aes-256-gcm
    if ! $quick; then
        repeat "$times" speed_on "$home_cpu" $OPENSSL_BLOCK_BYTES -evp sha256
        [ "$most_threads" -eq 1 ] || repeat "$times" all_speed $OPENSSL_BLOCK_BYTES -evp aes-256-gcm
    fi
    if $has_ige; then
        repeat "$few" speed_on "$home_cpu" $STUDY_BLOCK_BYTES aes-256-ige
        [ "$most_threads" -eq 1 ] || repeat "$few" all_speed $STUDY_BLOCK_BYTES aes-256-ige
    fi
    [ "$openssl" = new ] || return 0
    for algorithm in $PUBLIC_ALGORITHMS; do
        echo "$algorithms" | grep -qi "$algorithm" || continue
        repeat "$few" all_speed $PUBLIC_BLOCK_BYTES -evp "$algorithm"
    done
}

choose_bc() {
    has_bc=false
    # Other programs called bc multiply by other methods, at quite different speeds.
    if have bash && bc --version 2>/dev/null | grep -q 'Free Software Foundation'; then
        has_bc=true
    else
        missing "the study's 7^999999" "GNU bc (or bash)" "apt (or dnf) install bc bash"
    fi
}

time_power() {
    binder "$home_cpu"
    # shellcheck disable=SC2086 # as in run_on
    set -- $binder bash -c "$STUDY_POWER"
    if [ "$perf_repeats" -gt 0 ]; then
        run perf stat -e "$PERF_EVENTS" -- "$@"
        return
    fi
    type_out "$@"
    announce "time $typed" || return 0
    await bash -c "unset TIMEFORMAT; time $typed" || report_failure $?
}

measure_bc() { if $has_bc; then repeat "$few" time_power; fi; }

choose_stress_ng() {
    if ! have stress-ng; then
        missing "the public machines' stress-ng tests" stress-ng "apt (or dnf) install stress-ng"
    elif new_folder true; then
        stress_folder=$folder # it starts only in a folder that it may write to
    else
        remark "skipped stress-ng: no temporary folder can be made"
    fi
}

# stress STRESSOR OPTION...: one worker, then one on each CPU. The one is unbound, as on the public
# machines: a worker of switch or pipe is two processes, which would otherwise share a CPU.
stress() {
    stressor=$1
    shift
    set -- "$@" --metrics-brief
    run stress-ng "--$stressor" 1 "$@"
    [ "$most_threads" -eq 1 ] || run_on "$all_cpus" '' stress-ng "--$stressor" "$most_threads" "$@"
}

measure_stress_ng() {
    [ -n "$stress_folder" ] && cd "$stress_folder" || return 0
    run stress-ng --version
    repeat "$few" stress cpu --cpu-method div16 --timeout "$short_seconds"
    for name in $PUBLIC_STRESSORS; do
        if $quick && [ "$name" != cpu ]; then continue; fi
        if [ "$name" = malloc ] && [ "$budget_mib" -lt $((MALLOC_WORKER_MIB * most_threads)) ]; then
            remark "skipped stress-ng's malloc: too little memory is free"
        else
            repeat "$few" stress "$name" --timeout $PUBLIC_STRESS_SECONDS
        fi
    done
}
