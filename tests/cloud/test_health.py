"""The health check, on made-up transcripts whose scores are set from the public table."""

import re

import pytest

import cpulab
from cpulab.cloud import names, public
from cpulab.report import Report

XEON = "Intel(R) Xeon(R) Platinum 8163 CPU @ 2.50GHz"
PEERS = public.sound_servers().query("cpu_name == 'Intel Xeon 8163' and threads_per_core == 2")


def lscpu(model):
    return (
        "$ lscpu\nArchitecture:        x86_64\nCPU(s):              8\nThread(s) per core:  2\n"
        f"Core(s) per socket:  4\nSocket(s):           1\nModel name:          {model}\n"
    )


def sha256(share, processes=8, block=16384):
    kb_per_s = share * 4 * 1000 * (PEERS.openssl_sha256_mbs / PEERS.cores).median()
    forks = "".join(f"Forked child {n}\n" for n in range(processes))
    return (
        f"$ openssl speed -bytes {block} -multi {processes} -evp sha256\n{forks}"
        f"Got: +H:{block} from 0\nversion: 3.0.2\nsha256          {kb_per_s:.2f}k\n"
    )


def stress(stressor, share, version):
    rate = share * PEERS[f"sng_{stressor}_1"].median()
    return (
        f"$ stress-ng --version\nstress-ng, version {version} (gcc 12.2.0, x86_64 Linux 6.1.0)\n"
        f"$ stress-ng --{stressor} 1 --timeout 5 --metrics-brief\n"
        f"stress-ng: info:  [1] dispatching hogs: 1 {stressor}\n"
        f"stress-ng: metrc: [1] {stressor} {5 * rate:.0f} 5.00 5.00 0.00 {rate:.2f} {rate:.2f}\n"
        "stress-ng: info:  [1] successful run completed in 5.00s\n"
    )


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("health")
    logs = {
        "sound": lscpu(XEON) + sha256(0.97) + stress("malloc", 0.3, "0.20.01"),
        "slow": lscpu(XEON) + sha256(0.5) + stress("cpu", 0.5, "0.20.01"),
        "old-tool": lscpu(XEON) + sha256(1) + stress("cpu", 0.1, "0.15.06"),
        "other-tests": lscpu(XEON) + sha256(0.25, processes=2) + sha256(0.1, block=16),
        "private": lscpu("Hygon C86 7280 32-core Processor") + sha256(0.1),
    }
    for machine, text in logs.items():
        (folder / machine).mkdir()
        (folder / machine / "run.log").write_text(text)
    return cpulab.load(folder)


def test_only_like_scores_are_compared_and_only_the_cpu_is_blamed(data):
    rows = Report(data).table("health").set_index(["machine", "test"])
    assert rows.ratio.round(2).to_dict() == {
        ("slow", "openssl_sha256_mbs"): 0.5,
        ("slow", "sng_cpu_1"): 0.5,
        ("sound", "openssl_sha256_mbs"): 0.97,
        ("sound", "sng_malloc_1"): 0.3,
        ("old-tool", "openssl_sha256_mbs"): 1.0,
    }
    assert {machine for machine, _ in rows.index[rows.far_below]} == {"slow"}
    assert rows.index[0][0] == "slow"


def test_the_section_names_what_it_left_out(data, shown):
    text = shown(Report(data), "health", figures=1)
    assert all(part in text for part in ("2 of 2", "50%", "0.15.06", "other-tests"))
    assert "private" not in text


def test_the_section_in_chinese(data, shown):
    text = shown(Report(data.select(["slow", "sound"]), lang="zh"), "health")
    words = set(re.findall(r"\b[a-z]{3,}\b(?![.-]\w)", text))
    assert words <= {"slow", "sound", "openssl", "cpu", "malloc", "com", "bogo", "ops"}


def test_a_type_names_the_cpu_only_where_lscpu_hides_it(tmp_path):
    models = {"hidden": "Intel Xeon Processor", "other": "AMD EPYC 7K62 48-Core Processor"}
    for machine, model in models.items():
        (tmp_path / f"{machine}.log").write_text(lscpu(model) + sha256(0.5))
    listed = "".join(f"{machine},{PEERS.server.iloc[0]}\n" for machine in models)
    (tmp_path / "machines.csv").write_text("id,like\n" + listed)
    report = Report(cpulab.load(tmp_path))
    assert report.table("health").machine.tolist() == ["hidden"]
    assert "Check hidden" in report.answer


@pytest.mark.parametrize(
    ("name", "cpu"),
    [
        (XEON, "Intel Xeon 8163"),
        ("INTEL(R) XEON(R) PLATINUM 8573C", "Intel Xeon 8573C"),
        ("Intel(R) Xeon(R) CPU E5-2665 0 @ 2.40GHz", "Intel Xeon E5-2665"),
        ("AMD EPYC 7763 64-Core Processor", "AMD EPYC 7763"),
        ("AMD EPYC 7H12 64-Core Processor", "AMD EPYC 7H12"),
        ("Intel(R) Xeon(R) CPU E5-2682 v4 @ 2.50GHz", "Intel Xeon E5-2682 v4"),
        ("graviton 3", "AWS Graviton3"),
        ("Intel(R) Xeon(R) Platinum 8269 CPU", None),
        ("Intel(R) Xeon(R) Processor", None),
        ("Neoverse-N1", None),
    ],
)
def test_a_cpu_is_found_by_the_name_that_lscpu_prints(name, cpu):
    assert names.public_cpu(name) == cpu


def test_no_two_public_cpus_are_taken_for_one():
    cpus = public.servers()["cpu_name"].unique().tolist()
    assert [names.public_cpu(cpu) for cpu in cpus] == cpus
