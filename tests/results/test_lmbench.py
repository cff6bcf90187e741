from result_logs import ran

CURVE = '"stride=64\n0.00049 1.250\n64.00000 80.250\n512.00000 95.500\n\n'


def test_a_curve_gives_its_last_point_and_all_that_its_processes_walk(results):
    (result,) = results(ran("lat_mem_rd -P 4 -t 512 64", CURVE))
    assert (result.value, result.placement.threads) == (95.5, 4)
    assert (result.working_set_mib, result.footprint.mib) == (512, 2048)


def test_order_and_stride_change_the_work(relations):
    assert relations(
        ran("lat_mem_rd -t 512 64", CURVE),
        ran("lat_mem_rd -W 2 -N5 -t 512M 64", CURVE),
        ran("lat_mem_rd 512 64", CURVE),
        ran("lat_mem_rd -t 512 256", CURVE, stride=("=64", "=256")),
    ) == ["repeats", "unlike", "unlike"]
