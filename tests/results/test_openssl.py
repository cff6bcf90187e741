from result_logs import ran

TABLE = """\
The 'numbers' are in 1000s of bytes per second processed.
type           8192 bytes
sha256         300000.75k
"""
ELAPSED = "You have chosen to measure elapsed time instead of user CPU time.\n"


def speed(options="", before=""):
    return ran(f"openssl speed {options} sha256", before + TABLE)


def test_options_that_change_the_work_keep_runs_apart(relations):
    options = ["-engine qat", "-provider fips", "-async_jobs 8", "-misalign 1", "-unheard-of 1"]
    runs = (speed(), speed("-seconds 1 -bytes 8192"), *map(speed, options))
    assert relations(*runs) == ["repeats", *["unlike"] * 5]


def test_so_does_what_the_output_announces(relations):
    announced = [
        "",
        "",
        'Engine "qat" set.\n',
        'engine "afalg" set.\n',
        ELAPSED,
        "LibreSSL 3.3.6\n",
    ]
    runs = (ran("./speed.sh", line + TABLE) for line in announced)
    assert relations(*runs) == ["repeats", *["unlike"] * 4]


def test_several_processes_always_go_by_elapsed_time(relations):
    runs = (speed("-multi 4"), speed("-multi 4 -elapsed"), speed("-multi 8"))
    assert relations(*runs) == ["repeats", "sweep"]
