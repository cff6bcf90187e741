# PostgreSQL under pgbench: its built-in select-only script, with prepared statements.

PGBENCH_SCALE=10 # a million rows

# Distributions keep the server's programs off PATH, in a folder for each version.
postgres_find() {
    newest=$(for initdb in "$root"/usr/lib/postgresql/*/bin/initdb "$root"/usr/pgsql-*/bin/initdb \
        "$root"/usr/libexec/postgresql*/initdb "$root"/usr/local/pgsql/bin/initdb; do
        [ ! -x "$initdb" ] || echo "$(version_of "$initdb") $initdb"
    done | sort -n | tail -n 1 | cut -d ' ' -f 2-)
    initdb=$(command -v initdb) || initdb=$newest
    # Its own folder comes first: Debian's /usr/bin/pgbench would consult the installed clusters.
    [ -z "$initdb" ] || PATH=$(dirname "$(readlink -f "$initdb")"):$PATH
    for program in initdb postgres pg_isready pgbench; do
        need $program "apt install postgresql, or dnf install postgresql-server postgresql-contrib"
    done
    product="PostgreSQL $(version_of postgres)" stop_signal=QUIT
}

postgres_create() {
    # shellcheck disable=SC2086 # several words, or none
    quietly $as_user initdb -D "$home/data" -U cpulab -A trust -N --no-locale
}

postgres_serve() {
    launch postgres -D "$home/data" -k "$home" -c listen_addresses= -c shared_buffers=512MB \
        -c max_connections=$((2 * top_clients + 10)) -c dynamic_shared_memory_type=mmap \
        -c fsync=off -c autovacuum=off -c logging_collector=off
}

postgres_answers() { pg_isready -h "$home" -U cpulab -d postgres; }

postgres_fill() { quietly pgbench -h "$home" -U cpulab -i -q -s $PGBENCH_SCALE postgres; }

postgres_client() {
    words="-c $1 -j $(($1 < most_threads ? $1 : most_threads)) -T $2"
    shift 2
    # shellcheck disable=SC2086 # several words
    "$@" pgbench -h "$home" -U cpulab -n -S -M prepared $words postgres
}

postgres_measure() { sweep_clients; }
