"""`--fail-on worse`: a sentence for each thing that stops a change in CI."""

from cpulab.compare.gate import Cause, Failure
from cpulab.report import claims, words
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.words import Cited
from cpulab.text import numbers, tr

MAX_SHOWN = 3  # in the answer

_UNTESTED = {
    Cause.NO_RESULT: "{setup} could not be tested: no run in its logs gave a result.",
    Cause.FAILED: "{setup} could not be tested in full: runs failed, or a log is empty.",
    Cause.OVER_LIMIT: "{setup} could not be tested at {result}: no point is within the limit.",
    Cause.MISSING: "{setup} could not be tested at {result}: it has no such result.",
    Cause.UNPAIRED: "{setup} could not be tested at {result}: {reason}.",
    Cause.UNSETTLED: "{setup} may be much worse at {result}, and the trials cannot settle it.",
    Cause.TOO_NEW: "{setup} could not be tested at {result}: it has fewer than four dates.",
    Cause.NO_BASELINE: "Nothing says which is the baseline: name it with --baseline.",
    Cause.NOTHING: "Nothing could be tested: that takes two set-ups, or one on four dates.",
}


def sentence(analysis: LabelledAnalysis, failure: Failure) -> str:
    if step := failure.step:
        return claims.step_with_values(analysis, step)
    own = failure.comparison
    values = {
        "setup": failure.setup and analysis.called(failure.setup),
        "result": failure.case and analysis.titles[failure.case],
    }
    if failure.cause is not Cause.WORSE:
        reason = (own and own.reason) or tr("no other set-up has this result")
        return tr(_UNTESTED[failure.cause], reason=reason, **values)
    assert own and own.base
    sides = own.repeats, own.base.repeats
    return tr(
        "{setup} is worse than {base} at {result} by {percent}: {own} against {other}.",
        base=analysis.called(own.base.setup),
        percent=Cited(numbers.percent(1 - own.speedup), *sides),
        own=words.median(sides[0]),
        other=words.median(sides[1], with_unit=False),
        **values,
    )
