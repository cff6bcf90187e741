"""`--fail-on worse`: a sentence for each thing that stops a change in CI."""

from cpulab.compare.gate import Cause, Failure
from cpulab.report import claims, words
from cpulab.report.blocks import Heading, Parts
from cpulab.report.labels import LabelledAnalysis
from cpulab.text import tr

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


def parts(analysis: LabelledAnalysis) -> Parts:
    """The failures that the answer has no room for."""
    yield Heading("The gate")
    yield from sentences(analysis)[MAX_SHOWN:]


def sentences(analysis: LabelledAnalysis) -> list[str]:
    return [_sentence(analysis, failure) for failure in analysis.answer.failures]


def _sentence(analysis: LabelledAnalysis, failure: Failure) -> str:
    cause, setup, case, decision, reason = failure
    if decision and cause is Cause.STEP:
        return claims.with_values(claims.step(analysis, decision), decision)
    names = {"setup": setup and analysis.called(setup), "result": case and analysis.title(case)}
    if decision and cause is Cause.WORSE:
        names |= {"base": analysis.called(decision.base.setup), "percent": words.gap(decision)}
        worse = tr("{setup} is worse than {base} at {result} by {percent}", **names)
        return claims.with_values(worse, decision)
    return tr(_UNTESTED[cause], reason=reason or tr("no other set-up has this result"), **names)
