from result_logs import ran
from tool_samples import WRK, WRK2

COMMAND = "wrk -t12 -c400 -d30s --latency http://127.0.0.1:8080/index.html"


def test_connections_are_the_load_and_the_percentile_is_named(results):
    without = "".join(line for line in WRK.splitlines(True) if line.strip()[2:3] != "%")
    found = results(ran(COMMAND, WRK) + ran("wrk -c400 http://a/", without, n=("122", "9")), "wrk")
    assert [(result.value, result.placement.threads, result.latency[:2]) for result in found] == [
        (122591.36, 400, (12.5, "p99")),
        (9591.36, 400, (0.75025, "mean")),
    ]


def test_the_page_is_the_work_and_the_host_is_not(relations):
    assert relations(
        ran(COMMAND, WRK),
        ran("wrk -d 2m --timeout 5s -H 'Cookie: a=b' x", WRK),
        ran(COMMAND, WRK, host=("127.0.0.1:8080", "web7")),
        ran(COMMAND, WRK, load=("400 conn", "800 conn")),
        ran(COMMAND, WRK, page=("index.html", "large.jpg")),
        ran(COMMAND, WRK, tls=("http:", "https:")),
        ran(f"{COMMAND} -H 'Connection: close'", WRK),
        ran(f"{COMMAND} -s post.lua", WRK),
        ran(f"{COMMAND} --unheard-of", WRK),
    ) == ["repeats", "comparable", "sweep", *["unlike"] * 5]


def test_wrk2_sweeps_its_rate_and_is_not_wrk(relations, results):
    assert relations(
        ran("wrk -R5000 -L http://127.0.0.1:8080/", WRK2),
        ran("wrk --rate 5k -U http://127.0.0.1:8080/", WRK2),
        ran("wrk -R 9000 -L http://127.0.0.1:8080/", WRK2),
        ran("wrk http://127.0.0.1:8080/", WRK, page=("index.html", ""), load=("400 c", "100 c")),
    ) == ["repeats", "sweep", "unlike"]
    assert "rate" in results(WRK2, "wrk2")[0].exclusion_reason
