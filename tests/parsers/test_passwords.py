import re
import shlex

import pytest
from parser_samples import PERF, STREAM, SYSBENCH, diagnostics, rows, values

import cpulab_parsers as parsers


@pytest.mark.parametrize(
    "command",
    [
        "sysbench oltp_read_only --mysql-password=hunter2 run",
        "sysbench oltp_read_only --pgsql-password hunter2 run",
        "sysbench oltp_read_only --mysql-password='my hunter2; really' run",
        'sysbench oltp_read_only --mysql-password="a b hunter2" run',
        "PGPASSWORD=hunter2 sysbench oltp_read_only run",
        "MYSQL_PWD='hunter2' ./work",
        "mysql -uroot -phunter2 -e 'select 1'",
        "mysqlslap -u root -p'hunter2 x'",
        "./tpcc_start -h db -u root -p hunter2 -w 10",
        "./tpcc_load db tpcc root hunter2 10",
        "./work -u root -phunter2",
        "sshpass -p hunter2 ssh host ./work",
        "./work postgres://me:hunter2@db/x",
        "./work mysql://me:p@ss/hunter2@db/x",
        "./work 'jdbc:mysql://db/x?user=me&password=hunter2'",
        "./work 'root:hunter2@tcp(db)/x'",
        "redis-benchmark -a hunter2",
        "curl -u me:hunter2 http://localhost",
        "sysbench oltp_read_only --mysql-password= hunter2 run",
        "sudo -S ./work <<< hunter2",
        "gsql -d db -U me -W hunter2 -c 'select 1'",
        "sqlplus -s me/hunter2@db @load.sql",
        "sqlplus me/hunter2",
        "API_TOKEN=hunter2 ./work",
        "DB_PASSWORD_PROD=hunter2 SERVICE_KEY=hunter2 ./work",
        "env AWS_SECRET_ACCESS_KEY=hunter2 REDISCLI_AUTH=hunter2 ./work",
        "java -Ddb.password.main=hunter2 -jar work.jar",
        "psql postgres://admin@srv:hunter2@db/x",
        "psql 'host=db password = hunter2' -c 'select 1'",
        "psql \"host=db password='a hunter2'\"",
        "psql -c \"alter role me password 'hunter2'\"",
        "mysqlsh root:hunter2@db:3306",
        "./work '--password=my hunter2'",
        "./work 'Server=db;Uid=me;Pwd=hunter2;'",
        "./work 'AccountName=me;AccountKey=hunter2=='",
        "./work jdbc:oracle:thin:me/hunter2@db:1521/x",
        "redis-benchmark -u redis://:hunter2@db",
        "git clone https://hunter2@git/x",
        "curl -H 'Authorization: Bearer hunter2' https://api/x",
        'wrk -H "authorization:Basic hunter2==" http://api/x',
        "wrk -H 'X-Api-Key: hunter2' -H 'PRIVATE-TOKEN: hunter2' http://api/x",
        "curl -H 'Cookie: a=hunter2; b=hunter2' -b s=hunter2 http://api/x",
        'curl -d \'{"user":"me","password":"hunter2"}\' http://api/x',
        "curl 'https://api/x?a=1&key=hunter2&X-Amz-Signature=hunter2&access_token=hunter2'",
        "curl -su me:hunter2 http://api/x",
        "ab -A me:hunter2 http://api/x",
        "openssl enc -passin pass:hunter2",
        "./work ghp_hunter2hunter2hunter2",
        "wrk -H 'X-Session-Id: hunter2' -H 'X_API_KEY: hunter2' -H 'X-Signature: hunter2' http://api/x",
        "wrk 'http://api/x;jsessionid=hunter2?next=a%26password%3Dhunter2'",
        "./work 'Server=db;Password={a;hunter2};' --connect me/hunter2@db",
        "JWT=hunter2 KEY=hunter2 redis-server --requirepass hunter2",
        "./work --key hunter2hunter2hunter2 --auth me:hunter2",
        "go-tpc -p hunter2 tpcc run",
        "ab -C id=hunter2 http://api/x",
        "keydb-benchmark -h db -a hunter2",
        "valkey-benchmark -u valkey://hunter2@db:6379",
        "./newbench -U root -p hunter2",
        "wrk -H 'Authorization: Splunk a hunter2' -H 'X-Tenant: b hunter2' http://api/x",
        "hey -H X-Who:hunter2 --header='X-Also: hunter2' http://api/x",
        "env ANYTHING=hunter2 lower=hunter2 ./work",
        "docker run -e 'CONN=a hunter2' --env=OTHER=hunter2 image",
    ],
)
def test_no_table_holds_a_password(command):
    unquoted = " ".join(shlex.split(command))
    text = f"$ perf stat -- {command}\n{SYSBENCH}FATAL: could not run {command}\n"
    text += PERF.replace("./work --size 3", unquoted)
    text += f"$ perf stat -x, -- {command}\n5,,cycles,10,100.00,,\n"
    tables = parsers.read_text(text)
    assert len(tables["perf_runs"]) == 2
    assert len(tables["diagnostics"]) == 2
    assert "hunter2" not in repr(values(tables))


@pytest.mark.parametrize(
    "start",
    ["echo hunter2 | sudo -S", "printf '%s\\n' 'my hunter2' | sudo -u db -kS", "echo -n hunter2 | docker login --password-stdin;"],
)  # fmt: skip
def test_password_that_is_piped_in(start):
    tables = parsers.read_text(f"$ {start} perf stat -x, ./work\n5,,cycles,10,100.00,,\n")
    assert "***" in tables["runs"]["command"][0]
    assert "hunter2" not in repr(values(tables))


