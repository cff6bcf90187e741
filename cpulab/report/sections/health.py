"""Is this machine healthy? Each set-up among the public servers that have its CPU."""

from typing import Any

from cpulab.cloud import health, public
from cpulab.cloud.health import Check
from cpulab.report import words
from cpulab.report.blocks import Gap, Heading, Headline, Parts, Plot, chart, export, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.text import join, tr

_MAX_SENTENCES = 6
_COMMAND = "openssl speed -bytes 16384 -multi $(nproc) -evp sha256"
_TIDY = """
    machine config test cpu_name score unit public_median public_low public_high public_servers
    ratio far_below where"""
_COLUMNS = "setup result median unit public_median public_ratio public_servers note flags"
_INTRO = (
    "The same tests on public cloud servers with the same CPU. A score is far below theirs if it is"
    " under {share:.0%} of their median and in their lowest tenth."
)
_CAUSES = (
    "Look for other work on the machine or its host, a CPU quota, a power-saving governor, heat,"
    " and SMT threads that are shown as cores."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    yield Heading("Is this machine healthy?", tr(_INTRO, share=health.FAR_BELOW))
    checks, untested, unlike = health.examine(analysis.data, analysis.repeats)
    if names := words.series(map(analysis.name, untested)):
        needs = tr("the public servers' tests on {setups}", setups=names)
        yield Gap("A health check", needs, _COMMAND)
    if not checks:
        return
    yield from (_sentence(analysis, of_setup) for of_setup in checks[:_MAX_SENTENCES])
    if low := [worst.repeats.setup for worst, *_ in checks if worst.far_below]:
        template = "Check {setups} first: some scores are far below public servers with that CPU."
        yield from (Headline(tr(template, setups=analysis.labels(low))), tr(_CAUSES))
    if unlike:
        tests = (join(" ", (runs.first.work.benchmark, runs.first.version)) for runs in unlike)
        template = "{tests} cannot be compared: the public servers ran another version."
        yield tr(template, tests=words.series(tests))
    yield _figure(analysis, checks[0])
    rows = [_row(analysis, check) for of_setup in checks for check in of_setup]
    title, note = "Each score beside the public servers'", public.CREDIT
    yield table("health-scores", title, rows, _COLUMNS, note=note, folded=True, median="Score")
    yield export("health", "Scores among public servers", rows, _TIDY)


def _sentence(analysis: LabelledAnalysis, checks: list[Check]) -> str:
    worst, low = checks[0], [check for check in checks if check.far_below]
    return tr(
        "{setup} is far below public servers with the {cpu} in {low} of {tests}, down to"
        " {ratio:.0%} of their median."
        if low
        else "{setup} shows no fault: it typically scores {typical:.0%} of the {cpu}'s median.",
        setup=analysis.called(worst.repeats.setup),
        typical=health.typical_ratio(checks),
        cpu=worst.cpu_name,
        low=len(low),
        tests=words.count(len(checks), "test"),
        ratio=worst.ratio,
    )


def _row(analysis: LabelledAnalysis, check: Check) -> dict[str, Any]:
    row = analysis.describe(check.repeats) | check._asdict()
    test = "stress-ng div16" if check.test.startswith("div16") else row["benchmark"]
    is_software = check.test.startswith(health.SOFTWARE)
    return row | {
        "result": join(", ", (test, tr("one worker" if check.test.endswith("_1") else "per core"))),
        "median": check.score,
        "unit": "MB/s" if check.test.endswith("_mbs") else row["unit"],
        "public_ratio": check.ratio,
        "note": tr("far below" if check.far_below else "depends on the software too" * is_software),
        "low": check.public_low / check.public_median,
        "high": check.public_high / check.public_median,
    }


def _figure(analysis: LabelledAnalysis, checks: list[Check]) -> Plot:
    rows = [_row(analysis, check) for check in checks]
    ours = [row | {"whose": row["setup"], "low": None, "high": None} for row in rows]
    theirs = [row | {"whose": tr("public servers"), "ratio": 1.0, "flags": ""} for row in rows]
    look = {"label": "result", "hue": "whose", "interval": ("low", "high"), "template": "{:.2f}"}
    draw = chart("dots", ours + theirs, "ratio", xlabel="Score, over the public median", **look)
    source = analysis.sources((check.repeats for check in checks), public.CREDIT)
    subtitle = "Lines span 80% of the public servers."
    return Plot("health-scores", _sentence(analysis, checks), subtitle, source, draw)
