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


def test_machines_has_what_the_logs_agree_on(study):
    xeon, kunpeng = study.machines.loc["intel-8269cy"], study.machines.loc["kunpeng-920"]
    assert (xeon.cores, xeon.threads_per_core, xeon.vcpus) == (52, 2, 104)
    assert xeon[["numa_nodes", "max_mhz"]].isna().all()  # NUMA was off, and the clock capped, once
    assert (kunpeng.model_name, kunpeng.memory_gib) == ("Kunpeng 920-4826", 755)
    assert study.topology("kunpeng-920").model_name == "Kunpeng 920-4826"


def test_machines_csv_outranks_the_logs_even_in_a_selection(tmp_path):
    (tmp_path / "machines.csv").write_text("id,cores,nominal_ghz,sockets\nm,3,2.2,two\n")
    data = load(tmp_path, {("t", ""): "Model name: Xeon @ 2.50GHz\n" + lscpu("0-7")}).select("m")
    row = data.machines.loc["m"]
    assert (row.cores, row.nominal_ghz, row.sockets, row.threads_per_core) == (3, 2.2, "two", 2)
    assert data.topology("m").nominal_ghz == 2.2
    assert data.declared["threads_per_core"].isna().all()


def test_settings_are_not_borrowed_from_another_config(tmp_path):
    module = "Memory Device\n\tSize: {}\n\tSpeed: 3200 MT/s\n\tConfigured Memory Speed: {} MT/s\n\n"
    tuned = (
        "Linux db7 6.1.0-18-amd64 #1 SMP x86_64 GNU/Linux\n"
        "cpu0/cpufreq/scaling_governor:powersave\ncpu1/cpufreq/scaling_governor:performance\n"
        + module.format("32 GB", 2933)
        + module.format("16 GB", 2400)
    )
    data = load(tmp_path, {("a", "tuned"): lscpu("0-7") + tuned})
    own, other = data.topology("m", "tuned"), data.topology("m", "other")
    assert (own.kernel, own.governor) == ("6.1.0-18-amd64", "performance + powersave")
    assert (own.module_gib, own.memory_mt_s, own.source, own.line) == ((16, 32), 2400, "a", 1)
    assert (other.cores, other.kernel, other.governor, other.module_gib) == (4, None, None, ())


def test_a_logs_own_model_name_outranks_another_days(tmp_path):
    logs = {
        ("monday", ""): "Model name: Xeon 8175M\nHypervisor vendor: KVM\n" + lscpu("0-7"),
        ("tuesday", ""): "model name\t: Xeon 8259CL\n",
        ("metal", "metal"): lscpu("0-7"),
    }
    data = load(tmp_path, logs)
    tuesday = data.topology("m", None, "tuesday")
    assert (tuesday.model_name, tuesday.cores) == ("Xeon 8259CL", 4)
    assert data.machines.loc["m", ["model_name", "hypervisor"]].isna().all()