def test_only_the_password_is_masked():
    command = (
        "perf stat -p 12 -- sysbench --mysql-password=hunter2 --mysql-port=3306 --percentile=99 run"
    )
    assert rows(f"$ {command}\n{STREAM}", "runs", "command") == [command.replace("hunter2", "***")]


@pytest.mark.parametrize(
    "command",
    ["perf stat -p1234", "taskset -pc 1 12", "./work -p=25 -parallel 4", "gcc -pthread -pipe x.c", "mysql -p -e x", "lscpu -p=CPU", "./stream -W 5", "gsql -c x; ./stream -W 5", "echo 3 | sudo tee drop_caches", "sysbench --mysql-password= run", "sqlplus / as sysdba", "TOKEN_LIMIT=5 ./llm --max-tokens=9 --key-size=2048 --passes=3", "wrk http://db:80/get?key=7", "psql postgres://me@db/x", "docker run a:1@sha256:ab", "ssh me@db ls", "ffmpeg -pass 1 -i a", "./llm --max_token=512", "sort --key=2 f", "dd bs=1M", "mpirun -H a:4,b:4 ./x", "pgbench -U me -p 5432", "OMP_PLACES=cores THREADS=8 LD_PRELOAD=/a.so ./x", "for ((N=0;N<2;N++)); do MODE=$N ./x; done"],
)  # fmt: skip
def test_other_options_are_left_alone(command):
    assert rows(f"$ {command}\n{STREAM}", "runs", "command") == [command]


def test_tpcc_mysql_echoes_its_password():
    text = "*** ###easy### TPC-C Load Generator ***\noption p with value 'hunter2'\n [pass]: hunter2\nerror at [pass]: hunter2\n"
    assert "hunter2" not in repr(values(parsers.read_text(text)))


def test_masking_keeps_the_quotes_whole():
    command = "psql 'password=hunter2' -c 'select 1'"
    assert rows(f"$ {command}\n{STREAM}", "runs", "command") == [command.replace("hunter2", "***")]


def test_secret_variable_that_perf_prints_in_full():
    text = "$ export DB_PASS=hunter2\n$ perf stat ./work $DB_PASS\n"
    assert "hunter2" not in repr(
        values(parsers.read_text(text + PERF.replace("--size", "hunter2")))
    )


@pytest.mark.parametrize(
    ("template", "column"),
    [("MODE={} ./stream", "environment"), ("./stream -H 'X-Mode: {}'", "words")],
)
def test_hidden_values_are_numbered_so_that_runs_stay_apart(template, column):
    text = "".join(f"$ {template.format(value)}\n{STREAM}" for value in ("oak", "elm", "oak"))
    tables = parsers.read_text(text)
    assert [re.findall(r"\*\*\*\w*", cell) for cell in tables["runs"][column]] == [
        ["***1"], ["***2"], ["***1"],
    ]  # fmt: skip
    assert "oak" not in repr(values(tables))


def test_a_remote_command_keeps_its_words_after_a_variable():
    assert rows(f"$ ssh db 'A=oak ./stream -P 2'\n{STREAM}", "runs", "command") == [
        "ssh db 'A=***1 ./stream -P 2'"
    ]


def test_turns_of_a_loop_stay_apart():
    text = f"$ for i in 1 2; do echo $i; MODE=oak$i ./stream; done\n1\n{STREAM}2\n{STREAM}"
    assert rows(text, "runs", "environment") == ['["MODE=***1:1"]', '["MODE=***1:2"]']


def test_tables_that_were_stored_unmasked_are_masked():
    tables = parsers.read_text(f"$ ./stream\n{STREAM}" * 2)
    old = {
        "command": [f"MODE={value} ./stream -H 'X-Id: a {value}'" for value in ("oak", "elm")],
        "environment": ['["MODE=oak"]', '["MODE=elm"]'],
        "words": [f'["./stream", "-H", "X-Id: a {value}"]' for value in ("oak", "elm")],
    }
    tables["runs"] = parsers.conform("runs", tables["runs"].assign(**old))
    runs = parsers.mask_tables(tables)["runs"]
    assert runs["environment"].tolist() == ['["MODE=***1"]', '["MODE=***3"]']
    assert runs["words"][0] == '["./stream", "-H", "X-Id: ***2"]'
    assert runs["command"][0] == "MODE=***1 ./stream -H 'X-Id: ***2'"


@pytest.mark.parametrize(
    "line",
    [
        "read: IOPS=12.3k, BW=48.0MiB/s (50.4MB/s)",
        "ops=1200 avg_latency=3.5ms P99=12usec",
        "COPY=12.5GB/s GFLOPS=88.1",
    ],
)
def test_a_diagnostic_shows_measured_values(line):
    [message] = diagnostics(f"$ ./bench\n{line}\n", "message")
    assert message.endswith(line)


@pytest.mark.parametrize(
    "secret",
    ["PIN=314159", "P=3.14159", "ONE_TIME=314159", "DB_PASS=314159/s", "BW=x314159", "OPS=1,a314159"],
)  # fmt: skip
def test_a_secret_beside_a_measured_value_stays_masked(secret):
    [message] = diagnostics(f"$ ./bench\nIOPS=12.3k, {secret} at 5 MB/s\n", "message")
    assert "IOPS=12.3k" in message
    assert "14159" not in message
