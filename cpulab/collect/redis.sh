# Redis or Valkey under its own benchmark: SET on random keys, without pipelining.

KEYS=100000
REQUESTS_A_SECOND=50000 # the benchmark stops at a count, so this turns seconds into one

redis_find() {
    if ! have redis-server && have valkey-server; then redis=valkey; else redis=redis; fi
    for program in "$redis-server" "$redis-cli" "$redis-benchmark"; do
        need "$program" "apt install redis-server, or dnf install redis (or valkey)"
    done
    case $("$redis-server" --version) in Valkey*) flavour=Valkey ;; *) flavour=Redis ;; esac
    product="$flavour $(version_of "$redis-server")" stop_signal=TERM
}

redis_create() { :; }

redis_serve() {
    launch "$redis-server" --port 0 --unixsocket "$home/socket" --dir "$home" --save '' --appendonly no
}

redis_answers() { "$redis-cli" -s "$home/socket" ping | grep -q PONG; }

redis_fill() { quietly "$redis-benchmark" -s "$home/socket" -t set -r $KEYS -n $((5 * KEYS)) -P 100 -q; }

redis_client() {
    words="-n $(($2 * REQUESTS_A_SECOND)) -c $1"
    shift 2
    # shellcheck disable=SC2086 # several words
    "$@" "$redis-benchmark" -s "$home/socket" -t set -r $KEYS $words --csv
}

# One thread serves every client, so the number that saturates it does not grow with the machine.
redis_measure() {
    top_clients=64
    sweep_clients
}
