# MySQL or MariaDB under sysbench: the study's point selects, as plain text queries.

TABLE_ROWS=1000000
ONE_CORE_CLIENTS=4 # as in the study

mysql_find() {
    PATH=$PATH:$root/usr/libexec:$root/usr/local/mysql/bin
    if have mysqld; then mysqld=mysqld; else mysqld=mariadbd; fi
    if have mysql; then mysql=mysql; else mysql=mariadb; fi
    if have mariadb-install-db; then installer=mariadb-install-db; else installer=mysql_install_db; fi
    need $mysqld "apt (or dnf) install mariadb-server"
    need $mysql "apt install mariadb-client, or dnf install mariadb"
    need sysbench "apt (or dnf, from EPEL) install sysbench"
    sysbench oltp_point_select help 2>/dev/null | grep -q -e --table_size ||
        refuse "--workload mysql needs sysbench 1.0 or later, with its oltp scripts"
    case $($mysqld --version) in *MariaDB*) flavour=MariaDB ;; *) flavour=MySQL ;; esac
    product="$flavour $(version_of $mysqld)" stop_signal=TERM
}

# Never pass the installer --user: it would then change the owner of files of the installed server.
# shellcheck disable=SC2086 # $as_user is several words, or none
mysql_create() {
    set -- --no-defaults --datadir="$home/data" --tmpdir="$home"
    if [ "$flavour" = MariaDB ]; then
        quietly $as_user $installer "$@" --force --auth-root-authentication-method=normal
    else
        quietly $as_user $mysqld "$@" --initialize-insecure
    fi
}

# The --loose options are those that only some versions have. MySQL 8's X plugin has its own socket.
mysql_serve() {
    launch "$mysqld" --no-defaults --datadir="$home/data" --tmpdir="$home" --socket="$home/socket" \
        --pid-file="$home/mysqld.pid" --skip-networking --loose-mysqlx=OFF --skip-log-bin \
        --secure-file-priv="$home" --innodb-buffer-pool-size=512M --innodb-flush-log-at-trx-commit=0 \
        --max-connections=$((MOST_CLIENTS + 10)) --performance-schema=OFF --loose-query-cache-type=0
}

sql() {
    $mysql --no-defaults --protocol=socket --host=localhost --socket="$home/socket" \
        --user=root --password= -e "$1"
}

mysql_answers() { sql 'CREATE DATABASE IF NOT EXISTS sbtest'; }

# Set $words to what every call of sysbench begins with.
point_selects() {
    words="sysbench oltp_point_select --db-driver=mysql --mysql-socket=$home/socket"
    words="$words --mysql-user=root --mysql-db=sbtest --table-size=$TABLE_ROWS"
}

mysql_fill() {
    point_selects
    # shellcheck disable=SC2086 # several words
    quietly $words --create_secondary=off prepare
}

mysql_client() {
    point_selects
    words="$words --db-ps-mode=disable --threads=$1 --time=$2 run"
    shift 2
    # shellcheck disable=SC2086 # several words
    "$@" $words
}

# The server has one core to itself, and sysbench has another.
# shellcheck disable=SC2086 # $pin is a command and its option
measure_one_core() {
    client_cpu=$(echo "$cores" | awk -v own="$home_core" -v node="$home_node" '
        $2 != own && (cpu == "" || $1 == node) { cpu = $3 } END { print cpu }')
    if [ -z "$pin" ] || [ -z "$client_cpu" ] || [ "$most_threads" -lt 2 ]; then
        remark "skipped the study's one-core point selects: they need two cores, and taskset"
        return
    fi
    stop_server 600
    start_server "$home_cpu" "$home_node" || return
    # Reading every row brings the table back into memory.
    $rehearsing || quietly sql 'SELECT MAX(pad) FROM sbtest.sbtest1' || return
    repeat "$rounds" mysql_client $ONE_CORE_CLIENTS "$run_seconds" run $pin "$client_cpu"
    [ "$perf_repeats" -eq 0 ] || mysql_client $ONE_CORE_CLIENTS "$run_seconds" counted $pin "$client_cpu"
}

mysql_measure() { sweep_clients && measure_one_core; }
