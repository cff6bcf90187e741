import re
import sys

from cpulab_parsers.text.patterns import compiled


def test_possessive_groups_become_atomic():
    expression = r"\d++(?:[.)]\d+(a|b){1,2}+)?+\)*+"
    assert compiled(expression).pattern == r"\d++(?>(?:[.)]\d+(?>(a|b){1,2}))?)\)*+"


def test_no_grammar_has_a_possessive_group():
    modules = [module for name, module in sys.modules.items() if name.startswith("cpulab_parsers.")]
    patterns = [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, re.Pattern)
    ]
    texts = [pattern.pattern for pattern in patterns if isinstance(pattern.pattern, str)]
    assert len(texts) > 100
    assert [text for text in texts if compiled(text).pattern != text] == []
