import pytest
from click.testing import CliRunner

from cpulab.cli import app

STREAM = "".join(
    f"STREAM {kernel} latency: 2.00 nanoseconds\nSTREAM {kernel} bandwidth: {rate} MB/sec\n"
    for kernel, rate in [
        ("copy", 8000.01),
        ("scale", 8000.02),
        ("add", 12000.03),
        ("triad", 12000.04),
    ]
)
PERF = """\
 Performance counter stats for '=cmd|"a, b"':

   310,980,728,138      cycles
   <not supported>      branches

       1.001637494 seconds time elapsed
"""


@pytest.fixture
def parse():
    """Run `cpulab parse` in this process, and expect it to end with `status`."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, ["parse", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def logs(tmp_path):
    """A folder with all that is awkward to store: formulas, NA as a name, bad and omitted files."""
    folder = tmp_path / "logs"
    folder.mkdir()
    files = {
        "a.log": "$ numactl -C 7 -m 0 stream\n" + STREAM,
        "-b 鲲鹏.log": PERF + STREAM,
        "copy.log": STREAM,
        "omitted.log": STREAM,
        "binary.log": "\0\1\2" * 100,
        "logs.csv": "path,machine,config,cpus,same_as,remark\na.log,NA,,,,007\n"
        '-b 鲲鹏.log,=1+1,"@x\ny","1,53",,\ncopy.log,NA,,,a.log,\nbinary.log,NA,,,,\ngone.log,7,,,,\n',
        "machines.csv": "id,display_name,price,rack,owner\nNA,+North,1200.5,7,\nspare,,,8,null\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def many_logs(tmp_path):
    """Enough logs for three tasks."""
    folder = tmp_path / "many"
    folder.mkdir()
    for number in range(230):
        (folder / f"host{number}.log").write_text(STREAM.replace("8000.01", f"{8000 + number}.00"))
    return folder


@pytest.fixture
def contents():
    """Every file beneath a folder, with its bytes."""
    return lambda folder: {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
