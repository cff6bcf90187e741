from tool_samples import TINYMEMBENCH


def test_memcpy_and_the_read_from_small_pages_lead(results):
    found = results(TINYMEMBENCH)
    assert [(result.value, result.headline) for result in found] == [
        *[(4100.5, False), (8200.5, True), (16400.5, False)],
        *[(98.5, True), (80.5, False)],
    ]
    assert len({result.work for result in found}) == 5
    assert (found[3].work.better, found[3].working_set_mib) == ("lower", 64)
