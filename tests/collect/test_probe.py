import re
import shutil
import subprocess
from importlib.resources import files

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler is installed")
SOURCE = files("cpulab.collect") / "probe.c"
COMPILE = ["cc", "-std=gnu99", "-O2", "-Wall", "-Wextra", "-Werror"]


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    program = tmp_path_factory.mktemp("probe") / "cpulab-probe"
    subprocess.run([*COMPILE, "-o", program, SOURCE], check=True)
    return lambda arguments: subprocess.run(
        [program, *arguments.split()], capture_output=True, text=True
    )


def test_stream_prints_lmbenchs_lines(probe):
    text = probe("stream -M 3M").stdout
    pair = (
        r"STREAM (\w+) latency: (\d+\.\d\d) nanoseconds\nSTREAM \1 bandwidth: (\d+\.\d\d) MB/sec\n"
    )
    kernels = re.findall(pair, text)
    assert text.startswith("cpulab probe 1: stream\n")
    assert [name for name, _, _ in kernels] == ["copy", "scale", "add", "triad"]
    for (_, ns, rate), element_bytes in zip(kernels, [16, 16, 24, 24], strict=True):
        assert float(ns) == pytest.approx(1000 * element_bytes / float(rate), abs=0.006)


def test_the_curve_ends_on_the_size_asked_for(probe):
    banner, heading, *rows, blank = probe("lat_mem_rd --from=8 -t 13 64").stdout.splitlines()
    assert (banner, heading, blank) == ("cpulab probe 1: lat_mem_rd", '"stride=64', "")
    sizes = [re.fullmatch(r"(\d+\.\d{5}) \d+\.\d{3}", row)[1] for row in rows]
    assert sizes == ["8.00000", "10.00000", "12.00000", "13.00000"]


def test_copy_does_not_become_memcpy():
    assembly = subprocess.check_output([*COMPILE, "-O3", "-S", "-o", "-", SOURCE], text=True)
    assert not re.search("memcpy|memmove", assembly)


def exit_status(folder, statements, *options):
    """Run C statements that may call the probe's functions."""
    (folder / "check.c").write_text(
        f'#define main probe_main\n#include "probe.c"\n#undef main\nint main(void) {{{statements}}}'
    )
    build = ["cc", "-std=gnu99", f"-I{SOURCE.parent}", *options, "-o", "check", "check.c"]
    subprocess.run(build, cwd=folder, check=True)
    return subprocess.run([folder / "check"]).returncode


def test_the_chain_is_one_cycle_through_every_link_of_several_regions(tmp_path):
    walk = """
        size_t stride = 1024, links = 2 * REGION_BYTES / stride + 3, steps = 0;
        char *memory = allocate(links * stride), *link = memory;
        *(void **)memory = memory + stride;
        *(void **)(memory + stride) = memory;
        grow_chain(memory, stride, 2, 1001);
        grow_chain(memory, stride, 1001, links);
        do link = *(char **)link; while (++steps <= links && link != memory);
        return steps != links;
        """
    assert exit_status(tmp_path, walk) == 0


@pytest.mark.parametrize(
    ("cache_mib", "chain_mib", "warmed_mib"), [(480, 384, 768), (480, 1024, 960), (8, 128, 64)]
)
def test_the_warm_up_fills_or_flushes_the_cache(tmp_path, cache_mib, chain_mib, warmed_mib):
    check = f"return warm_up_loads({chain_mib} * MIB / 64) != {warmed_mib} * MIB / 64;"
    assert exit_status(tmp_path, check, f"-DCACHE_MIB={cache_mib}") == 0


@pytest.mark.parametrize(
    "arguments",
    ["", "stream -M 1G", "lat_mem_rd 8 64", "lat_mem_rd -t 8 60", "lat_mem_rd --from=9 -t 8 64"],
)
def test_bad_arguments_get_the_usage(probe, arguments):
    done = probe(arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("usage:")
