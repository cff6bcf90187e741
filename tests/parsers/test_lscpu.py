import json
from importlib.resources import files

import pytest
from parser_samples import LSCPU, diagnostics, rows

COUNTS = "logical_cpus threads_per_core cores_per_socket sockets numa_nodes"
LABELS = json.loads(files("cpulab_parsers.tools").joinpath("lscpu_labels.json").read_text("utf-8"))
SECTIONS = """\
Architecture:             aarch64
CPU(s):                   8
Vendor ID:                ARM
  BIOS Vendor ID:         Firmware Inc.
  Model name:             Example Core with a ver
                          y long name 1.6
                          0GHz
    BIOS Model name:      Other
    Model:                1
    CPU(s) scaling MHz:   50%
    CPU max MHz:          2400,0000
Caches (sum of all):
  L1d:                    512 KiB (8 instances)
  L2:                     4,5 MiB (2 instances)
"""


def test_old_layout():
    assert rows(LSCPU, "lscpu", COUNTS) == [(48, 2, 12, 2, 2)]
    assert rows(LSCPU, "lscpu", "architecture vendor model_name mhz max_mhz online_cpus") == [
        ("x86_64", "ExampleVendor", "Example 4800 CPU @ 2.20GHz", 2200.125, 3700, "0-47")
    ]
    assert rows(LSCPU, "lscpu", "l1d_kib l1i_kib l2_kib l3_kib caches_summed") == [
        (32, 64, 1024, 16896, False)
    ]
    assert rows(LSCPU, "lscpu_nodes", "line node node_cpus") == [
        (18, 0, "0-11,24-35"),
        (19, 1, "12-23,36-47"),
    ]


def test_sections_with_a_wrapped_value():
    text = SECTIONS.replace("y long name 1.6\n", "y long name padded  1.6\n")
    assert rows(text, "lscpu", "vendor model_name mhz max_mhz") == [
        ("ARM", "Example Core with a very long name padded  1.60GHz", None, 2400)
    ]
    assert rows(text, "lscpu", "l1d_kib l1d_instances l2_kib l2_instances caches_summed") == [
        (512, 8, 4608, 2, True)
    ]


@pytest.mark.parametrize("indent", [None, 2])
def test_json(indent):
    model = {
        "field": "Model name:",
        "data": 'The "Example"',
        "children": [{"field": "Socket(s):", "data": "2"}],
    }
    fields = [
        {"field": "Architecture:", "data": "x86_64"},
        {"field": "CPU(s):", "data": "4"},
        model,
    ]
    fields += [
        {
            "field": "Caches (sum of all):",
            "data": None,
            "children": [{"field": "L2:", "data": "1 MiB (4 instances)"}],
        }
    ]
    text = json.dumps({"lscpu": fields}, indent=indent) + "\n"
    assert rows(text, "lscpu", "architecture logical_cpus model_name sockets l2_kib") == [
        ("x86_64", 4, 'The "Example"', 2, 1024)
    ]


@pytest.mark.parametrize("colon", [":", " :", "\u00a0:", "：", ""])
def test_every_translation_of_every_label(colon):
    printed = {
        "cache": ("L2", "256K", "l2_kib", 256),
        "model_name": ("", "Example", "model_name", "Example"),
    }
    printed |= {key: ("", "6", key, 6) for key in [*COUNTS.split(), "mhz", "max_mhz"]}
    printed |= {
        key: ("", "6", key, "6") for key in ("architecture", "vendor", "hypervisor", "online_cpus")
    }
    for key, (parameter, value, column, expected) in printed.items():
        text = "".join(
            f"$ lscpu\n{label.format(parameter)}{colon}     {value}\n" for label in LABELS[key]
        )
        assert rows(text, "lscpu", column) == [expected] * len(LABELS[key])
    text = "".join(f"$ lscpu\n{label.format(12)}{colon}     0-3\n" for label in LABELS["node_cpus"])
    assert rows(text, "lscpu_nodes", "node node_cpus") == [(12, "0-3")] * len(LABELS["node_cpus"])


def test_no_label_has_two_meanings():
    labels = [{label.replace(" ", "") for label in known} for known in LABELS.values()]
    assert sum(map(len, labels)) == len(set().union(*labels))


