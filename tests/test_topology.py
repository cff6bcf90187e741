import pytest

import cpulab


def lscpu(*nodes, threads=2, l3="16384K"):
    lines = ["Architecture: x86_64", "CPU(s): 8", f"Thread(s) per core: {threads}"]
    lines += [f"Core(s) per socket: {4 // threads}", "Socket(s): 2", f"NUMA node(s): {len(nodes)}"]
    lines += [f"L3 cache: {l3}", *(f"NUMA node{n} CPU(s): {cpus}" for n, cpus in enumerate(nodes))]
    return "\n".join(lines) + "\n"


def load(folder, logs):
    rows = ["path,machine,config"]
    for (name, config), text in logs.items():
        (folder / name).write_text(text)
        rows.append(f"{name},m,{config}")
    (folder / "logs.csv").write_text("\n".join(rows))
    return cpulab.load(folder)


def test_the_nearest_listing_wins(tmp_path):
    data = load(
        tmp_path,
        {
            ("plain", ""): lscpu("0-3", "4-7"),
            ("off", "numa-off"): lscpu("0-7"),
            ("own", "numa-off"): lscpu("0-1", "2-3", "4-5", "6-7"),
        },
    )
    places = [("numa-off", "own"), ("numa-off", "other"), ("tuned", None), (None, None)]
    assert [data.topology("m", *place).numa_nodes for place in places] == [4, 1, 2, 2]


def test_another_configs_topology_serves_only_if_it_is_the_only_one(tmp_path):
    logs = {("a", "one"): lscpu("0-7")}
    assert load(tmp_path, logs).topology("m", "other").numa_nodes == 1
    assert load(tmp_path, logs | {("b", "two"): lscpu("0-3", "4-7")}).topology("m", "other") is None


def test_distances_of_another_set_up_are_not_borrowed(study):
    assert len(study.topology("phytium-ft2500").distances) == 256
    assert study.topology("phytium-ft2500", "numa-off").distances == {}


@pytest.mark.parametrize(
    ("nodes", "cores_of_0_and_1", "cores_of_0_and_4"),
    [
        (("0-1,4-5", "2-3,6-7"), 2, 1),
        (("0,2,4,6", "1,3,5,7"), 2, 1),
        (("0-3", "4-7"), 1, 2),
        (("0-7",), None, None),
    ],
)
def test_siblings_are_inferred_only_where_the_nodes_settle_it(
    tmp_path, nodes, cores_of_0_and_1, cores_of_0_and_4
):
    topology = load(tmp_path, {("t", ""): lscpu(*nodes)}).topology("m")
    assert (topology.count_cores([0, 1]), topology.count_cores([0, 4])) == (
        cores_of_0_and_1,
        cores_of_0_and_4,
    )


@pytest.mark.parametrize(
    ("printed", "one_kib", "is_bound"),
    [("8192K", 8192, False), ("32 MiB (4 instances)", 8192, False), ("32 MiB", 16384, True)],
)
def test_a_cache_size_is_that_of_one_cache(tmp_path, printed, one_kib, is_bound):
    topology = load(tmp_path, {("t", ""): lscpu("0-7", l3=printed)}).topology("m")
    assert (topology.cache_kib["L3"], topology.l3_is_upper_bound) == (one_kib, is_bound)
