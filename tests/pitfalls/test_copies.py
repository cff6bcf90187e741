from pitfall_logs import stream_text

import cpulab


def copies(folder, **logs):
    for name, text in logs.items():
        path = folder / name.replace("_", "/")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    found = cpulab.pitfalls.find(cpulab.load(folder))
    return found[found["code"] == "copied-log"]


def test_the_second_of_two_equal_logs_is_flagged(tmp_path):
    found = copies(tmp_path, a_first=stream_text(), a_second="A remark\n" + stream_text())
    assert found["source"].tolist() == ["a/second"]
    assert found["message"].item().endswith("Run: diff a/first a/second")


def test_a_real_repeat_and_another_machine_are_not(tmp_path):
    logs = {"a_first": stream_text(), "a_second": stream_text(add=12_001), "b_first": stream_text()}
    assert copies(tmp_path, **logs).empty