def test_mixed_cores_are_one_machine():
    block = "Model name:  {}\nThread(s) per core:  1\nCore(s) per socket:  {}\nSocket(s):  1\nCPU max MHz:  {}.0000\n"
    text = "CPU(s):  6\n" + block.format("Small", 4, 1800) + block.format("Big", 2, 2400)
    columns = "model_name logical_cpus threads_per_core cores_per_socket sockets max_mhz"
    assert rows(text, "lscpu", columns) == [("Small + Big", 6, 1, None, 1, 2400)]


def test_labels_that_mean_something_else():
    text = "CPU(s):  48\nThread(s) per core:  1\nCore(s) per cluster:  12\nSocket(s) per book:  3\nSocket(s):  -\nL2d cache:  2048K\n"
    assert rows(text, "lscpu", "cores_per_socket sockets l2_kib") == [(None, None, None)]


def test_two_machines_in_a_row():
    text = LSCPU + LSCPU.replace("x86_64", "ppc64le")
    assert rows(text, "lscpu", "line architecture logical_cpus") == [
        (1, "x86_64", 48),
        (20, "ppc64le", 48),
    ]


def test_remarks_masks_and_nodes_without_cpus():
    text = "$ lscpu -x\nThread(s) per core:  2  //SMT\nModel name:  Example  # new\nNUMA node0 CPU(s):  33\nNUMA node1 CPU(s):\n"
    assert rows(text, "lscpu", "threads_per_core model_name") == [(2, "Example")]
    assert rows(text, "lscpu_nodes", "node node_cpus") == [(0, "0-1,4-5"), (1, None)]


def test_garbled_count_is_reported():
    assert diagnostics(LSCPU.replace(" 12\n", " twelve\n")) == [(6, "unreadable-line")]


def test_other_programs_with_such_labels_are_not_lscpu():
    text = "Package: x\nArchitecture: amd64\nCPU: 4\nModel name\t: Example\ncpu MHz\t\t: 2400.000\n"
    assert diagnostics(text) == [(None, "no-benchmark")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# CPU,Core,Socket,Node,,L1d,L2\n0,0,0,,,0,0\n1,4,1,1,,4,4\n", [(0, 0, 0, None), (1, 4, 1, 1)]),
        ("# Socket,CPU\n1,7\n", [(7, None, 1, None)]),
        ("CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE\n  0    1      2    3 0:0:0:0  yes\n  1    -      -    - -   no\n", [(0, 3, 2, 1), (1, None, None, None)]),
    ],
)  # fmt: skip
def test_listings(text, expected):
    assert rows(text, "lscpu_cpus", "cpu core socket node") == expected


def test_wrapped_model_name_that_lost_its_indentation():
    text = "Model name: Example(R) Core(TM) x5-1234U CPU @ 1.6\n0GHz\nCPU family: 6\n"
    assert rows(text, "lscpu", "model_name") == ["Example(R) Core(TM) x5-1234U CPU @ 1.60GHz"]


def test_table_of_caches_is_no_machine():
    caches = "$ lscpu -C\nNAME ONE-SIZE ALL-SIZE WAYS TYPE\nL2       512K       4M    8 Unified\n"
    assert rows(LSCPU + caches, "lscpu", "l2_kib") == rows(LSCPU, "lscpu", "l2_kib")


def test_empty_mask_is_a_node_without_cpus():
    text = "$ lscpu -x\nNUMA node0 CPU(s):  f\nNUMA node1 CPU(s):  0\n"
    assert rows(text, "lscpu_nodes", "node node_cpus") == [(0, "0-3"), (1, None)]


def test_each_sample_of_the_clock_is_a_row():
    text = "$ while :; do lscpu | grep MHz; done\nCPU MHz:   1200.000\nCPU MHz:   1800.000\n"
    assert rows(text, "lscpu", "mhz") == [1200, 1800]


def test_caption_parts_two_machines_but_kinds_of_core_are_one():
    first, second = "Model name:   Small\n", "Model name:   Large\n"
    assert rows(f"{first}The new host:\n{second}", "lscpu", "model_name") == ["Small", "Large"]
    assert rows(first + second, "lscpu", "model_name") == ["Small + Large"]


@pytest.mark.parametrize(
    "text",
    [
        "CPU CORE L1d:L1i:L2 ONLINE    MAXMHZ   MINMHZ\n  4    0 4:4:1         yes 2400,0000 408,0000\n",
        "# CPU,Core,,L1d,L1i,Maxmhz\n4,0,,4,4,2400.0000\n",
    ],
)
def test_listing_gives_what_tells_cores_with_one_id_apart(text):
    assert rows(text, "lscpu_cpus", "cpu core l1d max_mhz") == [(4, 0, 4, 2400)]
