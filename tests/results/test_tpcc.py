from result_logs import ran
from tool_samples import MORE_SAMPLES

GO, HAMMER = MORE_SAMPLES["go_tpc"], MORE_SAMPLES["hammerdb"]
MYSQL = "<TpmC>\n   9000.500 TpmC\n"


def test_drivers_are_unlike_even_without_their_commands(results):
    found = results(GO + MYSQL + HAMMER + "Measured tpmC (NewOrders) = 9000.55\n", "TPC-C")
    assert len({result.work for result in found}) == 4


def test_go_tpc_sweeps_its_threads(relations):
    assert relations(
        ran("go-tpc tpcc --warehouses 100 -T 8 run", GO),
        ran(
            "go-tpc tpcc run -H 127.0.0.1 -P 4000 -D test --warehouses=100 --threads 8 --time 5m",
            GO,
        ),
        ran("go-tpc tpcc --warehouses 100 -T 16 run", GO),
        ran("go-tpc tpcc --warehouses 10 -T 8 run", GO),
        ran("go-tpc tpcc --warehouses 100 -T 8 run --wait", GO),
        ran("go-tpc tpcc --warehouses 100 -T 8 -d postgres run", GO),
    ) == ["repeats", "sweep", *["unlike"] * 3]


def test_hammerdb_sweeps_its_users_on_one_database(relations):
    assert relations(
        ran("hammerdbcli auto 32.tcl", HAMMER),
        ran("hammerdbcli auto 64.tcl", HAMMER, users=("32 Active", "64 Active")),
        ran("hammerdbcli auto 32.tcl", HAMMER, database=("SQL Server", "MySQL")),
    ) == ["sweep", "unlike"]
