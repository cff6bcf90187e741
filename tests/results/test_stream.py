from result_logs import ran
from tool_samples import BABELSTREAM, HPCC

MCCALPIN = """\
This system uses 8 bytes per array element.
Array size = 33550000 (elements), Offset = 0 (elements)
Function    Best Rate MB/s  Avg time     Min time     Max time
Copy:           25956.9     0.020871     0.020680     0.021010
"""


def test_programs_that_share_the_table_are_unlike(relations):
    runs = (ran("./run.sh", text) for text in (MCCALPIN, BABELSTREAM, HPCC))
    assert relations(*runs) == ["unlike", "unlike"]


def test_babelstream_does_not_print_its_threads(results):
    assert {one.placement.threads for one in results(BABELSTREAM)} == {None}
